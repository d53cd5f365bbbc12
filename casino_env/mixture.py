"""An agent that is one of several in each game."""

import copy
import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .agent import BatchAgent
from .core.rules.layout import MOVE
from .core.states import Records, check_seed, copy_rows
from .errors import CasinoError
from .game import Game
from .move import Move
from .view import View, Views


class Mixture(BatchAgent):
    """Plays each game, or whole match, as one of its members. Each side draws its own.

    The game's seed fixes the draw, however games are batched.

    Attributes:
        members: The agents. A mixture among them is replaced by its own members.
        shares: Their chances, float64, which add up to 1.
        salt: Two mixtures on one side draw independently if they differ in this.
    """

    shares: NDArray[np.float64]

    def __init__(self, members: Sequence[BatchAgent], shares: ArrayLike) -> None:
        given = np.asarray(shares, float)
        if given.shape != (len(members),) or not ((given >= 0).all() and 0 < given.sum() < np.inf):
            raise CasinoError("A mixture needs a share for each member, and one above 0.")
        self.members: list[BatchAgent] = []
        own: list[float] = []
        for member, share in zip(members, given / given.sum(), strict=True):
            self.members += member.members if isinstance(member, Mixture) else [member]
            own += [*share * member.shares] if isinstance(member, Mixture) else [share]
        self.shares, self.salt = np.array(own), 0
        self._own = self.members  # to close: a copy leaves what it shares to the original
        self.reads_history = any(member.reads_history for member in self.members)

    def act(self, views: Views) -> Records:
        """The move of each game's member in N `views`, as MOVE records (N,)."""
        moves = np.zeros(len(views), MOVE)
        for number, rows, own in shared_out(views, self.shares, self.salt):
            moves[rows] = self.members[number].act(own)
        return moves

    def choose(self, game: Game | View) -> Move:
        """The move of this game's member, for the seat to move in `game`, a `Game` or a `View`."""
        member = self.members[drawn(self._own_view(game), self.shares, self.salt)[0]]
        move = member.choose(game)
        self.exchanges = getattr(member, "exchanges", ())  # of a language model, for the record
        return move

    def fresh(self) -> "Mixture":
        """The same mixture, of members with no memory."""
        members = [member.fresh() for member in self.members]
        if members == self.members:
            return self
        other = copy.copy(self)
        other.members, other._own = members, [m for m in members if m not in self.members]
        return other

    def close(self) -> None:
        """Close the members."""
        for member in self._own:
            member.close()

    def reseed(self, seed: int | None) -> None:
        """Fix the randomness of each member's `choose` with a `seed`; `None` draws one."""
        super().reseed(seed := check_seed(seed))
        for member in self.members:
            member.reseed(seed)


def drawn(views: Views, shares: ArrayLike, salt: int = 0) -> NDArray[np.intp]:
    """The member for each of N `views`, (N,), which is the same all through a side's match."""
    return drawn_by_lots(views._states["lot"], shares, salt)


def drawn_by_lots(lots: np.ndarray, shares: ArrayLike, salt: int) -> NDArray[np.intp]:
    lots = lots.astype(np.uint32)
    if salt:  # by multiplying and shifting, so that no pattern is left between two salts
        lots ^= np.uint32(int.from_bytes(hashlib.blake2b(b"%d" % salt, digest_size=4).digest()))
        for factor in (0x85EBCA6B, 0xC2B2AE35):
            lots = (lots ^ (lots >> 16)) * np.uint32(factor)
    bounds = np.cumsum(np.asarray(shares, float))
    return np.searchsorted(bounds, lots / 2**32 * bounds[-1], "right")


def shared_out(
    views: Views, shares: ArrayLike, salt: int = 0
) -> Iterator[tuple[int, NDArray[np.intp], Views]]:
    """Each member that was drawn, the rows of its games, and a copy of their views."""
    members = drawn(views, shares, salt)
    for number in np.unique(members).tolist():
        rows = np.flatnonzero(members == number)
        yield number, rows, Views(views.rules, copy_rows(views._states, rows), views._logs[rows])
