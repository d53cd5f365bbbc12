"""Casino, the fishing card game: an exact engine, and environments for reinforcement learning."""

from importlib import metadata

import gymnasium

from .actions import action_name
from .agent import Agent
from .checker import check_agent
from .core.encoding.afterstate_slices import AFTERSTATE, AFTERSTATES, AFTERSTATES_VERSION
from .core.encoding.histories import HISTORIES_VERSION, HISTORY
from .core.encoding.observations import FULL_STATE, OBSERVATION
from .core.encoding.previews import PREVIEW
from .envs.selfplay import SelfPlayEnv
from .errors import CasinoError, CasinoWarning, IllegalMove, NotationError
from .game import Game
from .models import Model
from .move import Move
from .rules import Rules
from .view import View, Views

try:
    __version__ = metadata.version("casino-env")
except metadata.PackageNotFoundError:  # the engine also runs from a bare checkout
    __version__ = "0+unknown"

OBSERVATION_SLICES = dict(OBSERVATION.slices)
"""Where each named part lies in the 433 values of an observation."""
STATE_SLICES = dict(FULL_STATE.slices)
"""Where each named part lies in the 566 values of `state()`, which start with the observation."""
PREVIEW_SLICES = dict(PREVIEW.slices)
"""Where each named part lies in the 56 features of a preview."""
OBSERVATION_SCALES = OBSERVATION.scales()
"""Factors, float32, that bring each value of an observation to about 1."""
PREVIEW_SCALES = PREVIEW.scales()
"""Factors, float32, that bring each feature of a preview to about 1."""
AFTERSTATE_SLICES = dict(AFTERSTATE.slices)
"""Where each named part lies in the features of an afterstate."""
AFTERSTATE_SCALES = AFTERSTATE.scales()
"""Factors, float32, that bring each feature of an afterstate to about 1."""
AFTERSTATE_2_SLICES = dict(AFTERSTATES[2].slices)
"""The same slices, and those that `afterstates(version=2)` adds."""
AFTERSTATE_2_SCALES = AFTERSTATES[2].scales()
"""The factors for `afterstates(version=2)`."""
AFTERSTATE_3_SLICES = dict(AFTERSTATES[3].slices)
"""Those of version 2, and the one that `afterstates(version=3)` adds."""
AFTERSTATE_3_SCALES = AFTERSTATES[3].scales()
"""The factors for `afterstates(version=3)`."""
HISTORY_SLICES = dict(HISTORY.slices)
"""Where each named part lies in the 32 features of a move in a history."""
HISTORY_SCALES = HISTORY.scales()
"""Factors, float32, that bring each feature of a move in a history to about 1."""

__all__ = [
    "AFTERSTATES_VERSION",
    "AFTERSTATE_2_SCALES",
    "AFTERSTATE_2_SLICES",
    "AFTERSTATE_3_SCALES",
    "AFTERSTATE_3_SLICES",
    "AFTERSTATE_SCALES",
    "AFTERSTATE_SLICES",
    "HISTORIES_VERSION",
    "HISTORY_SCALES",
    "HISTORY_SLICES",
    "OBSERVATION_SCALES",
    "OBSERVATION_SLICES",
    "PREVIEW_SCALES",
    "PREVIEW_SLICES",
    "STATE_SLICES",
    "Agent",
    "CasinoError",
    "CasinoWarning",
    "Game",
    "IllegalMove",
    "Model",
    "Move",
    "NotationError",
    "Rules",
    "SelfPlayEnv",
    "View",
    "Views",
    "action_name",
    "check_agent",
]

gymnasium.register(
    "Casino-v0",
    entry_point="casino_env.envs.single:CasinoEnv",
    vector_entry_point="casino_env.envs.vector:CasinoVectorEnv",
)
