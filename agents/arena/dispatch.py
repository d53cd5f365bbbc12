"""Plays a plan's chunks in the pool's workers, here or on a Ray cluster."""

import dataclasses
import itertools
import os
import re
import warnings
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import quoted

from ..support.cores import usable_cores
from ..workers.cluster.address import Cluster, ClusterError
from ..workers.cluster.crew import RayCrew
from ..workers.cluster.shipping import Mirror, Packer
from ..workers.hosting.processes import Link
from ..workers.pool import ATTEMPTS, Answer, Crew, Deaths, LocalCrew, Pool, serve_jobs
from .chunks import ChunkPlayer, Outcome, compile_kernels
from .entrants import Entrant, enter, try_out
from .plan import Chunk, Plan

_SOMETHING_MISSING = re.compile(
    "^(ModuleNotFoundError|ImportError|FileNotFoundError|There is no ).*"
    "|No such file|No module named|Cannot find module"  # in a program's log
)
_PROVIDE = "Install what it needs on every node, and give --send any file that it reads."


class _Shipment(NamedTuple):
    plan: Plan
    specs: list[str]  # of its entrants, on a node
    folder: str  # the current one, on a node


def play_chunks(
    plan: Plan,
    chunks: Iterator[Chunk],
    workers: int | None = None,
    cluster: Cluster | None = None,
    warn: Callable[[str], None] = partial(warnings.warn, category=CasinoWarning),  # noqa: B008
) -> Generator[Outcome, None, None]:
    """Outcomes as they come in. By default there is a worker for each core, or each CPU."""
    if (first := next(chunks, None)) is None:
        return
    chunks = itertools.chain([first], chunks)
    if cluster:
        yield from _play_on_ray(plan, chunks, workers, cluster, warn)
        return
    workers = workers or usable_cores()
    if workers == 1 and not any(entrant.hosted for entrant in plan.entrants):
        with ChunkPlayer(plan) as player:
            yield from map(player.play, chunks)
        return
    with closing(LocalCrew(__name__, workers)) as crew:
        pool = Pool(crew, plan, chunks, workers)
        compile_kernels(plan.rules)  # while the workers start
        yield from (_outcome(answer, crew) for answer in pool if answer)


def _play_on_ray(
    plan: Plan,
    chunks: Iterator[Chunk],
    workers: int | None,
    cluster: Cluster,
    warn: Callable[[str], None],
) -> Iterator[Outcome]:
    """A bot that misses a module or a file in mid-game forfeits only if it does so here too."""
    packer, its_own = Packer(), set[tuple[str, str]]()
    specs = [packer.spec(entrant.spec) for entrant in plan.entrants]
    shipment = _Shipment(plan, specs, packer.folder)
    with closing(RayCrew(__name__, cluster, packer, warn)) as crew:
        for answer in filter(None, Pool(crew, shipment, chunks, workers)):
            errors = _missing(outcome := _outcome(answer, crew))
            if errors.keys() - its_own:
                (local,) = play_chunks(plan, iter([outcome.chunk]), 1)
                its_own.update(_missing(local))
            if strange := min(errors.keys() - its_own, default=None):
                raise ClusterError(
                    f"{answer.where}{quoted(strange[0])} fails as it does not here: "
                    f"{errors[strange]}. {_PROVIDE}"
                )
            yield outcome


def _outcome(answer: Answer[Chunk], crew: Crew) -> Outcome:
    if isinstance(content := answer.content, Deaths):
        raise crew.error(
            f"A worker died {ATTEMPTS} times on the same decks, last {content.last}. If memory ran "
            "out, resume with fewer --workers."
        )
    if isinstance(content, CasinoError | OSError) and answer.where:
        raise crew.error(f"{answer.where}{content}")
    if isinstance(content, Exception):
        raise content
    return content


def _missing(outcome: Outcome) -> dict[tuple[str, str], str]:
    """The errors that tell of something missing, by the bot and the words that say so."""
    found = ((_SOMETHING_MISSING.search(f["error"]), f) for f in outcome.forfeits)
    return {(f["bot"], words[0]): f["error"] for words, f in found if words}


def serve(link: Link) -> None:
    serve_jobs(link, _player)


@contextmanager
def _player(setup: Plan | _Shipment) -> Iterator[Callable[[Chunk], Outcome]]:
    if isinstance(setup, Plan):
        with ChunkPlayer(setup) as player:
            yield player.play
        return
    warnings.simplefilter("ignore", CasinoWarning)  # the user has had them
    mirror = Mirror(setup.folder)
    entries = zip(setup.plan.entrants, setup.specs, strict=True)
    entrants = tuple(_enter_on_node(setup.plan, mirror, *entry) for entry in entries)
    compile_kernels(setup.plan.rules)
    with ChunkPlayer(dataclasses.replace(setup.plan, entrants=entrants)) as player:
        yield lambda chunk: _with_users_paths(player.play(chunk), mirror)


def _enter_on_node(plan: Plan, mirror: Mirror, entrant: Entrant, spec: str) -> Entrant:
    """A bot that cannot load here must not forfeit for it."""
    spec = mirror.locate(spec)
    try:
        here = enter(entrant.name, spec, plan.rules)
        if here.identity.sha256 != entrant.identity.sha256:
            raise CasinoError(f"{quoted(spec)} differs from the one that the tournament began with")
        return try_out(here, plan.rules, plan.time_limit)
    except CasinoError as error:
        why = mirror.hide(str(error).replace(quoted(spec), quoted(entrant.spec)))
        raise CasinoError(f"{why.rstrip('.')}. {_PROVIDE}") from None


def _with_users_paths(outcome: Outcome, mirror: Mirror) -> Outcome:
    """In its errors, as a local run would have them."""
    for forfeit in outcome.forfeits:
        forfeit["error"] = mirror.hide(forfeit["error"])
    if outcome.forfeits:
        lines = zlib.decompress(outcome.records).replace(os.fsencode(mirror.root), b"")
        outcome.records = zlib.compress(lines, 1)
    return outcome
