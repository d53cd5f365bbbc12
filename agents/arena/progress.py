"""How far a tournament has come."""

from collections.abc import Mapping
from dataclasses import dataclass

from .plan import Plan
from .tally import Tally


@dataclass(frozen=True)
class TournamentProgress:
    """What the callback of `evaluate` is given. Pairings kept from earlier results do not count.

    Attributes:
        played: Deals or matches so far, over all pairings.
        total: How many there will be; or at most, if `sequential`.
        unit: `"deals"` or `"matches"`.
        sequential: Whether pairings may stop early.
        forfeited: How many of those played a bot forfeited.
        unfinished: How many matches were stopped before a side had won.
        pairing: The names of the two bots that are playing, or None at the end.
    """

    played: int
    total: int
    unit: str
    sequential: bool
    forfeited: int
    unfinished: int
    pairing: tuple[str, str] | None


def progress_of(plan: Plan, tallies: Mapping[int, Tally]) -> TournamentProgress:
    plays, each = len(plan.seatings), tallies.values()
    return TournamentProgress(
        played=sum(tally.decks for tally in each) * plays,
        total=sum(tally.decks * plays if tally.done else plan.games for tally in each),
        unit=plan.unit,
        sequential=plan.sequential is not None,
        forfeited=sum(tally.faults.total() for tally in each),
        unfinished=sum(tally.unfinished for tally in each),
        pairing=next((plan.names(n) for n, tally in tallies.items() if not tally.done), None),
    )
