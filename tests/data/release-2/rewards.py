"""The reward that a stored run names. Never edit this file."""

from casino_env import OBSERVATION_SLICES

SWEEPS = OBSERVATION_SLICES["sweeps"]


def sweeps_count_double(step):
    swept = step.after[:, SWEEPS] - step.before[:, SWEEPS]
    return step.margins + swept[:, : step.rules.players]
