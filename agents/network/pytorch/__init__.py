"""Networks as torch modules: for training, and for playing the kinds that are not compiled."""

from casino_env.support.importing import require

require("torch", "train")
