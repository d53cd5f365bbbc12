"""One match of Casino, move by move."""

from typing import Any

import numpy as np

from .core.cards import card_names
from .core.rules import one_game
from .core.rules.layout import LOG_SIZE, MOVE, NOBODY, PLAYING
from .core.rules.scoring import CATEGORIES
from .core.rules.worlds import SAMPLER, sample_worlds
from .core.states import Records, copy_rows, new_games, seed_games, seed_keys
from .errors import CasinoError
from .move import Move, as_move
from .notation.legality import legal_record
from .notation.position import read_position, write_position
from .notation.table import Table
from .rendering.plain_text import describe
from .rules import Rules, RulesLike
from .support.text import to_int
from .view import View, Views


class Game(Table):
    """A match with every card known. Give agents a `view`, or let `agent.choose` take one.

    Args:
        rules: A preset, `"preset:option=value,..."`, a rule file, a mapping or `Rules`.
        seed: A whole number from 0. It fixes the first dealer and every deck of the match,
            whatever is played. By default it is drawn at random.

    Raises:
        CasinoError: The rules or the seed cannot be used.
    """

    def __init__(self, rules: RulesLike = "classic", seed: int | None = None) -> None:
        rules = Rules.load(rules)
        super().__init__(rules, *new_games(rules, 1))
        seed_games(self._games, [seed])
        one_game.deal(self._games, one_game.FIRST_MATCH)

    @classmethod
    def from_text(
        cls, position: str, rules: RulesLike = "classic", seed: int | None = None
    ) -> "Game":
        """A game that starts at a position, with no history.

        Args:
            position: One line, as `to_text` writes it.
            rules: The rules to play under, which a position does not name.
            seed: Fixes the decks of later deals.

        Raises:
            NotationError: The text is no position, or is impossible under these rules.
        """
        rules = Rules.load(rules)
        games = read_position(position, rules)
        seed_games(games, [seed])
        return cls._wrap(rules, games, np.zeros((1, LOG_SIZE), MOVE))

    @classmethod
    def from_view(cls, view: View, seed: int | None = None) -> "Game":
        """A determinization: the unseen cards dealt at random, uniformly among the ways that fit.

        Args:
            view: What one seat knows. The game keeps its history.
            seed: Fixes where the unseen cards go, and the decks of later deals.

        Raises:
            CasinoError: `view` is not a `View`.
        """
        if not isinstance(view, View):
            raise CasinoError("from_view() takes a View. Give it game.view().")
        games = copy_rows(view._games, slice(1))
        sample_worlds(view._games, np.empty(1, SAMPLER), seed_keys([seed])[0, 1], games)
        seed_games(games, [seed])
        return cls._wrap(view.rules, games, copy_rows(view._logs, slice(1)))

    @classmethod
    def _wrap(cls, rules: Rules, games: Records, logs: Records) -> "Game":
        game = cls.__new__(cls)
        Table.__init__(game, rules, games, logs)
        return game

    def to_text(self) -> str:
        """The position, as `from_text` reads it."""
        return write_position(self._games[0], self.rules)

    @property
    def hands(self) -> tuple[tuple[str, ...], ...]:
        """Each seat's cards, ascending."""
        return tuple(map(card_names, self._numbers("hands", self.rules.players)))

    @property
    def match_over(self) -> bool:
        """Whether the match has been won or drawn."""
        return bool(self._games["result"][0] != PLAYING)

    @property
    def winner(self) -> int | None:
        """The side that won the match; None while it goes on, and for a draw.

        With `count_out`, it need not have the highest score.
        """
        side = int(self._games["winner"][0])
        return None if side == NOBODY else side

    @property
    def score_sheet(self) -> dict[str, tuple[int, ...]] | None:
        """For each category of points, what each side scored; None until the deal is over."""
        if not self.deal_over:
            return None
        sheet = np.zeros((self.rules.sides, len(CATEGORIES)), np.int32)
        one_game.write_score_sheet(self._games, sheet)
        return dict(zip(CATEGORIES, map(tuple, sheet.T.tolist()), strict=True))

    def play(self, move: Move | str) -> None:
        """Play a move for the seat to move. A refused one changes nothing.

        Args:
            move: A `Move`, or its text, such as `"8S takes 3D 5H"`.

        Raises:
            NotationError: The text is not a move.
            IllegalMove: The rules forbid it here. The message says which rule.
        """
        one_game.play(self._games, self._logs, legal_record(self._games, as_move(move)))

    def next_deal(self) -> None:
        """Go on with the match after a finished deal.

        Raises:
            CasinoError: The deal is not over, or the match is.
        """
        if not self.deal_over:
            raise CasinoError("The deal is not over. Play it out before next_deal().")
        if self.match_over:
            raise CasinoError("The match is over. Start another with rematch().")
        self._games["lone_deal"] = False  # if it was copied from an environment of deals
        one_game.deal(self._games, one_game.NEXT_DEAL)

    def rematch(self) -> None:
        """Start a new match after a finished one; `next_dealer` says who deals.

        Raises:
            CasinoError: The match is not over.
        """
        if not self.match_over:
            raise CasinoError("The match is not over. Play it out before rematch().")
        self._games["lone_deal"] = False
        one_game.deal(self._games, one_game.REMATCH)

    def view(self, seat: int | None = None) -> View:
        """What a seat knows now, as a copy that later moves do not change.

        Args:
            seat: From 0; by default, the seat to move.

        Raises:
            CasinoError: There is no such seat.
        """
        seat = self.turn if seat is None else to_int(seat, "seat", 0, self.rules.players - 1)
        return Views.of(self.rules, self._games, self._logs, np.zeros(1, np.int64), seat)[0]

    def copy(self) -> "Game":
        """An independent game with the same future."""
        first = slice(1)
        return self._wrap(self.rules, copy_rows(self._games, first), copy_rows(self._logs, first))

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self.copy()

    def __str__(self) -> str:
        return describe(self, dict(enumerate(self.hands)))

    def _repr_png_(self) -> bytes:
        """The picture that notebooks show."""
        from .rendering.picture import draw_table, png

        return png(draw_table(self, dict(enumerate(self.hands))))

    def __repr__(self) -> str:
        return f"Game.from_text({self.to_text()!r}, {str(self.rules)!r})"
