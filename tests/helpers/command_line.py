"""Runs the `casino` command in this process, as a shell would see it."""

import contextlib
import io
from typing import NamedTuple

from casino_agents.cli import main

TINY = (
    "budget.decisions=512",
    "ppo.games=32",
    "ppo.steps=8",
    "evaluation.times=1",
    "evaluation.decks=4",
    "evaluation.final_decks=4",
    "threads=1",
    "device=cpu",  # only there do runs repeat bit for bit
)
ON_PREVIEWS = ("network.hidden=[16]", "network.action_hidden=[16]")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


def casino(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Finished(status, out.getvalue(), err.getvalue())


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def train_tiny(out, *settings, config="quick"):
    finished = casino("train", config, "--out", out, *sets(*TINY, *settings))
    assert finished.status == 0, finished.err
    return finished
