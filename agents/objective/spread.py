"""Measures how a deal's points fall under some rules, by playing sample deals quickly."""

import numpy as np

from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.rules.bits import CARDS, count
from casino_env.core.rules.dealing import start_match
from casino_env.core.rules.layout import NOBODY, Array, State
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.rng import derive

from ..mcts.simulation import choose_capture_first


@kernel
def play_samples(games: Array, objectives: Array) -> None:
    """Play a deal in each of `games`, STATE (SAMPLES,), and write `takers` and `sweeps`."""
    takers, sweeps = np.empty(CARDS * CARDS, np.int8), np.empty(CARDS * CARDS, np.int8)
    for i in range(len(games)):
        g = games[i]
        g.deck_key, g.noise = derive(0, i), derive(1, i)
        start_match(g, g.rules.players - 1)
        taken = _play_noting_takers(g, takers, sweeps)
        for back in range(CARDS):
            objectives[0].takers[i, back] = takers[taken - 1 - back] if back < taken else NOBODY
            objectives[0].sweeps[i, back] = sweeps[taken - 1 - back] if back < taken else 0


@inner
def _play_noting_takers(g: State, takers: Array, sweeps: Array) -> int:
    """Returns how many cards went to piles."""
    taken = 0
    while not g.deal_over:
        seat, pile = g.turn, g.piles[g.turn]
        choose_capture_first(g)
        place_cards(g)
        taken = _note(takers, sweeps, taken, seat, count(g.piles[seat] & ~pile))
        if g.move.sweep:
            sweeps[taken - 1] = 1
        loose = count(g.table)
        pass_turn(g)
        taken = _note(takers, sweeps, taken, g.last, loose - count(g.table))
    return taken


@inner
def _note(takers: Array, sweeps: Array, taken: int, seat: int, cards: int) -> int:
    for place in range(taken, taken + cards):
        takers[place], sweeps[place] = seat, 0
    return taken + cards
