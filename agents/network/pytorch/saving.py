"""Writes torch networks to model files, and makes them again from those."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from casino_env import CasinoError, Rules, SelfPlayEnv
from casino_env.core.states import Records
from casino_env.rules import RulesLike
from casino_env.support.text import exists, quoted, quoted_path, to_path
from casino_env.support.torch_threads import one_torch_thread

from ...storage.models import (
    EXTRA,
    NETWORK,
    ModelFile,
    check_temperature,
    read_model,
    write_model,
)
from ...storage.networks import NetworkSettings
from ..appraisers import NO_WEIGHTS, NotANumber
from .judging import appraiser_of, decisions_for, outputs
from .making import (
    device_of,
    has_compiled_pass,
    inputs_of,
    make_network,
    settings_of,
    torch_defaults,
)
from .mixture import MixedNetwork, members_of

_GAMES, _STEPS, _STRIDE = 8, 160, 5  # the positions on which a copy is tried: some deals of a match
# How far a copy's outputs may differ, as a share of the largest: in fp32 on the CPU, or otherwise.
_EXACT, _ROUGH = 1e-5, 3e-2
_MASKED = 1e3  # a larger logit bars its action, and says nothing of the others' size
_GIVE_OPTIONS = 'Give the arguments that it was made with, as in options={"width": 64}'


def save_model(
    network: nn.Module,
    path: str | Path,
    *,
    rules: RulesLike = "classic",
    options: Mapping[str, Any] | None = None,
    values: str | None = "margin",
    temperature: float = 0.0,
) -> None:
    """Write a model file that gives the outputs of `network`. Every command then takes its path.

    The file of a custom network names its class, so its spec is `PATH:trust=true`, and loading it
    imports that code. A script that defines the class must therefore do its work under
    `if __name__ == "__main__":`.

    Args:
        network: An `AfterstateNetwork`, or a custom network of a class at the top level of a `.py`
            file, or a `MixedNetwork` of either. It is not changed.
        path: The file. It may replace one that `save_model` wrote. Its folders are made.
        rules: Those that it was trained on. Under others it plays with a warning.
        options: The keyword arguments that a custom network was made with: numbers, text, flags
            and lists.
        values: What its values were trained for: `"margin"`, the margin still to gain in the deal,
            which search and `move_values` need; a word for anything else, such as `"win"`; or
            `None` if they were not trained.
        temperature: How it plays unless a spec says otherwise: at 0 its likeliest action, and at 1
            it samples from its policy.

    Raises:
        CasinoError: The network cannot be made again from its class and `options`, gives NaN, or
            cannot be written. An earlier file is then kept.
    """
    settings = settings_of(members_of(network)[0], options)
    temperature = check_temperature(temperature)
    file, rules = to_path(path), Rules.load(rules)
    if not isinstance(values, str | None):
        raise CasinoError(f'values must be text, such as "margin", or None; not {quoted(values)}.')
    training = {"episode": "deal", "reward": values and values.strip().lower()}
    try:
        _check_replaceable(file)
        check_storable(network, settings, rules)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_network(file, network, [rules], training, settings=settings, temperature=temperature)
    except OSError as error:
        raise _not_written(file, error.strerror) from None


def write_network(
    path: Path,
    network: nn.Module,
    rules: Sequence[Rules],
    training: Mapping[str, Any],
    extra: Mapping[str, Tensor] = {},
    settings: NetworkSettings | None = None,
    temperature: float = 0.0,
) -> None:
    """A model file or, with `extra` tensors, a checkpoint. The first of `rules` is the main one."""
    tensors = {NETWORK + name: tensor for name, tensor in network.state_dict().items()}
    one, shares = (
        members_of(network)[0],
        network.shares if isinstance(network, MixedNetwork) else (),
    )
    if has_compiled_pass(one):  # which is read by NumPy, and that has no bf16
        tensors = {name: tensor.float() for name, tensor in tensors.items()}
    tensors |= {EXTRA + name: tensor for name, tensor in extra.items()}
    # Cloned, because safetensors refuses the shared weights that a custom network may have.
    copies = {name: t.detach().cpu().clone().contiguous() for name, t in tensors.items()}
    save = partial(safetensors.torch.save, copies)
    settings = settings or settings_of(one)
    write_model(path, settings, inputs_of(one), rules, training, save, temperature, shares)


def load_network(model: ModelFile, trust: bool = False, code: str | None = None) -> nn.Module:
    """On the CPU. A custom network's code runs only with `trust`, or if `code` names it."""
    if model.shares:
        return MixedNetwork(
            (load_network(one, trust, code) for one in model.members()), model.shares
        )
    settings = model.allowed(trust, code)
    fix = "Has the network's code changed?" if model.code else "Copy the file again."
    misfit = f"Its weights do not fit the network that it names. {fix}"
    try:
        weights = weights_of(model)
    except KeyError:  # a type of number that torch lacks
        raise model.refusal(misfit) from None
    try:
        return _filled(settings, weights, misfit)
    except CasinoError as error:
        raise model.refusal(error) from None


@torch_defaults()
def weights_of(model: ModelFile) -> dict[str, Tensor]:
    tensors, prefix = safetensors.torch.load(model.data), model.prefix
    return {k.removeprefix(prefix): t for k, t in tensors.items() if k.startswith(prefix)}


def remade(network: nn.Module, settings: NetworkSettings) -> nn.Module:
    """A copy, as loading would make it."""
    if isinstance(network, MixedNetwork):
        return MixedNetwork((remade(one, settings) for one in network.members), network.shares)
    misfit = f"The weights do not fit a new {type(network).__name__}. {_fix(settings)}."
    return _filled(settings, network.state_dict(), misfit, type(network))


@np.errstate(all="ignore")
def check_storable(network: nn.Module, settings: NetworkSettings, rules: Rules) -> None:
    """Refuse a network that would not load, or would then answer otherwise."""
    for member in members_of(network):
        _check_one(member, settings, rules)


def _check_one(network: nn.Module, settings: NetworkSettings, rules: Rules) -> None:
    copy, name, fix = remade(network, settings), type(network).__name__, _fix(settings)
    states, logs = _positions(rules)
    with generators_kept():
        for count in (1, len(states)):
            appraiser_of(copy).appraise(states[:count], logs[:count])
    types = [getattr(network, "precision", None), *(p.dtype for p in network.parameters())]
    rough = device_of(network).type != "cpu" or torch.bfloat16 in types or torch.float16 in types
    for wanted, own in zip(*(_outputs(n, states, logs) for n in (network, copy)), strict=True):
        share, largest = _ROUGH if rough else _EXACT, abs(own[abs(own) < _MASKED]).max(initial=1e-3)
        if wanted.shape != own.shape or not np.allclose(wanted, own, share, share * largest):
            raise CasinoError(
                f"A new {name} with the same weights gives other outputs. {fix}; and keep whatever "
                "else its outputs depend on in parameters or buffers."
            )


def _fix(settings: NetworkSettings) -> str:
    return _GIVE_OPTIONS if settings.custom else "To change its layers, make a subclass"


@one_torch_thread()
def _filled(
    settings: NetworkSettings,
    weights: Mapping[str, Tensor],
    misfit: str,
    own_class: type | None = None,
) -> nn.Module:
    with generators_kept(), torch.inference_mode(False):
        network = make_network(settings, own_class)
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise CasinoError(misfit) from None
    # A constant, such as a mask, may well hold -inf.
    if not all(p.isfinite().all() for p in network.parameters() if p.requires_grad):
        raise NotANumber(NO_WEIGHTS)
    return network.eval()


def _positions(rules: Rules) -> tuple[Records, Records]:
    """The states and logs of some random play."""
    env, rng, seen = SelfPlayEnv(_GAMES, rules=rules, episode="match"), np.random.default_rng(0), []
    masks = env.reset(seed=0)[1]["action_mask"]
    for step in range(_STEPS):
        seen += [env.views()] if step % _STRIDE == 0 else []
        masks = env.step((masks * (1 + rng.random(masks.shape))).argmax(1))[-1]["action_mask"]
    return np.concatenate([v._states for v in seen]), np.concatenate([v._logs for v in seen])


@one_torch_thread()
def _outputs(network: nn.Module, states: Records, logs: Records) -> list[np.ndarray]:
    """In eval mode, and in the network's own type and place. It is left in its own modes."""
    modes, device = {module: module.training for module in network.modules()}, device_of(network)
    dtype = next((p.dtype for p in network.parameters() if p.is_floating_point()), torch.float32)
    try:
        with torch_defaults(dtype, device), torch.no_grad(), generators_kept(device):
            decisions = decisions_for(network, states, logs)[0]
            answer = outputs(network.eval(), decisions, decisions.games_and_slots()[0])
        return [part.detach().cpu().numpy() for part in answer]
    finally:
        for module, training in modes.items():  # parents come first
            module.train(training)


@contextmanager
def generators_kept(device: torch.device | None = None) -> Iterator[None]:
    """Leave the caller's global random streams as they were: Python's, NumPy's and torch's."""
    in_python, in_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng([device] if device and device.type == "cuda" else []):
            yield
    finally:
        random.setstate(in_python)
        np.random.set_state(in_numpy)  # noqa: NPY002


def _check_replaceable(file: Path) -> None:
    if not exists(file):
        return
    if file.is_dir():
        raise _not_written(file, "it is a folder")
    try:
        of_a_run = file.stat().st_size and "decisions" in read_model(file).training
    except CasinoError:
        raise _not_written(file, "it is there, and is not a model") from None
    if of_a_run:
        raise _not_written(file, "it is the model of a training run")


def _not_written(file: Path, reason: str | None) -> CasinoError:
    return CasinoError(f"Cannot write {quoted_path(file)}: {reason}. Name another file.")
