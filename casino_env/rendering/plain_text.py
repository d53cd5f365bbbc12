"""A table as a few lines of plain text."""

from collections.abc import Mapping

from ..notation.table import Table


def describe(table: Table, hands: Mapping[int, tuple[str, ...]]) -> str:
    """The table, with the given seats' hands face up."""
    rules = table.rules
    target = f" to {rules.target}" if rules.target else ""
    lines = [
        f"{rules}   score {'/'.join(map(str, table.score))}{target}   stock {table.stock_size}"
    ]
    lines.append(f"table   {' '.join(table.table) or '-'}")
    for build in table.builds:
        kind = "multiple" if build.multiple else "single"
        lines.append(
            f"build   [{build.value}] {' '.join(build.cards)} ({kind}, seat {build.owner})"
        )
    for seat, (pile, size) in enumerate(zip(table.piles, table.hand_sizes, strict=True)):
        notes = [f"pile {len(pile)}" + (f" ({pile[0]} on top)" if pile and rules.stealing else "")]
        notes += [f"sweeps {table.sweeps[seat]}"] * (table.sweeps[seat] > 0)
        notes += ["dealer"] * (seat == table.dealer)
        notes += ["to move"] * (seat == table.turn and not table.deal_over)
        hand = " ".join(hands.get(seat, ("??",) * size)) or "-"
        lines.append(f"seat {seat}  {hand:<{3 * rules.hand_size}} {', '.join(notes)}")
    lines += [f"played  seat {seat}: {move}" for seat, move in table.history[-rules.players :]]
    if table.deal_points is not None:
        lines.append(f"the deal is over: points {'/'.join(map(str, table.deal_points))}")
    return "\n".join(lines)
