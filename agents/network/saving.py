from .pytorch.saving import save_model

__all__ = ["save_model"]
