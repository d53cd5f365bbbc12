"""What the commands' flags have in common."""

from typing import Any

import typer


def value(metavar: str, about: str) -> Any:
    """A flag that takes a value, and has its parameter's name."""
    return typer.Option(metavar=metavar, help=about)
