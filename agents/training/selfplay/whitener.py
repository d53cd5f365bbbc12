"""Whitened steps for a weight matrix."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

_MOMENTUM = 0.9
_MEMORY = 0.98  # of the gradients' second moments, for each step
_REFRESH = 32  # steps between two inversions of them, after the first few
_STRIDE = (
    4  # steps between two gradients that they take in, after the first few: they change slowly
)
_DAMPING = 1e-3  # as a share of their mean eigenvalue
_INPUT_POWER, _OUTPUT_POWER = -0.5, -0.25


class Whitener:
    """Steps for one weight matrix that are about equally long in all directions.

    This is Shampoo, with steps as long as Muon's, in 3 matrix products where Muon has 15. The
    features are strongly correlated, so plain gradients lie almost wholly in a few directions.
    """

    def __init__(self, weight: Tensor) -> None:
        outputs, inputs = weight.shape
        self._weight = weight
        self.state = {
            "step": torch.zeros((), dtype=torch.int64),  # on the CPU, so that nothing waits for it
            "momentum": torch.zeros_like(weight),
            "output_moments": weight.new_zeros(outputs, outputs),
            "input_moments": weight.new_zeros(inputs, inputs),
            "left": torch.eye(outputs).to(weight),
            "right": torch.eye(inputs).to(weight),
        }

    def preparations(self, gradient: Tensor) -> list[Callable[[], None]]:
        """What must be done before the next step, in any order or all at once."""
        step, _, output_moments, input_moments, left, right = self.state.values()
        number = int(step)
        if number > _REFRESH and number % _STRIDE:
            return []
        memory = _MEMORY ** (_STRIDE if number > _REFRESH else 1)
        refresh = number % _REFRESH == 0 or _REFRESH % number == 0

        def note(rows: Tensor, moments: Tensor, factor: Tensor, power: float) -> None:
            moments.addmm_(rows, rows.T, beta=memory, alpha=1 - memory)
            if refresh:
                _invert(moments, power, factor)

        return [
            partial(note, gradient.T, input_moments, right, _INPUT_POWER),
            partial(note, gradient, output_moments, left, _OUTPUT_POWER),
        ]

    def step(self, gradient: Tensor, rate: float, decay: float) -> None:
        step, momentum, _, _, left, right = self.state.values()
        step += 1
        direction = left @ gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM) @ right
        weight = self._weight.detach()
        if decay:
            weight.mul_(1 - rate * decay)
        length = torch.linalg.vector_norm(direction).add_(1e-20)
        weight.addcdiv_(direction, length, value=-rate * direction.shape[0] ** 0.5)


def _invert(moments: Tensor, power: float, out: Tensor) -> None:
    """Write a power of `moments`, up to a factor. Those that are no longer numbers count as zeros.

    If that fails, as it can on a GPU, `out` serves as it is until the next time.
    """
    scaled = (moments / moments.diagonal().mean()).nan_to_num(0, 0, 0)
    scaled.diagonal().add_(_DAMPING)
    try:
        eigenvalues, vectors = torch.linalg.eigh(scaled)
    except torch.linalg.LinAlgError:
        return
    result = (vectors * eigenvalues.clamp(min=_DAMPING) ** power) @ vectors.T
    if result.isfinite().all():
        out.copy_(result)
