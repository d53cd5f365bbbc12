"""Every preset with every number of players."""

from casino_env.play.setup_form import preset_for
from casino_env.rules import PRESETS

EVERY_TABLE = [str(preset_for(preset, players)) for preset in PRESETS for players in (2, 3, 4)]
