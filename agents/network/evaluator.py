"""Asks a network about many worlds, each from its mover's view alone, and counts the work."""

from typing import NamedTuple

import numpy as np

from casino_env.core.compiler.jit import kernel
from casino_env.core.encoding.observations import OBSERVATION_SIZE, write_observation
from casino_env.core.rules.bits import highest
from casino_env.core.rules.layout import ACTION_WORDS, LOG_SIZE, MOVE, Array
from casino_env.core.rules.rng import derive
from casino_env.core.states import Records, copy_rows
from casino_env.view import Previews

from ..support.sampling import tempered
from .appraisers import Appraiser

# A trained network's probabilities are nearly all 0 or 1, and nobody plays just like it. These
# values best predict the hand of `mcts`; at 1, inferring it is worse than not to.
AFTERSTATE_TEMPERATURE, PREVIEW_TEMPERATURE = 4.5, 6.0
_WORDS = -(-OBSERVATION_SIZE // 8)
_WORK_A_CALL, _WORK_A_POSITION, _WORK_AN_OUTLOOK = 60, 3, 4
_NO_LOG = np.zeros(0, MOVE)


class Answer(NamedTuple):
    """States that look the same to their movers are one position, and are evaluated once."""

    positions: np.ndarray  # (N,): each state's
    rows: Previews  # the legal actions, whose `games` are positions
    chances: np.ndarray  # the policy's, for each of `rows`
    values: np.ndarray  # (positions, 4), counted from the mover
    temperature: float  # the evaluator's

    def tempered(self, sharpness: float = 1.0) -> np.ndarray:
        """How another player is taken to choose: by `chances`, made more even."""
        return tempered(self.rows.games, self.chances, self.temperature / sharpness)


class Evaluator:
    """`work` is in units of about the time that one legal action takes.

    An appraiser that reads the history needs `log`: the moves of the view behind the worlds.
    """

    sharpness = 1.0  # divides the temperature of moves to come, but not of those that are read

    def __init__(
        self, appraiser: Appraiser, temperature: float | None = None, log: Records = _NO_LOG
    ) -> None:
        self.appraiser, self.work = appraiser, 0
        self.log = log if appraiser.reads_history else _NO_LOG
        usual = AFTERSTATE_TEMPERATURE if appraiser.reads_afterstates else PREVIEW_TEMPERATURE
        self.temperature = temperature or usual

    def new_logs(self, count: int) -> Records:
        """A copy of `log` for each of `count` states to go on with."""
        return self.log[None].repeat(count, 0)

    def work_an_action(self, states: Records) -> np.ndarray:
        """For each state: 1, and more where its afterstates play the deal out."""
        known = (states["stock_size"] == 0) & (states["rules"]["players"] == 2)
        return 1 + _WORK_AN_OUTLOOK * (known & (self.appraiser.afterstates_version > 1))

    def __call__(
        self,
        states: Records,
        merge: bool = True,
        horizon: int = LOG_SIZE,
        logs: Records | None = None,
    ) -> Answer:
        """Every state must have a decision open. Without `merge`, each is its own position.

        Of a state with `horizon` moves played, only the values are wanted. States that have gone on
        from the view come with their `logs`.
        """
        logs = self.new_logs(len(states)) if logs is None else logs
        firsts, positions = np.empty(len(states), np.int64), np.arange(len(states))
        count = number_positions(states, logs, firsts, positions) if merge else len(states)
        distinct = states if count == len(states) else copy_rows(states, firsts[:count])
        logs = logs if count == len(states) else copy_rows(logs, firsts[:count])
        rows, chances, values, _ = self.appraiser.appraise(distinct, logs)
        self.work += _WORK_A_CALL + len(states) // 2 + _WORK_A_POSITION * count
        self.work += int(distinct["legal_count"] @ self.work_an_action(distinct))
        return Answer(positions, rows, chances, values, self.temperature)


@kernel
def number_positions(states: Array, logs: Array, firsts: Array, positions: Array) -> int:
    """Number the states by their logs and what their movers observe and may do. Returns how many.

    Each state's number goes to `positions`, and each number's first state to `firsts`, both int64
    (N,).
    """
    slots, keys = np.full(4 << highest(len(states)), -1), np.empty(len(states), np.int64)
    observation = np.zeros(8 * _WORDS, np.int8)
    words, found = observation.view(np.int64), 0
    for i in range(len(states)):
        g, key = states[i], 0
        write_observation(g, g.turn, observation)
        for word in range(_WORDS):
            key += derive(words[word], word)
        for word in range(ACTION_WORDS):
            key = derive(key ^ g.legal[word], word)
        for move in range(min(g.moves, logs.shape[1])):
            m = logs[i, move]
            key = derive(derive(derive(key ^ m.cards, m.card), m.verb), 2 * m.value + m.raised)
        slot = key & (len(slots) - 1)
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], keys[found], firsts[found] = found, key, i
            found += 1
        positions[i] = slots[slot]
    return found
