"""Casino, the fishing card game: an exact engine, and environments for reinforcement learning."""

import gymnasium

from .actions import action_name
from .agent import Agent
from .checker import check_agent
from .core.encoding.observations import FULL_STATE, OBSERVATION
from .core.encoding.previews import PREVIEW
from .envs.selfplay import SelfPlayEnv
from .errors import CasinoError, CasinoWarning, IllegalMove, NotationError
from .game import Game
from .move import Move
from .rules import Rules
from .view import View, Views

OBSERVATION_SLICES = dict(OBSERVATION.slices)
STATE_SLICES = dict(FULL_STATE.slices)
PREVIEW_SLICES = dict(PREVIEW.slices)

__all__ = [
    "OBSERVATION_SLICES",
    "PREVIEW_SLICES",
    "STATE_SLICES",
    "Agent",
    "CasinoError",
    "CasinoWarning",
    "Game",
    "IllegalMove",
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
