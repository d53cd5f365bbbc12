"""What a mover can work out: who holds which values, and what cards and captures are worth."""

import math

from ..compiler.jit import inlined, inner
from ..compiler.memory import local_record
from ..rules.bits import MAX_VALUE, RANKS, SPADES, card_points, count, has, lowest
from ..rules.captures import CAPTURES, find_groups, found_capture, list_table
from ..rules.dealing import left_of
from ..rules.groups import capturable_with, capture_values, holders, sweeps_table
from ..rules.hiding import lacks, unseen_cards
from ..rules.layout import Array, Record, State, record
from ..rules.limits import side_of
from ..rules.scoring import side_pile
from .tells import read_hand

_BY_VALUE = (MAX_VALUE + 1,)
PROSPECTS = record(
    # Before the move. Chances are those of holding each capture value at one's next turn.
    ("next", "f8", _BY_VALUE),  # the next player, who is always an opponent
    ("later", "f8", _BY_VALUE),  # any other opponent
    ("opponents", "f8", _BY_VALUE),  # any opponent at all
    ("partner", "f8", _BY_VALUE),
    ("pairs", "f8", _BY_VALUE),  # by difference: the next player's pairs of cards that could build
    ("targets", "f8", (MAX_VALUE + RANKS + 1,)),  # `next` for the values that can be built, else 0
    ("unseen_values", "i8"),
    ("card_worth", "f8"),  # in points, towards most cards
    ("spade_worth", "f8"),
    # After it.
    ("sums", "i8"),  # of the loose cards
    ("capturable", "i8"),  # the values, held or unseen, that would take something
    ("taken", "i8", _BY_VALUE),  # the loose cards that each of those would take
    ("gains", "f8", _BY_VALUE),  # the worth of each capture; 0 for the other values
    ("ranking", "i8", (MAX_VALUE,)),  # the others' values, from the greatest gain down
    ("captures", CAPTURES),
)
local_prospects = local_record(PROSPECTS)

# How much less likely a card is in a hand whose player trailed when that card could have captured.
DOUBT = 0.3
_SPREAD = 1.5  # a lead of this many times the root of the cards left wins about 7 races in 8
_LEAST_WORTH, _MOST_WORTH = 0.04, 0.6  # of a card in a race, in points


@inner
def add_chances(g: State, seat: int, chances: Array) -> None:
    """Let `chances` also cover the values that one more seat may hold."""
    unseen, size = unseen_cards(g, g.turn), g.hand_sizes[seat]
    known, doubted, possible = g.holds[seat], g.passed[seat], unseen & ~lacks(g, seat)
    if not size:
        known, doubted, possible = 0, 0, unseen
        size = g.rules.hand_size if g.stock_size else 0
    weight = count(possible & ~doubted) + DOUBT * count(possible & doubted) - count(known)
    share = max(size - count(known), 0) / max(weight, 0.01)
    share = 1 / DOUBT if size and size >= count(possible) else share
    for value in range(1, MAX_VALUE + 1):
        cards, miss = possible & holders(g, value), 0.0 if has(known, value) else 1.0
        each = min(share * (DOUBT if cards & doubted else 1.0), 1.0)
        for suit in range(4):  # a loop of fixed length needs no branch
            miss *= 1 - each * (suit < count(cards))
        chances[value] = 1 - (1 - chances[value]) * miss


@inner
def squash(x: float) -> float:
    """Nearly `tanh`, and the same on every machine."""
    x = max(min(x, 3.0), -3.0)
    return x * (27 + x * x) / (27 + 9 * x * x)


@inner
def race_counts(g: State, cards: int) -> tuple[int, int, int]:
    """How many of `cards` the mover's side has, the best other side, and nobody yet."""
    ours, theirs, left = 0, 0, count(cards & g.rules.deck_cards)
    for side in range(g.rules.sides):
        piled = count(side_pile(g, side) & cards)
        left -= piled
        if side == side_of(g, g.turn):
            ours = piled
        else:
            theirs = max(theirs, piled)
    return ours, theirs, left


@inner
def race_odds(g: State, ours: int, theirs: int, left: int, needed: int) -> tuple[float, float]:
    """The mover's lead in a race, from -1 to 1, and how open the race is, from 0 to 1.

    It is won by having `needed` cards or, where that is 0, the most.
    """
    scale = 1 / (_SPREAD * math.sqrt(max(left, 1)))
    if not needed:
        lead = squash((ours - theirs) * scale)
        return lead, 1 - lead * lead
    short = needed - 0.5 - left / g.rules.sides
    we, they = squash(2 * (ours - short) * scale), squash(2 * (theirs - short) * scale)
    return (we - they) / 2, 1 - (we * we + they * they) / 2


@inner
def worth_in_race(g: State, cards: int, needed: int, points: int) -> float:
    ours, theirs, left = race_counts(g, cards)
    _, openness = race_odds(g, ours, theirs, left, needed)
    return max(min(points * openness / (2 * math.sqrt(max(left, 1))), _MOST_WORTH), _LEAST_WORTH)


@inner
def add_pairs(g: State, p: Record) -> None:
    for value in range(1, MAX_VALUE + 1):
        p.targets[value] = p.next[value] * has(g.rules.build_values, value)
    for value in range(MAX_VALUE + 1, MAX_VALUE + RANKS + 1):
        p.targets[value] = 0.0
    for played in range(1, RANKS + 1):
        for difference in range(1, MAX_VALUE + 1):
            p.pairs[difference] += p.targets[played + difference] * p.next[played]


@inner
def size_up_position(g: State, log: Array, p: Record, tells: Array) -> None:
    """Fill in the part of a PROSPECTS record that holds whatever the mover plays.

    If `tells` has room for them, they are read from `log`.
    """
    for value in range(MAX_VALUE + 1):
        p.next[value] = p.later[value] = p.partner[value] = p.pairs[value] = 0.0
    seat = left_of(g, g.turn)
    if len(tells) and g.rules.players == 2 and g.stock_size and g.hand_sizes[seat]:
        read_hand(g, log, tells, p.next)
    else:
        add_chances(g, seat, p.next)
    for _ in range(g.rules.players - 2):
        seat = left_of(g, seat)
        add_chances(g, seat, p.partner if side_of(g, seat) == side_of(g, g.turn) else p.later)
    for value in range(1, MAX_VALUE + 1):
        p.opponents[value] = 1 - (1 - p.next[value]) * (1 - p.later[value])
    add_pairs(g, p)
    p.unseen_values = capture_values(g, unseen_cards(g, g.turn))
    p.card_worth = worth_in_race(g, g.rules.deck_cards, 0, g.rules.cards_points)
    p.spade_worth = worth_in_race(g, SPADES, g.rules.spades_needed, g.rules.spades_points)


@inlined
def worth_now(p: Record, cards: int) -> float:
    """What cards are worth in points, as the races stand."""
    return card_points(cards) + p.card_worth * count(cards) + p.spade_worth * count(cards & SPADES)


@inlined
def size_up_table(g: State, p: Record, held: int) -> None:
    """Fill in the rest, once the move's cards are placed and the values `held` are left."""
    p.sums = list_table(g, p.captures)
    p.capturable = values = capturable_with(g, p.sums) & (held | p.unseen_values)
    find_groups(g, p.captures, values)
    for value in range(MAX_VALUE + 1):
        p.gains[value] = 0.0
    while values:
        value = lowest(values)
        values &= values - 1
        p.taken[value] = loose = found_capture(g, p.captures, value)
        sweep = sweeps_table(g, value, loose) * g.rules.sweep_points
        p.gains[value] = worth_now(p, loose | g.builds[value]) + p.card_worth + sweep
