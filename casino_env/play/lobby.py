"""What a table is started with. Agents and the record format are handed in from outside."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ..agent import Agent
from ..move import Move
from ..rules import Rules
from ..support.importing import summary
from ..view import View


class Advisor(Protocol):
    """In a match, its `move_outlooks` or `move_chances` rank the moves, if it has either."""

    def move_values(self, view: View, /, moves: Iterable[Move] | None = None) -> dict[Move, float]:
        """The mover's expected margin after each move, best first. By default, of a few."""


MakeAdvisor = Callable[[Rules, int], Advisor]  # from rules and a seed


def dismiss(bot: object) -> None:
    """End the program behind a bot, if it has one."""
    try:
        if close := getattr(bot, "close", None):
            close()
    except (Exception, SystemExit) as error:
        logging.getLogger(__name__).error("A bot failed to close: %s", summary(error))


class Bot(NamedTuple):
    about: str
    make: Callable[[Rules, int], Agent]  # from rules and a seed; called for each game and seat


class RecordedDeal(Protocol):
    @property
    def position(self) -> str: ...
    @property
    def moves(self) -> Sequence[str]: ...
    @property
    def exchanges(self) -> Sequence[Any]:
        """The calls of language models, each with a `move`, `prompt`, `reply` and `error`."""


class RecordWriter(Protocol):
    def __call__(
        self,
        rules: Rules,
        players: tuple[str, ...],
        deals: Sequence[RecordedDeal],
        score: tuple[int, ...],
    ) -> str:
        """The text of a record of finished deals, and of the score after them."""


@dataclass(frozen=True)
class Lobby:
    bots: Mapping[str, Bot]  # by name: all that a browser can choose from
    opponents: Sequence[str]  # the default names, clockwise from the player's left, repeating
    make_advisor: MakeAdvisor
    write_record: RecordWriter
    rules: Rules
    seed: int | None = None  # of the first game; later ones count up from it

    def default_seats(self, players: int) -> list[str | None]:
        return [None, *(self.opponents[i % len(self.opponents)] for i in range(players - 1))]


class Record(Protocol):
    @property
    def rules(self) -> Rules: ...
    @property
    def players(self) -> Sequence[str]: ...
    @property
    def deals(self) -> Sequence[RecordedDeal]: ...
    @property
    def points(self) -> Sequence[int]: ...
    @property
    def forfeit(self) -> Mapping[str, Any] | None: ...
    @property
    def deck(self) -> int | None: ...
    @property
    def in_match(self) -> bool: ...


class Records(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, game: int, /) -> Record: ...
