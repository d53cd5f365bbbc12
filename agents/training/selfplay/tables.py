"""The games that a learner plays, shared out among rules, opponents, partners and ranks."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from torch import nn

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.core.encoding.observations import FULL_STATE
from casino_env.core.rules.episodes import CALLER, TALLIES
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import copy_rows
from casino_env.core.stepping import RESTART_AT_ONCE
from casino_env.envs.runner.batch import Batch
from casino_env.mixture import Mixture
from casino_env.view import Previews, afterstates_of

from ...greedy import GreedyAgent
from ...network.afterstate_layers import VALUE_UNIT
from ...network.players import NetworkAgent
from ...network.pytorch.decisions import Decisions
from ...network.pytorch.judging import encode
from ...network.pytorch.making import device_of
from ...random_agent import RandomAgent
from .rewards import CustomReward, WinReward, pays_each_deal
from .saved_games import GameRecorder, SavedGames
from .team import ALONE, Team

Shares = Mapping[BatchAgent | None, float]  # None stands for the learner itself
Lineup = tuple[BatchAgent | None, BatchAgent | None]  # its opponent and its partner

TABLE_SIZE = 2048  # games at most
_THREAD_SAFE = (GreedyAgent, RandomAgent, NetworkAgent)


def share_out(games: int, shares: Sequence[float], least: int = 1) -> np.ndarray:
    """How many games each share gets: `least`, and the rest in proportion."""
    exact = (games - least * len(shares)) * np.cumsum([0, *shares]) / sum(shares)
    return least + np.diff(exact.round().astype(int))


class Turn(NamedTuple):
    """What a step paid in n games, and where they then stand."""

    rewards: np.ndarray  # (n, 4), by seat
    ended: np.ndarray  # (n,)
    seats: np.ndarray  # (n,): the mover
    decisions: Decisions


class Table:
    """A batch under one set of rules: what one thread steps at a time."""

    def __init__(self, batch: Batch, reward: CustomReward | WinReward | None) -> None:
        self.batch, self.recorder, self._reward = batch, GameRecorder(batch), reward
        self._pays_wins, self._report = bool(batch.episodes["pay_wins"][0]), batch.new_report()
        self._afterstates: dict[int, Previews] = {}
        # By game: the sum of side 0's margins in the episodes that ended, and their number.
        self.margins = np.zeros((2, batch.count))

    def afterstates(self, version: int) -> Previews:
        """Kept until the next step, since a rollout starts where the one before has ended."""
        if version not in self._afterstates:
            games, logs = self.batch.games, self.batch.logs
            self._afterstates[version] = afterstates_of(games, logs, version=version)
        return self._afterstates[version]

    def play(self, actions: np.ndarray | None, network: nn.Module, hands: bool) -> Turn:
        """Take the actions, if any. `hands` adds what only a critic may see."""
        batch = self.batch
        rewards, ended = np.zeros((batch.count, SEATS), np.float32), np.zeros(batch.count, bool)
        if actions is not None:
            rewards, ended = self.step(actions)
        observations, rows = encode(network, batch.games, batch.logs)
        hidden = np.zeros((batch.count, 0), np.int8)
        if hands:
            observations = observations if observations.size else batch.observe()[0]
            hidden = batch.full_states()[:, FULL_STATE.slices["other_hands"]].copy()
        decisions = Decisions.of(observations, hidden, batch.games, rows, device_of(network))
        return Turn(rewards, ended, batch.games["turn"].astype(np.int64), decisions)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns rewards by seat, (n, 4), and which returns ended. Episodes start again."""
        batch, report, self._afterstates = self.batch, self._report, {}
        before = copy_rows(batch.games, slice(None)) if self._reward else batch.games
        restart = 0 if self._reward else RESTART_AT_ONCE  # a reward sees the last position
        over = batch.step_into(report, actions, restart, observe=False)
        paid, ended = report.rewards, report.terminated | report.truncated
        if over:
            points = report.points[ended]
            self.margins[0, ended] += points[:, 0] - points[:, 1:].mean(1)
            self.margins[1] += ended
        if isinstance(self._reward, WinReward):
            ended = ended | (batch.games["deal"] != before["deal"])
        if self._reward:
            paid = self._reward.pay(batch, before, actions, paid, ended)
            if over:
                batch.begin(batch.finished())
        if self._pays_wins:  # made like margins: adding up to zero, and of the same size
            paid = VALUE_UNIT * (paid - paid.mean(1, keepdims=True))
        rewards = np.zeros((batch.count, SEATS), np.float32)
        rewards[:, : batch.rules.players] = paid
        self.recorder.note(actions, ended)
        return rewards, ended


class Tables:
    """One rank's games, in two halves: one is stepped while the network judges the other.

    Few games stay in one piece, since a call of the network would cost more than it hides.
    Game `i` has the seed `seed + i`, and goes to rank `i % ranks`. So every rank has its own decks,
    and the same mix of rules and players. Under rules with no partnerships, `partners` do not sit.
    """

    def __init__(
        self,
        rules: Mapping[Rules, float],
        opponents: Shares,
        games: int,
        seed: int,
        episode: str = "deal",
        reward: str | CustomReward = "margin",
        team: Team = ALONE,
        *,
        partners: Shares | None = None,
        ask_forced: bool = False,
        least_tables: int = 1,
    ) -> None:
        partners = partners or {None: 1}
        lineups = list(product(opponents, partners))
        counts = share_out(games, list(rules.values()), len(lineups))
        rules_of = np.repeat(range(len(rules)), counts)
        shares = [opponents[opponent] * partners[partner] for opponent, partner in lineups]
        lineup_of = np.concatenate(
            [np.repeat(range(len(shares)), share_out(count, shares)) for count in counts]
        )
        self._numbers = np.arange(games)[team.rank :: team.size]
        self.players = np.array([table.players for table in rules])[rules_of[self._numbers]]
        opponent_of, partner_of = np.divmod(lineup_of[self._numbers, None], len(partners))
        in_pairs = np.array([table.partnerships for table in rules])[rules_of[self._numbers, None]]
        self._is_seated = (  # by game, and opponent or partner
            opponent_of == np.arange(len(opponents)),
            (partner_of == np.arange(len(partners))) & in_pairs,
        )

        def table(numbers: np.ndarray) -> Table:
            own_rules = list(rules)[rules_of[numbers[0]]]
            pays = WinReward() if pays_each_deal(episode, reward, own_rules) else reward
            paying, custom = (pays, None) if isinstance(pays, str) else ("margin", pays)
            agents, lineup = _seat(own_rules, lineups, lineup_of[numbers])
            batch = Batch(
                own_rules,
                len(numbers),
                agents=agents,
                lineup=lineup,
                episode=episode,
                reward=paying,
                strict=True,
                ask_forced=ask_forced,
            )
            batch.reset([seed + number for number in numbers.tolist()])
            return Table(batch, custom)

        halves = np.array_split(self._numbers, 1 if len(self._numbers) < TABLE_SIZE // 2 else 2)
        size = min(-(-len(self._numbers) // least_tables), TABLE_SIZE)
        self.halves = [
            [table(part) for part in _cut(half, rules_of[half], size)] for half in halves
        ]
        self.all = [table for half in self.halves for table in half]
        # Somebody's own bot may work only on the thread that made it, or share a generator.
        self.thread_safe = all(
            isinstance(member, _THREAD_SAFE)
            for table in self.all
            for agent in table.batch.agents
            for member in (agent.members if isinstance(agent, Mixture) else [agent])
        )

    def split(
        self, array: np.ndarray, half: Sequence[Table] | None = None, axis: int = 0
    ) -> list[np.ndarray]:
        """Each table's part of an array that has an entry for every game, or those of one half."""
        counts = [table.batch.count for table in half or self.all]
        return np.split(array, np.cumsum(counts)[:-1], axis)

    def style_of_play(self) -> dict[str, float]:
        """The share of the learner's moves of each kind, since this was last asked."""
        tally = np.zeros(len(TALLIES))
        for table in self.all:
            tally += table.batch.episodes["tally"].sum(0)
            table.batch.episodes["tally"] = 0
        return dict(zip(TALLIES, (tally / max(tally[:3].sum(), 1)).tolist(), strict=True))

    def take_margins(self) -> tuple[np.ndarray, np.ndarray]:
        """`Table.margins` since this was last asked: (2, opponents), and (2, partners).

        A partner's are of the games in which it sat.
        """
        by_game = np.concatenate([table.margins for table in self.all], 1)
        for table in self.all:
            table.margins[:] = 0
        opponents, partners = self._is_seated
        return by_game @ opponents, by_game @ partners

    def save(self, team: Team = ALONE) -> SavedGames:
        """The games of all ranks, in the order of their numbers."""
        own = self._numbers, [table.recorder.save() for table in self.all]
        numbers, by_rank = zip(*team.gather(own), strict=True)
        parts, order = (
            [part for rank in by_rank for part in rank],
            np.concatenate(numbers).argsort(),
        )
        return {key: np.concatenate([part[key] for part in parts])[order] for key in parts[0]}

    def restore(self, saved: SavedGames) -> bool:
        """Go on with this rank's share of the games. If that fails, these tables are spoilt."""
        if any(array.ndim == 0 or len(array) <= self._numbers[-1] for array in saved.values()):
            return False
        return all(
            table.recorder.restore({key: array[numbers] for key, array in saved.items()})
            for table, numbers in zip(self.all, self.split(self._numbers), strict=True)
        )


def _cut(numbers: np.ndarray, rules_of: np.ndarray, size: int) -> list[np.ndarray]:
    """Runs of games under the same rules, none longer than `size`."""
    runs = np.split(numbers, np.flatnonzero(np.diff(rules_of)) + 1)
    return [part for run in runs for part in np.array_split(run, -(-len(run) // size))]


def _seat(
    rules: Rules, lineups: Sequence[Lineup], lineup_of: np.ndarray
) -> tuple[list[BatchAgent], np.ndarray]:
    """The agents, and who has each seat of each game. The learner has seat 0."""
    seated: dict[BatchAgent, int] = {}
    seats = np.full((len(lineups), rules.players), CALLER)
    for number in np.unique(lineup_of):
        opponent, partner = lineups[number]
        for seat in range(1, rules.players):
            if (agent := opponent if seat % rules.sides else partner) is not None:
                seats[number, seat] = seated.setdefault(agent.fresh(), len(seated))
    return list(seated), seats[lineup_of]
