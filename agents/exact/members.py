"""An agent as a tree's `Player`: the members of which it draws one for a game, or itself alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from casino_env import Rules
from casino_env.core.states import Records, copy_rows
from casino_env.mixture import Mixture

from ..network.mixtures import MixedAppraiser, is_mixed
from ..network.players import AppraiserAgent
from .asking import Asker, network_of
from .keys import HISTORY
from .limits import check_size, tree_size
from .paths import Ply, TooLarge, picked


class Members:
    """An `Asker` for each. Positions are one node only if none of them can tell those apart."""

    def __init__(self, agent: Any, rules: Rules, samples: int | None = None, seed: int = 0) -> None:
        agents, shares = zip(*_members(agent, rules), strict=True)
        self.rules, self.shares = rules, np.divide(shares, sum(shares))
        self.askers = [Asker(one, rules, samples, seed) for one in agents]
        self.alone = any(asker.alone for asker in self.askers)
        self.dealers = max((asker.dealers for asker in self.askers), key=len)
        self.exact = all(asker.exact for asker in self.askers)
        self.samples = max(asker.samples for asker in self.askers)

    def sight(self, ply: Ply) -> int:
        return max(asker.sight(ply) for asker in self.askers)

    def check_size(self) -> None:
        """Raises `TooLarge` if the trees would be."""
        for asker in self.askers:
            asker.check_size()
        if len(self.askers) > 1 and not all(asker.pure for asker in self.askers):
            why = (
                "Each move of a mixture whose members sample tells which of them plays, so it "
                "needs the whole tree. Use a smaller deck."
            )
            check_size(self.rules, tree_size(self.rules, HISTORY, self.rules.deck), why=why)

    def joint_chances(
        self,
        ply: Ply,
        states: Records,
        logs: Records,
        counts: np.ndarray,
        moves: Records,
        beliefs: np.ndarray,
    ) -> np.ndarray:
        """For each of `moves` and each member, the chance that this member is playing it.

        `beliefs` has the chance of each member in each of `states`, which have `counts` moves.
        """
        if len(self.askers) == 1:
            return self.askers[0].chances(ply, states, logs, counts, moves)[:, None]
        joint = np.repeat(beliefs, counts, 0)
        for member, asker in enumerate(self.askers):
            if (asked := (beliefs[:, member] > 0) & (counts > 1)).any():
                steps = np.repeat(asked, counts)
                own = copy_rows(states, asked), picked(logs, asked), counts[asked]
                joint[steps, member] *= asker.chances(ply, *own, picked(moves, steps))
        return joint


def _members(agent: Any, rules: Rules, share: float = 1.0) -> Iterator[tuple[Any, float]]:
    if isinstance(agent, Mixture) and type(agent).act is Mixture.act:
        for member, own in zip(agent.members, agent.shares, strict=True):
            yield from _members(member, rules, share * own) if own else ()
    elif isinstance(network := network_of(agent, rules), MixedAppraiser):
        for appraiser, own in zip(network.members, network.shares, strict=True):
            yield AppraiserAgent(appraiser, agent.temperature), share * own
    elif isinstance(agent, Mixture) or is_mixed(agent):
        raise TooLarge(
            f"{type(agent).__name__} plays by a mixture in its own way, so it has no exact answer. "
            "Judge the mixture itself."
        )
    else:
        yield agent, share
