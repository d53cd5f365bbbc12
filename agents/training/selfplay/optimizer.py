"""Adam, and whitened steps for matrices, over minibatches that threads and ranks share out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import add

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from casino_env.support.threads import run_parts

from ...network.pytorch.decisions import Decisions
from .minibatches import Shuffled
from .team import ALONE, Team
from .whitener import Whitener

Loss = Callable[..., tuple[Tensor, Mapping[str, Tensor]]]

_LEAST_SHARE = 128  # decisions for a thread


class Optimizer:
    """What `run.optimizer` gives. Under `torchrun` it keeps the ranks' weights the same."""

    def __init__(
        self,
        module: nn.Module,
        matrices: Sequence[Tensor] = (),
        matrix_rate: float = 1.0,
        weight_decay: float = 0.0,
        max_grad_norm: float = torch.inf,
        team: Team = ALONE,
        threads: int = 1,
    ) -> None:
        self._module, self._team, self._threads = module, team, threads
        self._matrix_rate, self._decay, self._max_norm = matrix_rate, weight_decay, max_grad_norm
        self._named = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self._parameters = list(self._named.values())
        self._state: dict[str, Tensor] = {}
        self._whiteners = []
        for name in [name for name, p in self._named.items() if any(p is m for m in matrices)]:
            self._whiteners.append(whitener := Whitener(self._named.pop(name)))
            self._state |= {f"whitener.{key}.{name}": t for key, t in whitener.state.items()}
        for name, parameter in self._named.items():
            self._state[f"adam.step.{name}"] = torch.zeros((), device=parameter.device)
            self._state[f"adam.exp_avg.{name}"] = torch.zeros_like(parameter)
            self._state[f"adam.exp_avg_sq.{name}"] = torch.zeros_like(parameter)

    def fit(
        self,
        loss: Loss,
        decisions: Decisions,
        *targets: Tensor,
        learning_rate: float,
        minibatch: int,
        epochs: int = 1,
        where: Tensor | None = None,
    ) -> dict[str, float]:
        """Take a step on each of some random minibatches, with the module in training mode.

        Args:
            loss: Is given some of the decisions and their rows of each target. It returns their
                mean loss, and other means to log, by name. For the default network, several
                threads call it at once, each on a share of the minibatch.
            decisions: N of them, such as a rollout's.
            *targets: Each with a row for each decision.
            learning_rate: Adam's.
            minibatch: About how many decisions, of all ranks together, make a step.
            epochs: Passes over the decisions.
            where: (N,) flags for the decisions to learn from. By default all.

        Returns:
            The means over the steps: `loss/total`, `loss/gradient_norm`, and those of `loss`.
                Empty if there was nothing to learn from.
        """
        sizes = self._team.gather(
            size := len(decisions.sizes) if where is None else int(where.sum())
        )
        # The same on every rank, and few enough for the rank with the fewest decisions.
        if not (count := min(max(sum(sizes) // minibatch, 1), *sizes)):
            return {}
        shares = max(min(self._threads, size // (count * _LEAST_SHARE)), 1)

        def learn(shuffled: Shuffled, step: int, share: int) -> tuple[Sequence, dict[str, Tensor]]:
            chosen, some = shuffled.part(step * shares + share)
            total, measures = loss(some, *(target.index_select(0, chosen) for target in targets))
            return self._gradients(total / shares), {**measures, "loss/total": total}

        measured, norms = [], []
        self._module.train()
        for _ in range(epochs):
            shuffled = Shuffled(decisions, count * shares, where)
            for step in range(count):
                gradients, measures = zip(
                    *run_parts(partial(learn, shuffled, step), shares, shares), strict=True
                )
                norms.append(self._follow(gradients, learning_rate))
                measured += [torch.stack([m.detach() for m in own.values()]) for own in measures]
        self._module.eval()
        self._agree()
        means = torch.cat([torch.stack(measured).mean(0), torch.stack(norms).mean(0, True)])
        names = [*measures[0], "loss/gradient_norm"]
        return dict(zip(names, self._team.average(means).tolist(), strict=True))

    def step(self, loss: Tensor, learning_rate: float) -> None:
        """Take one step down a loss, such as that of a batch from your own buffer.

        Args:
            loss: One number, computed with the module.
            learning_rate: Adam's.
        """
        self._follow([self._gradients(loss)], learning_rate)
        self._agree()

    def state_dict(self) -> dict[str, Tensor]:
        """The module's weights, and the optimizer's own state, as tensors by name."""
        return self._module.state_dict() | self._state

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """Restore both.

        Args:
            state: As `state_dict` gave it. What it lacks, such as a network that was added since,
                starts afresh, and anything else in it is passed over.
        """
        self._module.load_state_dict(state, strict=False)
        for key in self._state.keys() & state.keys():
            self._state[key].copy_(state[key])

    def _gradients(self, loss: Tensor) -> Sequence[Tensor | None]:
        return torch.autograd.grad(loss, self._parameters, allow_unused=True)

    @torch.no_grad()
    def _follow(self, by_share: Sequence[Sequence[Tensor | None]], rate: float) -> Tensor:
        """Returns the gradient's norm before clipping."""
        for parameter, *parts in zip(self._parameters, *by_share, strict=True):
            found = [part for part in parts if part is not None]
            parameter.grad = reduce(add, found).contiguous() if found else None
        self._team.average_gradients(self._parameters)
        norm = nn.utils.clip_grad_norm_(self._parameters, self._max_norm, foreach=True)
        gradients = {name: p.grad for name, p in self._named.items() if p.grad is not None}
        steps, means, squares = (
            [self._state[f"adam.{key}.{name}"] for name in gradients]
            for key in ("step", "exp_avg", "exp_avg_sq")
        )
        # Torch's function, because its class spends seconds importing the compiler.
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
            lr=rate,
            weight_decay=0.0,
            eps=1e-5,
            maximize=False,
        )
        rate, moved = rate * self._matrix_rate, [w for w in self._whiteners if w.has_gradient]
        run_parts(lambda i: moved[i].step(rate, self._decay), len(moved), len(by_share))
        for parameter in self._parameters:
            parameter.grad = None
        return norm

    def _agree(self) -> None:
        """Ranks differ in buffers, such as running means, and in how whitened steps round."""
        if self._team.size > 1:
            self._team.copy_from_leader(self._module.state_dict().values())
