"""A bot whose games show how it was seeded. Never edit this file: results record its hash."""

import random

OFFSET = random.randrange(1000)


class Global:
    def choose(self, view):
        moves = list(view.legal_moves())
        return moves[(OFFSET + random.randrange(99)) % len(moves)]
