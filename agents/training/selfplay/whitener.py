"""Whitened steps for a weight matrix."""

import torch
from torch import Tensor

_MOMENTUM = 0.9
_MEMORY = 0.98  # of the gradients' second moments, for each step
_REFRESH = 32  # steps between two inversions of them, after the first few
_DAMPING = 1e-3  # as a share of their mean eigenvalue
_INPUT_POWER, _OUTPUT_POWER = -0.5, -0.25


class Whitener:
    """Steps for one weight matrix that are about equally long in all directions.

    This is Shampoo, with steps as long as Muon's, in 4 matrix products where Muon has 15. The
    features are strongly correlated, so plain gradients lie almost wholly in a few directions.
    """

    def __init__(self, weight: Tensor) -> None:
        outputs, inputs = weight.shape
        self.weight = weight
        self.state = {
            "step": torch.zeros((), dtype=torch.int64),  # on the CPU, so that nothing waits for it
            "momentum": torch.zeros_like(weight),
            "output_moments": weight.new_zeros(outputs, outputs),
            "input_moments": weight.new_zeros(inputs, inputs),
            "left": weight.new_zeros(outputs, outputs),
            "right": weight.new_zeros(inputs, inputs),
        }

    @property
    def has_gradient(self) -> bool:
        return self.weight.grad is not None

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        gradient = self.weight.grad
        assert gradient is not None
        step, momentum, output_moments, input_moments, left, right = self.state.values()
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        output_moments.addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
        input_moments.addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
        if int(step) % _REFRESH == 0 or _REFRESH % int(step) == 0:
            left.copy_(_power(output_moments, _OUTPUT_POWER))
            right.copy_(_power(input_moments, _INPUT_POWER))
        step += 1
        direction = left @ gradient.lerp(momentum, _MOMENTUM) @ right
        length = rate * len(direction) ** 0.5
        self.weight.mul_(1 - rate * decay)
        self.weight.addcdiv_(direction, direction.norm() + 1e-20, value=-length)


def _power(moments: Tensor, power: float) -> Tensor:
    """Up to a factor. Moments that are no longer numbers count as zeros."""
    scaled = (moments / moments.diagonal().mean()).nan_to_num(0, 0, 0)
    scaled.diagonal().add_(_DAMPING)
    eigenvalues, vectors = torch.linalg.eigh(scaled)
    return (vectors * eigenvalues.clamp(min=_DAMPING) ** power) @ vectors.T
