"""N episodes on the engine, with each seat played either by the caller or by an agent."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from ...actions import action_array, illegal_action_message
from ...agent import BatchAgent
from ...core.encoding.observations import FULL_STATE, observe_all
from ...core.rules import episodes as kernels
from ...core.rules.episodes import CALLER, DECIDING, EPISODE, OVER
from ...core.rules.layout import NOBODY
from ...core.rules.limits import Fault
from ...core.rules.one_game import check
from ...core.states import Records, check_seed, copy_rows, new_games, seed_games
from ...errors import CasinoError, CasinoWarning, IllegalMove
from ...game import Game
from ...notation.position import read_position
from ...rules import Rules
from ...support.text import advice, quoted, to_bool, to_choice, to_int
from ...view import Int8s, Views, observations_of

MAX_GAMES = 1_000_000
Rows = NDArray[np.int64]
Seeds = int | Sequence[int | None] | None


def int8_space(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 127, (size,), np.int8)


def position_option(options: dict[str, Any] | None, *others: str) -> Any:
    """The `position` of a reset's options."""
    if not isinstance(options, Mapping | None):
        raise CasinoError('Reset options are a dict. Write options={"position": text}.')
    for key in options or {}:
        if key not in ("position", *others):
            raise CasinoError(f"Unknown reset option {quoted(key)}. {advice(key, ['position'])}")
    return (options or {}).get("position")


def warn_of_forfeit() -> None:
    warnings.warn(
        "An illegal action forfeited the episode. Choose among the actions that "
        "info['action_mask'] marks, or pass strict=True to raise an error.",
        CasinoWarning,
        stacklevel=4,
    )


class Batch:
    """The state behind every environment, and behind training and tournaments.

    `lineup` says who plays each seat, counted clockwise from `seat`: `CALLER`, or an index into
    `agents`. Its shape is (players,) or (count, players). Observations are those of `seat`, or
    with `seat=None` those of whoever is to move.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        *,
        agents: Sequence[BatchAgent] = (),
        lineup: ArrayLike = CALLER,
        seat: int | str | None = None,
        episode: str = "deal",
        reward: str = "margin",
        strict: bool = False,
        ask_forced: bool = False,
    ) -> None:
        self.rules, self.agents = rules, list(agents)
        self.count = to_int(count, "num_envs", 1, MAX_GAMES)
        self.strict = to_bool(strict, "strict")
        self.games, self.logs = new_games(rules, self.count)
        self.episodes = episodes = np.zeros(self.count, EPISODE)
        episodes["lineup"][:, : rules.players] = lineup
        episodes["whole_match"] = to_choice(episode, "episode", ("deal", "match")) == "match"
        episodes["pay_wins"] = to_choice(reward, "reward", ("margin", "win")) == "win"
        episodes["ask_forced"], episodes["status"] = ask_forced, OVER
        if seat == "random":
            episodes["random_seat"] = True
        elif seat is not None:
            episodes["seat"] = to_int(seat, "seat (or 'random')", 0, rules.players - 1)
        self.seats = np.full(self.count, -1) if seat is None else episodes["seat"].astype(np.int64)
        self._seat_changes = seat == "random"
        self._waiting = np.empty(self.count, np.int64)
        self.all_rows = np.arange(self.count)
        self.started = False

    def reset(self, seed: Seeds = None, position: str | Sequence[str] | None = None) -> None:
        """Start every episode. A single seed `s` gives game `i` the seed `s + i`."""
        seeds = self._seeds(seed)
        starts = None if position is None else self._read_positions(position)
        saved = [copy_rows(a, slice(None)) for a in self._arrays] if starts is not None else []
        if not self.started:
            seed_games(self.games, seeds)
        elif seed is not None:  # a game whose seed is None goes on with its stream
            rows = [row for row, one in enumerate(seeds) if one is not None]
            seed_games(self.games, [seeds[row] for row in rows], rows)
        if starts is not None:
            for name in ("deck_key", "noise_key", "match"):
                starts[name] = self.games[name]
            starts["match"] += 1
            self.games[:] = starts
        self.begin(self.all_rows, shuffle=starts is None)
        if starts is not None and len(self.finished()):
            for array, before in zip(self._arrays, saved, strict=True):
                array[:] = before
            raise CasinoError("The episode ends before your seat moves. Give it a card to play.")
        self.started = True

    def begin(self, rows: Rows, shuffle: bool = True) -> None:
        """Start the next episode in some games."""
        kernels.begin(self.games, self.logs, self.episodes, rows, shuffle)
        if self._seat_changes:
            self.seats[rows] = self.episodes["seat"][rows]
        self.run_agents()

    def step(self, actions: ArrayLike) -> None:
        """Take an action in every game that is not over, and let the agents answer."""
        self.step_unchecked(action_array(actions, self.count))

    def step_unchecked(self, actions: Rows) -> None:
        self.check_actions(actions)
        if kernels.take_actions(self.games, self.logs, self.episodes, actions):
            warn_of_forfeit()
        self.run_agents()

    def check_actions(self, actions: Rows) -> None:
        self.check_started()
        if self.strict and (row := kernels.first_illegal(self.games, self.episodes, actions)) >= 0:
            where = f"Game {row}: " if self.count > 1 else ""
            raise IllegalMove(where + illegal_action_message(self.games[row], actions[row]))

    def run_agents(self) -> None:
        """Play the agents' moves, until every game is over or waits for the caller."""
        while self.agents:
            number, found = kernels.find_waiting(self.games, self.episodes, self._waiting)
            if not found:
                return
            self.ask_agent(number, self._waiting[:found])

    def ask_agent(self, number: int, rows: Rows) -> None:
        agent = self.agents[number]
        self.play_moves(rows, agent.act(self.views(rows, agent.reads_history)))

    def views(self, rows: Rows, history: bool = True) -> Views:
        return Views.of(self.rules, self.games, self.logs, rows, history=history)

    def play_moves(self, rows: Rows, moves: Records) -> None:
        played = kernels.take_moves(self.games, self.logs, self.episodes, rows, moves)
        if played < len(rows):
            fault = Fault(check(self.games[rows[played] :], moves[played:]))
            position = self.game(int(rows[played])).to_text()
            raise IllegalMove(f"An agent's move is illegal ({fault.name}) at: {position}")

    def collect(self) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], int]:
        """Every seat's rewards since the last call, terminated, truncated, and how many ended."""
        rewards = np.empty((self.count, self.rules.players), np.float32)
        terminated, truncated = np.empty(self.count, np.bool_), np.empty(self.count, np.bool_)
        return (
            rewards,
            terminated,
            truncated,
            kernels.collect(self.episodes, rewards, terminated, truncated),
        )

    def finished(self) -> Rows:
        return np.flatnonzero(self.episodes["status"] == OVER)

    def results(self, rows: Rows) -> dict[str, NDArray[Any]]:
        """How the episodes in `rows` ended, in arrays over all games with zeros elsewhere."""
        sides, episodes = self.rules.sides, self.episodes
        found = {
            "points": episodes["points"][rows, :sides],
            "outcome": episodes["outcome"][rows, :sides],
            "illegal_action": episodes["forfeiter"][rows] != NOBODY,
        }
        results = {}
        for name, values in found.items():
            results[name] = np.zeros((self.count, *values.shape[1:]), values.dtype)
            results[name][rows] = values
        return results

    def observe(self) -> tuple[Int8s, Int8s]:
        self.check_started()
        return observations_of(self.games, self.seats)

    def full_states(self) -> Int8s:
        self.check_started()
        states = np.zeros((self.count, FULL_STATE.size), np.int8)
        observe_all(self.games, self.seats, states)
        return states

    def game(self, row: int) -> Game:
        """A copy of one game, with every card in it."""
        one = self._one(row)
        return Game._wrap(self.rules, copy_rows(self.games, one), copy_rows(self.logs, one))

    def deciding_game(self, row: int) -> Records:
        """One game, as an array of one, in which the caller has a decision to make."""
        one = self._one(row)
        if self.episodes["status"][one] != DECIDING:
            raise CasinoError("The episode is over. Call reset().")
        return self.games[one]

    def check_started(self) -> None:
        if not self.started:
            raise CasinoError("The environment has no game yet. Call reset() first.")

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.games, self.logs, self.episodes, self.seats

    def _one(self, row: int) -> slice:
        self.check_started()
        row = to_int(row, "index", 0, self.count - 1)
        return slice(row, row + 1)

    def _seeds(self, seed: Seeds) -> Sequence[int | None]:
        seed = seed.tolist() if isinstance(seed, np.ndarray) else seed
        if isinstance(seed, Sequence) and not isinstance(seed, str):
            if len(seed) != self.count:
                raise CasinoError(f"Give one seed, or {self.count}: one for each game.")
            return seed
        first = check_seed(seed)
        return range(first, first + self.count)

    def _read_positions(self, position: str | Sequence[str]) -> Records:
        texts = position if isinstance(position, list | tuple) else [position]
        if len(texts) not in (1, self.count):
            raise CasinoError(f"Give one position, or {self.count}: one for each game.")
        starts, _ = new_games(self.rules, self.count)
        for row, text in enumerate(texts):
            starts[row : None if len(texts) == 1 else row + 1] = read_position(text, self.rules)  # type: ignore[arg-type]
        if starts["deal_over"].any():
            raise CasinoError("The deal is over in that position. Give one with cards to play.")
        return starts
