"""Stage one: play games with the current policy, and keep what it saw and did."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from casino_env import Rules
from casino_env.agent import BatchAgent
from casino_env.core.episodes import CALLER, TALLIES
from casino_env.envs.batch import Batch
from casino_env.view import Int8s, Previews, previews_of

from .network import Policy, first_rows, sample_slots


@dataclass
class Rollout:
    """T steps of N games. Per-seat arrays are by absolute seat."""

    observations: Int8s  # (T * N, O)
    previews: Previews  # whose `games` index the observations
    slots: np.ndarray  # (T, N): which of its legal actions each decision took
    log_probs: np.ndarray  # (T, N)
    seats: np.ndarray  # (T, N): who decided
    values: np.ndarray  # (T + 1, N, players)
    rewards: np.ndarray  # (T, N, players)
    ended: np.ndarray  # (T, N)


def share_out(games: int, shares: list[float]) -> np.ndarray:
    """How many games each share gets: in proportion, and at least one."""
    exact = (games - len(shares)) * np.cumsum([0, *shares]) / sum(shares)
    return 1 + np.diff(exact.round().astype(int))


def training_games(rules: Rules, games: int, opponents: Mapping[BatchAgent | None, float]) -> Batch:
    """Games shared out among opponents. Against `None` the learner plays all seats, else side 0."""
    seated: dict[BatchAgent, int] = {}
    lineups = [
        [
            seated.setdefault(agent.fresh(), len(seated))
            if agent and seat % rules.sides
            else CALLER
            for seat in range(rules.players)
        ]
        for agent in opponents
    ]
    counts = share_out(games, list(opponents.values()))
    return Batch(
        rules, games, agents=list(seated), lineup=np.repeat(lineups, counts, axis=0), strict=True
    )


def collect(policy: Policy, batch: Batch, steps: int, rng: np.random.Generator) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand."""
    count, players, rows = batch.count, batch.rules.players, batch.all_rows
    seen, previewed, steps_taken, values = [], [], [], []
    for step in range(steps + 1):
        observations, previews = batch.observe()[0], previews_of(batch.games)
        seats = batch.games["turn"].astype(np.int64)
        with torch.inference_mode():
            log_probs, relative = (
                t.cpu().numpy() for t in policy(observations, previews, batch.rules)
            )
        values.append(
            np.take_along_axis(relative, (np.arange(players) - seats[:, None]) % players, 1)
        )
        if step == steps:
            break
        slots = sample_slots(log_probs, rng.random(count))
        batch.step(previews.actions[first_rows(previews, count) + slots])
        rewards, terminated, truncated, over = batch.collect()
        if over:
            batch.begin(batch.finished())
        seen.append(observations)
        previewed.append(previews._replace(games=previews.games + step * count))
        steps_taken.append((slots, log_probs[rows, slots], seats, rewards, terminated | truncated))
    slots, log_probs, seats, rewards, ended = map(np.stack, zip(*steps_taken, strict=True))
    previews = Previews(*map(np.concatenate, zip(*previewed, strict=True)))
    return Rollout(
        np.concatenate(seen), previews, slots, log_probs, seats, np.stack(values), rewards, ended
    )


def style_of_play(batch: Batch) -> dict[str, float]:
    """The share of the learner's moves of each kind, since this was last asked."""
    tally = batch.episodes["tally"].sum(0)
    batch.episodes["tally"] = 0
    moves = max(tally[:3].sum(), 1)
    return {name: float(times / moves) for name, times in zip(TALLIES, tally, strict=True)}
