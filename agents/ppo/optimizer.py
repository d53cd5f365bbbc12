"""Adam, with its state by the parameters' names, as checkpoints store it."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Calls torch's function, because torch's class spends seconds importing the compiler."""

    def __init__(self, parameters: Mapping[str, Tensor]) -> None:
        self._named = {name: p for name, p in parameters.items() if p.requires_grad}
        self.parameters = list(self._named.values())
        self.learning_rate = 0.0
        self.state: dict[str, Tensor] = {}
        for name, parameter in self._named.items():
            self.state[f"adam.step.{name}"] = torch.zeros((), device=parameter.device)
            self.state[f"adam.exp_avg.{name}"] = torch.zeros_like(parameter)
            self.state[f"adam.exp_avg_sq.{name}"] = torch.zeros_like(parameter)

    def restore(self, stored: Mapping[str, Tensor]) -> None:
        """A parameter with no stored state, such as a new critic's, starts afresh."""
        for key, tensor in self.state.items():
            if key in stored and stored[key].shape == tensor.shape:
                tensor.copy_(stored[key])

    @torch.no_grad()
    def step(self) -> None:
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
        for parameter in self.parameters:
            parameter.grad = None
