"""What lies between the engine and a torch network: its inputs, and what its outputs mean."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from casino_env import CasinoError
from casino_env.core.encoding.afterstate_slices import AFTERSTATE, FIRST_WITH_HISTORY
from casino_env.core.encoding.histories import HISTORY_SHAPE
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records
from casino_env.support.importing import summary
from casino_env.support.torch_threads import one_torch_thread
from casino_env.view import (
    Int8s,
    Previews,
    afterstates_of,
    histories_of,
    observations_of,
    previews_of,
)

from ..afterstate_layers import VALUE_UNIT
from ..appraisers import NO_ANSWER, Appraisal, Appraiser, CompiledAppraiser, NotANumber
from ..heads import PADDING
from ..mixtures import MixedAppraiser
from .compiled import Judged, can_read, is_watched
from .decisions import Decisions
from .making import device_of, has_compiled_pass, inputs_of, torch_defaults
from .mixture import MixedNetwork

_SEATED, _SAME_SIDE = OBSERVATION.slices["seated"], OBSERVATION.slices["same_side"]


class Judgement(NamedTuple):
    """A network's answer in torch, for N decisions with L legal actions in all.

    Attributes:
        log_probs: (N, K): of each decision's legal actions in order, then very negative padding.
        values: (N, 4): each seat's margin still to come, in points, clockwise from the mover.
        action_values: (L, 4): the same after each action, or `None` if the network does not say.
            If it does, `values` are their mean under the policy, and have no gradient.
        logits: (L,), as the network gave them.
    """

    log_probs: Tensor
    values: Tensor
    action_values: Tensor | None
    logits: Tensor


def encode(network: nn.Module, states: Records, logs: Records | None) -> tuple[Int8s, Previews]:
    """What it reads of each decision, (N, O), and of each legal action.

    A history follows each observation, and an afterstate each preview.
    """
    if has_compiled_pass(network):
        rows = afterstates_of(states, logs, version=network.afterstates_version)
        return np.zeros((len(states), 0), np.int8), rows
    inputs, movers = inputs_of(network), np.full(len(states), -1)
    observations = observations_of(states, movers)[0]
    if "history" in inputs:
        assert logs is not None
        histories = histories_of(states, logs, movers)
        observations = np.hstack([observations, histories.reshape(len(states), -1)])
    rows = afterstates_of(states, logs) if "afterstates" in inputs else previews_of(states)
    if "afterstates" in inputs and "previews" in inputs:
        rows = rows._replace(features=np.hstack([previews_of(states).features, rows.features]))
    return observations, rows


def judge(network: nn.Module, decisions: Decisions) -> Judgement:
    """Ask a network of any kind in torch, with gradients. It never waits for the device.

    Args:
        network: The default network, or any other that names its `inputs`.
        decisions: From a rollout of that kind of network, on its device.

    Raises:
        CasinoError: The network's `forward` fails, or returns other shapes than it should.
    """
    if has_compiled_pass(network):
        features, heads = decisions.features, network._heads(decisions.features)
        readable = can_read(torch.float32, [heads]) and can_read(torch.int8, [features])
        if readable and not is_watched():
            return Judgement(*Judged.apply(decisions, heads))
        return _by_action(decisions, *network._by_seat(features, heads))
    games, _ = places = decisions.games_and_slots()
    logits, values = outputs(network, decisions, games)
    if values.ndim == 1:
        return _by_action(decisions, logits, _shared_out(values, decisions.observations, games))
    log_probs = _log_probs(decisions, logits, places)
    return Judgement(log_probs, seat_values(values, decisions.observations), None, logits)


def _by_action(decisions: Decisions, logits: Tensor, values: Tensor) -> Judgement:
    log_probs = _log_probs(decisions, logits, places := decisions.games_and_slots())
    with torch.no_grad():  # a position is worth the mean of its actions
        weighted = log_probs[places].exp()[:, None] * values
        means = weighted.new_zeros(len(log_probs), SEATS).index_add_(0, places[0], weighted)
    return Judgement(log_probs, means, values, logits)


def _log_probs(decisions: Decisions, logits: Tensor, places: tuple[Tensor, Tensor]) -> Tensor:
    padded = logits.new_full((len(decisions.sizes), decisions.width), PADDING)
    return padded.index_put(places, logits).log_softmax(1)


def outputs(network: nn.Module, decisions: Decisions, games: Tensor) -> tuple[Tensor, Tensor]:
    """The logits and values of its `forward`, checked."""
    # Copies, since a network may blank some features in place.
    inputs = (_input(name, decisions).clone() for name in inputs_of(network))
    try:
        answer = network(*inputs, games, decisions.actions)
    except Exception as error:
        raise CasinoError(f"{type(network).__name__}.forward failed: {summary(error)}") from error
    parts = answer if isinstance(answer, tuple | list) else [answer]
    by_seat = len(decisions.sizes), SEATS
    shapes = [tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
    if shapes not in ([games.shape, games.shape], [games.shape, by_seat]):
        raise CasinoError(
            f"The network must return logits of shape {tuple(games.shape)} and values of that "
            f"shape or {by_seat}, not {' and '.join(map(str, shapes))}."
        )
    return answer[0].float(), answer[1].float()


def _input(name: str, decisions: Decisions) -> Tensor:
    if name == "observation":
        return decisions.observations[:, : OBSERVATION.size]
    if name == "history":
        return decisions.observations[:, OBSERVATION.size :].reshape(-1, *HISTORY_SHAPE)
    if name == "previews":
        return decisions.features[:, : PREVIEW.size]
    return decisions.features[:, -AFTERSTATE.size :]


def _shared_out(own: Tensor, observations: Tensor, games: Tensor) -> Tensor:
    """The mover's values (L,) as every seat's: the other sides lose equally what it gains."""
    seated, ours = observations[:, _SEATED].float(), observations[:, _SAME_SIDE].float()
    theirs = seated - ours
    shares = ours - theirs * (ours.sum(1, keepdim=True) / theirs.sum(1, keepdim=True))
    own = VALUE_UNIT * own[:, None]
    return torch.cat([own, own.detach() * shares[games, 1:]], 1)


def seat_values(raw: Tensor, observations: Tensor) -> Tensor:
    """A network's values in points: the same for partners, adding up to zero, 0 for empty seats."""
    seated, paired = observations[:, _SEATED], observations[:, _SAME_SIDE][:, 2:3] > 0
    values = torch.where(paired, (raw + raw.roll(2, 1)) / 2, raw) * seated
    return (
        VALUE_UNIT * (values - values.sum(1, keepdim=True) / seated.sum(1, keepdim=True)) * seated
    )


def decisions_for(
    network: nn.Module, states: Records, logs: Records | None
) -> tuple[Decisions, Previews]:
    """On the network's device, with nothing for a critic."""
    observations, rows = encode(network, states, logs)
    return Decisions.of(observations, observations[:, :0], states, rows, device_of(network)), rows


class TorchAppraiser(Appraiser):
    """Asks a network as it is at each call."""

    def __init__(self, network: nn.Module) -> None:
        self.network, inputs = network, inputs_of(network)
        self.reads_afterstates, self.reads_history = "afterstates" in inputs, "history" in inputs
        if has_compiled_pass(network):
            self.afterstates_version = network.afterstates_version
            self.reads_history = self.afterstates_version >= FIRST_WITH_HISTORY

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        with torch_defaults(), torch.inference_mode(), one_torch_thread():
            decisions, rows = decisions_for(self.network, states, logs)
            log_probs, values, after, _ = judge(self.network, decisions)
            padded, by_seat = log_probs.cpu().numpy(), values.cpu().numpy()
            own = None if after is None else after[:, 0].cpu().numpy()
        with np.errstate(under="ignore"):
            legal = np.arange(decisions.width) < states["legal_count"][:, None]
            chances = np.exp(padded[legal], dtype=np.float64)
        # The chances fall short where every logit of a decision is -inf.
        if not (chances.sum() > len(states) - 0.5 and np.isfinite(by_seat).all()):
            raise NotANumber(NO_ANSWER)
        return Appraisal(rows, chances, by_seat, own)


def appraiser_of(network: nn.Module) -> Appraiser:
    """Compiled, on a copy of the weights as they are now, if its kind allows; or else by torch."""
    if isinstance(network, MixedNetwork):
        return MixedAppraiser(list(map(appraiser_of, network.members)), network.shares)
    if not has_compiled_pass(network):
        return TorchAppraiser(network)
    weights = {name: t.float().cpu().numpy() for name, t in network.state_dict().items()}
    return CompiledAppraiser(network.widths, weights)
