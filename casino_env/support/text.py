"""Reads values as people type them, and quotes people's text safely in messages."""

import difflib
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

# pydantic's validators alone: its models would add a tenth of a second to every import.
from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError, core_schema

from ..errors import CasinoError

# By pydantic's type of error.
_MUST_BE = {
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "a whole number"),
    **dict.fromkeys(
        ("float_parsing", "float_type", "finite_number"), "a number such as 0.5 or 3e-4"
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), "true or false"),
    "greater_than": "more than {gt:,}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "less than {lt:,}",
    "less_than_equal": "at most {le:,}",
}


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


def whole_number(low: int, high: int) -> CoreSchema:
    """Takes 1000, "1000", "1_000" and, by way of a decimal, "1e3"."""
    number = core_schema.union_schema(
        [core_schema.int_schema(), core_schema.decimal_schema(max_digits=100)],
        mode="left_to_right",
        custom_error_type="int_parsing",
    )
    return core_schema.chain_schema([_PLAIN, number, core_schema.int_schema(ge=low, le=high)])


def real_number(low: float, high: float) -> CoreSchema:
    number = core_schema.float_schema(ge=low, le=high, allow_inf_nan=False)
    return core_schema.chain_schema([_PLAIN, number])


def flag() -> CoreSchema:
    return core_schema.chain_schema([_PLAIN, core_schema.bool_schema()])


def _plain(value: object) -> object:
    """NumPy's scalars as Python's, and a flag as text, since pydantic would take True for 1."""
    value = value.item() if isinstance(value, np.generic) else value
    return str(value).strip() if isinstance(value, bool | str) else value


_PLAIN = core_schema.no_info_plain_validator_function(_plain)


def refusal(error: ErrorDetails, name: str, value: object) -> str:
    """One of pydantic's errors, in our words."""
    if error["type"] not in _MUST_BE:
        return f"{name} cannot be {quoted(value)}. {printable(error['msg'])}."
    wanted = _MUST_BE[error["type"]].format(**error.get("ctx", {})).removesuffix(".0")
    return f"{name} must be {wanted}, not {quoted(value)}."


@functools.lru_cache(maxsize=256)
def _validator(schema: Callable[..., CoreSchema], *bounds: float) -> SchemaValidator:
    return SchemaValidator(schema(*bounds))


def _read(value: object, name: str, validator: SchemaValidator) -> Any:
    try:
        return validator.validate_python(value)
    except ValidationError as failure:
        raise CasinoError(refusal(failure.errors()[0], name, value)) from None


def to_int(value: object, name: str, low: int = 0, high: int = 2**64) -> int:
    return int(_read(value, name, _validator(whole_number, low, high)))


def to_float(value: object, name: str, low: float = 0, high: float = 10**12) -> float:
    return float(_read(value, name, _validator(real_number, low, high)))


def to_bool(value: object, name: str) -> bool:
    return bool(_read(value, name, _validator(flag)))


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
