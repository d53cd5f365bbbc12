"""Shortens long names, and keeps the parts in which they differ."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"(?:[^\W\d_]{1,12}|\d[\d.]{0,11}|.)[\W_]{0,2}", re.DOTALL)
_GAP = "\N{HORIZONTAL ELLIPSIS}"


def short_names(names: Sequence[str], width: int) -> list[str]:
    """Each within `width` characters, unless telling it from the others takes more."""
    words = {name: _WORD.findall(name) for name in names if len(name) > width}
    short = {name: _shortened(own, list(words.values()), width) for name, own in words.items()}
    shown = [short.get(name, name) for name in names]
    return shown if len(set(shown)) == len(set(names)) else list(names)


def _shortened(words: list[str], everyone: list[list[str]], width: int) -> str:
    last = len(words) - 1
    kept = {
        next((i for i, (a, b) in enumerate(zip(words, other, strict=False)) if a != b), last)
        for other in everyone
        if other != words
    } or {0}
    # The word before a value is likely to be its key.
    for place in (*(i - 1 for i in sorted(kept) if i), *range(last, -1, -1)):
        if len(_joined(words, kept | {place})) > width:
            break
        kept.add(place)
    return _joined(words, kept)


def _joined(words: list[str], kept: set[int]) -> str:
    text = "".join(word if i in kept else _GAP for i, word in enumerate(words))
    return re.sub(rf"[\W_]*{_GAP}", _GAP, text)
