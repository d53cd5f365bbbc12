"""Asks any agent for the chances of its moves, as it plays, and checks what it answers."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from casino_env import CasinoError, IllegalMove, Rules, View, Views
from casino_env.actions import action_array, illegal_action_message
from casino_env.agent import BatchedBot, DecidingAgent, ModelBot, PlainBot, as_agent
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, MOVE, NOBODY
from casino_env.core.states import Records, copy_rows
from casino_env.move import as_move, from_record
from casino_env.notation.legality import legal_record
from casino_env.support.importing import summary
from casino_env.support.text import quoted

from ..greedy import GreedyAgent
from ..mcts import MCTSAgent
from ..network.appraisers import Appraiser, UsersAppraiser
from ..network.players import NetworkAgent, as_model
from ..random_agent import RandomAgent
from .equilibrium import Equilibrium
from .keys import EVIDENCE, HISTORY, OUTCOME, POSITION, keys_of
from .limits import MOST_STEPS, check_size, tree_size
from .paths import Paths, Ply, joined, picked, starts_of
from .steps import DEALER, FIRST, add_chances

Answer = tuple[np.ndarray, Records, np.ndarray]  # for each move: its view, itself, and its chance

_SAMPLES = 16
_MOST_SLOW_STEPS = 8_000_000  # for an agent that is asked one view, or one sample, at a time
_SIGHTS = {RandomAgent: OUTCOME, GreedyAgent: OUTCOME, Equilibrium: OUTCOME, MCTSAgent: EVIDENCE}
_PROBES = 24  # deals
_SUM_ERROR = 1e-3


class ReadsHistory(Exception):
    """The agent looked at moves that it was not given, so its tree must be begun again."""


class _Withheld:
    """Stands for the logs of some views. It can be indexed, and any other use is noticed."""

    def __init__(self) -> None:
        self.used = False

    def __getitem__(self, _: object) -> "_Withheld":
        return self

    def _use(self, *_: object) -> NoReturn:
        self.used = True
        raise ReadsHistory

    __getattr__ = __iter__ = __len__ = __index__ = __eq__ = __ne__ = __reduce_ex__ = _use  # type: ignore[assignment]


class Asker:
    """An agent as a tree's `Player`.

    Positions may be one node only if the agent cannot tell them apart. What a built-in agent reads
    is known. Any other is given no history after the first hand, until it is seen to look for one,
    unless it says that it reads none.
    """

    def __init__(self, agent: Any, rules: Rules, samples: int | None = None, seed: int = 0) -> None:
        check_size(rules, tree_size(rules, OUTCOME))
        if isinstance(agent, type) or not hasattr(agent, "move_probabilities"):
            agent = as_agent(agent)
        bot = agent.bot if isinstance(agent, PlainBot | BatchedBot | ModelBot) else agent
        self.rules, self._seed, self._name = rules, seed, type(bot).__name__
        self.samples: int | None = None  # of each position, if the agent does not state its chances
        self._records: dict[tuple[Any, int], bytes] = {}  # by move, and the builds that stand
        self._choose_answer(agent, as_model(agent) if isinstance(agent, ModelBot) else bot)

        network = _network_of(agent, rules)
        on_afterstates = network is not None and network.compiled
        self._sight = EVIDENCE if on_afterstates else _SIGHTS.get(type(agent), POSITION)
        self.alone = self._sight == POSITION
        # Encodings count seats from the viewer, but other code may play each seat in its own way.
        self.dealers = (1, 0) if self.alone and network is None else (1,)
        self._needs_logs = not on_afterstates and getattr(agent, "reads_history", True)
        self._watched = self.alone and getattr(bot, "reads_history", True)
        self._reading = int(self._watched)  # how many hands have the sight HISTORY
        varies = self._probe()
        if self.samples:
            self.samples = samples or (_SAMPLES if varies else 1)

    def _choose_answer(self, agent: Any, bot: Any) -> None:
        self._answer: Callable[[Views], Answer]
        self._pure, self._limit = False, MOST_STEPS  # pure: it has one move in each position
        if type(agent) is GreedyAgent:
            self._answer, self._pure = _certain(agent.act), True
        elif type(agent) is Equilibrium:
            self._answer = agent._chances
        elif _states(bot, "action_chances"):
            self._answer = lambda views: _spelled(bot.action_chances, views)
            self._pure = getattr(bot, "temperature", None) == 0
        elif not isinstance(bot, NetworkAgent) and _states(bot, "move_probabilities"):
            self._answer = lambda views: self._one_by_one(bot.move_probabilities, views)
            self._limit = _MOST_SLOW_STEPS
        else:
            self._answer, self._limit = self._drawing(as_agent(agent)), _MOST_SLOW_STEPS
            self.samples = 2  # for the probe

    def sight(self, ply: Ply) -> int:
        return HISTORY if ply.hand < self._reading else self._sight

    def chances(
        self, ply: Ply, states: Records, logs: Records, counts: np.ndarray, moves: Records
    ) -> np.ndarray:
        """The chance of each of `moves`, of which the `states` have `counts`."""
        starts, totals = starts_of(counts), np.repeat(counts == 1, counts).astype(float)
        if not len(asked := np.flatnonzero(counts > 1)):
            return totals
        for sample in range(self.samples or 1):
            if self.samples:
                noise = np.random.default_rng([self._seed, sample]).integers(2**63)
                states["noise_key"] = keys_of(states, logs, HISTORY) ^ noise
            rows, played, chances = self._ask(ply, states, logs, asked)
            if (i := add_chances(starts, moves, asked[rows], played, chances, totals)) < len(rows):
                view = Views.of(self.rules, states, logs, asked[rows[i : i + 1]])[0]
                raise IllegalMove(
                    f"{self._name} plays '{from_record(played[i])}', which is illegal in "
                    f"{view.to_text()}."
                )
        sums = np.add.reduceat(totals, starts[:-1])
        if (wrong := ~(abs(sums[asked] / (self.samples or 1) - 1) <= _SUM_ERROR)).any():
            view = Views.of(self.rules, states, logs, asked[wrong][:1])[0]
            raise CasinoError(
                f"The chances that {self._name} gives must add up to 1, not to "
                f"{sums[asked][wrong][0]:.4g} as in {view.to_text()}."
            )
        return totals / np.repeat(sums, counts)

    def _probe(self) -> bool:
        """Try the agent on a few deals, to see when it reads history. True if its moves vary."""
        paths, rng = Paths(self.rules), np.random.default_rng(0)
        nodes, varies = np.zeros(_PROBES, np.int32), not self.samples
        for ply in paths.plies:
            states, logs = paths.states(nodes, ply)
            counts, moves = paths.options(states, ply)
            if ply.mover != NOBODY and (
                not varies or (self._watched and ply.hand >= self._reading)
            ):
                with suppress(ReadsHistory):
                    varies |= (self.chances(ply, states, logs, counts, moves) % 1).any()
            nodes = paths.add(nodes, picked(moves, starts_of(counts)[:-1] + rng.integers(counts)))
        return varies

    def check_size(self) -> None:
        """Raises `TooLarge` if this agent's trees would be."""
        size = tree_size(self.rules, self._sight, self._reading)
        limit = self._limit // (self.samples or 1)
        if size > limit and (self._pure or self.samples == 1):
            sizes = (tree_size(self.rules, self._sight, self._reading, s) for s in (FIRST, DEALER))
            size = max(sizes)
        check_size(self.rules, size, limit, f"{self._why()} Or use a smaller deck.")

    def _why(self) -> str:
        if self._reading > 1:
            return (
                f"{self._name} looks at the history, so it needs the whole tree. If its moves do "
                "not depend on that, give it reads_history = False."
            )
        if (self.samples or 1) > 1:
            return (
                f"{self._name} only samples, and is asked {self.samples} times in each position. "
                "Give it move_probabilities(view), or ask for fewer samples."
            )
        if self._limit < MOST_STEPS:
            return f"{self._name} is asked one view at a time. Give it evaluate(views) instead."
        return f"{self._name} has too many moves to follow. Judge it at temperature 0."

    def _ask(self, ply: Ply, states: Records, logs: Records, rows: np.ndarray) -> Answer:
        withheld, withholding = _Withheld(), self._watched and ply.hand >= self._reading
        views = Views.of(
            self.rules, states, logs, rows, history=self._needs_logs and not withholding
        )
        if withholding:
            views._logs = withheld  # type: ignore[assignment]
        try:
            return self._answer(views)
        except CasinoError:
            raise
        except Exception as error:
            raise CasinoError(f"{self._name} failed: {summary(error)}") from error
        finally:
            if withheld.used:  # whatever the agent made of the error
                self._reading = ply.hand + 1
                raise ReadsHistory

    def _drawing(self, agent: Any) -> Callable[[Views], Answer]:
        """One move for each view. The engine's wrappers would copy the logs, which is a use."""
        if isinstance(agent, PlainBot):
            return lambda views: self._one_by_one(
                lambda v: {as_move(agent.bot.choose(v)): 1}, views
            )
        if type(agent).act is DecidingAgent.act:
            decide = _certain(lambda views: action_array(agent.decide(views), len(views)))
            return lambda views: _spelled(decide, views)
        return _certain(agent.act)

    def _one_by_one(self, probabilities: Callable[[View], Any], views: Views) -> Answer:
        rows, moves, chances = [], bytearray(), []
        for row, standing in enumerate(views._states["standing"].tolist()):
            view = views[row]
            if not isinstance(answer := probabilities(view), Mapping):
                raise CasinoError(
                    f"{self._name}.move_probabilities must return a dict of moves and their "
                    f"chances, not {quoted(answer)}."
                )
            for move, chance in answer.items():
                if not 0 <= (chance := float(chance)) < math.inf:
                    raise CasinoError(
                        f"{self._name} gives {quoted(str(move))} a chance of {chance}."
                    )
                if chance:
                    if (move, standing) not in self._records:
                        record = legal_record(view._games, as_move(move))
                        self._records[move, standing] = record.tobytes()
                    rows.append(row)
                    moves += self._records[move, standing]
                    chances.append(chance)
        return np.array(rows, np.int64), np.frombuffer(moves, MOVE), np.array(chances, float)


def _states(agent: object, method: str) -> bool:
    """Whether it has a method, and no subclass since has changed how it plays."""
    if not callable(getattr(agent, method, None)):
        return False
    for kind in type(agent).__mro__:
        if method in vars(kind):
            return True
        if {"act", "decide", "choose", "policy"} & vars(kind).keys():
            return not hasattr(type(agent), method)
    return True


def _network_of(agent: object, rules: Rules) -> Appraiser | None:
    """The network that alone decides an agent's moves, from encodings, if there is one."""
    if not (isinstance(agent, NetworkAgent) and _states(agent, "action_chances")):
        return None
    network = agent.appraiser_for(rules)
    unchanged = type(agent).action_chances is NetworkAgent.action_chances
    return network if unchanged and not isinstance(network, UsersAppraiser) else None


def _certain(choose: Callable[[Views], Any]) -> Callable[[Views], Answer]:
    return lambda views: (np.arange(len(views)), choose(views), np.ones(len(views)))


def _spelled(action_chances: Callable[[Views], Any], views: Views) -> Answer:
    """Follows each action that has a chance, until all moves are whole."""
    rows, reach, found = np.arange(len(views)), np.ones(len(views)), []
    while len(rows):
        games, actions, chances = action_chances(views)
        kept = ~(chances <= 0)  # NaN stays, to be refused
        games, actions = games[kept], actions[kept]
        rows, reach = rows[games], reach[games] * chances[kept]
        states = copy_rows(views._states, games)
        if (i := decide_views(states, actions)) < len(states):
            raise IllegalMove(illegal_action_message(states[i], actions[i]))
        whole = states["phase"] == COMPLETE
        found.append((rows[whole], picked(states["move"], whole), reach[whole]))
        views = Views(views.rules, copy_rows(states, ~whole), views._logs[games[~whole]])
        rows, reach = rows[~whole], reach[~whole]
    rows, moves, chances = map(list, zip(*found, strict=True))
    return np.concatenate(rows), joined(moves), np.concatenate(chances)
