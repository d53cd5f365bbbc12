"""Users' own networks. One that names no `inputs` reads the observation and the previews."""

import numpy as np
import torch
from torch import Tensor, nn

from casino_env import CasinoError
from casino_env.core.encoding.afterstate_slices import AFTERSTATE
from casino_env.core.encoding.histories import HISTORY_SHAPE
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import ACTIONS, SEATS
from casino_env.core.states import Records
from casino_env.support.importing import import_object, summary
from casino_env.support.text import advice, quoted, quoted_path
from casino_env.support.torch_threads import one_torch_thread
from casino_env.view import Int8s, Previews, afterstates_of, histories_of, previews_of

from ..support.settings import typed
from .afterstate_inference import SHARES
from .architecture import NetworkSettings
from .decisions import Decisions
from .policy import (
    VALUE_UNIT,
    Appraisal,
    Judgement,
    Policy,
    judge_actions,
    log_softmax_by_game,
    movers_observations,
    slots_of,
)
from .preview_policy import PreviewPolicy, seat_values

INPUTS = ("observation", "previews", "afterstates", "history")


class CustomPolicy(Policy):
    """A network that names its inputs, and gets them as the environments give them.

    In its `Decisions` a history follows each observation, and an afterstate each preview.
    """

    shares: Tensor

    def __init__(self, settings: NetworkSettings, network: nn.Module, inputs: tuple[str, ...]):
        super().__init__(settings)
        self.network, self.inputs = network, inputs
        self.reads_afterstates, self.reads_history = "afterstates" in inputs, "history" in inputs
        self.register_buffer("shares", torch.tensor(SHARES[:, 0]), persistent=False)

    def encode(self, states: Records, logs: Records | None) -> tuple[Int8s, Previews]:
        observations = movers_observations(states)
        if self.reads_history:
            assert logs is not None
            histories = histories_of(states, logs, np.full(len(states), -1))
            observations = np.hstack([observations, histories.reshape(len(states), -1)])
        rows = (afterstates_of if self.reads_afterstates else previews_of)(states)
        if self.reads_afterstates and "previews" in self.inputs:
            rows = rows._replace(features=np.hstack([previews_of(states).features, rows.features]))
        return observations, rows

    def judge(self, decisions: Decisions) -> Judgement:
        count, (games, slots) = len(decisions.sizes), decisions.games_and_slots()
        # Copies, since a network may blank some features in place.
        inputs = (_input(name, decisions).clone() for name in self.inputs)
        logits, values = self.network(*inputs, games, decisions.actions)
        if logits.shape != games.shape or values.shape not in (games.shape, (count, SEATS)):
            raise CasinoError(
                f"The network must return logits of shape {tuple(games.shape)} and values of that "
                f"shape or {(count, SEATS)}, not {tuple(logits.shape)} and {tuple(values.shape)}."
            )
        log_probs = log_softmax_by_game(logits.float(), games, slots, (count, decisions.width))
        if values.ndim == 2:
            return Judgement(log_probs, seat_values(values.float(), decisions.observations))
        seated, same_side = (
            decisions.observations[:, OBSERVATION.slices[name]] for name in ("seated", "same_side")
        )
        shares = self.shares[seated.sum(1) - 2 + same_side[:, 2]][games]
        own = VALUE_UNIT * values.float()[:, None]
        by_action = torch.cat([own, own.detach() * shares[:, 1:]], 1)
        return judge_actions(log_probs, games, slots, by_action)

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        observations, rows = self.encode(states, logs)
        decisions = Decisions.of(observations, observations[:, :0], states, rows, self.device)
        with torch.inference_mode(), one_torch_thread():
            log_probs, values = (part.cpu().numpy() for part in self.judge(decisions)[:2])
        own = log_probs[rows.games, slots_of(rows, len(states))]
        return Appraisal(rows, np.exp(own, dtype=np.float64), values)


def _input(name: str, decisions: Decisions) -> Tensor:
    if name == "observation":
        return decisions.observations[:, : OBSERVATION.size]
    if name == "history":
        return decisions.observations[:, OBSERVATION.size :].reshape(-1, *HISTORY_SHAPE)
    if name == "previews":
        return decisions.features[:, : PREVIEW.size]
    return decisions.features[:, -AFTERSTATE.size :]


def custom_policy(settings: NetworkSettings, network_class: type | None = None) -> Policy:
    """A new network of the class that `settings` name, which is imported unless it is given."""
    source, _, name = str(settings.custom).rpartition(":")
    network_class = network_class or import_object(source, name)
    if not (isinstance(network_class, type) and issubclass(network_class, nn.Module)):
        raise CasinoError(f"{quoted_path(settings.custom)} must be a subclass of torch.nn.Module.")
    inputs = _named_inputs(network_class)
    sizes = () if inputs else (OBSERVATION.size, PREVIEW.size, ACTIONS)
    try:
        network = network_class(*sizes, **typed(settings.options))
    except Exception as error:
        hint = "" if inputs or not isinstance(error, TypeError) else _NO_INPUTS
        raise CasinoError(f"Making the network {name} failed: {summary(error)}{hint}") from error
    return CustomPolicy(settings, network, inputs) if inputs else PreviewPolicy(settings, network)


_NO_INPUTS = (
    ". A class that names no `inputs` is made as Class(observation_size, preview_size, actions, "
    "**options)."
)


def _named_inputs(network_class: type) -> tuple[str, ...]:
    """Empty if it names none. An `inputs` that is not made of names is the class's own affair."""
    inputs = getattr(network_class, "inputs", ())
    inputs = (inputs,) if isinstance(inputs, str) else inputs
    if not isinstance(inputs, tuple | list) or not all(isinstance(name, str) for name in inputs):
        return ()
    for name in inputs:
        if name not in INPUTS:
            raise CasinoError(f"There is no network input {quoted(name)}. {advice(name, INPUTS)}")
    return tuple(inputs)
