"""Afterstates: for each legal action, the position that it leaves, as the mover knows it.

The move is finished greedily on a copy, as for previews. Nothing is read but the mover's own hand
and what is public.
"""

from ..compiler.jit import inlined, inner, lean_kernel
from ..compiler.lanes import add_nibble_counts, copy_bytes
from ..compiler.memory import copy_record, prefetch
from ..rules.bits import (
    ACES,
    BIG_CASINO,
    CARDS,
    LITTLE_CASINO,
    MAX_VALUE,
    NUMBER_CARDS,
    SPADES,
    count,
    lowest,
    total_value,
)
from ..rules.groups import capture_values
from ..rules.hiding import unseen_cards
from ..rules.layout import ACTION_WORDS, CAPTURE, LEFT, NOBODY, Array, Record, State, local_state
from ..rules.limits import side_of
from ..rules.playing import place_cards
from ..rules.scoring import margin, points_in_hand
from ..rules.spelling import decide, finish_greedily
from .afterstate_slices import (
    AT,
    BUILT,
    CARD_RACE,
    HAND,
    MOST_DEALT,
    MOST_HELD,
    OURS,
    SPADE_RACE,
    TABLE,
    THEIRS,
    UNSEEN,
    WON_POINT,
    clipped,
    percent,
    twentieths,
)
from .exchanges import write_exchanges
from .outlooks import compare_outlooks, write_outlooks
from .prospects import (
    local_prospects,
    race_counts,
    race_odds,
    size_up_position,
    size_up_table,
    worth_now,
)
from .tactics import write_build, write_held_cards, write_own_captures, write_steals, write_threats

_LOW, _HIGH = range(2)  # the places of `high_aces` and `high_casinos`: never low, and ever high
_CLASSIC_HAND, _CLASSIC_CARDS_POINTS = 4, 3


@inner
def write_options(g: State, out: Array) -> None:
    rules = g.rules
    out[AT.players], out[AT.partnerships] = rules.players - 2, rules.sides < rules.players
    out[AT.short_deck] = rules.deck < CARDS
    out[AT.dealt] = rules.hand_size - _CLASSIC_HAND
    out[AT.face_values] = rules.valued_cards != NUMBER_CARDS
    for at, cards in ((AT.high_aces, ACES), (AT.high_casinos, BIG_CASINO)):
        out[at + _LOW] = (rules.low_cards & cards) == 0
        out[at + _HIGH] = (rules.high_cards & cards) != 0
    out[AT.no_sums], out[AT.no_building] = not rules.sums, not rules.build_values
    if rules.must_capture:
        out[AT.must_capture + rules.must_capture - 1] = 1
    out[AT.build_duty], out[AT.free_last_hand] = rules.build_duty, rules.free_last_hand
    out[AT.one_build], out[AT.no_raise_own] = rules.one_build, not rules.raise_own
    out[AT.no_join_opponent] = not rules.join_opponent
    out[AT.partner_builds], out[AT.stealing] = rules.partner_builds, rules.stealing
    out[AT.pile_top] = rules.pile_top
    out[AT.cards_points] = rules.cards_points - _CLASSIC_CARDS_POINTS
    out[AT.cards_tie_points] = rules.cards_tie_points
    out[AT.spades_points], out[AT.spades_needed] = rules.spades_points - 1, rules.spades_needed
    out[AT.sweep_points] = rules.sweep_points - 1
    out[AT.last_capture_points] = rules.last_capture_points
    if rules.face_capture:
        out[AT.face_capture + rules.face_capture - 1] = 1
    out[AT.no_last_hand_sweeps] = not rules.last_hand_sweeps
    out[AT.sweeps_cancel] = rules.sweeps_cancel


@inner
def write_score(g: State, out: Array) -> None:
    """The match, once somebody has scored. Before that it looks like a lone deal."""
    ours, theirs = g.score[side_of(g, g.turn)], 0
    for side in range(g.rules.sides):
        if side != side_of(g, g.turn):
            theirs = max(theirs, g.score[side])
    if ours or theirs:
        for whose, score in ((OURS, ours + 0), (THEIRS, theirs)):
            out[AT.score + whose] = clipped(score)
            out[AT.score_needed + whose] = clipped(g.rules.target - score)
        out[AT.loser_deals] = g.rules.next_dealer != LEFT


@inlined
def write_point_cards(cards: int, place: int, out: Array) -> None:
    out[AT.aces + place] = count(cards & ACES)
    out[AT.little_casino + place] = (cards & LITTLE_CASINO) != 0
    out[AT.big_casino + place] = (cards & BIG_CASINO) != 0
    out[AT.unseen_spades if place == UNSEEN else AT.spades + place] = count(cards & SPADES)


@inner
def write_position(g: State, p: Record, out: Array) -> None:
    """Write the slices that no move changes, and those of the piles, over zeros."""
    rules, unseen, held = g.rules, unseen_cards(g, g.turn), g.hand_sizes[g.turn] - 1
    add_nibble_counts(out, AT.unseen, unseen)
    write_point_cards(unseen, UNSEEN, out)
    for value in range(1, MAX_VALUE + 1):
        out[AT.next_holds + value - 1] = percent(p.next[value])
        out[AT.later_hold + value - 1] = percent(p.later[value])
        out[AT.partner_holds + value - 1] = percent(p.partner[value])
    out[AT.hand_size + min(held, MOST_HELD)], out[AT.long_hand] = 1, max(held - MOST_HELD, 0)
    out[AT.hands_left + min(g.stock_size // (rules.players * rules.hand_size), MOST_DEALT)] = 1
    to_dealer = (g.dealer - g.turn) % rules.players
    out[AT.deals] = to_dealer == 0
    if to_dealer and rules.players > 2:
        out[AT.seats_to_dealer + to_dealer - 1] = 1
    write_piles(g, out)
    write_score(g, out)
    write_options(g, out)


@inner
def write_race(g: State, race: int, cards: int, needed: int, out: Array) -> None:
    ours, theirs, left = race_counts(g, cards)
    lead, openness = race_odds(g, ours, theirs, left, needed)
    total = count(cards & g.rules.deck_cards)
    out[AT.race_ours + race] = percent(ours / total)
    out[AT.race_theirs + race] = percent(theirs / total)
    out[AT.race_won + race] = ours >= needed if needed else ours > theirs + left
    out[AT.race_lost + race] = theirs >= needed if needed else theirs > ours + left
    out[AT.race_lead + race], out[AT.race_open + race] = int(100 * lead), percent(openness)


@inner
def write_piles(g: State, out: Array) -> None:
    """Where the races and the points stand."""
    rules, side, theirs = g.rules, side_of(g, g.turn), 0
    write_race(g, CARD_RACE, rules.deck_cards, 0, out)
    write_race(g, SPADE_RACE, SPADES, rules.spades_needed, out)
    for other in range(rules.sides):
        theirs = max(theirs, points_in_hand(g, other) * (other != side))
    out[AT.points + OURS], out[AT.points + THEIRS] = (
        clipped(points_in_hand(g, side)),
        clipped(theirs),
    )
    for place in range(1, rules.players if rules.players > 2 else 0):
        pile = g.piles[(g.turn + place) % rules.players]
        out[AT.others_cards + place - 1] = count(pile)
        out[AT.others_spades + place - 1] = count(pile & SPADES)


@inlined
def write_last_capture(g: State, p: Record, out: Array) -> None:
    """Who would get the last cards."""
    if g.last == NOBODY:
        return
    ours = side_of(g, g.last) == side_of(g, g.turn)
    out[AT.last_capture + (OURS if ours else THEIRS)] = 1
    if not g.stock_size:
        out[AT.leftovers] = twentieths(worth_now(p, g.table)) * (1 if ours else -1)
    if g.rules.players > 2 and g.last != g.turn:
        out[AT.others_last_capture + (g.last - g.turn) % g.rules.players - 1] = 1


@inlined
def write_move(before: State, g: State, out: Array) -> None:
    out[AT.verb + g.move.verb], out[AT.stolen] = 1, g.move.stolen
    if g.move.verb == CAPTURE or g.move.stolen:  # no other move changes a pile
        side, won = side_of(g, g.turn), g.piles[g.turn] & ~before.piles[g.turn]
        out[AT.won] = clipped(round(WON_POINT * (margin(g, side) - margin(before, side))))
        out[AT.won_cards], out[AT.won_spades] = count(won), count(won & SPADES)
        write_piles(g, out)


@inner
def looks_ahead(g: State, out: Array) -> bool:
    return len(out) > AT.replies and g.rules.players == 2


@inner
def write_afterstate(before: State, action: int, p: Record, out: Array) -> None:
    """Write one legal action's row, over what `write_position` wrote."""
    g = local_state()
    copy_record(g, before)
    out[AT.completes] = decide(g, action)
    finish_greedily(g)
    place_cards(g)
    write_move(before, g, out)

    hand = g.hands[g.turn]
    held, builds, built = capture_values(g, hand), g.standing + 0, 0
    size_up_table(g, p, held)
    add_nibble_counts(out, AT.table, g.table)
    add_nibble_counts(out, AT.hand, hand)
    while builds:
        write_build(g, p, held, lowest(builds), out)
        built |= g.builds[lowest(builds)]
        builds &= builds - 1
    for place, cards in ((HAND, hand), (TABLE, g.table), (BUILT, built)):
        write_point_cards(cards, place, out)
    out[AT.table_cards], out[AT.table_total] = count(g.table), clipped(total_value(g.table))
    own_best = write_own_captures(g, p, held, out)
    write_threats(g, p, held, own_best, out)
    write_held_cards(g, p, out)
    write_last_capture(g, p, out)
    if g.rules.stealing:
        write_steals(g, p, out)
    if looks_ahead(g, out):
        write_exchanges(g, p, held, out)
        if not g.stock_size:
            write_outlooks(before, g, out)


@lean_kernel
def write_afterstates(
    games: Array, logs: Array, rows: Array, actions: Array, features: Array
) -> None:
    """Write one row for each legal action of each game, in order.

    `rows` and `actions` are int64 (L,) and `features` is int8 zeros (L, F), where L is the sum of
    `legal_count`, and F the size of the version that is wanted. `logs` is MOVE (N, 52), or (N, 0).
    """
    prospects, row = local_prospects(), 0
    for i in range(len(games)):
        g = games[i]
        if not g.legal_count:
            continue
        prefetch(games[min(i + 1, len(games) - 1)])
        size_up_position(g, logs[i], prospects, features[row, AT.tells :])
        write_position(g, prospects, features[row])
        for other in range(row + 1, row + g.legal_count):
            copy_bytes(features[other], 0, features[row])
        for word in range(ACTION_WORDS):
            legal = g.legal[word]
            while legal:
                rows[row], actions[row] = i, 64 * word + lowest(legal)
                legal &= legal - 1
                write_afterstate(g, actions[row], prospects, features[row])
                row += 1
        if looks_ahead(g, features[row - 1]) and not g.stock_size:
            compare_outlooks(features[row - g.legal_count : row])
