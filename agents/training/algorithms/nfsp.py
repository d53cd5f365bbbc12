"""Neural fictitious self-play (Heinrich and Silver, 2016).

One network learns a best response to the others' average play, by Q-learning. A second learns, from
a reservoir of all that the first has ever done, to imitate its average. That average is the player.
Both serve all seats. Games are cheap here, so Q learns from each rollout once, by λ-returns, where
the paper replays single steps.
"""

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn.functional import mse_loss, nll_loss

from casino_agents import Decisions, Run, judge

POINTS_A_LOGIT = 0.5  # the best response takes its largest logit, so its logits are Q
_VALUE_WEIGHT = 0.05  # of the average's values, which only search and advice read


class NFSP:
    name = "nfsp"
    temperature = 1  # an average of best responses is mixed

    class Settings(BaseModel, allow_inf_nan=False):
        games: int = Field(512, ge=1, le=1_000_000)
        steps: int = Field(8, ge=1, le=10_000)
        minibatch: int = Field(512, ge=1)
        learning_rate: float = Field(2e-3, ge=0, le=1)
        average_learning_rate: float = Field(2e-3, ge=0, le=1)
        anticipation: float = Field(0.1, ge=0, le=1)
        epsilon: float = Field(0.2, ge=0, le=1)
        final_epsilon: float = Field(0.05, ge=0, le=1)
        q_lambda: float = Field(0.5, ge=0, le=1)
        reservoir: int = Field(20_000, ge=1, le=500_000)
        recency: float = Field(8.0, ge=0, le=10)
        average_sample: int = Field(2048, ge=1)

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.q, self.average = settings, run.network(), run.network()
        # Anticipatory dynamics: in a few games the others play the best response too.
        rival = run.rival(self.average, temperature=1, share=1 - settings.anticipation)
        self.games = run.self_play(self.q, settings.games, settings.steps, rival)
        self.memory, self.rounds = run.reservoir(settings.reservoir), torch.tensor(0)
        self.q_optimizer = run.optimizer(nn.ModuleDict({"q": self.q}), max_grad_norm=40)
        self.average_optimizer = run.optimizer(nn.ModuleDict({"average": self.average}))

    def learn(self, spent: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        epsilon = settings.epsilon + spent * (settings.final_epsilon - settings.epsilon)
        rate = settings.learning_rate * (1 - spent)
        self.rounds += 1

        # Respond: play ε-greedily against the average, and learn what each action was worth.
        rollout = self.games.rollout(temperature=0, epsilon=epsilon)
        decisions, slots = rollout.decisions, rollout.slots.flatten()
        scalars = self.q_optimizer.fit(
            self.q_loss,
            decisions,
            slots,
            rollout.targets(gae_lambda=settings.q_lambda).returns,
            learning_rate=rate,
            minibatch=settings.minibatch,
        )

        # Remember the response's choices, without the exploration and the forced moves.
        greedy = rollout.log_probs.flatten().exp() > 1 - epsilon
        weight = float(self.rounds) ** settings.recency
        self.memory.add(decisions, slots, (greedy | (epsilon == 0)) & (decisions.sizes > 1), weight)

        # Average: imitate a sample of all those choices.
        imitated = self.average_optimizer.fit(
            self.average_loss,
            *self.memory.sample(settings.average_sample),
            learning_rate=settings.average_learning_rate * (1 - spent),
            minibatch=settings.minibatch,
        )
        schedules = {"schedule/learning_rate": rate, "schedule/epsilon": epsilon}
        return settings.games * settings.steps, imitated | scalars | schedules

    def q_loss(
        self, decisions: Decisions, slots: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The values are what later returns bootstrap from, so they learn beside the logits."""
        judged, taken = judge(self.q, decisions), decisions.first_rows() + slots
        q_loss = mse_loss(POINTS_A_LOGIT * judged.logits[taken], returns[:, 0])
        values = judged.values if judged.action_values is None else judged.action_values[taken]
        return q_loss + mse_loss(values, returns), {"loss/q": q_loss}

    def average_loss(self, decisions: Decisions, slots: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Its values copy the best response's."""
        with torch.no_grad():
            response = judge(self.q, decisions)
        judged = judge(self.average, decisions)
        imitation = nll_loss(judged.log_probs, slots)
        if judged.action_values is None or response.action_values is None:
            value_loss = mse_loss(judged.values, response.values)
        else:
            value_loss = mse_loss(judged.action_values, response.action_values)
        return imitation + _VALUE_WEIGHT * value_loss, {"loss/average": imitation}

    def player(self) -> nn.Module:
        return self.average

    def state_dict(self) -> dict[str, Tensor]:
        optimizers = self.q_optimizer.state_dict() | self.average_optimizer.state_dict()
        return {**optimizers, **self.memory.state_dict(), "rounds": self.rounds}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for part in (self.q_optimizer, self.average_optimizer, self.memory):
            part.load_state_dict(state)
        self.rounds = state["rounds"]
