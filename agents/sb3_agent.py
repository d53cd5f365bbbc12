"""Plays a policy that Stable-Baselines3's `MaskablePPO` saved."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from casino_env import CasinoError, CasinoWarning, Rules, Views
from casino_env.agent import DecidingAgent
from casino_env.core.encoding.observations import OBSERVATION
from casino_env.core.rules.layout import ACTIONS
from casino_env.core.states import new_games
from casino_env.envs.runner.one_seat import INCLUDABLE, Observer
from casino_env.support.importing import require, summary
from casino_env.support.text import exists, printable, quoted_path, to_float, to_path
from casino_env.support.torch_threads import one_torch_thread

from .support.sampling import sample, tempered

__all__ = ["SB3Agent"]

_ITS_STATISTICS = "Give the file that VecNormalize.save() wrote for this model."


class _Scale(NamedTuple):
    """What a `VecNormalize` does. It cannot be kept itself: once loaded, it does not pickle."""

    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    clip: float

    def apply(self, raw: NDArray[np.int8]) -> NDArray[np.float32]:
        return np.clip((raw - self.mean) / self.deviation, -self.clip, self.clip).astype(np.float32)


class SB3Agent(DecidingAgent):
    """A model saved by MaskablePPO. Such a file is code: load only those that you trust.

    Args:
        path: The file that `MaskablePPO.save` wrote, with or without its `.zip`.
        temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy.
        normalize: The file that `VecNormalize.save` wrote, for a model that was trained under one.
        rules: Given these, it warns at once if it was trained on others.

    Raises:
        CasinoError: A file is missing or damaged, or is of another algorithm or environment; or the
            model needs `normalize`.
        ImportError: The `sb3` extra is not installed.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        temperature: float = 0.0,
        normalize: str | Path | None = None,
        rules: Rules | None = None,
    ) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)
        self._path = _find_archive(to_path(path))
        self._policy, last, last_raw = _load_policy(self._path)
        space = self._policy.observation_space
        self._observer = _observer_for(space)
        altered = last is not None and not all(map(_is_raw, _parts(last).values()))
        # A model that was loaded and saved again has lost `last`, and only its statistics can tell.
        if normalize is None and (altered or (last is None and last_raw is not None)):
            raise self._needs_statistics(under_vecnormalize=last_raw is not None)
        self._scales = {} if normalize is None else _load_scales(normalize, space)
        if last is not None and altered != bool(self._scales):
            raise CasinoError(
                f"{quoted_path(self._path)} was trained on {'normalised' if altered else 'raw'} "
                f"observations, and {quoted_path(normalize)} does not give those. "
                + (_ITS_STATISTICS if altered else "Leave out normalize=.")
            )
        # The file does not name its rules, but the last observation of its training shows them.
        self._trained_on: NDArray[Any] | None = None
        if (raw := last_raw if altered or last is None else last) is not None:
            self._trained_on = _parts(raw)["observation"][0, OBSERVATION.slices["rules"]]
        if rules is not None:
            self._check_rules(Rules.load(rules))

    def decide(self, views: Views) -> NDArray[np.intp]:
        """A legal action for each of the N `views`, shape (N,)."""
        games, actions, chances = self.action_chances(views)
        fractions = views.random() if self.temperature else np.zeros(len(views))
        return actions[sample(games, chances, fractions)]

    @np.errstate(under="ignore")
    def action_chances(self, views: Views) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The view, action and chance, each (L,), of the L legal actions of `views`."""
        import torch

        self._check_rules(views.rules)
        observations, masks = views.observe()
        parts = _parts(self._observer.join(observations, masks, views.histories))
        parts |= {name: scale.apply(parts[name]) for name, scale in self._scales.items()}
        shown = (
            parts if isinstance(self._policy.observation_space, Mapping) else parts["observation"]
        )
        with torch.no_grad(), one_torch_thread():
            distribution = self._policy.get_distribution(self._policy.obs_to_tensor(shown)[0])
        logits = np.where(masks, distribution.distribution.logits.double().numpy(), -np.inf)
        games, actions = np.divmod(np.flatnonzero(masks), ACTIONS)
        chances = np.exp(logits[games, actions] - logits.max(1)[games])
        return games, actions, tempered(games, chances, self.temperature)

    def _check_rules(self, rules: Rules) -> None:
        if self._trained_on is None:
            return
        if not np.array_equal(self._trained_on, new_games(rules, 1)[0]["rules"]["observed"][0]):
            self._trained_on = None  # one warning is enough
            problem = f"was trained on other rules than {rules}, so it may play badly"
            warnings.warn(f"The model {quoted_path(self._path)} {problem}.", CasinoWarning, 3)

    def _needs_statistics(self, under_vecnormalize: bool) -> CasinoError:
        name = quoted_path(self._path)
        if not under_vecnormalize:
            return CasinoError(
                f"{name} was trained on observations that a wrapper altered, and would play badly "
                "on raw ones. Write a bot whose decide(views) alters them in the same way."
            )
        temperature = f",temperature={self.temperature:g}" * bool(self.temperature)
        spec = f"sb3:{self._path}:normalize={_likely_statistics(self._path)}{temperature}"
        return CasinoError(
            f"{name} was trained under VecNormalize, and needs the file that its save() wrote. "
            f"That is a pickle, and so code too. If you trust it, name it: {printable(spec)}"
        )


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
            f"{quoted_path(path)} is truncated, or holds no SB3 model. Give a file from "
            "MaskablePPO's save()."
        )
    return path


def _parts(whole: Any) -> dict[str, Any]:
    """The named parts of observations, or of their space."""
    return dict(whole) if isinstance(whole, Mapping) else {"observation": whole}


def _shapes(space: Any) -> dict[str, Any]:
    return {name: part.shape for name, part in _parts(space).items()}


def _observer_for(space: Any) -> Observer:
    return Observer([name for name in INCLUDABLE if name in _parts(space)], "int8")


def _is_raw(values: NDArray[Any]) -> bool:
    return bool(((values >= 0) & (values % 1 == 0)).all())


def _likely_statistics(model: Path) -> Path | str:
    """For a message: a file beside a model with a name that SB3's callback, docs or zoo gives."""
    own = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\g<0>", model.stem, count=1)
    stems = own, model.stem, "vecnormalize", "vec_normalize"
    return next(filter(exists, (model.with_name(f"{stem}.pkl") for stem in stems)), "FILE")


def _load_scales(path: str | Path, space: Any) -> dict[str, _Scale]:
    from stable_baselines3.common.vec_env import VecNormalize

    name, fix = quoted_path(path), _ITS_STATISTICS
    try:
        normalizer = pickle.loads(to_path(path).read_bytes())
    except OSError as error:
        raise CasinoError(f"Cannot read {name}: {error.strerror}. {fix}") from None
    except Exception as error:
        raise CasinoError(f"{name} is damaged, or is no pickle ({summary(error)}). {fix}") from None
    if not isinstance(normalizer, VecNormalize):
        raise CasinoError(f"{name} holds no VecNormalize. {fix}")
    if _shapes(normalizer.observation_space) != _shapes(space):
        raise CasinoError(f"{name} is for other observations. {fix}")
    running = _parts(normalizer.obs_rms) if normalizer.norm_obs else {}
    return {
        name: _Scale(one.mean, np.sqrt(one.var + normalizer.epsilon), normalizer.clip_obs)
        for name, one in running.items()
    }


def _load_policy(path: Path) -> tuple[Any, Any, Any]:
    """The policy, the last observations of its training, and some from before `VecNormalize`.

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
        ours = _observer_for(observations).space
        if _shapes(observations) != _shapes(ours) or getattr(actions, "n", 0) != ACTIONS:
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
    return policy, data.get("_last_obs"), data.get("_last_original_obs")
