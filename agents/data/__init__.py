"""Recorded games as arrays to learn from."""

from casino_env.support.importing import require

require("torch", "train")
