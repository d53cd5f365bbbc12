"""The settings of the algorithm. docs/training.md explains each."""

from typing import Annotated, Self

from pydantic import model_validator

from casino_env.errors import SettingError

from ....support.settings import Settings, one_of, real, whole

MAX_ROLLOUT = 4_000_000  # decisions held at once: 3 to 15 GB, by the network and the rules


# Where the defaults for a network on previews differ from the afterstate network's.
_FOR_PREVIEWS = {
    **{"games": 512, "steps": 16, "learning_rate": 4e-3, "warm_up": 0.0},
    **{"entropy": 0.1, "final_entropy": 0.02, "gae_lambda": 0.6, "value_weight": 0.5},
}


class PPOSettings(Settings):
    games: Annotated[int, whole(1, 1_000_000)] = 1024
    steps: Annotated[int, whole(1, 10_000)] = 8
    epochs: Annotated[int, whole(1, 100)] = 1
    minibatch: Annotated[int, whole(1)] = 1024
    learning_rate: Annotated[float, real(0, 1)] = 2e-3
    final_learning_rate: Annotated[float, real(0, 1)] = 0.0
    warm_up: Annotated[float, real(0, 1)] = 0.03
    matrix_rate: Annotated[float, real(0, 1000)] = 5.0
    weight_decay: Annotated[float, real(0, 10)] = 0.0
    entropy: Annotated[float, real(0, 10)] = 0.2
    final_entropy: Annotated[float, real(0, 10)] = 0.05
    clip: Annotated[float, real(0.001, 10)] = 0.2
    discount: Annotated[float, real(0, 1)] = 1.0
    gae_lambda: Annotated[float, real(0, 1)] = 0.4
    value_weight: Annotated[float, real(0, 100)] = 1.0
    max_grad_norm: Annotated[float, real(0.001, 10**6)] = 1.0
    least_chance: Annotated[float, real(0, 0.5)] = 0.02
    critic: Annotated[str, one_of("view", "all_hands")] = "view"
    magnet: Annotated[float, real(0, 100)] = 0.0
    magnet_rate: Annotated[float, real(0, 1)] = 0.02

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.games * self.steps > MAX_ROLLOUT:
            message = f"games times steps must be at most {MAX_ROLLOUT:,}. Lower one of them."
            raise SettingError(message, ("games",))
        return self

    def for_previews(self) -> Self:
        """With the defaults of a network on previews, for the settings that were not given."""
        defaults = {k: v for k, v in _FOR_PREVIEWS.items() if k not in self.model_fields_set}
        return self.parse(self.model_dump() | defaults)

    def rates(self, spent: float) -> tuple[float, float]:
        """The learning rate and the entropy's weight, once this share of the budget is spent."""
        rate = self.learning_rate + spent * (self.final_learning_rate - self.learning_rate)
        if spent < self.warm_up:
            rate *= 0.05 + 0.95 * spent / self.warm_up
        return rate, self.entropy + spent * (self.final_entropy - self.entropy)
