"""Reads a small text file, however a person's editor has saved it."""

import json
from pathlib import Path

from ..errors import CasinoError
from .text import printable, quoted_path

MAX_BYTES = 64 * 1024


def read_text_file(path: Path, kind: str) -> str:
    """`kind` is for messages, such as "YAML". Raises `CasinoError`."""
    try:
        if path.exists() and not path.is_file():
            raise CasinoError(f"{quoted_path(path)} is not a file. Name a {kind} file.")
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CasinoError(f"Cannot read {quoted_path(path)}: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise CasinoError(
            f"{printable(path)} is over {MAX_BYTES // 1024} KB. Is it the right file?"
        )
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")  # what Windows calls ANSI
