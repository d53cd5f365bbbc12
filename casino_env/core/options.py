"""Declares every rule option: its name, type, default and meaning.

`Rules`, the engine's record, the browser's form, the table in docs/rules.md and the tests' random
rules all derive from `RuleOptions`. A new option goes last: observations show options by place.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import CasinoError, SettingError
from ..support.text import to_bool, to_choice, to_int

T = TypeVar("T", bool, int, str)


@dataclass(frozen=True)
class Option:
    """One rule option. Its type is that of its default."""

    name: str
    default: Any
    meaning: str  # short enough to label a field of a form
    choices: Mapping[str, str]  # each word and its meaning; empty for a flag or a range
    low: int
    high: int

    def read(self, value: object) -> Any:
        """A value of this option, from any way of writing it. Raises `SettingError`."""
        try:
            if isinstance(self.default, str):
                return to_choice(value, self.name, self.choices)
            if isinstance(self.default, bool):
                return to_bool(value, self.name)
            return to_int(value, self.name, self.low, self.high)
        except CasinoError as error:
            raise SettingError(str(error), (self.name,)) from None

    def number(self, value: Any) -> int:
        """A value as the engine holds it: a word is its place among the choices."""
        return list(self.choices).index(value) if isinstance(value, str) else int(value)


def option(
    default: T,
    meaning: str,
    choices: Mapping[str, str] | None = None,
    *,
    low: int = 0,
    high: int = 100,
) -> T:
    """A field of `RuleOptions`. `low` and `high` bound a whole number."""
    about = {"meaning": meaning, "choices": choices or {}, "low": low, "high": high}
    return dataclasses.field(default=default, metadata=about)


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """A value for each option. The defaults are `classic`."""

    players: int = option(2, "Players", low=2, high=4)
    partnerships: bool = option(False, "Play in partnerships")
    deck: int = option(52, "Cards in the deck", low=1, high=52)
    hand_size: int = option(4, "Cards in a hand", low=1, high=26)
    table_size: int = option(4, "Cards dealt to the table", high=50)
    face_values: bool = option(False, "J, Q, K count 11, 12, 13")
    ace: str = option("low", "An ace captures as", {"low": "1", "high": "14", "either": "1 or 14"})
    casinos: str = option(
        "low", "2♠ and 10♦ capture as", {"low": "2 and 10", "high": "15 and 16", "either": "either"}
    )
    sums: bool = option(True, "Capture sums")
    building: bool = option(True, "Building")
    must_capture: str = option(
        "never",
        "Capturing is",
        {
            "never": "optional",
            "card": "forced for the card played",
            "any": "forced if any card can",
        },
    )
    build_duty: str = option(
        "no_trail",
        "A build's owner",
        {"no_trail": "may not trail", "tend": "must take or build on it"},
    )
    free_last_hand: bool = option(False, "Owners are free in the last hand")
    one_build: bool = option(False, "One build at a time")
    raise_own: bool = option(True, "Raise your own build")
    join_opponent: bool = option(True, "Add to an opponent's build")
    partner_builds: bool = option(False, "Build for your partner")
    stealing: bool = option(False, "Steal from piles")
    pile_top: str = option(
        "lowest",
        "On top of a pile goes",
        {"lowest": "the lowest card", "played": "the card played"},
    )
    cards_points: int = option(3, "Points for most cards")
    cards_tie_points: int = option(0, "Points for a tie on cards")
    spades_points: int = option(1, "Points for spades")
    spades_needed: int = option(0, "Spades needed (0: the most)", high=13)
    sweep_points: int = option(1, "Points for a sweep")
    last_capture_points: int = option(0, "Points for the last capture")
    target: int = option(21, "Points to win (0: one deal)", high=10_000)
    next_dealer: str = option(
        "left", "The next dealer is", {"left": "on the left", "loser": "the loser"}
    )
    face_capture: str = option(
        "one",
        "A face card without a value takes",
        {"one": "one of its rank", "one_or_three": "one or three", "all": "all of its rank"},
    )
    last_hand_sweeps: bool = option(True, "Sweeps count in the last hand")
    sweeps_cancel: bool = option(False, "Sweeps cancel each other")
    suits: int = option(4, "Suits, the first of ♠ ♦ ♥ ♣", low=1, high=4)
    count_out: bool = option(False, "Count out: the first to the target wins")

    @property
    def sides(self) -> int:
        """How many sides score: seat `s` plays for side `s % sides`."""
        return 2 if self.partnerships else self.players


DECLARED = {
    field.name: Option(field.name, field.default, **field.metadata)
    for field in dataclasses.fields(RuleOptions)
}
