"""Reads `--vary`, and names the runs that it stands for."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

from casino_env import CasinoError
from casino_env.support.text import quoted

from ..run.overrides import Override, split_assignment

# Text in quotes, which open only where a value starts; or else one character.
_TOKEN = re.compile(r"""(?<![^\s,\[{:])(?:"(?:\\.|[^"\\])*"|'[^']*')|.""", re.DOTALL)
_NAME_LENGTH = 80


def parse_vary(arguments: Iterable[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for argument in arguments:
        keys, text = split_assignment(argument, "--vary")
        if (key := ".".join(keys)) in grid:
            raise CasinoError(f"{quoted(key)} is varied twice. Give its values in one --vary.")
        grid[key] = _split_values(text)
    return grid


def _split_values(text: str) -> list[str]:
    """At commas, but not within brackets or quotes, nor before a spec's next `key=`."""
    values, depth = [""], 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        in_spec = ":" in values[-1] and re.compile(r"\s*[\w-]+\s*=").match(text, token.end())
        if token[0] == "," and depth <= 0 and not in_spec:
            values.append("")
        else:
            values[-1] += token[0]
    return [value.strip() for value in values if value.strip()]


def combinations(grid: Mapping[str, Sequence[str]]) -> dict[str, list[Override]]:
    """The `key=value` settings of each, by a name that suits any file system and any spec."""
    named: dict[str, list[Override]] = {}
    for values in itertools.product(*grid.values()):
        pairs = list(zip(grid, values, strict=True))
        words = (re.sub(r"[^\w.+]+", "-", f"{k}-{v}", flags=re.ASCII).strip("-") for k, v in pairs)
        name = base = "_".join(words).lower()[:_NAME_LENGTH]
        for number in itertools.count(2):
            if name not in named:
                break
            name = f"{base}-{number}"
        named[name] = [
            Override.of(key, value, f"--vary {quoted(f'{key}={value}', 200)[1:-1]}")
            for key, value in pairs
        ]
    return named
