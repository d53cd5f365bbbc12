"""The settings of the algorithm. docs/training.md explains each."""

from typing import Annotated, Self

from pydantic import model_validator

from casino_env.errors import SettingError

from ..support.settings import Settings, one_of, real, whole

MAX_ROLLOUT = 4_000_000  # decisions held at once: about 3 GB


class PPOSettings(Settings):
    games: Annotated[int, whole(1, 1_000_000)] = 512
    steps: Annotated[int, whole(1, 10_000)] = 16
    epochs: Annotated[int, whole(1, 100)] = 1
    minibatch: Annotated[int, whole(1)] = 1024
    learning_rate: Annotated[float, real(0, 1)] = 4e-3
    final_learning_rate: Annotated[float, real(0, 1)] = 0.0
    entropy: Annotated[float, real(0, 10)] = 0.1
    final_entropy: Annotated[float, real(0, 10)] = 0.02
    clip: Annotated[float, real(0.001, 10)] = 0.2
    discount: Annotated[float, real(0, 1)] = 1.0
    gae_lambda: Annotated[float, real(0, 1)] = 0.6
    value_weight: Annotated[float, real(0, 100)] = 0.5
    max_grad_norm: Annotated[float, real(0.001, 10**6)] = 1.0
    critic: Annotated[str, one_of("view", "all_hands")] = "view"
    magnet: Annotated[float, real(0, 100)] = 0.0
    magnet_rate: Annotated[float, real(0, 1)] = 0.02

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.games * self.steps > MAX_ROLLOUT:
            message = f"games times steps must be at most {MAX_ROLLOUT:,}. Lower one of them."
            raise SettingError(message, ("games",))
        return self
