"""Adam, and whitened steps for matrices, over minibatches that threads and ranks share out."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from casino_env.support.threads import run_parts

from ...network.pytorch.decisions import Decisions
from .gradients import Gradients
from .minibatches import Shuffled
from .team import ALONE, Team
from .whitener import Whitener

Loss = Callable[..., tuple[Tensor, Mapping[str, Tensor]]]

_LEAST_SHARE = 256  # decisions for a thread: with fewer, threads queue for the loss's Python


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
        named = {name: p for name, p in module.named_parameters() if p.requires_grad}
        self._gradients = Gradients(named, threads, team)
        self._state: dict[str, Tensor] = {}
        self._whiteners: dict[str, Whitener] = {}
        self._adam: dict[str, list[Tensor]] = {}
        for name, p in named.items():
            if any(p is matrix for matrix in matrices):
                self._whiteners[name] = whitener = Whitener(p)
                self._state |= {f"whitener.{key}.{name}": t for key, t in whitener.state.items()}
            else:
                state = {key: torch.zeros_like(p) for key in ("exp_avg", "exp_avg_sq")}
                state["step"] = torch.zeros((), device=p.device)
                self._state |= {f"adam.{key}.{name}": t for key, t in state.items()}
                self._adam[name] = [p, *state.values()]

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

        def learn(shuffled: Shuffled, step: int, share: int) -> tuple[list[str], Tensor]:
            chosen, some = shuffled.part(step * shares + share)
            total, measures = loss(some, *(target.index_select(0, chosen) for target in targets))
            self._gradients.find(total, share)
            with torch.no_grad():
                return [*measures, "loss/total"], torch.stack([*measures.values(), total])

        measured, norms = [], 0.0
        self._module.train()
        for _ in range(epochs):
            shuffled = Shuffled(decisions, count * shares, where)
            for step in range(count):
                measured += run_parts(partial(learn, shuffled, step), shares, shares)
                norms += self._follow(shares, learning_rate)
        self._module.eval()
        self._agree()
        names, numbers = zip(*measured, strict=True)
        means = torch.stack(numbers).mean(0)
        means = self._team.average(torch.cat([means, means.new_tensor([norms / (epochs * count)])]))
        return dict(zip([*names[0], "loss/gradient_norm"], means.tolist(), strict=True))

    def step(self, loss: Tensor, learning_rate: float) -> None:
        """Take one step down a loss, such as that of a batch from your own buffer.

        Args:
            loss: One number, computed with the module.
            learning_rate: Adam's.
        """
        self._gradients.find(loss, 0)
        self._follow(1, learning_rate)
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

    def _follow(self, shares: int, rate: float) -> Any:
        """Take the step that the shares have found. Returns the gradient's norm before clipping."""
        gradients, norm = self._gradients.mean(shares, self._max_norm)
        moved = [(w, gradients[name]) for name, w in self._whiteners.items() if name in gradients]
        self._share_out([job for w, gradient in moved for job in w.preparations(gradient)])
        steps = [partial(w.step, g, rate * self._matrix_rate, self._decay) for w, g in moved]
        self._share_out([*steps, partial(self._take_adams_step, gradients, rate)])
        return norm

    def _share_out(self, jobs: Sequence[Callable[[], None]]) -> None:
        def do(number: int) -> None:
            torch.get_num_threads()  # which makes a new thread take up that setting
            jobs[number]()

        run_parts(do, len(jobs), self._threads)

    @torch.no_grad()
    def _take_adams_step(self, gradients: Mapping[str, Tensor], rate: float) -> None:
        rows = [(gradients[name], *own) for name, own in self._adam.items() if name in gradients]
        if not rows:
            return
        found, parameters, means, squares, steps = map(list, zip(*rows, strict=True))
        # Torch's function, because its class spends seconds importing the compiler.
        adam(
            parameters,
            [gradient.to(p.dtype) for gradient, p in zip(found, parameters, strict=True)],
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

    def _agree(self) -> None:
        """Ranks differ in buffers, such as running means, and in how whitened steps round."""
        if self._team.size > 1:
            self._team.copy_from_leader(self._module.state_dict().values())
