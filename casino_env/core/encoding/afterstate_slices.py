"""The slices of an afterstate. docs/afterstates.md explains each.

Counts and flags are stored as they are, chances in percent, and worths in twentieths of a point.
Changing anything that is written needs a new version in `AFTERSTATES`, beside these.
"""

from ..compiler.jit import inner
from ..rules.bits import MAX_VALUE, RANKS
from .slices import Layout

AFTERSTATES_VERSION = 1
"""The version of the features that `afterstates()` gives by default. Models record their own."""

POINT = 20  # a worth of one point
WON_POINT = 6  # a point of `won`: a margin among up to four sides is whole in sixths
OURS, THEIRS = range(2)  # the places in a slice of two: the mover's side, and the others
SLOTS = 3  # cards of the hand that are described one by one
LISTED_THREATS = 2
HAND, TABLE, BUILT, UNSEEN = range(4)  # where a card can be, outside the piles
CARD_RACE, SPADE_RACE = range(2)
OUTLOOKS = 3  # the rest of the deal is played out at once, after one reply, and after its answer
MOST_HELD, MOST_DEALT = 4, 5  # the last place of `hand_size` and of `hands_left` means this or more

_CHANCE = 50
_EVERY_GAME = (
    # The move.
    ("won", 1, WON_POINT),
    ("won_cards", 1, 3),
    ("won_spades", 1, 1),
    ("verb", 3, 1),
    ("completes", 1, 1),
    # Cards by rank, and captures by value.
    ("table", RANKS, 1),
    ("hand", RANKS, 1),
    ("unseen", RANKS, 2),
    ("next_holds", MAX_VALUE, _CHANCE),
    ("own_gains", MAX_VALUE, POINT),
    ("threats", MAX_VALUE, POINT),
    # Builds by value, and then each side's together.
    ("our_builds", MAX_VALUE, 1),
    ("their_builds", MAX_VALUE, 1),
    ("builds", 2, 1),
    ("builds_multiple", 2, 1),
    ("builds_worth", 2, POINT),
    ("builds_capture_risk", 2, _CHANCE),
    ("builds_raise_risk", 2, _CHANCE),
    ("builds_safe_worth", 2, POINT),
    ("builds_held_worth", 2, POINT),
    ("builds_raisable_worth", 2, POINT),
    ("builds_cards_held", 2, 1),
    ("builds_none_unseen", 2, 1),
    ("builds_feeds", 2, POINT),
    # What the mover's other cards, and the next player, could do with the table.
    ("own_best", 1, POINT),
    ("own_total", 1, 2 * POINT),
    ("own_buildable", 1, 2),
    ("next_buildable", 1, POINT),
    ("threat_worth", 1, POINT),
    ("threat_reply", 1, POINT),
    ("threat_points", 1, POINT),
    ("threat_sweep", 1, _CHANCE),
    ("no_threat", 1, 2 * _CHANCE),
    ("no_threat_best", 1, POINT),
    ("top_threat_gains", LISTED_THREATS, POINT),
    ("top_threat_chances", LISTED_THREATS, _CHANCE),
    ("top_threat_replies", LISTED_THREATS, POINT),
    # The cards still held, the most valuable first.
    ("held_values", SLOTS, 6),
    ("held_faces", SLOTS, 1),
    ("held_points", SLOTS, 1),
    ("held_spades", SLOTS, 1),
    ("held_gains", SLOTS, POINT),
    ("held_rivals", SLOTS, _CHANCE),
    ("held_pairs", SLOTS, 1),
    ("held_saved", SLOTS, POINT),
    # Where the deal stands.
    ("hand_size", MOST_HELD + 1, 1),
    ("hands_left", MOST_DEALT + 1, 1),
    ("deals", 1, 1),
    ("last_capture", 2, 1),
    ("points", 2, 8),
    ("race_ours", 2, _CHANCE),
    ("race_theirs", 2, _CHANCE),
    ("race_won", 2, 1),
    ("race_lost", 2, 1),
    ("race_lead", 2, 2 * _CHANCE),
    ("race_open", 2, 2 * _CHANCE),
    ("aces", 4, 1.5),
    ("little_casino", 4, 1),
    ("big_casino", 4, 1),
    ("spades", 3, 1),
    ("unseen_spades", 1, 6),
    ("table_cards", 1, 4),
    ("table_total", 1, 25),
    ("leftovers", 1, POINT),
)
# These are all zero in the first deal of two-player `classic`.
_SOME_GAMES = (
    ("long_hand", 1, 4),
    ("score", 2, 10),
    ("score_needed", 2, 10),
    ("loser_deals", 1, 1),
    # Stealing.
    ("stolen", 1, 1),
    ("our_tops", RANKS, 1),
    ("their_tops", RANKS, 1),
    ("tops_worth", 2, POINT),
    ("under_tops_worth", 2, POINT),
    ("steal_chance", 2, _CHANCE),
    ("steal_worth", 2, POINT),
    # More than two players.
    ("players", 1, 1),
    ("partnerships", 1, 1),
    ("seats_to_dealer", 3, 1),
    ("later_hold", MAX_VALUE, _CHANCE),
    ("partner_holds", MAX_VALUE, _CHANCE),
    ("later_threat_worth", 1, POINT),
    ("partner_gain", 1, POINT),
    ("others_builds_worth", 3, POINT),
    ("others_cards", 3, 12),
    ("others_spades", 3, 3),
    ("others_last_capture", 3, 1),
    # The other options, as differences from `classic`.
    ("short_deck", 1, 1),
    ("dealt", 1, 4),
    ("face_values", 1, 1),
    ("high_aces", 2, 1),
    ("high_casinos", 2, 1),
    ("no_sums", 1, 1),
    ("no_building", 1, 1),
    ("must_capture", 2, 1),
    ("build_duty", 1, 1),
    ("free_last_hand", 1, 1),
    ("one_build", 1, 1),
    ("no_raise_own", 1, 1),
    ("no_join_opponent", 1, 1),
    ("partner_builds", 1, 1),
    ("stealing", 1, 1),
    ("pile_top", 1, 1),
    ("cards_points", 1, 2),
    ("cards_tie_points", 1, 2),
    ("spades_points", 1, 2),
    ("spades_needed", 1, 5),
    ("sweep_points", 1, 1),
    ("last_capture_points", 1, 2),
    ("face_capture", 2, 1),
    ("no_last_hand_sweeps", 1, 1),
    ("sweeps_cancel", 1, 1),
)
# Version 2 adds these, which look further ahead. They are zero with more than two players.
_AHEAD = (
    ("replies", 1, POINT),
    ("answer_chance", 1, _CHANCE),
    ("answer_worth", 1, POINT),
    ("answer_sweep", 1, _CHANCE / 2),
    ("answer_risk", 1, _CHANCE / 2),
    ("quiet_risk", 1, _CHANCE / 2),
    # Once the stock is empty.
    ("hand_known", 1, 1),
    ("outlook", OUTLOOKS, 2),
    ("outlook_behind", OUTLOOKS, 1),
    ("outlook_best", OUTLOOKS, 0.5),
)
# Version 3 adds this, and lets it change every chance. It is zero with more than two players.
_READ = (("tells", MAX_VALUE, 10),)
AFTERSTATE = Layout(*_EVERY_GAME, *_SOME_GAMES)
AFTERSTATES = {  # each starts with the slices of the last
    1: AFTERSTATE,
    2: Layout(*AFTERSTATE.parts, *_AHEAD),
    3: Layout(*AFTERSTATE.parts, *_AHEAD, *_READ),
}
FIRST_WITH_HISTORY = 3
BASIC_SIZE = Layout(*_EVERY_GAME).size
AT = AFTERSTATES[3].starts()


@inner
def clipped(number: int) -> int:
    return max(min(number, 127), -127)


@inner
def twentieths(points: float) -> int:
    """A worth that is not negative, as it is stored."""
    return min(int(POINT * points + 0.5), 127)


@inner
def percent(chance: float) -> int:
    return min(int(100 * chance + 0.5), 127)
