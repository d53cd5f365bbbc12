"""The records that hold games, and the numbers that stand for verbs, phases and actions.

N games are one NumPy array of `STATE`, shape (N,). Compiled code gets one row, `g`, by reference.
"""

from typing import Any, TypeAlias

import numpy as np

from ..compiler.memory import local_record
from ..options import DECLARED
from .bits import CARDS, MAX_VALUE, RANKS

State: TypeAlias = Any  # one STATE record
Record: TypeAlias = Any  # one record of another dtype
Array: TypeAlias = Any  # an array, as compiled code sees it

SEATS = 4
NOBODY = -1
MAX_DEALS = 200
OBSERVED_OPTIONS = 27  # version 1 observations show the first so many rule options, never more

# The values of options that kernels ask for.
PER_CARD, ANY_CARD = map(DECLARED["must_capture"].number, ("card", "any"))
TEND = DECLARED["build_duty"].number("tend")
PLAYED_ON_TOP = DECLARED["pile_top"].number("played")
LEFT = DECLARED["next_dealer"].number("left")
ONE_FACE, ALL_FACES = map(DECLARED["face_capture"].number, ("one", "all"))

TRAIL, CAPTURE, BUILD = range(3)  # verbs
CHOOSE_VERB, CHOOSE_CARD, CHOOSE_TABLE, COMPLETE = range(4)  # phases of spelling a move
PLAYING, WON, DRAWN, STOPPED = range(4)  # results of a match

# Actions. 0 to 51 pick that table card; then come these, and OPENINGS actions for each rank.
RAISE, DONE, FIRST_SUIT, FIRST_OPENING = CARDS, CARDS + 1, CARDS + 2, CARDS + 6
OPEN_TRAIL, OPEN_LOW, OPEN_HIGH = range(3)  # a build to `v` is opening OPEN_HIGH + v
OPENINGS = 3 + MAX_VALUE
ACTIONS = FIRST_OPENING + RANKS * OPENINGS
ACTION_WORDS = (ACTIONS + 63) // 64

# The version of actions, observations and previews together. Models record it.
ENCODING_VERSION = 1


def record(*fields: Any) -> np.dtype:
    return np.dtype(list(fields), align=True)


RULES = record(
    ("deck_cards", "i8"),
    ("valued_cards", "i8"),  # cards with a table value
    ("low_cards", "i8"),  # cards that capture by their rank
    ("high_cards", "i8"),  # cards that capture as 14, 15 or 16
    ("sum_values", "i4"),  # values that several cards can add up to
    ("build_values", "i4"),  # values that can be built
    ("sides", "i1"),
    ("side_mask", "i1"),  # seat & side_mask is the seat's side
    *((name, "i1" if option.high < 128 else "i2") for name, option in DECLARED.items()),
    ("observed", "i1", (OBSERVED_OPTIONS,)),  # as observations show them
)

MOVE = record(
    ("cards", "i8"),  # the loose and stolen cards that it uses
    ("card", "i1"),
    ("verb", "i1"),
    ("value", "i1"),  # for a face card without a value, 11 to 13 stand for its rank
    ("raised", "i1"),  # whether it raises the build of `value` less the card's table value
    # Playing the move fills in the rest.
    ("joined", "i1"),  # whether it took or joined a standing build of `value`
    ("seat", "i1"),
    ("stolen", "i1"),  # how many of `cards` came from piles
    ("sweep", "i1"),
)

STATE = record(
    # Hidden: a view keeps the viewer's hand and has zeros for the rest.
    ("hands", "i8", (SEATS,)),
    ("deck_key", "i8"),  # with `match` and `deal`, fixes the deck
    ("noise_key", "i8"),  # fixes the `noise` that views carry; independent of `deck_key`
    ("stock", "i1", (CARDS,)),  # the top card is stock[stock_size - 1]
    # Public.
    ("match", "i4"),
    ("rules", RULES),
    ("face_down", "i8"),  # all hands and the stock together
    ("table", "i8"),  # the loose cards
    ("piles", "i8", (SEATS,)),
    ("passed", "i8", (SEATS,)),  # cards that could have captured when the seat trailed, this hand
    ("holds", "i4", (SEATS,)),  # capture values that the seat is known to hold
    ("holds_two", "i4", (SEATS,)),  # ... and those that it is known to hold twice
    ("owned", "i4", (SEATS,)),  # values of the seat's builds
    ("standing", "i4"),  # values of all builds
    ("multiple", "i4"),  # ... and of the multiple ones
    ("score", "i4", (SEATS,)),  # by side, before this deal
    ("points", "i2", (SEATS,)),  # by side, once this deal is over
    ("hand_sizes", "i1", (SEATS,)),
    ("sweeps", "i1", (SEATS,)),
    ("pile_top", "i1", (SEATS,)),  # NOBODY for an empty pile
    ("deal", "i2"),  # deals finished before this one
    ("stock_size", "i1"),
    ("moves", "i1"),  # moves in this deal's log
    ("turn", "i1"),
    ("dealer", "i1"),
    ("last", "i1"),  # the last seat to capture, or NOBODY
    ("deal_over", "i1"),
    ("result", "i1"),
    ("winner", "i1"),  # the side that has won the match, or NOBODY
    ("viewer", "i1"),  # in a view, whose it is
    ("lone_deal", "i1"),  # whether this deal is all that is played, whatever the target
    # The move being spelled, which only the mover knows.
    ("phase", "i1"),
    ("opening", "i1"),
    ("rest", "i1"),  # what the open group still needs; 0 between groups
    ("ceiling", "i1"),  # the next card is below this one
    ("group_top", "i1"),  # the next group starts below this card
    ("legal_count", "i2"),
    ("legal", "i8", (ACTION_WORDS,)),  # the set of legal actions
    ("pool", "i8"),  # the cards that can still be picked
    ("move", MOVE),
    ("noise", "i8"),  # the random stream of whoever is given this view
    # Public, and seldom touched.
    ("builds", "i8", (MAX_VALUE + 1,)),  # cards by value
    ("under", "i1", (CARDS,)),  # the card under each card of a pile
    ("lot", "i4"),  # in a view: a random number that stays the same for its side's whole match
)
local_state = local_record(STATE)

LOG_SIZE = CARDS  # a deal's log is a MOVE array of this length, kept apart from its STATE
