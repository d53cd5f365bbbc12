"""One of two ranks, which goes through many runs so that torch is imported only once.

It notes how each ended in `rank-N.json`.
"""

import contextlib
import hashlib
import json
import os
import signal
import time
from pathlib import Path

import pytest

from casino_agents.training.run import launch, learner, loop
from casino_agents.training.selfplay import games
from casino_env import CasinoError
from tests.helpers.command_line import TINY, casino, sets

# Neither the games nor the minibatches divide evenly.
UNEVEN = (*TINY, "device=cpu", "ppo.games=17", "ppo.minibatch=45", "budget.decisions=680")
UNRATED = "evaluation.baselines=[]"
RICH = ("network.custom=net.py:Net", "ppo.critic=all_hands", "opponents=[self, greedy, league]")
RICH += ("snapshot_every=400", "league.decks=2")


def digest(tensors):
    return hashlib.sha256(b"".join(t.numpy().tobytes() for t in tensors.values())).hexdigest()


def raise_(error):
    raise error


def main(team):
    notes = {}

    def run(name, *arguments, on_rank=1, event=lambda patch, learner: None):
        """`event` happens on one rank, as its third update starts."""
        learn, note = learner.Learner.learn, {}

        def watched(self):
            if self.progress.updates == 2 and team.rank == on_rank:
                event(patch, self)
            scalars = learn(self)
            note["updates"] = self.progress.updates
            note["weights"] = digest(self.algorithm.state_dict())
            tables = self.algorithm.algorithm.games.tables.all
            note["decks"] = [key for t in tables for key in t.batch.games["deck_key"].tolist()]
            return scalars

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(launch, "join_team", lambda: contextlib.nullcontext(team))
            patch.setattr(learner.Learner, "learn", watched)
            if not team.leads:
                patch.setattr(learner, "write_network", None)
                patch.setattr(loop, "Logs", None)
            notes[name] = casino(*arguments)._asdict() | note
        Path(f"rank-{team.rank}.json").write_text(json.dumps(notes))

    def train(name, *settings, **options):
        run(name, "train", "quick", "--out", name, *sets(*UNEVEN, UNRATED, *settings), **options)

    def hurry(patch, _):
        patch.setattr(loop, "perf_counter", lambda: time.perf_counter() + 1000)

    def fail(module, name, error):
        return lambda patch, _: patch.setattr(module, name, lambda *_, **__: raise_(error))

    def diverge(_, learner):
        learner.algorithm.player().head.weight.data.fill_(float("nan"))

    train("unbroken", *RICH)
    train("stopped", *RICH, event=lambda *_: signal.raise_signal(signal.SIGTERM))
    run("resumed", "train", "stopped", "--resume", "--trust")
    train("seconds", "budget.seconds=500", event=hurry)
    train(
        "bot",
        "checkpoint_seconds=0",
        event=fail(games, "collect_compiled", CasinoError("Bad move.")),
    )
    full = OSError(28, "No space left on device", "checkpoint")
    train("disk", "checkpoint_seconds=0", on_rank=0, event=fail(learner, "write_network", full))
    train("nan", "checkpoint_seconds=0", event=diverge)
    train("typo", "ppo.gamez=1")
    train("unlike", f"ppo.epochs={1 + team.rank}")
    run("exploit", "exploit", "greedy", "--out", "exploit", *sets(*UNEVEN))
    train("dead", "checkpoint_seconds=0", event=lambda *_: os._exit(0))


if __name__ == "__main__":
    with launch.join_team() as joined:
        main(joined)
