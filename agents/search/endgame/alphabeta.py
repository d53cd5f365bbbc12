"""Alpha-beta over decisions, with a transposition table and a node budget.

It needs two players, open hands and an empty stock. Values are the `deal_worth` to the
mover. The recursion is a loop over an explicit stack, which Numba can cache.
"""

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.bits import CARDS, POINT_CARDS, SPADES, card_points, count, lowest, worth
from casino_env.core.rules.dealing import left_of
from casino_env.core.rules.groups import quick_capture
from casino_env.core.rules.hiding import unseen_cards
from casino_env.core.rules.layout import (
    CHOOSE_VERB,
    DONE,
    FIRST_OPENING,
    NOBODY,
    OPEN_HIGH,
    OPEN_LOW,
    OPEN_TRAIL,
    OPENINGS,
    Array,
    Record,
    State,
    record,
)
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.rng import derive
from casino_env.core.rules.spelling import decide, is_legal, nth_legal, open_move

from ...objective.judging import deal_worth

UNSOLVED = 1 << 60  # also beyond every worth
MAX_DEPTH = 5 * CARDS  # a move has three decisions besides its cards, and steals at most one

FRAME = record(
    *((name, "i8") for name in ("key", "floor", "alpha", "beta", "best", "choice", "tried"))
)
ENTRY = record(("key", "i8"), ("low", "i8"), ("high", "i8"), ("stamp", "i4"), ("choice", "i2"))


@inner
def scoring_content(cards: int) -> int:
    """All that the score needs to know of some cards."""
    return (count(cards) << 8) | (count(cards & SPADES) << 4) | card_points(cards)


@inner
def position_key(g: State, o: Record) -> int:
    """A hash of all that the rest of the deal, and its worth, depend on."""
    key = derive(derive(derive(0, g.hands[0]), g.hands[1]), g.table)
    key = derive(key, (scoring_content(g.piles[0]) << 16) | scoring_content(g.piles[1]))
    key = derive(key, ((g.sweeps[0] - g.sweeps[1]) << 4) + 4 * g.turn + g.last)
    key = derive(key, (g.owned[0] << 20) | g.owned[1])
    if o.wins:  # which takes each side's own points, and under `count_out` their order
        key = derive(derive(key, g.sweeps[0]), g.piles[0] & (POINT_CARDS * g.rules.count_out))
    values = g.standing
    while values:
        key = derive(key, g.builds[lowest(values)])
        values &= values - 1
    for seat in range(2 * g.rules.stealing):
        card, reach = g.pile_top[seat], 0
        for _ in range(g.hand_sizes[1 - seat]):  # no deeper card can be stolen
            if card != NOBODY:
                reach, card = derive(reach, card), g.under[card]
        key = derive(key, reach)
    return key


@inner
def priority(g: State, action: int) -> int:
    """How early to try an action: large captures first, trails and `done` last."""
    if action < FIRST_OPENING:
        return 0 if action == DONE else 1
    rank, opening = divmod(action - FIRST_OPENING, OPENINGS)
    if opening == OPEN_LOW:
        return 3 + worth(quick_capture(g, rank + 1) | g.builds[rank + 1])
    return 0 if opening == OPEN_TRAIL else 3 if opening == OPEN_HIGH else 1


@inner
def take_next_action(g: State, hint: int) -> int:
    """Remove the action of highest priority from `g.legal`, and return it."""
    action, most = hint, -1
    if hint < 0 or not is_legal(g, hint):
        for n in range(g.legal_count):
            other = nth_legal(g, n)
            other_priority = priority(g, other)
            if other_priority > most:
                action, most = other, other_priority
    g.legal[action >> 6] ^= 1 << (action & 63)
    g.legal_count -= 1
    return action


@inner
def open_frame(
    g: State, frame: Record, table: Array, stamp: int, o: Record, alpha: int, beta: int
) -> None:
    """Start on a node. If the table settles it, no action is left to try."""
    frame.floor, frame.alpha, frame.beta = alpha, alpha, beta
    frame.key, frame.best, frame.choice = 0, -UNSOLVED, -1
    if g.phase != CHOOSE_VERB:
        return
    key = position_key(g, o)
    entry = table[key & (len(table) - 1)]
    if entry.key == key and entry.stamp == stamp:
        frame.choice = entry.choice
        if entry.low >= beta or entry.high <= alpha or entry.low == entry.high:
            frame.best = entry.low if entry.low >= beta else entry.high
            g.legal_count = 0
            return
    frame.key = key
    open_move(g)


@inner
def close_frame(frame: Record, table: Array, stamp: int) -> None:
    if frame.key:
        entry = table[frame.key & (len(table) - 1)]
        entry.key, entry.stamp, entry.choice = frame.key, stamp, frame.choice
        entry.low = frame.best if frame.best > frame.floor else -UNSOLVED
        entry.high = frame.best if frame.best < frame.beta else UNSOLVED


@inner
def note_value(frame: Record, value: int) -> None:
    if value > frame.best:
        frame.best, frame.choice = value, frame.tried
        frame.alpha = max(frame.alpha, value)


@kernel
def search(
    stack: Array, frames: Array, table: Array, stamp: int, objectives: Array, nodes: int
) -> int:
    """The value of `stack[0]`, or UNSOLVED if it takes more than `nodes` decisions.

    `stack` is STATE and `frames` FRAME, both (MAX_DEPTH,); the best action is left in
    `frames[0].choice`. `table` is ENTRY, a power of two long; only entries with `stamp` count.
    """
    depth, o = 0, objectives[0]
    open_frame(stack[0], frames[0], table, stamp, o, -UNSOLVED, UNSOLVED)
    while True:
        g, frame = stack[depth], frames[depth]
        if g.legal_count == 0 or frame.alpha >= frame.beta:
            close_frame(frame, table, stamp)
            if depth == 0:
                return frame.best
            depth -= 1
            note_value(frames[depth], frame.best if stack[depth].turn == g.turn else -frame.best)
            continue
        if nodes == 0:
            return UNSOLVED
        nodes -= 1
        frame.tried = take_next_action(g, frame.choice)
        stack[depth + 1] = stack[depth]
        child, alpha, beta = stack[depth + 1], frame.alpha, frame.beta
        if decide(child, frame.tried):
            place_cards(child)
            pass_turn(child)
            if child.deal_over:
                note_value(frame, deal_worth(child, g.turn, o))
                continue
            child.phase, alpha, beta = CHOOSE_VERB, -beta, -alpha
        depth += 1
        open_frame(child, frames[depth], table, stamp, o, alpha, beta)


@kernel
def reveal(views: Array) -> None:
    """Fill in the only other hand of `views[0]`, which counting gives away."""
    g = views[0]
    g.hands[left_of(g, g.viewer)] = unseen_cards(g, g.viewer)


@kernel
def play_unchecked(games: Array, moves: Array) -> None:
    """Play the legal `moves[0]` in `games[0]`, with no record."""
    g = games[0]
    g.move = moves[0]
    place_cards(g)
    pass_turn(g)
    g.phase = CHOOSE_VERB
