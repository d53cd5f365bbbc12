"""`casino bot`: any agent, as a program that speaks the protocol."""

import os
from contextlib import closing
from typing import Annotated

import typer


def bot(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="An agent spec (see `casino agents`).")
    ],
) -> None:
    """Serve an agent to another program, in JSON.

    Each line of standard input is a request, and gets a line of standard output in reply.
    """
    from casino_env import CasinoError

    from ..workers.hosting.serving import Server

    # Whatever the agent prints or reads, the two streams carry only the protocol.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        with closing(Server(agent)) as server:
            errors = server.serve(requests, replies)
    if errors:
        raise CasinoError(f"{errors:,} of the requests got an error in place of a move.")
