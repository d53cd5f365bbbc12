"""The record that tells kernels what a player wants. They get an array of one."""

from casino_env.core.rules.bits import CARDS
from casino_env.core.rules.layout import record

SAMPLES = 1024  # deals
NEEDS = 96  # the equity table's size

OBJECTIVE = record(
    ("wins", "i8"),  # whether winning comes before the margin. If not, the rest is zeros
    ("pace", "f8"),  # a side's mean points in a deal
    ("unit", "i8"),  # the points in one step of `equity`; 1 unless a deal has very many
    # A side's chance to reach the target before one other side, by the steps that each needs.
    ("equity", "f8", (NEEDS + 1, NEEDS + 1)),
    # Sample deals, a card at a time, from the last one taken back to the first.
    ("takers", "i1", (SAMPLES, CARDS)),  # seats counted from the dealer's left, or NOBODY
    ("sweeps", "i1", (SAMPLES, CARDS)),  # 1 for one card of each sweep
)
