"""Asks any agent for the chances of its moves, as it plays, and checks what it answers."""

import copy
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from casino_env import CasinoError, IllegalMove, Rules, Views
from casino_env.agent import BatchedBot, ModelBot, PlainBot, as_agent
from casino_env.core.rules.layout import NOBODY
from casino_env.core.states import Records
from casino_env.move import from_record
from casino_env.support.importing import summary

from ..greedy import GreedyAgent
from ..mcts import MCTSAgent
from ..network.appraisers import Appraiser, UsersAppraiser
from ..network.players import NetworkAgent
from ..random_agent import RandomAgent
from .answers import Answer, Way, plays_by, sampling, way_of
from .equilibrium import Equilibrium
from .keys import EVIDENCE, HISTORY, OUTCOME, POSITION, keys_of
from .limits import MOST_STEPS, check_size, tree_size
from .paths import Paths, Ply, picked, starts_of
from .steps import DEALER, FIRST, add_chances
from .watching import WatchedViews

_SIGHTS = {RandomAgent: OUTCOME, GreedyAgent: OUTCOME, Equilibrium: OUTCOME, MCTSAgent: EVIDENCE}
_MOST_SLOW_STEPS = 8_000_000  # times the samples of each
_SAMPLES = 16
_PROBES = 24  # deals
_SUM_ERROR = 1e-3
_FLUKE = 1e-9  # a chance too small to believe in


class ReadsHistory(Exception):
    """The agent read the history where positions were merged, so its tree must be begun again."""


class Asker:
    """Asks one agent, which is no mixture.

    Positions may be one node only if the agent cannot tell them apart. What a network or a built-in
    agent reads is known. Any other is watched: once it reads the history in some hand, no positions
    are merged until that hand is over.
    """

    def __init__(self, agent: Any, rules: Rules, samples: int | None = None, seed: int = 0) -> None:
        check_size(rules, tree_size(rules, OUTCOME))
        if isinstance(agent, type) or not hasattr(agent, "move_probabilities"):
            agent = as_agent(agent)
        bot = agent.bot if isinstance(agent, PlainBot | BatchedBot | ModelBot) else agent
        self.rules, self._seed, self._name = rules, seed, type(bot).__name__
        self._way = way_of(agent, bot)

        if network := network_of(agent, rules):
            self._sight = EVIDENCE if network.compiled else POSITION  # that reads afterstates alone
            self._needs_logs = network.reads_history
        else:
            self._sight = _SIGHTS.get(type(agent), POSITION)
            self._needs_logs = getattr(agent, "reads_history", True)
        self.alone = self._sight == POSITION
        unknown = self.alone and not network
        # Encodings count seats from the viewer, but other code may play each seat in its own way.
        self.dealers = (1, 0) if unknown else (1,)
        self._watched = unknown and getattr(bot, "reads_history", True)
        # How many hands have the sight HISTORY. Little is merged in the first, so it costs little.
        self._reading = rules.deck if network and network.reads_history else int(self._watched)

        if unknown and self.exact:
            self._way = self._tried_way(agent)
        self.samples = 2 - self._way.exact  # of each position
        varies = (self._watched or not self.exact) and self._probe()
        if not self._way.exact:
            self.samples = samples or (_SAMPLES if varies else 1)

    @property
    def exact(self) -> bool:
        return self._way.exact

    @property
    def pure(self) -> bool:
        """Whether it gets one move in each position."""
        return self._way.pure or (not self.exact and self.samples == 1)

    def sight(self, ply: Ply) -> int:
        return HISTORY if ply.hand < self._reading else self._sight

    def check_size(self) -> None:
        """Raises `TooLarge` if this agent's trees would be."""
        game = self.rules, self._sight, self._reading
        limit = _MOST_SLOW_STEPS // self.samples if self._way.slow else MOST_STEPS
        if (size := tree_size(*game)) > limit and self.pure:
            size = max(tree_size(*game, role) for role in (FIRST, DEALER))
        check_size(self.rules, size, limit, f"{self._name} {self._why_large()}")

    def chances(
        self, ply: Ply, states: Records, logs: Records, counts: np.ndarray, moves: Records
    ) -> np.ndarray:
        """The chance of each of `moves`, of which the `states` have `counts`."""
        starts, totals = starts_of(counts), np.repeat(counts == 1, counts).astype(float)
        if not len(asked := np.flatnonzero(counts > 1)):
            return totals

        def position(row: int) -> str:
            return Views.of(self.rules, states, logs, asked[[row]])[0].to_text()

        states["lone_deal"] = True
        for sample in range(self.samples):
            if not self.exact:
                noise = np.random.default_rng([self._seed, sample]).integers(2**63)
                states["noise_key"] = keys_of(states, logs, HISTORY) ^ noise
            views = Views.of(self.rules, states, logs, asked, history=self._needs_logs)
            rows, played, chances = self._ask(views, ply)
            if (i := add_chances(starts, moves, asked[rows], played, chances, totals)) < len(rows):
                move = from_record(played[i])
                raise IllegalMove(f"{self._name} plays '{move}', illegally, in {position(rows[i])}")
        sums = np.add.reduceat(totals, starts[:-1])
        for row in np.flatnonzero(~(abs(sums[asked] / self.samples - 1) <= _SUM_ERROR)).tolist():
            raise CasinoError(
                f"The chances that {self._name} gives must add up to 1, not to "
                f"{sums[asked[row]]:.4g} as in {position(row)}"
            )
        return totals / np.repeat(sums, counts)

    def _ask(self, views: Views, ply: Ply) -> Answer:
        read = set[bool]()

        def show(views: Views) -> Views:
            watched = self._watched and ply.hand >= self._reading
            return WatchedViews(views, lambda: read.add(True)) if watched else views

        try:
            answer = self._way.answer(views, show)
        except CasinoError:
            raise
        except Exception as error:
            raise CasinoError(f"{self._name} failed: {summary(error)}") from error
        if read:
            self._reading = ply.hand + 1
            raise ReadsHistory
        return answer

    def _probe(self) -> bool:
        """Try the agent on a few deals, to see when it reads history. True if its moves vary."""
        varies = self.exact
        for ply, *positions in _trial_deals(self.rules):
            if (self._watched and ply.hand >= self._reading) or not varies:
                with suppress(ReadsHistory):
                    varies |= (self.chances(ply, *positions) % 1).any()
        return varies

    def _tried_way(self, agent: Any) -> Way:
        """Stated chances are exact only if they stay the same, and if the agent plays by them."""
        unsteady = Way(self._way.answer, exact=False, slow=True)
        stated = self._trial(unsteady, 0)
        if not np.allclose(stated, self._trial(unsteady, 1), 0, 1e-6):
            return unsteady
        with suppress(CasinoError):  # what cannot play is taken at its word
            played = self._trial(way := sampling(agent), 0)
            chances = stated[played > 0].tolist()
            again = (np.array_equal(played, self._trial(way, 1 + i)) for i in range(_SAMPLES))
            if 0 in chances or (math.prod(chances) ** _SAMPLES < _FLUKE and all(again)):
                return way
        return self._way

    def _trial(self, way: Way, seed: int) -> np.ndarray:
        """The chance of each legal move in the trial deals, by one answer in each position."""
        twin = copy.copy(self)
        twin._way, twin._seed, twin.samples, twin._watched = way, seed, 1, False
        return np.concatenate([twin.chances(*ply) for ply in _trial_deals(self.rules)])

    def _why_large(self) -> str:
        if self._reading > 1:
            words = "looks at the history, so it needs the whole tree. Use a smaller deck"
            fix = ", or if its moves do not depend on that, give it reads_history = False"
            return f"{words}{fix * self._watched}."
        if self.samples > 1:
            return (
                f"only samples, and is asked {self.samples} times in each position. Give it "
                "move_probabilities(view), ask for fewer samples, or use a smaller deck."
            )
        if self._way.slow:
            return "is asked one view at a time, which lowers the limit. Use a smaller deck."
        return "has too many moves to follow. Judge its likeliest, or use a smaller deck."


def _trial_deals(rules: Rules) -> Iterator[tuple[Ply, Records, Records, np.ndarray, Records]]:
    """What `Asker.chances` takes, at each move of a few deals that are played at random."""
    paths, rng, nodes = Paths(rules), np.random.default_rng(0), np.zeros(_PROBES, np.int32)
    for ply in paths.plies:
        states, logs = paths.states(nodes, ply)
        counts, moves = paths.options(states, ply)
        if ply.mover != NOBODY:
            yield ply, states, logs, counts, moves
        nodes = paths.add(nodes, picked(moves, starts_of(counts)[:-1] + rng.integers(counts)))


def network_of(agent: object, rules: Rules) -> Appraiser | None:
    """The network that alone decides an agent's moves, from encodings, if there is one."""
    if not (isinstance(agent, NetworkAgent) and plays_by(agent, "action_chances")):
        return None
    network = agent.appraiser_for(rules)
    unchanged = type(agent).action_chances is NetworkAgent.action_chances
    return network if unchanged and not isinstance(network, UsersAppraiser) else None
