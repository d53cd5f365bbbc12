"""Every preset with every number of players."""

from casino_env.rules import PRESETS

# Forty cards do not deal out to three players in mzansi's own sizes.
EVERY_TABLE = [
    f"{preset}:players={players}"
    + ",table_size=1,hand_size=13" * (preset == "mzansi" and players == 3)
    for preset in PRESETS
    for players in (2, 3, 4)
]
