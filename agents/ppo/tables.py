"""The games that a learner plays: a batch for each set of rules, shared out among opponents."""

from collections.abc import Mapping, Sequence

import numpy as np

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.core.episodes import CALLER, TALLIES
from casino_env.core.layout import SEATS
from casino_env.core.observing import FULL_STATE
from casino_env.envs.batch import Batch
from casino_env.view import Int8s, Previews, previews_of

from .network import VALUE_UNIT

Opponents = Mapping[BatchAgent | None, float]  # shares; against None, the learner plays all seats


def share_out(games: int, shares: Sequence[float], least: int = 1) -> np.ndarray:
    """How many games each share gets: `least`, and the rest in proportion."""
    exact = (games - least * len(shares)) * np.cumsum([0, *shares]) / sum(shares)
    return least + np.diff(exact.round().astype(int))


def join_previews(parts: Sequence[Previews], starts: Sequence[int]) -> Previews:
    """One set of previews from several, whose games are numbered from `starts`."""
    moved = (p._replace(games=p.games + start) for p, start in zip(parts, starts, strict=False))
    return Previews(*map(np.concatenate, zip(*moved, strict=True)))


class Tables:
    """Several batches as one. Arrays by seat are padded to four seats."""

    def __init__(
        self,
        rules: Mapping[Rules, float],
        opponents: Opponents,
        games: int,
        seed: int,
        episode: str = "deal",
        reward: str = "margin",
    ) -> None:
        counts = share_out(games, list(rules.values()), len(opponents))
        self.starts = [0, *counts.cumsum().tolist()]
        self.players = np.repeat([table.players for table in rules], counts)
        self._pays_wins = reward == "win"
        self.batches = []
        for table, count, start in zip(rules, counts, self.starts, strict=False):
            agents, lineups = _seat(table, opponents)
            lineup = np.repeat(lineups, share_out(count, list(opponents.values())), axis=0)
            batch = Batch(
                table,
                count,
                agents=agents,
                lineup=lineup,
                episode=episode,
                reward=reward,
                strict=True,
            )
            batch.reset(seed + start)
            self.batches.append(batch)

    def observe(self) -> tuple[Int8s, Previews, np.ndarray]:
        """Each game's observation, previews and mover."""
        return (
            np.concatenate([batch.observe()[0] for batch in self.batches]),
            join_previews([previews_of(batch.games) for batch in self.batches], self.starts),
            np.concatenate([batch.games["turn"] for batch in self.batches], dtype=np.int64),
        )

    def other_hands(self) -> Int8s:
        """What only a critic may see."""
        hands = FULL_STATE.slices["other_hands"]
        return np.concatenate([batch.full_states()[:, hands] for batch in self.batches])

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns rewards by seat, and which episodes ended; those start again."""
        rewards, ended = np.zeros((len(actions), SEATS), np.float32), np.empty(len(actions), bool)
        for batch, start in zip(self.batches, self.starts, strict=False):
            rows = slice(start, start + batch.count)
            batch.step(actions[rows])
            paid, terminated, truncated, over = batch.collect()
            if self._pays_wins:  # made like margins: adding up to zero, and of the same size
                paid = VALUE_UNIT * (paid - paid.mean(1, keepdims=True))
            rewards[rows, : batch.rules.players], ended[rows] = paid, terminated | truncated
            if over:
                batch.begin(batch.finished())
        return rewards, ended

    def style_of_play(self) -> dict[str, float]:
        """The share of the learner's moves of each kind, since this was last asked."""
        tally = np.zeros(len(TALLIES))
        for batch in self.batches:
            tally += batch.episodes["tally"].sum(0)
            batch.episodes["tally"] = 0
        return dict(zip(TALLIES, (tally / max(tally[:3].sum(), 1)).tolist(), strict=True))


def _seat(rules: Rules, opponents: Opponents) -> tuple[list[BatchAgent], list[list[int]]]:
    """The agents, and a lineup for each opponent, in which the learner has side 0."""
    seated: dict[BatchAgent, int] = {}
    lineups = []
    for agent in opponents:
        lineup = [CALLER] * rules.players
        for seat in range(rules.players):
            if agent is not None and seat % rules.sides:
                lineup[seat] = seated.setdefault(agent.fresh(), len(seated))
        lineups.append(lineup)
    return list(seated), lineups
