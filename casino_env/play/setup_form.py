"""The presets and the house rules, as the setup form offers them."""

import re
from collections.abc import Mapping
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
}


def setup_form(rules: Rules) -> dict[str, Any]:
    """Every preset for each number of players, every option, and what to start from."""
    return {
        "presets": [
            {
                "name": name,
                "title": _PRESETS[name][0],
                "about": _PRESETS[name][1],
                "rules": {players: _preset(name, players) for players in (2, 3, 4)},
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
    """Rules from a form. An error calls options by their labels."""
    try:
        return Rules.load(options)
    except CasinoError as error:
        names = rf"(?<!')\b({'|'.join(OPTIONS)})\b(?!')"
        message = re.sub(names, lambda name: f"“{DECLARED[name[0]].meaning}”", str(error))
        raise CasinoError(message) from None


def _preset(name: str, players: int) -> dict[str, Any]:
    try:
        return Rules.preset(name, players=players).to_dict()
    except CasinoError:  # 40 cards do not go round three players, so one starts on the table
        return Rules.preset(name, players=players, table_size=1, hand_size=13).to_dict()
