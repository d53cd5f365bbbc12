"""What a responder can infer of a mixture, which draws one of its members for the whole game.

The member's earlier moves tell of its later ones. So a position also has a belief, the chance of
each member by Bayes' rule, and two positions are one node only if the responder knows them to have
the same. That is the mixture's behavioural form (Kuhn, 1953), which has the same best responses.
"""

import numpy as np

from .keys import numbered
from .paths import edges_of

_STEPS = 1_000_000_007  # beliefs that agree to one part in so many are the same


class Beliefs:
    """Those of a level's N positions, about K members."""

    def __init__(self, shares: np.ndarray) -> None:
        self._mixed = len(shares) > 1  # if not, nothing need be kept
        self._factors = np.random.default_rng(0).integers(2**63, size=len(shares))
        self._distinct, self._keys = shares[None], np.zeros(1, np.int64)
        self._numbers = np.zeros(1, np.int32)  # (N,): among the distinct ones
        self._known = np.zeros(1, np.int64)  # (N,): the belief's key when no card was last hidden

    def at(self, places: np.ndarray) -> np.ndarray:
        """Of some positions, (len(places), K)."""
        return self._distinct[self._numbers[places]] if self._mixed else np.ones((len(places), 1))

    def follow(
        self, infos: np.ndarray, starts: np.ndarray, chances: np.ndarray, hidden: bool
    ) -> np.ndarray | int:
        """Go on to the position after each step. Returns keys of what its mover knows of them.

        Where the mixture moves, `chances` is (E, K): that of a member, and then of its step.
        """
        if not self._mixed:
            return 0
        parents, edges = edges_of(infos, starts)
        if chances.ndim == 1:
            self._numbers = self._numbers[parents]
        else:
            after = chances / chances.sum(1, keepdims=True)
            keys = np.rint(after * _STEPS).astype(np.int64) @ self._factors
            numbers, firsts = numbered(keys)
            self._distinct, self._keys, self._numbers = after[firsts], keys[firsts], numbers[edges]
        self._known = self._known[parents] if hidden else self._keys[self._numbers]
        return self._known

    def keep(self, places: np.ndarray) -> None:
        if self._mixed:
            self._numbers, self._known = self._numbers[places], self._known[places]
