"""The presets and the house rules, as the setup form offers them."""

import re
from collections.abc import Mapping
from typing import Any

from ..errors import CasinoError
from ..rules import CHOICES, OPTIONS, PRESETS, Rules

_PRESETS = {
    "classic": ("Classic", "US and UK Casino, to 21"),
    "common": ("Common", "Classic, but capture when you can"),
    "danish": ("Danish", "Kasino: no builds, and high aces"),
    "royal": ("Royal", "Face cards count; an ace is 1 or 14"),
    "mzansi": ("Mzansi", "South African khaCno, with stealing"),
}
_LABELS = {
    "players": "Players",
    "partnerships": "Play in partnerships",
    "deck": "Cards in the deck",
    "hand_size": "Cards in a hand",
    "table_size": "Cards dealt to the table",
    "face_values": "J, Q, K count 11, 12, 13",
    "ace": "An ace captures as",
    "casinos": "2♠ and 10♦ capture as",
    "sums": "Capture sums",
    "building": "Building",
    "must_capture": "Capturing is",
    "build_duty": "A build's owner",
    "free_last_hand": "Owners are free in the last hand",
    "one_build": "One build at a time",
    "raise_own": "Raise your own build",
    "join_opponent": "Add to an opponent's build",
    "partner_builds": "Build for your partner",
    "stealing": "Steal from piles",
    "pile_top": "On top of a pile goes",
    "cards_points": "Points for most cards",
    "cards_tie_points": "Points for a tie on cards",
    "spades_points": "Points for spades",
    "spades_needed": "Spades needed (0: the most)",
    "sweep_points": "Points for a sweep",
    "last_capture_points": "Points for the last capture",
    "target": "Points to win (0: one deal)",
    "next_dealer": "The next dealer is",
}
_CHOICES = {  # in the order of CHOICES
    "ace": ("1", "14", "1 or 14"),
    "casinos": ("2 and 10", "15 and 16", "either"),
    "must_capture": ("optional", "forced for the card played", "forced if any card can"),
    "build_duty": ("may not trail", "must take or build on it"),
    "pile_top": ("the lowest card", "the card played"),
    "next_dealer": ("on the left", "the loser"),
}


def setup_form(rules: Rules) -> dict[str, Any]:
    """Every preset for each number of players, every option, and what to start from."""
    choices: dict[str, list[Any]] = {
        name: list(zip(CHOICES[name], words, strict=True)) for name, words in _CHOICES.items()
    }
    choices["deck"] = [(52, "52"), (40, "40, ace to ten")]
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
        "options": [{"name": n, "label": _LABELS[n], "choices": choices.get(n)} for n in OPTIONS],
        "preset": str(rules).partition(":")[0],
        "rules": rules.to_dict(),
    }


def read_rules(options: Mapping[str, Any]) -> Rules:
    """Rules from a form. An error calls options by their labels."""
    try:
        return Rules.load(options)
    except CasinoError as error:
        names = rf"(?<!')\b({'|'.join(OPTIONS)})\b(?!')"
        raise CasinoError(re.sub(names, lambda m: f"“{_LABELS[m[0]]}”", str(error))) from None


def _preset(name: str, players: int) -> dict[str, Any]:
    try:
        return Rules.preset(name, players=players).to_dict()
    except CasinoError:  # 40 cards do not go round three players, so one starts on the table
        return Rules.preset(name, players=players, table_size=1, hand_size=13).to_dict()
