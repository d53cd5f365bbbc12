"""The afterstate network's kernels as operations that torch can differentiate.

A gradient that is to be differentiated in turn comes from torch's own operations.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from casino_env import CasinoError
from casino_env.core.encoding.afterstate_slices import AT, WON_POINT
from casino_env.core.rules.layout import SEATS

from ..afterstate_layers import HEADS, VALUE_UNIT, Layers
from ..heads import judge_heads, judge_heads_backward
from .decisions import Decisions

_KINDS_OF_HOOK = "forward", "forward_pre", "backward", "backward_pre"
_HOOKS = attrgetter(*(f"_{kind}_hooks" for kind in _KINDS_OF_HOOK))
_GLOBAL_HOOKS = attrgetter(*(f"_global_{kind}_hooks" for kind in _KINDS_OF_HOOK))


def can_read(dtype: torch.dtype, tensors: Iterable[Tensor]) -> bool:
    """Whether these are plain numbers on the CPU."""
    return all(type(t) in (Tensor, nn.Parameter) and t.is_cpu and t.dtype is dtype for t in tensors)


def is_watched() -> bool:
    """Whether torch is to follow every operation or module, and so cannot have kernels."""
    return (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
        or any(_GLOBAL_HOOKS(nn.modules.module))
    )


def is_plain(module: nn.Module, kind: type) -> bool:
    """Whether a module is of just that class, with no hooks."""
    return type(module) is kind and not any(_HOOKS(module))


def _array(tensor: Tensor) -> np.ndarray:
    """Torch allows this, of a tensor that has a gradient, in a function's own passes."""
    return np.ascontiguousarray(tensor.numpy())


def _by_torch(outputs: Any, inputs: Sequence[Tensor], gradients: Any) -> list[Tensor | None]:
    wanted = [tensor for tensor in inputs if tensor.requires_grad]
    found = iter(torch.autograd.grad(outputs, wanted, gradients, create_graph=True))
    return [next(found) if tensor.requires_grad else None for tensor in inputs]


class Heads(torch.autograd.Function):
    """(L, HEADS), from the features and the weights in the order that `Layers` has them."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, scale: Tensor, *weights: Tensor) -> Tensor:
        flat = np.concatenate([weight.numpy() for weight in weights], None)
        widths = [bias.numel() for bias in weights[1:-3:2]]
        ctx.layers = Layers(widths, _array(scale)[: features.shape[1]], flat)
        heads, ctx.trace = ctx.layers.trace(_array(features))
        ctx.save_for_backward(features, scale, *weights)
        return torch.from_numpy(heads)

    @staticmethod
    def backward(ctx: Any, by_heads: Tensor) -> tuple[Tensor | None, ...]:
        features, scale, *weights = ctx.saved_tensors
        if torch.is_grad_enabled() or is_watched():
            with torch.enable_grad():
                hidden = linear(features * scale[: features.shape[1]], *weights[:2])
                for matrix, bias in zip(weights[2::2], weights[3::2], strict=False):
                    hidden = linear(hidden.relu(), matrix, bias)
                heads = VALUE_UNIT * hidden + features[:, AT.won, None] * weights[-1] / WON_POINT
                return None, None, *_by_torch(heads, weights, by_heads)
        flat, end, gradients = ctx.layers.backward(ctx.trace, _array(by_heads)), 0, []
        for weight in weights:
            first, end = end, end + weight.numel()
            gradients.append(torch.from_numpy(flat[first:end].reshape(weight.shape)))
        return None, None, *gradients


class Judged(torch.autograd.Function):
    """The parts of a `Judgement`, from the heads. `in_torch(decisions, heads)` gives the same."""

    @staticmethod
    def forward(
        ctx: Any, in_torch: Callable[..., Any], decisions: Decisions, heads: Tensor
    ) -> tuple[Tensor, ...]:
        count, rows = decisions.sizes.numel(), heads.shape[0]
        ctx.seen = _array(decisions.features), _array(decisions.sizes), np.empty(rows)
        shapes = (count, decisions.width), (count, SEATS), (rows, SEATS), rows
        arrays = [np.zeros(shape, np.float32) for shape in shapes]
        if not judge_heads(_array(heads), *ctx.seen, *arrays):
            raise CasinoError(
                "The sizes of Decisions must each be from 1 to width, and add up to their rows."
            )
        judged = tuple(map(torch.from_numpy, arrays))
        ctx.in_torch, ctx.decisions = in_torch, decisions
        ctx.save_for_backward(heads)
        ctx.mark_non_differentiable(judged[1])
        return judged

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        given = gradients[0], *gradients[2:]
        if torch.is_grad_enabled() or is_watched():
            with torch.enable_grad():
                log_probs, _, *by_action = ctx.in_torch(ctx.decisions, *ctx.saved_tensors)
                return None, None, *_by_torch([log_probs, *by_action], ctx.saved_tensors, given)
        by_heads = np.empty((len(ctx.seen[0]), HEADS), np.float32)
        arrays = *ctx.seen, *map(_array, given), by_heads
        judge_heads_backward(*arrays)
        return None, None, torch.from_numpy(by_heads)
