"""Notices two libraries that misread `Casino-v0`, whose spaces and values may not change.

Neither tells an environment that it is there, so both are found on the call stack.
"""

import sys
import traceback
import warnings
from collections.abc import Iterator
from types import FrameType

import numpy as np
from numpy.typing import NDArray

from ...errors import CasinoWarning


def flag_for_caller(flag: np.bool_) -> bool | NDArray[np.bool_]:
    """A flag for `info`: Python's, but NumPy's for TorchRL, which reads every value's dtype."""
    return np.asarray(flag) if any(_frames_of("torchrl.envs.gym_like")) else bool(flag)


def warn_of_normalising() -> None:
    """SB3 stores observations in the dtype of their space, which `VecNormalize` leaves as int8."""
    for frame in _frames_of("stable_baselines3.common.vec_env.vec_normalize"):
        wrapper = frame.f_locals["self"]
        parts = getattr(wrapper.observation_space, "spaces", {"": wrapper.observation_space})
        if wrapper.norm_obs and any(space.dtype == np.int8 for space in parts.values()):
            warnings.warn(
                "Casino-v0's observations are int8, so SB3 will cut VecNormalize's values to "
                "whole numbers. Use casino_env.envs.sb3.CasinoVecEnv, or wrap each environment "
                "in gymnasium.wrappers.DtypeObservation(env, numpy.float32).",
                CasinoWarning,
                stacklevel=3,
            )


def _frames_of(module: str) -> Iterator[FrameType]:
    for frame, _ in traceback.walk_stack(sys._getframe()) if module in sys.modules else ():
        if frame.f_globals.get("__name__") == module:
            yield frame
