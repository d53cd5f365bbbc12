"""Notices two libraries that misread `Casino-v0`, whose spaces and values may not change.

Neither tells an environment that it is there, so both are found on the call stack.
"""

import sys
import traceback
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np
from gymnasium.spaces import Dict, Space
from numpy.typing import NDArray

from ...errors import CasinoWarning

_VEC_ENVS = "stable_baselines3.common.vec_env"


def flag_for_caller(flag: np.bool_) -> bool | NDArray[np.bool_]:
    """A flag for `info`: Python's, but NumPy's for TorchRL, which reads every value's dtype."""
    return np.asarray(flag) if any(_frames_of("torchrl.envs.gym_like")) else bool(flag)


def warn_of_normalising(fix: str) -> None:
    """SB3 stores observations in the dtype of their space, which `VecNormalize` leaves as int8.

    A worker of `SubprocVecEnv` cannot see whether its parent normalises, so it always warns.
    """
    wrappers = (frame.f_locals["self"] for frame in _frames_of(f"{_VEC_ENVS}.vec_normalize"))
    in_workers = (frame.f_locals.get("env") for frame in _frames_of(f"{_VEC_ENVS}.subproc_vec_env"))
    exposed = [*(wrapper for wrapper in wrappers if wrapper.norm_obs), *filter(None, in_workers)]
    if any(_has_int8(env.observation_space) for env in exposed):
        cause = "With an int8 observation space, SB3 cuts VecNormalize's values to whole numbers."
        warnings.warn(f"{cause} {fix}", CasinoWarning, stacklevel=3)


def _has_int8(space: Space[Any]) -> bool:
    parts = space.values() if isinstance(space, Dict) else [space]
    return any(part.dtype == np.int8 for part in parts)


def _frames_of(module: str) -> Iterator[FrameType]:
    for frame, _ in traceback.walk_stack(sys._getframe()) if module in sys.modules else ():
        if frame.f_globals.get("__name__") == module:
            yield frame
