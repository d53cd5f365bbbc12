"""The slices of an afterstate about the next two moves, over the cards that the other may hold."""

from ..compiler.jit import inner
from ..rules.bits import (
    MAX_VALUE,
    count,
    has,
    highest,
    lowest,
    table_value,
    table_values,
    total_value,
)
from ..rules.groups import next_move_can_sweep, quick_groups, takes_one_card
from ..rules.layout import Array, Record, State
from .afterstate_slices import AT, percent, twentieths
from .prospects import worth_now

_MOST_GROUPS = 3  # a sweep in more groups is overlooked
_RARE = 0.02  # a reply that is less likely is not followed


@inner
def sweep_risk(g: State, p: Record, loose: int, builds: int) -> float:
    """The chance that the next player can take these loose cards, and the builds of some values."""
    if not loose | builds or count(builds) > 1:
        return 0.0
    if not loose:
        return p.next[lowest(builds)]
    least, total, miss = table_value(highest(loose)), total_value(loose), 1.0
    if loose & ~g.rules.valued_cards or not g.rules.sums:
        alone = table_values(loose) | builds == 1 << least
        return p.next[least] * alone * (count(loose) == 1 or not takes_one_card(g, least))
    for groups in range(1, _MOST_GROUPS + 1):
        value = total // groups
        fits = value * groups == total and least <= value <= MAX_VALUE
        if fits and has(g.rules.sum_values & (builds or -1), value):
            miss *= 1 - p.next[value] * (groups == 1 or quick_groups(loose, value) == loose)
    return 1 - miss


@inner
def best_answer(g: State, p: Record, held: int, reply: int) -> tuple[float, bool, float]:
    """The mover's best capture after one of the value `reply`, which is 0 for none.

    Returns its worth, whether it sweeps, and the risk of a sweep in turn. With no capture, that is
    the risk of the safest trail.
    """
    gone = p.taken[reply] if reply else 0
    table, builds = g.table ^ gone, g.standing & ~(1 << reply)
    points = g.rules.sweep_points * next_move_can_sweep(g)
    values, best, swept, risk = held & p.capturable, 0.0, False, 0.0
    while values:
        value = lowest(values)
        values &= values - 1
        loose = p.taken[value]
        if loose & gone:
            loose = quick_groups(table & g.rules.valued_cards, value) if g.rules.sums else 0
        taken, left = loose | (g.builds[value] * has(builds, value)), builds & ~(1 << value)
        if taken:
            sweeps, own_risk = loose == table and not left, sweep_risk(g, p, table ^ loose, left)
            worth = worth_now(p, taken) + p.card_worth + points * sweeps
            if not best or worth - points * own_risk > best - points * risk:
                best, swept, risk = worth, sweeps, own_risk
    cards = 0 if best else g.hands[g.turn]
    risk = 1.0 if cards else risk
    while cards and risk:
        risk = min(risk, sweep_risk(g, p, table | (cards & -cards), builds))
        cards &= cards - 1
    return best, swept, risk


@inner
def write_exchanges(g: State, p: Record, held: int, out: Array) -> None:
    """The other makes the best capture that they can, as `write_threats` has ranked them."""
    replies = chance = worth = sweep = risk = 0.0
    none_yet = 1.0
    for place in range(count(p.capturable & p.unseen_values)):
        value = p.ranking[place]
        likely, none_yet = none_yet * p.next[value], none_yet * (1 - p.next[value])
        replies += p.next[value]
        if held and likely > _RARE:
            own_worth, swept, own_risk = best_answer(g, p, held, value)
            chance, worth = chance + likely * (own_worth > 0), worth + likely * own_worth
            sweep, risk = sweep + likely * swept, risk + likely * own_risk
    out[AT.replies], out[AT.answer_worth] = twentieths(replies), twentieths(2 * worth)
    out[AT.answer_chance], out[AT.answer_sweep] = percent(chance), percent(sweep)
    out[AT.answer_risk] = percent(risk)
    if held and none_yet > _RARE:
        out[AT.quiet_risk] = percent(none_yet * best_answer(g, p, held, 0)[2])
