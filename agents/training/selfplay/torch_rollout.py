"""A rollout that asks the network in torch: on a GPU, with a critic, or for a custom network."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from ...network.pytorch.decisions import Decisions, join, upload
from ...network.pytorch.judging import judge
from ...network.pytorch.making import device_of
from ...support.sampling import sample
from .rollout import Exploration, Rollout
from .tables import Table, Tables, Turn


@torch.inference_mode()
def collect(
    network: nn.Module,
    tables: Tables,
    steps: int,
    exploration: Exploration = Exploration(),  # noqa: B008
    threads: int = 0,
    critic: nn.Module | None = None,
) -> Rollout:
    """Take `steps` decisions in every game, going on from where the games stand.

    With `threads`, they step one half of the games while this thread judges the other.
    """
    device, count = device_of(network), len(tables.players)
    turns, seen, all_values, taken, edges = [], [], [], [], []
    with ThreadPoolExecutor(max(threads, 1)) as pool:

        def play(half: Sequence[Table], actions: np.ndarray | None) -> Iterator[Turn]:
            shares = [None] * len(half) if actions is None else tables.split(actions, half)
            return (pool.map if threads else map)(
                lambda table, own: table.play(own, network, critic is not None), half, shares
            )

        playing = [play(half, None) for half in tables.halves]
        for step in range(steps + 1):
            for number, half in enumerate(tables.halves):
                played = list(playing[number])
                decisions = join([turn.decisions for turn in played])
                log_probs, values, action_values, _ = judge(network, decisions)
                if step < steps:
                    rows, taken_log_probs = _draw(decisions, log_probs, exploration)
                    playing[number] = play(half, decisions.actions[rows].cpu().numpy())
                    if action_values is not None:
                        edges.append(action_values[rows, 0] - values[:, 0])
                    seen.append(decisions)
                    taken.append((rows - decisions.first_rows(), taken_log_probs))
                all_values.append(values if critic is None else critic(decisions, values))
                turns += [(turn.rewards, turn.ended, turn.seats) for turn in played]
    slots, log_probs = (torch.cat(parts).view(steps, count) for parts in zip(*taken, strict=True))
    rewards, ended, seats = (
        upload(np.concatenate(parts), device).unflatten(0, (steps + 1, count))
        for parts in zip(*turns, strict=True)
    )
    return Rollout(
        decisions=join(seen),
        slots=slots,
        log_probs=log_probs,
        rewards=rewards[1:],
        ended=ended[1:],
        values=torch.cat(all_values).unflatten(0, (steps + 1, count)),
        seats=seats,
        players=upload(tables.players, device),
        action_edges=torch.cat(edges).view(steps, count) if edges else None,
    )


def _draw(decisions: Decisions, log_probs: Tensor, how: Exploration) -> tuple[Tensor, Tensor]:
    """A row of each decision's legal actions, and its log-probability."""
    places = decisions.games_and_slots()
    policy, games = np.exp(log_probs[places].cpu().numpy(), dtype=float), places[0].cpu().numpy()
    chances = how.chances(games, policy)
    rows = sample(games, chances, torch.rand(len(log_probs)).double().numpy())
    taken = np.log(chances[rows]).astype(np.float32)
    return upload(rows, log_probs.device), upload(taken, log_probs.device)
