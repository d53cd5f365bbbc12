"""The presets and the house rules, as the setup form offers them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..core.options import DECLARED
from ..errors import CasinoError
from ..rules import OPTIONS, PRESETS, Rules

_PRESETS = {
    "classic": ("Classic", "US and UK Casino, to 21"),
    "common": ("Common", "Classic, but capture when you can"),
    "danish": ("Danish", "Kasino: no builds, and high aces"),
    "royal": ("Royal", "Face cards count; an ace is 1 or 14"),
    "mzansi": ("Mzansi", "South African khaCno, with stealing"),
    "mini8": ("Mini 8", "Ace to four in two suits: small enough to solve"),
    "mini10": ("Mini 10", "Ace to five in two suits"),
    "mini12": ("Mini 12", "Ace to six in two suits"),
}
_FOR_THREE = {  # the decks that do not go round three players in their own sizes
    "mzansi": {"table_size": 1, "hand_size": 13},
    "mini8": {"table_size": 2},
    "mini10": {"table_size": 1, "hand_size": 3},
    "mini12": {"hand_size": 2},
}
_OPTION = f"({'|'.join(OPTIONS)})"
_REWORDED: dict[str, Callable[[re.Match[str]], str]] = {
    r"deck = (\d+) less table_size = (\d+) .* players = (\d+) with hand_size = (\d+)": lambda m: (
        f"A deck of {m[1]}, with {m[2]} dealt to the table, does not deal out evenly to {m[3]} "
        f"players in hands of {m[4]}"
    ),
    r"times suits = (\d), (.*) Change deck or suits\.": lambda m: (
        f"times the number of suits, {m[1]}, {m[2]}"
    ),
    rf"Change {_OPTION}": lambda m: f"Change {_field(m[1])}",
    rf"use a {_OPTION} of (.*?)(?:, (\d+))?\.$": lambda m: (
        f"set {_field(m[1])} to {' or '.join(filter(None, m.groups()[1:]))}."
    ),
    rf"^{_OPTION} needs players = (\d)": lambda m: f"{_field(m[1])} needs {m[2]} players",
    rf"^Without {_OPTION}, {_OPTION} must be false": lambda m: (
        f"{_field(m[2])} needs {_field(m[1])}. Tick both, or untick {_field(m[2])}"
    ),
    rf"^Without {_OPTION}, {_OPTION} must be (\w+)": lambda m: (
        f"Tick {_field(m[1])}, or set {_field(m[2])} to “{DECLARED[m[2]].choices[m[3]]}”"
    ),
    r"must be a whole number, not ''": lambda m: "needs a whole number",
    rf"^{_OPTION} ": lambda m: f"{_field(m[1])} ",
}


def setup_form(rules: Rules) -> dict[str, Any]:
    """Every preset for each number of players, every option, and what to start from."""
    return {
        "presets": [
            {
                "name": name,
                "title": _PRESETS[name][0],
                "about": _PRESETS[name][1],
                "rules": {players: preset_for(name, players).to_dict() for players in (2, 3, 4)},
            }
            for name in PRESETS
        ],
        "options": [
            {"name": name, "label": option.meaning, "choices": list(option.choices.items()) or None}
            for name, option in DECLARED.items()
        ],
        "preset": str(rules).partition(":")[0],
        "rules": rules.to_dict(),
    }


def read_rules(options: Mapping[str, Any]) -> Rules:
    """Rules from a form. An error speaks of the form's fields, ticks and choices."""
    try:
        return Rules.load(options)
    except CasinoError as error:
        message = str(error)
        for pattern, words in _REWORDED.items():
            message = re.sub(pattern, words, message)
        raise CasinoError(message) from None


def _field(name: str) -> str:
    return f"“{DECLARED[name].meaning}”"


def preset_for(name: str, players: int) -> Rules:
    """A preset, with sizes that deal out to so many players."""
    sizes = _FOR_THREE.get(name, {}) if players == 3 else {}
    return Rules.preset(name, players=players, **sizes)
