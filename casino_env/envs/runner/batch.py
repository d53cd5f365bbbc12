"""N episodes on the engine, with each seat played either by the caller or by an agent."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from ...actions import action_array, illegal_action_message
from ...agent import BatchAgent, CompiledAgent
from ...core import stepping
from ...core.encoding.observations import FULL_STATE, observe_all
from ...core.rules import episodes as kernels
from ...core.rules.episodes import CALLER, DEALT, DECIDING, EPISODE, OVER, UNDEALT
from ...core.rules.limits import Fault
from ...core.rules.one_game import check
from ...core.states import Records, copy_rows, new_games, seed_games
from ...core.stepping import ACT, BEGIN, OBSERVE, SETTLE, Report
from ...errors import CasinoError, CasinoWarning, IllegalMove
from ...game import Game
from ...rules import Rules
from ...support.importing import summary
from ...support.pickling import OwnsArrays
from ...support.text import to_bool, to_choice, to_int
from ...support.threads import check_threads
from ...view import Int8s, Views, observations_of
from . import shared_step
from .resets import Seeds, read_positions, read_seeds

MAX_GAMES = 1_000_000
Rows = NDArray[np.int64]
_FORFEIT = (
    "An illegal action forfeited the episode. Choose among the actions that "
    "info['action_mask'] marks, or pass strict=True to raise an error."
)


def int8_space(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 127, (size,), np.int8)


class Batch(OwnsArrays):
    """The state behind every environment, and behind training and tournaments.

    `lineup` says who plays each seat, counted clockwise from `seat`: `CALLER`, or an index into
    `agents`. Its shape is (players,) or (count, players). Observations are those of `seat`, or
    with `seat=None` those of whoever is to move.

    Games go on only through `stepping.step`, whose games `threads` share out. Compiled agents move
    inside it, unless a subclass has its own `ask_agent`: that one is asked for every move.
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
        threads: int = 1,
    ) -> None:
        self.rules, self.agents = rules, list(agents)
        self.count = to_int(count, "num_envs", 1, MAX_GAMES)
        self.strict = to_bool(strict, "strict")
        self.threads = check_threads(threads)
        self.games, self.logs = new_games(rules, self.count)
        self.episodes = episodes = np.zeros(self.count, EPISODE)
        episodes["lineup"][:, : rules.players] = lineup
        episodes["whole_match"] = to_choice(episode, "episode", ("deal", "match")) == "match"
        self.games["lone_deal"] = not episodes["whole_match"][0]
        episodes["pay_wins"] = to_choice(reward, "reward", ("margin", "win")) == "win"
        episodes["ask_forced"], episodes["status"] = ask_forced, OVER
        if seat == "random":
            episodes["random_seat"] = True
        elif seat is not None:
            episodes["seat"] = to_int(seat, "seat (or 'random')", 0, rules.players - 1)
        self.seats = np.full(self.count, -1) if seat is None else episodes["seat"].astype(np.int64)
        self._waiting = np.empty(self.count, np.int64)
        self.all_rows = np.arange(self.count)
        self.started = False
        self._cut_short = ""  # by what, if the games were left in the middle of a step
        self._no_report = stepping.new_report(0, rules.players, rules.sides)
        self._stepping_threads = min(self.threads, self.count // (4 * shared_step.PART))

    def reset(
        self,
        seed: Seeds = None,
        position: str | Sequence[str] | None = None,
        rows: Rows | None = None,
    ) -> None:
        """Start every episode, or those of `rows`. One seed `s` gives game `i` the seed `s + i`."""
        if rows is None or len(rows) == self.count:
            rows = self.all_rows
        else:
            self._check_whole()
        seeds = read_seeds(seed, self.count)
        starts = None if position is None else read_positions(position, self.rules, self.count)
        saved = [copy_rows(a, slice(None)) for a in self._arrays] if starts is not None else []
        if not self.started:
            seed_games(self.games, seeds)
        elif seed is not None:  # a game whose seed is None goes on with its stream
            seeded = [row for row in rows.tolist() if seeds[row] is not None]
            seed_games(self.games, [seeds[row] for row in seeded], seeded)
        if starts is not None:
            for name in ("deck_key", "noise_key", "match", "lone_deal"):
                starts[name] = self.games[name]
            starts["match"] += 1
            self.games[rows] = starts[rows]
        self.begin(rows, shuffle=starts is None)
        if starts is not None and (self.episodes["status"][rows] == OVER).any():
            for array, before in zip(self._arrays, saved, strict=True):
                array[:] = before
            raise CasinoError("The episode ends before your seat moves. Give it a card to play.")
        self.started, self._cut_short = True, ""

    def begin(self, rows: Rows, shuffle: bool = True) -> None:
        """Start the next episode in some games."""
        self.episodes["status"][rows] = UNDEALT if shuffle else DEALT
        self._play(BEGIN, self.all_rows, self._no_report)

    def step(self, actions: ArrayLike) -> None:
        """Take an action in every game that is not over, and let the agents answer."""
        actions = action_array(actions, self.count)
        self._check_actions(actions)
        self._play(ACT, actions, self._no_report)

    def collect(self) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], int]:
        """Every seat's rewards since the last call, terminated, truncated, and how many ended."""
        report = self.new_report()
        _, ended = self._run(SETTLE, self.all_rows, report)
        return report.rewards, report.terminated, report.truncated, ended

    def step_into(
        self, report: Report, actions: Rows, restart: int = 0, observe: bool = True
    ) -> int:
        """`step`, `collect`, `begin` and `observe` in one. Returns how many episodes ended.

        `restart` is `RESTART_AT_ONCE` or `RESTART_NEXT`; by default no episode begins.
        """
        self._check_actions(actions)
        return self._play(ACT | SETTLE | BEGIN | observe * OBSERVE | restart, actions, report)

    def new_report(self, finals: bool = False) -> Report:
        """Fresh arrays for a step; with `finals`, for the last observations of episodes too."""
        return stepping.new_report(self.count, self.rules.players, self.rules.sides, finals)

    def run_agents(self) -> None:
        """Play the agents' moves, until every game is over or waits for the caller."""
        while self.agents:
            number, found = kernels.find_waiting(self.games, self.episodes, self._waiting)
            if not found:
                return
            self.ask_agent(number, self._waiting[:found])

    def ask_agent(self, number: int, rows: Rows) -> None:
        agent = self.agents[number]
        if self._policies[number]:
            self._run(0, rows, self._no_report)
        else:
            self.play_moves(rows, agent.act(self.views(rows, agent.reads_history)))

    def views(self, rows: Rows, history: bool = True) -> Views:
        return Views.of(self.rules, self.games, self.logs, rows, history=history)

    def play_moves(self, rows: Rows, moves: Records) -> None:
        played = kernels.take_moves(self.games, self.logs, self.episodes, rows, moves)
        if played < len(rows):
            fault = Fault(check(self.games[rows[played] :], moves[played:]))
            position = self.game(int(rows[played])).to_text()
            raise IllegalMove(f"An agent's move is illegal ({fault.name}) at: {position}")

    def finished(self) -> Rows:
        return np.flatnonzero(self.episodes["status"] == OVER)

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
        self._check_whole()
        one = self._one(row)
        if self.episodes["status"][one] != DECIDING:
            raise CasinoError("The episode is over. Call reset().")
        return self.games[one]

    def check_started(self) -> None:
        if not self.started:
            raise CasinoError("The environment has no game yet. Call reset() first.")

    def _check_whole(self) -> None:
        if self._cut_short:
            raise CasinoError(
                f"The games were left in the middle of a step ({self._cut_short}). Call reset()."
            )
        self.check_started()

    def _check_actions(self, actions: Rows) -> None:
        self._check_whole()
        if self.strict and (row := kernels.first_illegal(self.games, self.episodes, actions)) >= 0:
            where = f"Game {row}: " if self.count > 1 else ""
            raise IllegalMove(where + illegal_action_message(self.games[row], actions[row]))

    def _play(self, stages: int, actions: Rows, report: Report) -> int:
        """Run some stages, and the agents' moves. Returns how many episodes ended."""
        try:
            if self._all_compiled:
                forfeits, ended = self._run(stages, actions, report)
            else:
                forfeits = ended = 0
                for some in (stages & ACT, stages & ~(ACT | OBSERVE)):
                    if some:
                        counts = self._run(some, actions, report)
                        forfeits, ended = forfeits + counts[0], ended + counts[1]
                        self.run_agents()
                if stages & OBSERVE:
                    self._run(OBSERVE, actions, report)
            if forfeits:
                warnings.warn(_FORFEIT, CasinoWarning, stacklevel=4)
        except BaseException as error:  # the caller's masks no longer fit the games
            self._cut_short = summary(error).removesuffix(": ")
            raise
        return ended

    def _run(self, stages: int, actions: Rows, report: Report) -> tuple[int, int]:
        arguments: Any = (*self._arrays, self._policies, actions, report, stages)
        if self._stepping_threads > 1:
            return shared_step.step_on_threads(arguments, self._stepping_threads)
        return stepping.step(*arguments, 0, self.count)  # type: ignore[call-arg]

    @cached_property
    def _policies(self) -> NDArray[np.int64]:
        """The address of each agent that moves inside the kernel, and 0 for the others."""
        agents: list[Any] = self.agents
        unwatched = type(self).ask_agent is Batch.ask_agent
        inside = [unwatched and type(agent).act is CompiledAgent.act for agent in agents]
        pairs = zip(agents, inside, strict=True)
        return np.array([agent.policy.address if yes else 0 for agent, yes in pairs], np.int64)

    @cached_property
    def _all_compiled(self) -> bool:
        return bool(self._policies.all())

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_policies"}

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.games, self.logs, self.episodes, self.seats

    def _one(self, row: int) -> slice:
        self.check_started()
        row = to_int(row, "index", 0, self.count - 1)
        return slice(row, row + 1)
