"""What is kept of a `text:` bot's calls."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

COUNTS = ("calls", "retries", "illegal_replies", "failed_calls", "random_moves")


class Exchange(NamedTuple):
    """One call of a `text:` bot's function.

    Attributes:
        move: Which move of the deal was asked for, from 0.
        prompt: What the function was given.
        reply: What it returned; None if the call failed or took too long.
        error: Why the call failed, or its reply was refused; None if the reply was played.
    """

    move: int
    prompt: str
    reply: str | None
    error: str | None


@dataclass
class Conversation:
    """All that was said for one move. It ends in a `move`, or else in a `fault`."""

    exchanges: list[Exchange] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # by the names in `COUNTS`
    move: bytes = b""  # a MOVE record
    fault: tuple[str, str] | None = None  # "illegal", "error" or "timeout"; and the cause


def shortened(text: str, longest: int) -> str:
    """A text's start and end, with a note in place of what is over `longest` characters."""
    half = longest // 2
    note = f"\n[{len(text) - 2 * half:,} characters left out]\n"
    return (
        text if len(text) <= longest + len(note) else text[:half] + note + text[-half:] * (half > 0)
    )
