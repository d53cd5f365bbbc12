"""Plays what a plan's journal lacks: for tournaments and comparisons alike."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from ..workers.cluster.address import Cluster
from .chunks import Outcome
from .dispatch import play_chunks
from .journal import Journal
from .plan import Chunk, Plan


def play_plan(
    plan: Plan,
    journal: Journal,
    take: Callable[[Outcome], object],
    workers: int | None = None,
    cluster: Cluster | None = None,
    watch: Callable[[], object] = lambda: None,
    is_settled: Callable[[int], bool] = lambda pairing: False,
) -> None:
    """Give `take` every chunk once, from the journal or else played, in each pairing's order.

    `watch` is called once the stored chunks are taken, and after each new one. A pairing that
    `is_settled` plays no more, and an entrant with nothing to play is not loaded.
    """
    taken = {pairing: 0 for pairing in range(len(plan.pairings)) if not is_settled(pairing)}

    def catch_up(pairing: int) -> None:
        """Outcomes arrive in any order, and wait in the journal for their turn."""
        while pairing in taken and (outcome := journal.get(pairing, taken[pairing])):
            take(outcome)
            taken[pairing] += outcome.chunk.decks
            if taken[pairing] >= plan.decks or is_settled(pairing):
                del taken[pairing]

    def unplayed(left: list[int]) -> Iterator[Chunk]:
        for place, pairing in enumerate(left):
            size = plan.chunk_size(pairing)
            for first in range(taken.get(pairing, plan.decks), plan.decks, size):
                if pairing not in taken:
                    break
                if journal.get(pairing, first) is None:
                    yield Chunk(place, first, min(size, plan.decks - first))

    for pairing in list(taken):
        catch_up(pairing)
    watch()
    # Text bots only wait. They all play in one worker, so that `parallel` is a limit on the whole.
    for texts, crew in ((False, workers), (True, 1)):
        left = [pairing for pairing in taken if plan.has_text(pairing) == texts]
        new = play_chunks(plan.only(left), unplayed(left), crew, cluster, journal.warn)
        with closing(new):
            for outcome in new:
                chunk = outcome.chunk._replace(pairing=left[outcome.chunk.pairing])
                journal.add(replace(outcome, chunk=chunk))
                catch_up(chunk.pairing)
                watch()
                if taken.keys().isdisjoint(left):
                    break
