"""The afterstate network's kernels as operations that torch can differentiate.

A gradient that is to be differentiated in turn comes from torch's own operations.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from casino_env import CasinoError
from casino_env.core.encoding.afterstate_slices import AT, WON_POINT
from casino_env.core.rules.layout import SEATS

from ..afterstate_layers import HEADS, VALUE_UNIT, Layers, backward
from ..heads import SHARES, judge_heads, judge_heads_backward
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


def _needs_torch(gradients: Sequence[Tensor]) -> bool:
    """For a backward pass that is to be differentiated, or takes a batch of gradients."""
    return torch.is_grad_enabled() or not all(map(torch._C._has_storage, gradients))


class Heads(torch.autograd.Function):
    """(L, HEADS), from the features and the weights in the order that `Layers` has them."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, scale: Tensor, *weights: Tensor) -> Tensor:
        flat = np.concatenate([weight.numpy() for weight in weights], None)
        ctx.widths = [bias.numel() for bias in weights[1:-3:2]]
        ctx.scale = scale.numpy()[: features.shape[1]].copy()
        heads, trace = Layers(ctx.widths, ctx.scale, flat).trace(features.numpy().copy())
        ctx.save_for_backward(*map(torch.from_numpy, trace), *weights)  # which torch frees in time
        return torch.from_numpy(heads)

    @staticmethod
    def backward(ctx: Any, by_heads: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        trace, weights = saved[:4], saved[4:]
        if _needs_torch([by_heads]):
            return None, None, *_in_torch(trace[1], ctx.scale, weights, by_heads)
        flat = backward(ctx.widths, ctx.scale, [*map(_array, trace)], _array(by_heads))
        end, gradients = 0, []
        for weight in weights:
            first, end = end, end + weight.numel()
            gradients.append(torch.from_numpy(flat[first:end].reshape(weight.shape)))
        return None, None, *gradients


def _in_torch(
    features: Tensor, scale: np.ndarray, weights: Sequence[Tensor], by_heads: Tensor
) -> list[Tensor | None]:
    again, wanted = torch.is_grad_enabled(), [w for w in weights if w.requires_grad]
    with torch.enable_grad():
        hidden = linear(features * torch.from_numpy(scale), *weights[:2])
        for matrix, bias in zip(weights[2::2], weights[3::2], strict=False):
            hidden = linear(hidden.relu(), matrix, bias)
        heads = VALUE_UNIT * hidden + features[:, AT.won, None] * weights[-1] / WON_POINT
    found = iter(torch.autograd.grad(heads, wanted, by_heads, create_graph=again))
    return [next(found) if weight.requires_grad else None for weight in weights]


class Judged(torch.autograd.Function):
    """The parts of a `Judgement`, from the heads."""

    @staticmethod
    def forward(ctx: Any, decisions: Decisions, heads: Tensor) -> tuple[Tensor, ...]:
        count, rows = decisions.sizes.numel(), heads.shape[0]
        ctx.seen = decisions.sizes.numpy().copy(), np.empty(rows), np.empty(rows, np.int64)
        shapes = (count, decisions.width), (count, SEATS), (rows, SEATS), rows
        arrays = [np.zeros(shape, np.float32) for shape in shapes]
        if not judge_heads(_array(heads), _array(decisions.features), *ctx.seen, *arrays):
            raise CasinoError(
                "The sizes of Decisions must each be from 1 to width, and add up to their rows."
            )
        log_probs, values, *_ = judged = tuple(map(torch.from_numpy, arrays))
        ctx.save_for_backward(log_probs)
        ctx.mark_non_differentiable(values)
        return judged

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        by_log_probs, by_values, by_logits = given = gradients[0], *gradients[2:]
        sizes, _, seatings = ctx.seen
        if _needs_torch(given):
            (log_probs,), shares = ctx.saved_tensors, torch.from_numpy(SHARES[seatings, 1:, 1:])
            padded = by_log_probs - log_probs.exp() * by_log_probs.sum(1, keepdim=True)
            listed = torch.from_numpy(np.flatnonzero(np.arange(padded.shape[1]) < sizes[:, None]))
            own = by_logits + padded.reshape(-1).index_select(0, listed), by_values[:, 0]
            others = (shares * by_values[:, None, 1:]).sum(2)
            return None, torch.cat([torch.stack(own, 1), others], 1)
        arrays = *ctx.seen, *map(_array, given), np.empty((len(seatings), HEADS), np.float32)
        judge_heads_backward(*arrays)
        return None, torch.from_numpy(arrays[-1])
