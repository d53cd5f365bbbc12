"""Reads values as people type them, and quotes people's text safely in messages."""

import difflib
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import CasinoError

_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def printable(text: object) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def quoted(value: object, limit: int = 60) -> str:
    """A value for a message: in quotes, printable and short."""
    huge = isinstance(value, int) and value.bit_length() > 200
    text = "a huge number" if huge else str(value)
    return f"'{printable(text if len(text) <= limit else text[:limit] + '...')}'"


def quoted_path(path: object) -> str:
    return quoted(path, 300)


def advice(word: object, choices: Iterable[str]) -> str:
    """A sentence with the valid name nearest to `word`, or with all of them."""
    names = list(choices)
    near = difflib.get_close_matches(str(word)[:100].lower(), names, n=1, cutoff=0.6)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(names) or 'none'}."


def _number(value: object) -> Decimal | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Integral):
        return Decimal(int(value))
    if isinstance(value, numbers.Real):
        return Decimal(float(value)) if math.isfinite(value) else None
    if isinstance(value, str) and len(value) < 100 and _NUMBER.fullmatch(value.strip()):
        return Decimal(value.strip())
    return None


def _check_range(number: Decimal, value: object, name: str, low: float, high: float) -> None:
    if not low <= float(number) <= high:
        bound = f"at least {low:,}" if number < low else f"at most {high:,}"
        raise CasinoError(f"{name} must be {bound}, not {quoted(value)}.")


def to_int(value: object, name: str, low: int = 0, high: int = 2**64) -> int:
    """A whole number from 1000, "1000", "1_000" or "1e3"."""
    number = _number(value)
    if number is None or number != number.to_integral_value():
        raise CasinoError(f"{name} must be a whole number, not {quoted(value)}.")
    _check_range(number, value, name, low, high)
    return int(number)


def to_float(value: object, name: str, low: float = 0, high: float = 10**12) -> float:
    number = _number(value)
    if number is None:
        raise CasinoError(f"{name} must be a number such as 0.5 or 3e-4, not {quoted(value)}.")
    _check_range(number, value, name, low, high)
    return float(number)


def to_bool(value: object, name: str) -> bool:
    word = str(value).strip().lower() if isinstance(value, str | bool | np.bool_) else value
    if isinstance(word, numbers.Real) and word in (0, 1):
        return bool(word)
    if not isinstance(word, str) or word not in _BOOLEANS:
        raise CasinoError(f"{name} must be true or false, not {quoted(value)}.")
    return _BOOLEANS[word]


def to_choice(value: object, name: str, choices: Iterable[str]) -> str:
    names = list(choices)
    word = value.strip().lower().replace("-", "_") if isinstance(value, str) else None
    if word is None or word not in names:
        raise CasinoError(f"{name} cannot be {quoted(value)}. {advice(quoted(value)[1:-1], names)}")
    return word


def to_path(value: object) -> Path:
    """A path with `~` expanded."""
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise CasinoError(f"{quoted(value)} is not a path.")
    try:
        return Path(value).expanduser()
    except (RuntimeError, ValueError):  # ~name of somebody who has no home here
        return Path(value)


def exists(path: Path) -> bool:
    """Whether a path exists; one that the system cannot even look up does not."""
    try:
        return path.exists()
    except (OSError, ValueError):
        return False


def parse_options(text: str) -> dict[str, str]:
    """The settings in `key=value,key=value`."""
    options: dict[str, str] = {}
    # A comma starts a new setting only before `key=`, so that values may hold commas.
    for part in re.split(r",(?=\s*[\w-]+\s*=)", text.strip().removesuffix(",")):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        if not equals or not key:
            raise CasinoError(f"{quoted(part)} is not a setting. Write key=value.")
        if key in options:
            raise CasinoError(f"{quoted(key)} is given twice. Keep one.")
        options[key] = value
    return options


def describe_options(options: Mapping[str, Any]) -> str:
    return ",".join(
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in options.items()
    )
