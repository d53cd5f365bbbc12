"""Makes a network from its settings, and finds the settings of a network."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any, TypeGuard

import torch
from torch import nn

from casino_env import CasinoError
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.encoding.previews import PREVIEW
from casino_env.core.rules.layout import ACTIONS
from casino_env.support.importing import import_object, source_of, summary
from casino_env.support.text import advice, quoted, quoted_path

from ...storage.networks import KINDS, NetworkSettings
from ...support.settings import typed
from .kinds import AfterstateNetwork, PreviewNetwork, scale_inputs

INPUTS = ("observation", "previews", "afterstates", "history")
_SETTINGS = "_casino_settings"  # the attribute in which a network that we made keeps them
_CPU = torch.device("cpu")


@contextmanager
def torch_defaults(
    dtype: torch.dtype = torch.float32, device: torch.device = _CPU
) -> Iterator[None]:
    """These, and no autocast, whatever the caller has chosen for its own tensors."""
    with ExitStack() as stack:
        if (callers := torch.get_default_dtype()) != dtype:
            stack.callback(torch.set_default_dtype, callers)
            torch.set_default_dtype(dtype)
        if torch.get_default_device() != device:  # the context slows every operation
            stack.enter_context(device)
        if torch.is_autocast_enabled(device.type):
            stack.enter_context(torch.autocast(device.type, enabled=False))
        yield


@torch_defaults()
def make_network(settings: NetworkSettings, own_class: type | None = None) -> nn.Module:
    """A new network. A custom one's class is imported, unless it is given."""
    network: nn.Module
    if settings.kind == "afterstates":
        network = AfterstateNetwork(settings.widths, settings.afterstates_version)
    elif settings.kind == "previews":
        network = PreviewNetwork(settings.hidden, settings.action_hidden)
    else:
        source, _, name = str(settings.custom).rpartition(":")
        network = _make_custom(settings, own_class or import_object(source, name))
    setattr(network, _SETTINGS, settings)
    inputs_of(network)
    return network


def with_features(network: nn.Module, version: int) -> nn.Module:
    """A default network that reads a later `version` of the afterstates, and ignores what it adds.

    Any other network comes back as it is.
    """
    if not has_compiled_pass(network) or version <= network.afterstates_version:
        return network
    settings = NetworkSettings.parse({"widths": network.widths, "afterstates_version": version})
    wider = make_network(settings)
    weights = wider.state_dict()  # in which the new features' weights are zero
    for name, tensor in network.state_dict().items():
        weights[name][..., : tensor.shape[-1]] = tensor
    return wider.eval()


def _make_custom(settings: NetworkSettings, own_class: Any) -> nn.Module:
    if not (isinstance(own_class, type) and issubclass(own_class, nn.Module)):
        raise CasinoError(f"{quoted_path(settings.custom)} must be a subclass of torch.nn.Module.")
    unnamed = not _named_inputs(own_class)
    if unnamed and not settings.unnamed_inputs:
        raise _names_no_inputs(own_class)
    sizes = (OBSERVATION.size, PREVIEW.size, ACTIONS) if unnamed else ()
    try:
        network = own_class(*sizes, **typed(settings.options))
    except Exception as error:
        raise CasinoError(
            f"Making the network {own_class.__name__} failed: {summary(error)}. Check its options."
        ) from error
    parts = (part for part in network.modules() if isinstance(part, AfterstateNetwork))
    if any(part.afterstates_version > 1 for part in parts):
        raise CasinoError(
            "A network of your own is given version 1 of the afterstates, and "
            f"{own_class.__name__} reads a later one. Leave out afterstates_version, or use "
            "AfterstateNetwork itself."
        )
    if unnamed:
        scale_inputs(network)
    return network


def inputs_of(network: nn.Module) -> tuple[str, ...]:
    """What its `forward` takes before `games` and `actions`."""
    if inputs := _named_inputs(type(network)):
        return inputs
    if hasattr(network, _SETTINGS):  # then it was made by the mark `unnamed_inputs`
        return PreviewNetwork.inputs
    raise _names_no_inputs(type(network))


def _named_inputs(own_class: type) -> tuple[str, ...]:
    """Empty if it names none. An `inputs` that is not made of names is the class's own affair."""
    inputs = getattr(own_class, "inputs", ())
    inputs = (inputs,) if isinstance(inputs, str) else inputs
    if not isinstance(inputs, tuple | list) or not all(isinstance(name, str) for name in inputs):
        return ()
    for name in inputs:
        if name not in INPUTS:
            raise CasinoError(f"There is no network input {quoted(name)}. {advice(name, INPUTS)}")
    return tuple(inputs)


def _names_no_inputs(own_class: type) -> CasinoError:
    return CasinoError(
        f"The network {own_class.__name__} names no `inputs`. Say in its class what forward takes "
        'before games and actions, as in inputs = ("observation", "previews").'
    )


def has_compiled_pass(network: nn.Module) -> TypeGuard[AfterstateNetwork]:
    """A subclass has none, since it may compute anything."""
    return type(network) is AfterstateNetwork


def device_of(network: nn.Module) -> torch.device:
    tensors = chain(network.parameters(), network.buffers())
    return next((tensor.device for tensor in tensors), _CPU)


def settings_of(network: nn.Module, options: Mapping[str, Any] | None = None) -> NetworkSettings:
    """Those that make it again. `options` are the keyword arguments of a user's own class."""
    if has_compiled_pass(network):
        own = {key: getattr(network, key) for key in KINDS["afterstates"]}
        settings = NetworkSettings.parse(own)
        if options and NetworkSettings.parse(_storable(options)) != settings:
            raise CasinoError("An AfterstateNetwork knows its widths. Leave out options.")
        return settings
    if (made_from := getattr(network, _SETTINGS, None)) and options is None:
        return made_from
    return NetworkSettings.parse({"custom": _code_of(network), "options": _storable(options)})


def _code_of(network: nn.Module) -> str:
    """Its class as `network.custom` names one: by its module in a package, or else by its file."""
    kind = type(network)
    if not isinstance(network, nn.Module) or kind.__module__.partition(".")[0] == "torch":
        raise CasinoError(
            "A network to save is an AfterstateNetwork, or of your own subclass of "
            f"torch.nn.Module; not a {quoted(kind.__name__)}."
        )
    if not (source := source_of(kind)):
        raise CasinoError(
            f"A model file names its network's code, and {quoted(kind.__name__)} cannot be "
            "imported. Move the class to the top level of a .py file."
        )
    return f"{source}:{kind.__name__}"


def _storable(options: Mapping[str, Any] | None) -> dict[str, Any]:
    try:
        return json.loads(json.dumps(dict(options or {}), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CasinoError(
            f"options must map names to numbers, text, flags or lists. {summary(error)}"
        ) from None
