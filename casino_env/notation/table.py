"""What everybody at the table can see: the part that `Game` and `View` share."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core.cards import card_names
from ..core.rules.layout import NOBODY
from ..core.states import Records
from ..move import Move, from_record
from ..rules import Rules
from ..support.pickling import OwnsArrays
from .listing import legal_moves
from .position import build_owners, pile_cards


class Build(NamedTuple):
    """Table cards that are tied together.

    Attributes:
        value: The capture value that takes it.
        owner: The seat that owns it.
        cards: Its cards, ascending.
        multiple: Whether they total more than `value`, so that it cannot be raised.
    """

    value: int
    owner: int
    cards: tuple[str, ...]
    multiple: bool


class Table(OwnsArrays):
    """The public facts of one game. Cards are text, such as "TD"."""

    def __init__(self, rules: Rules, games: Records, logs: Records) -> None:
        self._rules, self._games, self._logs = rules, games, logs

    @property
    def rules(self) -> Rules:
        """The rules of this game."""
        return self._rules

    @property
    def turn(self) -> int:
        """The seat to move."""
        return int(self._games["turn"][0])

    @property
    def dealer(self) -> int:
        """The seat that dealt."""
        return int(self._games["dealer"][0])

    @property
    def table(self) -> tuple[str, ...]:
        """The loose cards, ascending."""
        return card_names(self._games["table"][0])

    @property
    def builds(self) -> tuple[Build, ...]:
        """The builds on the table, in order of value."""
        g = self._games[0]
        return tuple(
            Build(value, owner, card_names(g["builds"][value]), bool((g["multiple"] >> value) & 1))
            for value, owner in build_owners(g).items()
        )

    @property
    def piles(self) -> tuple[tuple[str, ...], ...]:
        """Each seat's captured cards, the top card first."""
        return tuple(pile_cards(self._games[0], seat) for seat in range(self.rules.players))

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """How many cards each seat holds."""
        return self._numbers("hand_sizes", self.rules.players)

    @property
    def stock_size(self) -> int:
        """How many cards are still to be dealt."""
        return int(self._games["stock_size"][0])

    @property
    def sweeps(self) -> tuple[int, ...]:
        """Each seat's sweeps in this deal."""
        return self._numbers("sweeps", self.rules.players)

    @property
    def last_capture(self) -> int | None:
        """The last seat to capture in this deal; None before the first capture."""
        seat = int(self._games["last"][0])
        return None if seat == NOBODY else seat

    @property
    def history(self) -> tuple[tuple[int, Move], ...]:
        """This deal's moves, each with the seat that made it."""
        records = self._logs[0, : self._games["moves"][0]]
        return tuple((int(record["seat"]), from_record(record)) for record in records)

    @property
    def deal_over(self) -> bool:
        """Whether the deal's last card has been played."""
        return bool(self._games["deal_over"][0])

    @property
    def deal_points(self) -> tuple[int, ...] | None:
        """Each side's points in this deal; None until it is over."""
        return self._numbers("points", self.rules.sides) if self.deal_over else None

    @property
    def score(self) -> tuple[int, ...]:
        """Each side's total in the match, over the deals that are over."""
        g = self._games[0]
        return tuple((g["score"] + g["points"])[: self.rules.sides].tolist())

    def legal_moves(self) -> Iterator[Move]:
        """The mover's legal moves, each once. Lazy, because there can be billions."""
        return iter(()) if self.deal_over else legal_moves(self._games)

    def _numbers(self, field: str, count: int) -> tuple[int, ...]:
        return tuple(self._games[field][0, :count].tolist())
