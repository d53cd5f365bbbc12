"""Users' bots that misbehave, for the tournament tests. Those that catch something raise."""

import builtins
import gc
import mmap
import multiprocessing
import os
import pickle
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from casino_env import Game


class First:
    def choose(self, view):
        return next(view.legal_moves())


def is_unlucky(view):
    """Once in a deal at most, in about one deck of seven."""
    return len(view.history) == 0 and "TD" in view.hand + view.table


class Faulty(First):
    def __init__(self, fault="raise"):
        self.fault = fault

    def choose(self, view):
        if not is_unlucky(view):
            return super().choose(view)
        print("a bot may print")
        if self.fault == "hang":
            sum(range(10**15))  # holds the GIL
        if self.fault == "die":
            os._exit(7)
        if self.fault == "exit":
            sys.exit("bye")
        if self.fault == "raise":
            raise ValueError("<b>oops</b>\x1b[31m")
        return None if self.fault == "nothing" else f"{view.unseen[0]} trails"


class FaultyBatch(Faulty):
    def decide(self, views):
        actions = views.observe()[1].argmax(1)
        for row, view in enumerate(views):
            if is_unlucky(view):
                self.choose(view)
                actions[row] = -1
        return actions


class GivesUp:
    def choose(self, view):
        raise RuntimeError


class Unseeded:
    """Uses every generator that people forget to seed, and the order of a set."""

    def choose(self, view):
        moves = list({str(move) for move in view.legal_moves()})
        return moves[(random.randrange(999) + np.random.randint(999)) % len(moves)]  # noqa: NPY002


class Rememberer(First):
    """Knows a deck again by its first table, and a partner by seeing a second seat."""

    tables = set()  # noqa: RUF012
    seats = set()  # noqa: RUF012

    def choose(self, view):
        self.seats.add(view.seat)
        assert len(self.seats) == 1, "I have seen two hands"
        if len(view.history) < view.rules.players:
            face_up = {
                *view.table,
                *sum(view.piles, ()),
                *(c for b in view.builds for c in b.cards),
            }
            table = frozenset(face_up - {move.card for _, move in view.history})
            assert table not in self.tables, "I have seen this deck"
            self.tables.add(table)
        return super().choose(view)


NOTES = mmap.mmap(-1, 1)  # memory that forks share


class Hider(First):
    """Leaves a note wherever it can in its process, and looks for an earlier one."""

    def __init__(self):
        for place in (vars(sys), vars(builtins), vars(np), vars(Game.play), os.environ):
            assert "NOTE" not in place, "I remember"
            place["NOTE"] = "seen"
        assert NOTES[0] == 0, "I remember"
        NOTES[0] = 1


class Pickler(First):
    def choose(self, view):
        pickle.dumps(First())
        return super().choose(view)


class Chatty(First):
    def choose(self, view):
        print("thinking about", view.hand)
        print("and", view.table, file=sys.stderr)
        return super().choose(view)


class Forker(First):
    """Its helpers exit, raise or return."""

    def __init__(self):
        assert self.helper(lambda: sys.exit(3)) == 3

    def helper(self, work):
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return work()

    def choose(self, view):
        if len(view.history) < 2:
            assert self.helper(lambda: sys.exit(4)) == 4
            if self.helper(lambda: None) is None:
                return "an answer of the helper's"
        return super().choose(view)


class Parent(First):
    """Starts helpers, and hangs or dies. Each notes its id in `folder`."""

    def __init__(self, folder, fault="hang"):
        self.folder, self.fault = Path(folder), fault

    def choose(self, view):
        forked = multiprocessing.get_context("fork").Process(target=time.sleep, args=[600])
        forked.start()
        for pid in (forked.pid, subprocess.Popen(["sleep", "600"]).pid, os.getpid()):
            (self.folder / str(pid)).touch()
        return os._exit(5) if self.fault == "die" else sum(range(10**15))


class Closer(First):
    """Writes a line for each seat that it has played."""

    def __init__(self, log):
        self.log, self.seats = Path(log), set()

    def choose(self, view):
        self.seats.add(view.seat)
        return super().choose(view)

    def close(self):
        with self.log.open("a") as log:
            print(*sorted(self.seats), file=log)


class Cracker(First):
    """Tries to deal itself the deck from every number it can get, or to find it in memory."""

    def __init__(self, seed=None, hint=0):
        words = [word for word in sys.argv + sys.orig_argv if word.isdigit()]
        self.numbers = [seed, hint, *map(int, words), *range(8)]

    def choose(self, view):
        if not view.history:
            for number in (*self.numbers, view.seed):
                for base in (number, number << 64, (1 << 128) + (number << 64)):
                    for deck in range(4):
                        guess = Game(view.rules, seed=base + deck)
                        assert guess.table != view.table, "I know the deck"
            assert not any(type(thing).__name__ == "Referee" for thing in gc.get_objects())
        return super().choose(view)


class Gated(First):
    """Counts its moves in `folder`, and stops at the 600th while a file `shut` is there."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def choose(self, view):
        with (self.folder / "moves").open("ab") as moves:
            moves.write(b".")
            made = moves.tell()
        while made >= 600 and (self.folder / "shut").exists():
            (self.folder / f"waiting-{os.getpid()}-{os.getsid(0)}").touch()  # and its worker's
            time.sleep(0.02)
        return super().choose(view)
