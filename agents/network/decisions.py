from .pytorch.decisions import Decisions, Shuffled, join, upload

__all__ = ["Decisions", "Shuffled", "join", "upload"]
