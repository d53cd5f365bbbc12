"""The slices of an afterstate about the next few moves: captures, builds and steals.

Each function adds to `out`, one row, for a state whose mover has just placed their cards.
"""

from ..compiler.jit import inlined, inner
from ..rules.bits import (
    MAX_VALUE,
    SPADES,
    below,
    best_card,
    card_points,
    count,
    has,
    highest,
    lowest,
    rank_cards,
    table_value,
    table_values,
)
from ..rules.captures import rank_values
from ..rules.groups import (
    card_values,
    completing_values,
    holders,
    more_sums,
    sweeps_table,
    totals_with,
)
from ..rules.hiding import unseen_cards
from ..rules.layout import NOBODY, Array, Record, State
from ..rules.limits import opponents_tops, side_of, sides_builds
from .afterstate_slices import AT, LISTED_THREATS, OURS, SLOTS, THEIRS, percent, twentieths
from .prospects import worth_now

_FACE = 11  # the value that stands for any face card without one


@inner
def add(out: Array, at: int, amount: int) -> None:
    out[at] = min(out[at] + amount, 127)


@inner
def chance_of_any(chances: Array, values: int) -> float:
    miss = 1.0
    while values:
        miss *= 1 - chances[lowest(values)]
        values &= values - 1
    return 1 - miss


@inlined
def write_own_captures(g: State, p: Record, held: int, out: Array) -> float:
    """Returns the gain of the best."""
    values, best, total = held & p.capturable, 0.0, 0.0
    while values:
        value = lowest(values)
        values &= values - 1
        out[AT.own_gains + value - 1] = twentieths(p.gains[value])
        best, total = max(best, p.gains[value]), total + p.gains[value]
    out[AT.own_best], out[AT.own_total] = twentieths(best), twentieths(total)

    buildable = totals_with(p.sums ^ 1, table_values(g.hands[g.turn] & g.rules.valued_cards))
    out[AT.own_buildable] = count(buildable & held & g.rules.build_values)
    return best


@inlined
def write_threats(g: State, p: Record, held: int, own_best: float, out: Array) -> None:
    """The others' captures from the best down, and the mover's best that each leaves whole."""
    own, threats = held & p.capturable, p.capturable & p.unseen_values
    rank_values(p.gains, threats, p.ranking)
    worth = reply_worth = points = sweep = later = partner = 0.0
    none_yet = no_later = no_partner = 1.0
    listed = 0
    for place in range(count(threats)):
        value = p.ranking[place]
        gain, chance, loose = p.gains[value], p.next[value], p.taken[value]
        later += no_later * p.later[value] * gain
        partner += no_partner * p.partner[value] * gain
        no_later, no_partner = no_later * (1 - p.later[value]), no_partner * (1 - p.partner[value])
        if not chance:
            continue
        replies, reply = own, 0.0
        while replies:
            answer = lowest(replies)
            replies &= replies - 1
            whole = (answer != value) & ((p.taken[answer] & loose) == 0)
            reply = max(reply, p.gains[answer] * whole)
        likely, none_yet = none_yet * chance, none_yet * (1 - chance)
        worth, reply_worth = worth + likely * gain, reply_worth + likely * reply
        points += likely * card_points(loose | g.builds[value])
        sweep += likely * sweeps_table(g, value, loose)
        out[AT.threats + value - 1] = twentieths(2 * chance * gain)
        if listed < LISTED_THREATS:
            out[AT.top_threat_gains + listed] = twentieths(gain)
            out[AT.top_threat_chances + listed] = percent(chance)
            out[AT.top_threat_replies + listed] = twentieths(reply)
            listed += 1
    out[AT.threat_worth], out[AT.threat_reply] = twentieths(2 * worth), twentieths(2 * reply_worth)
    out[AT.threat_points], out[AT.threat_sweep] = twentieths(2 * points), percent(sweep)
    out[AT.no_threat] = percent(none_yet)
    out[AT.no_threat_best] = twentieths(none_yet * own_best)
    out[AT.later_threat_worth] = twentieths(2 * later)
    out[AT.partner_gain] = twentieths(2 * partner)

    sums, buildable = p.sums & ((1 << MAX_VALUE) - 2), 0.0
    while sums:
        buildable += p.pairs[lowest(sums)]
        sums &= sums - 1
    out[AT.next_buildable] = twentieths(buildable)


@inner
def write_build(g: State, p: Record, held: int, value: int, out: Array) -> None:
    hand, ours = g.hands[g.turn], has(sides_builds(g), value)
    whose, worth = OURS if ours else THEIRS, worth_now(p, g.builds[value]) + p.card_worth
    targets = 0 if has(g.multiple, value) else g.rules.build_values & ~below(value + 1)
    unraised, raisable = 1.0, (targets & held & (held << value)) != 0
    while targets:
        higher = lowest(targets)
        targets &= targets - 1
        unraised *= 1 - p.opponents[higher] * p.opponents[higher - value]
    out[(AT.our_builds if ours else AT.their_builds) + value - 1] = 1
    out[AT.builds + whose] += 1
    out[AT.builds_multiple + whose] += has(g.multiple, value)
    out[AT.builds_cards_held + whose] += count(hand & holders(g, value))
    out[AT.builds_none_unseen + whose] += (unseen_cards(g, g.turn) & holders(g, value)) == 0
    add(out, AT.builds_worth + whose, twentieths(worth))
    add(out, AT.builds_capture_risk + whose, percent(p.opponents[value]))
    add(out, AT.builds_raise_risk + whose, percent(1 - unraised))
    add(out, AT.builds_safe_worth + whose, twentieths(worth * (1 - p.opponents[value]) * unraised))
    add(out, AT.builds_held_worth + whose, twentieths(worth * has(held, value)))
    add(out, AT.builds_raisable_worth + whose, twentieths(worth * raisable))

    if ours:
        tops = opponents_tops(g) & g.rules.valued_cards if g.rules.stealing else 0
        feeds = float(count(completing_values(more_sums(p.sums, tops), value) & table_values(hand)))
    else:
        feeds = chance_of_any(p.opponents, completing_values(p.sums, value))
    add(out, AT.builds_feeds + whose, twentieths(feeds))
    for place in range(1, g.rules.players if g.rules.players > 2 else 0):
        if has(g.owned[(g.turn + place) % g.rules.players], value):
            add(out, AT.others_builds_worth + place - 1, twentieths(worth))


@inlined
def write_held_cards(g: State, p: Record, out: Array) -> None:
    hand = left = g.hands[g.turn]
    for slot in range(min(count(hand), SLOTS)):
        card = best_card(left)
        left ^= 1 << card
        values, valued = card_values(g, card), has(g.rules.valued_cards, card)
        gain = max(p.gains[lowest(values)], p.gains[highest(values)])  # it has one value, or two
        out[AT.held_values + slot] = table_value(card) if valued else _FACE
        out[AT.held_faces + slot] = not valued
        out[AT.held_points + slot] = card_points(1 << card)
        out[AT.held_spades + slot] = has(SPADES, card)
        out[AT.held_gains + slot] = twentieths(gain)
        out[AT.held_rivals + slot] = percent(p.opponents[lowest(values)])
        out[AT.held_pairs + slot] = count(hand & rank_cards(card >> 2)) - 1
        out[AT.held_saved + slot] = twentieths(worth_now(p, 1 << card) * (gain > 0))


@inner
def stealing_values(p: Record, builds: int, top: int) -> int:
    """The table values with which a pile's top card could be stolen into one of some builds."""
    with_top, values = p.sums << table_value(top), 0
    while builds:
        total = lowest(builds)
        builds &= builds - 1
        values |= completing_values(with_top | (p.sums if has(with_top, total) else 0), total)
    return values


@inner
def write_steals(g: State, p: Record, out: Array) -> None:
    """The top of each pile, and whether the other side is likely to steal it."""
    for seat in range(g.rules.players):
        top, ours = g.pile_top[seat], side_of(g, seat) == side_of(g, g.turn)
        if top == NOBODY:
            continue
        whose, worth = OURS if ours else THEIRS, worth_now(p, 1 << top)
        out[(AT.our_tops if ours else AT.their_tops) + (top >> 2)] += 1
        add(out, AT.tops_worth + whose, twentieths(worth))
        if count(g.piles[seat]) > 1:
            add(out, AT.under_tops_worth + whose, twentieths(worth_now(p, 1 << g.under[top])))
        if has(g.rules.valued_cards, top):
            if ours:
                values = stealing_values(p, g.standing & ~sides_builds(g), top)
                chance = chance_of_any(p.opponents, values)
            else:
                values = stealing_values(p, sides_builds(g), top)
                chance = 1.0 if values & table_values(g.hands[g.turn]) else 0.0
            add(out, AT.steal_chance + whose, percent(chance))
            add(out, AT.steal_worth + whose, twentieths(2 * chance * worth))
