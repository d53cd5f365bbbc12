"""Deep Monte Carlo, as in DouZero (Zha et al., 2021).

Play ε-greedily by a network Q(s, a), and regress Q on the return that each action really had.
There is no policy gradient and no bootstrapping. DouZero gives an action as the cards that it
plays; here the network reads its afterstate. One network plays all seats, and acting and learning
take turns.
"""

from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from casino_agents import Decisions, Run, judge

# A player takes its network's largest logit, so the logits are Q, in this many points. Sampled at
# temperature 1, it is a Boltzmann policy.
POINTS_A_LOGIT = 0.5


class DMC:
    name = "dmc"

    class Settings(BaseModel, allow_inf_nan=False):
        games: int = Field(256, ge=1, le=1_000_000)
        steps: int = Field(192, ge=1, le=10_000)  # a few episodes: an unfinished one is not used
        minibatch: int = Field(1024, ge=1)
        epochs: int = Field(1, ge=1, le=100)
        learning_rate: float = Field(1e-3, ge=0, le=1)
        final_learning_rate: float = Field(0.0, ge=0, le=1)
        matrix_rate: float = Field(5.0, ge=0, le=1000)
        weight_decay: float = Field(0.0, ge=0, le=10)
        epsilon: float = Field(0.1, ge=0, le=1)
        final_epsilon: float = Field(0.01, ge=0, le=1)
        discount: float = Field(1.0, ge=0, le=1)
        max_grad_norm: float = Field(40.0, ge=0.001, le=10**6)

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.q = settings, run.network()
        self.games = run.self_play(self.q, settings.games, settings.steps)
        self.optimizer = run.optimizer(
            self.q,
            matrix_rate=settings.matrix_rate,
            weight_decay=settings.weight_decay,
            max_grad_norm=settings.max_grad_norm,
        )

    def learn(self, spent: float) -> tuple[int, dict[str, float]]:
        settings = self.settings
        rate = _between(settings.learning_rate, settings.final_learning_rate, spent)
        epsilon = _between(settings.epsilon, settings.final_epsilon, spent)

        # Act. Only the actions that were taken have a return, so the rollout keeps no others.
        rollout = self.games.rollout(temperature=0, epsilon=epsilon, least_chance=1)
        returns, complete = rollout.outcomes(settings.discount)

        # Learn, from every visit.
        scalars = self.optimizer.fit(
            self.loss,
            rollout.decisions,
            rollout.slots.flatten(),
            returns,
            where=complete,
            learning_rate=rate,
            minibatch=settings.minibatch,
            epochs=settings.epochs,
        )
        return settings.games * settings.steps, scalars | {
            "rollout/complete": complete.float().mean().item(),
            "schedule/learning_rate": rate,
            "schedule/epsilon": epsilon,
        }

    def loss(
        self, decisions: Decisions, slots: Tensor, returns: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """`returns` are by seat from the mover, so the first column is the mover's own."""
        judged, taken = judge(self.q, decisions), decisions.first_rows() + slots
        q_loss = mse_loss(POINTS_A_LOGIT * judged.logits[taken], returns[:, 0])
        # Play needs only Q. Search and advice read the network's values, so they learn as well.
        values = judged.values if judged.action_values is None else judged.action_values[taken]
        value_loss = mse_loss(values, returns)
        return q_loss + value_loss, {"loss/q": q_loss, "loss/value": value_loss}

    def player(self) -> nn.Module:
        return self.q

    def state_dict(self) -> dict[str, Tensor]:
        return self.optimizer.state_dict()

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.optimizer.load_state_dict(state)


def _between(first: float, last: float, spent: float) -> float:
    return first + spent * (last - first)
