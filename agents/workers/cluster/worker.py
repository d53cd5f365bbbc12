"""A worker on a node: loads every bot from the shipped files, and then plays chunks."""

import dataclasses
import os
import pickle
import warnings
import zlib
from pathlib import Path

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import quoted

from ...arena.chunks import ChunkPlayer, Outcome, compile_kernels
from ...arena.entrants import Entrant, enter
from ...arena.plan import Plan
from ..hosting.processes import Link
from ..process_pool import attempt
from .shipping import FOLDER, ROOT, Shipment


def serve(link: Link) -> None:
    warnings.simplefilter("ignore", CasinoWarning)  # the user has had them
    root = str(Path(FOLDER).resolve())

    def send(answer: object) -> None:
        """With the user's own paths in errors, as a local run would have them."""
        if isinstance(answer, CasinoError):
            answer = CasinoError(str(answer).replace(root, ""))
        elif isinstance(answer, Outcome) and answer.forfeits:
            for forfeit in answer.forfeits:
                forfeit["error"] = forfeit["error"].replace(root, "")
            lines = zlib.decompress(answer.records).replace(os.fsencode(root), b"")
            answer.records = zlib.compress(lines, 1)
        link.send(answer)

    plan = attempt(_unpack, pickle.loads(link.receive()), root)
    if isinstance(plan, Exception):
        return send(plan)
    send("ready")
    with ChunkPlayer(plan) as player:
        while True:
            send(attempt(player.play, pickle.loads(link.receive())))


def _unpack(shipment: Shipment, root: str) -> Plan:
    """The plan with this node's paths. A bot that cannot load here must not forfeit for it."""
    os.chdir(shipment.folder.replace(ROOT, root))
    plan, entrants = shipment.plan, list[Entrant]()
    for entrant, spec in zip(plan.entrants, shipment.specs, strict=True):
        spec = spec.replace(ROOT, root)
        try:
            here = enter(entrant.name, spec, plan.rules, plan.time_limit)
        except CasinoError as error:
            why = str(error).replace(quoted(spec), quoted(entrant.spec)).rstrip(".")
            raise CasinoError(
                f"{why}. Install what it needs on every node, and name any "
                "file that it reads in a setting, so that the file is sent."
            ) from None
        if here.sha256 != entrant.sha256:
            raise CasinoError(
                f"{quoted(entrant.spec)} is not the file that the tournament began with. Put that "
                "file back, or if it is installed, install the same release on every node."
            )
        entrants.append(here)
    compile_kernels(plan.rules)
    return dataclasses.replace(plan, entrants=tuple(entrants))
