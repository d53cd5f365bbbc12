"""Plays a policy that Stable-Baselines3's `MaskablePPO` saved."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casino_env import CasinoError, CasinoWarning, Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.rules.layout import ACTIONS
from casino_env.core.states import new_games
from casino_env.support.importing import require, summary
from casino_env.support.text import exists, quoted_path, to_float, to_path

from .support.cores import one_torch_thread

__all__ = ["SB3Agent"]


class SB3Agent(DecidingAgent):
    """A model saved by MaskablePPO. Such a file is code: load only those that you trust.

    Args:
        path: The file that `MaskablePPO.save` wrote, with or without its `.zip`.
        temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy.
        rules: Given these, it warns at once if it was trained on others.

    Raises:
        CasinoError: The file is missing or damaged, or is of another algorithm or environment.
        ImportError: The `sb3` extra is not installed.
    """

    def __init__(
        self, path: str | Path, *, temperature: float = 0.0, rules: Rules | None = None
    ) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)
        self._path = _find_archive(to_path(path))
        self._policy, last_observations = _load_policy(self._path)
        # The file does not name its rules, but the last observation of its training shows them.
        self._trained_on: NDArray[np.int8] | None = None
        if last_observations is not None and last_observations.dtype == np.int8:
            self._trained_on = last_observations[0, OBSERVATION.slices["rules"]]
        elif last_observations is not None:
            self._warn("was trained on altered observations, as by VecNormalize, and gets raw ones")
        if rules is not None:
            self._check_rules(Rules.load(rules))

    def decide(self, views: Views) -> NDArray[np.intp]:
        """A legal action for each of the N `views`, shape (N,)."""
        import torch

        self._check_rules(views.rules)
        observations, masks = views.observe()
        with torch.no_grad(), one_torch_thread():
            distribution = self._policy.get_distribution(torch.from_numpy(observations))
        logits = np.where(masks, distribution.distribution.logits.double().numpy(), -np.inf)
        if not self.temperature:
            return logits.argmax(1)
        with np.errstate(over="ignore"):
            totals = np.exp((logits - logits.max(1, keepdims=True)) / self.temperature).cumsum(1)
        return (totals > views.random()[:, None] * totals[:, -1:]).argmax(1)

    def _check_rules(self, rules: Rules) -> None:
        if self._trained_on is None:
            return
        if not np.array_equal(self._trained_on, new_games(rules, 1)[0]["rules"]["observed"][0]):
            self._trained_on = None  # one warning is enough
            self._warn(f"was trained on other rules than {rules}")

    def _warn(self, problem: str) -> None:
        message = f"The model {quoted_path(self._path)} {problem}, so it may play badly."
        warnings.warn(message, CasinoWarning, stacklevel=3)


def _find_archive(path: Path) -> Path:
    """The file that `model.save(path)` wrote, once it is known to be a whole SB3 archive."""
    found = [p for p in (path, Path(f"{path}.zip")) if exists(p) and p.is_file()]
    if not found:
        raise CasinoError(f"There is no file {quoted_path(path)}. Give the .zip that SB3 saved.")
    path = found[0]
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except OSError as error:
        raise CasinoError(f"Cannot read {quoted_path(path)}: {error.strerror}.") from None
    except zipfile.BadZipFile:
        fix = "Leave out 'sb3:'." if path.suffix == ".safetensors" else "Save or copy it again."
        raise CasinoError(
            f"{quoted_path(path)} is truncated, or is not the .zip that SB3 saves. {fix}"
        ) from None
    if not {"data", "policy.pth"} <= names:
        raise CasinoError(
            f"{quoted_path(path)} holds no SB3 model. Give a file from MaskablePPO's save()."
        )
    return path


def _load_policy(path: Path) -> tuple[Any, NDArray[Any] | None]:
    """The policy, and the last observations of its training.

    `MaskablePPO.load` would also allocate a rollout buffer and reseed the global generators.
    """
    require("sb3_contrib", "sb3")
    import torch
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from stable_baselines3.common.save_util import load_from_zip_file

    name = quoted_path(path)
    try:
        data, weights, _ = load_from_zip_file(path, device="cpu")
        assert data is not None
        observations, actions = data["observation_space"], data["action_space"]
        if not issubclass(data["policy_class"], MaskableActorCriticPolicy):
            raise CasinoError(f"{name} is not a MaskablePPO model. Train with that algorithm.")
        if observations.shape != (OBSERVATION.size,) or getattr(actions, "n", 0) != ACTIONS:
            raise CasinoError(
                f"{name} was trained on another environment. Train on Casino-v0 or CasinoVecEnv, "
                "without wrappers that reshape observations or actions."
            )
        with torch.random.fork_rng(devices=[]):
            policy = data["policy_class"](
                observations, actions, lambda _: 0.0, **data["policy_kwargs"]
            )
        policy.load_state_dict(weights["policy"])
    except CasinoError:
        raise
    except Exception as error:
        raise CasinoError(
            f"{name} is damaged, or needs code that is not installed ({summary(error)}). "
            "Save it again with this version of sb3-contrib."
        ) from error
    if not all(parameter.isfinite().all() for parameter in policy.parameters()):
        raise CasinoError(f"{name} has weights that are not finite. Use an earlier checkpoint.")
    policy.set_training_mode(False)
    return policy, data.get("_last_obs")
