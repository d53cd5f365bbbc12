"""Bots whose games show how they were hosted. Never edit this file: results record its hash.

The release, at commit d7039ed, wrote the folders beside it, with `--seed 5`:

    two      casino evaluate bots.py:Global bots.py:Seeded --deals 40
    stopped  the same, stopped after two chunks
    four     casino evaluate bots.py:Seeded greedy --deals 24 --rules mzansi:players=4
"""

import os
import random

import numpy as np

OFFSET = random.randrange(1000)
OWN = random.Random(0)


class Global:
    def choose(self, view):
        moves = list(view.legal_moves())
        draws = random.randrange(99) + OWN.randrange(99) + np.random.randint(99)  # noqa: NPY002
        return moves[(OFFSET + draws) % len(moves)]


class Seeded:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def choose(self, view):
        if self.random.random() < 0.008:
            os._exit(3)
        moves = list(view.legal_moves())
        return moves[(self.random.randrange(99) + view.seed) % len(moves)]
