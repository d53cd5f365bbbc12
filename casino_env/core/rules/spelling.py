"""Spells a move in decisions, and keeps the exact set of legal actions for the next one.

The phases are: rank and verb; which card of that rank; table cards one by one, then `done`. Each
group is picked in descending order, and groups by descending top card. A build's first group is
the played card's, or `raise`. Every legal action leads on to a legal move.
"""

from ..compiler.jit import inlined, inner, lean_kernel
from .bits import (
    ACES,
    CARDS,
    RANKS,
    below,
    best_card,
    count,
    has,
    highest,
    lowest,
    rank_cards,
    table_value,
    worst_card,
)
from .groups import (
    capturable_with,
    capture_pool,
    capture_values,
    group_starts,
    high_value,
    is_valueless,
    may_take_faces,
    more_sums,
    quick_group,
    quick_groups,
    reachable_sums,
    takes_one_card,
)
from .layout import (
    ACTION_WORDS,
    BUILD,
    CAPTURE,
    CHOOSE_CARD,
    CHOOSE_TABLE,
    CHOOSE_VERB,
    COMPLETE,
    DONE,
    FIRST_OPENING,
    FIRST_SUIT,
    ONE_FACE,
    OPEN_HIGH,
    OPEN_LOW,
    OPEN_TRAIL,
    OPENINGS,
    RAISE,
    TRAIL,
    Record,
    State,
)
from .limits import (
    Fault,
    build_fault,
    build_pool,
    legal_captures,
    loose_build_values,
    may_share_cards,
    opponents_tops,
    partners_builds,
    sides_builds,
    trail_fault,
)
from .rng import random_below


@inner
def is_legal(g: State, action: int) -> bool:
    return has(g.legal[action >> 6], action & 63)


@inner
def nth_legal(g: State, n: int) -> int:
    """The legal action at place `n`, from 0, in ascending order."""
    word = 0
    while n >= count(g.legal[word]):
        n -= count(g.legal[word])
        word += 1
    actions = g.legal[word]
    for _ in range(n):
        actions &= actions - 1
    return 64 * word + lowest(actions)


@inner
def set_legal(g: State, actions: int) -> None:
    """Make these the only legal actions; they are all below 64."""
    for word in range(1, ACTION_WORDS):
        g.legal[word] = 0
    g.legal[0] = actions
    g.legal_count = count(actions)


@inner
def set_move(g: State, card: int, verb: int, value: int, cards: int) -> None:
    move = g.move
    move.card, move.verb, move.value, move.cards = card, verb, value, cards
    move.raised = move.joined = move.seat = move.stolen = move.sweep = 0


@inner
def clear_move(g: State) -> None:
    set_move(g, 0, TRAIL, 0, 0)
    set_legal(g, 0)
    g.phase = CHOOSE_VERB
    g.opening = g.rest = g.ceiling = g.group_top = g.pool = 0


@inlined
def legal_builds(g: State, card: int, reach: int) -> tuple[int, int]:
    """The values that a card may build: with loose cards, and by raising.

    `reach` is the set of sums of the loose cards. The limits apply to the two ways separately: a
    player's last 5 may raise their own 5-build to 10, but not build 10 with a loose 5.
    """
    if not g.rules.build_values:
        return 0, 0
    held, value = capture_values(g, g.hands[g.turn] ^ (1 << card)), table_value(card)
    buildable = g.rules.build_values * has(g.rules.valued_cards, card)
    wanted = (held | partners_builds(g)) & buildable
    loose = reach << value
    if g.rules.stealing and sides_builds(g):
        with_stolen = more_sums(reach, opponents_tops(g) & g.rules.valued_cards)
        loose |= (with_stolen << value) & sides_builds(g)
    loose &= g.standing | reach | ~(1 << value)  # the card may not stand alone
    loose &= wanted & loose_build_values(g, held)
    raising = (g.standing << value) & wanted
    doubtful = loose if may_share_cards(g) else 0
    values = doubtful | raising
    while values:
        total = lowest(values)
        values &= values - 1
        if has(doubtful, total) and build_fault(g, card, total, False) != Fault.NONE:
            loose ^= 1 << total
        if has(raising, total) and build_fault(g, card, total, True) != Fault.NONE:
            raising ^= 1 << total
    return loose, raising


@inner
def loose_sums(g: State) -> int:
    return reachable_sums(g.table & g.rules.valued_cards)


@inlined
def card_openings(g: State, card: int, capturable: int, reach: int) -> int:
    """The set of openings with which a card can start a legal move."""
    loose, raising = legal_builds(g, card, reach)
    openings = (loose | raising) << OPEN_HIGH
    captures = legal_captures(g, card, capturable)
    openings |= ((captures & below(RANKS + 1)) != 0) << OPEN_LOW
    openings |= ((captures >> (RANKS + 1)) != 0) << OPEN_HIGH
    return openings | ((trail_fault(g, card, capturable) == Fault.NONE) << OPEN_TRAIL)


@inner
def open_move(g: State) -> None:
    """Start the mover's move: list the legal choices of rank and verb."""
    clear_move(g)
    reach = loose_sums(g)
    capturable, hand = capturable_with(g, reach), g.hands[g.turn]
    while hand:
        card = lowest(hand)
        hand &= hand - 1
        openings = card_openings(g, card, capturable, reach)
        first = FIRST_OPENING + (card >> 2) * OPENINGS
        g.legal[first >> 6] |= openings << (first & 63)
        g.legal[(first + OPENINGS - 1) >> 6] |= openings >> 1 >> (~first & 63)  # any overflow
    for word in range(ACTION_WORDS):
        g.legal_count += count(g.legal[word])


@inner
def cards_with_opening(g: State, cards: int, opening: int) -> int:
    reach, able = loose_sums(g), 0
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        able |= has(card_openings(g, card, capturable_with(g, reach), reach), opening) << card
    return able


@lean_kernel
def opening_action(move: Record) -> int:
    """The first action of a MOVE record: the reverse of `choose_opening`."""
    opening = OPEN_TRAIL
    if move.verb == CAPTURE:
        opening = OPEN_HIGH if move.value > RANKS else OPEN_LOW
    elif move.verb == BUILD:
        opening = OPEN_HIGH + move.value
    return FIRST_OPENING + (move.card >> 2) * OPENINGS + opening


@inlined
def choose_opening(g: State, action: int) -> None:
    rank, opening = divmod(max(action - FIRST_OPENING, 0), OPENINGS)  # unsigned, so quicker
    g.opening = opening
    if opening == OPEN_TRAIL:
        set_move(g, 4 * rank, TRAIL, 0, 0)
    elif opening == OPEN_LOW:
        set_move(g, 4 * rank, CAPTURE, rank + 1, 0)
    elif opening == OPEN_HIGH:
        set_move(g, 4 * rank, CAPTURE, high_value(rank), 0)
    else:
        set_move(g, 4 * rank, BUILD, opening - OPEN_HIGH, 0)

    cards = g.hands[g.turn] & rank_cards(rank)
    if cards & g.rules.high_cards & ~ACES and count(cards) > 1:  # only a casino differs
        cards = cards_with_opening(g, cards, opening)
    g.phase = CHOOSE_CARD
    set_legal(g, (cards >> (4 * rank)) << FIRST_SUIT)


@inner
def face_picks(g: State) -> int:
    """The next actions of a face card without a value. It takes one card, or else all there are."""
    rule, on_table = g.rules.face_capture, count(capture_pool(g, g.move.value))
    taken, left = count(g.move.cards), g.pool & below(g.ceiling)
    actions = may_take_faces(rule, taken, on_table) << DONE
    if taken == 0 and may_take_faces(rule, 1, on_table):
        actions |= left
    elif left and may_take_faces(rule, taken + count(left), on_table):
        actions |= 1 << highest(left)
    return actions


@inlined
def list_picks(g: State) -> None:
    """List the table cards that may come next, and `done` between groups."""
    if g.rules.face_capture != ONE_FACE and is_valueless(g, g.move.value):
        set_legal(g, face_picks(g))
        return
    actions = group_starts(g.pool & below(g.ceiling), g.rest if g.rest else g.move.value)
    has_group = (g.move.cards | g.move.raised | (g.standing & (1 << g.move.value))) != 0
    set_legal(g, actions | (((g.rest == 0) & has_group) << DONE))


@inlined
def choose_card(g: State, suit: int) -> None:
    move = g.move
    move.card += suit
    if move.verb == TRAIL:
        g.phase = COMPLETE
        return
    g.phase = CHOOSE_TABLE
    g.ceiling = g.group_top = CARDS
    if move.verb == CAPTURE:
        g.pool = capture_pool(g, move.value)
        list_picks(g)
        return
    g.pool = build_pool(g, move.value)
    g.rest = move.value - table_value(move.card)
    list_picks(g)
    if has(g.standing, g.rest):  # there are two ways, and one of them may be barred
        loose, raising = legal_builds(g, move.card, loose_sums(g))
        picks = g.legal[0] if has(loose, move.value) else 0
        set_legal(g, picks | (has(raising, move.value) << RAISE))


@inlined
def choose_table_card(g: State, card: int) -> None:
    if g.rest == 0:
        g.rest, g.group_top = g.move.value, card
    g.rest -= table_value(card)
    g.ceiling = card if g.rest else g.group_top
    g.move.cards |= 1 << card
    g.pool = 0 if takes_one_card(g, g.move.value) else g.pool ^ (1 << card)
    list_picks(g)


@inlined
def decide_once(g: State, action: int) -> None:
    """Take a legal action."""
    if action >= FIRST_OPENING:
        choose_opening(g, action)
    elif action >= FIRST_SUIT:
        choose_card(g, action - FIRST_SUIT)
    elif action == DONE:
        g.phase = COMPLETE
    elif action == RAISE:
        g.move.raised, g.rest = 1, 0
        list_picks(g)
    else:
        choose_table_card(g, action)


@inner
def decide(g: State, action: int) -> bool:
    """Take a legal action, and any forced ones after it. True once `g.move` is complete."""
    while True:
        decide_once(g, action)
        if g.phase == COMPLETE or g.legal_count > 1:
            return g.phase == COMPLETE
        action = lowest(g.legal[0])


@inner
def finish_randomly(g: State) -> None:
    """Complete an open move with a uniform choice at each decision."""
    while g.phase != COMPLETE:
        decide(g, nth_legal(g, random_below(g, g.legal_count)))


@inner
def finish_greedily(g: State) -> None:
    """Complete a move whose rank and verb are chosen, with as much of the table as comes easily."""
    move = g.move
    if g.phase == CHOOSE_CARD:
        cards = (g.legal[0] >> FIRST_SUIT) << move.card
        card = worst_card(cards) if move.verb == TRAIL else best_card(cards)
        choose_card(g, card & 3)
    if g.phase == COMPLETE:
        return
    if is_legal(g, RAISE):
        move.raised = 1
    elif g.rest:
        move.cards |= quick_group(g.pool & below(g.ceiling), g.rest)
    pool = g.pool & ~move.cards & below(g.group_top)
    move.cards |= pool & -pool if takes_one_card(g, move.value) else quick_groups(pool, move.value)
    g.phase = COMPLETE
