"""Adam, and whitened steps for matrices. State goes by the parameters' names, into checkpoints."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from casino_env.support.threads import run_parts

from .whitener import Whitener


class Optimizer:
    """Whitened steps for `matrices`, at `matrix_rate` times the rate, and Adam for the rest.

    It calls torch's function for Adam, because torch's class spends seconds importing the compiler.
    """

    def __init__(
        self,
        parameters: Mapping[str, Tensor],
        matrices: Sequence[Tensor] = (),
        matrix_rate: float = 1.0,
        decay: float = 0.0,
    ) -> None:
        self._named = {name: p for name, p in parameters.items() if p.requires_grad}
        self.parameters = list(self._named.values())
        self.learning_rate, self._matrix_rate, self._decay = 0.0, matrix_rate, decay
        self.state: dict[str, Tensor] = {}
        self._whiteners = []
        for name in [name for name, p in self._named.items() if any(p is m for m in matrices)]:
            self._whiteners.append(whitener := Whitener(self._named.pop(name)))
            self.state |= {f"whitener.{key}.{name}": t for key, t in whitener.state.items()}
        for name, parameter in self._named.items():
            self.state[f"adam.step.{name}"] = torch.zeros((), device=parameter.device)
            self.state[f"adam.exp_avg.{name}"] = torch.zeros_like(parameter)
            self.state[f"adam.exp_avg_sq.{name}"] = torch.zeros_like(parameter)

    @property
    def matrices(self) -> list[Tensor]:
        return [whitener.weight for whitener in self._whiteners]

    def restore(self, stored: Mapping[str, Tensor]) -> None:
        """A parameter with no stored state, such as a new critic's, starts afresh."""
        for key, tensor in self.state.items():
            if key in stored and stored[key].shape == tensor.shape:
                tensor.copy_(stored[key])

    @torch.no_grad()
    def step(self, threads: int = 1) -> None:
        """Follow the gradients, and clear them."""
        gradients = {name: p.grad for name, p in self._named.items() if p.grad is not None}
        steps, means, squares = (
            [self.state[f"adam.{key}.{name}"] for name in gradients]
            for key in ("step", "exp_avg", "exp_avg_sq")
        )
        adam(
            [self._named[name] for name in gradients],
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.learning_rate,
            weight_decay=0.0,
            eps=1e-5,
            maximize=False,
        )
        rate, whiteners = self.learning_rate * self._matrix_rate, self._whiteners
        run_parts(lambda i: whiteners[i].step(rate, self._decay), len(whiteners), threads)
        for parameter in self.parameters:
            parameter.grad = None
