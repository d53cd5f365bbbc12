"""Makes views of games whose mover may have spelled a part of the move."""

from ..compiler.jit import inner, lean_kernel
from .hiding import hide
from .layout import ACTION_WORDS, CHOOSE_VERB, Array, State
from .rng import derive


@inner
def resume_move(view: State, g: State) -> None:
    """Bring the mover's view to the game's open decision, with a random stream of its own."""
    view.phase, view.opening, view.rest = g.phase, g.opening, g.rest
    view.ceiling, view.group_top, view.pool = g.ceiling, g.group_top, g.pool
    view.move, view.legal_count = g.move, g.legal_count
    for word in range(ACTION_WORDS):
        view.legal[word] = g.legal[word]
    view.noise = derive(derive(view.noise, 2 * g.phase + g.move.raised), g.move.cards)


@lean_kernel
def make_open_views(games: Array, logs: Array, seats: Array, views: Array, copies: Array) -> None:
    """Write a view of each game to `views`, STATE (N,). The mover's keeps the actions taken.

    `seats`, int64 (N,), says who views each game; a negative seat stands for the mover. The
    deal's moves go from `logs` to `copies`, MOVE zeros (N, 52).
    """
    for i in range(len(games)):
        g = games[i]
        seat = seats[i] if seats[i] >= 0 else g.turn
        views[i] = g
        hide(views[i], seat)
        if seat == g.turn and g.phase != CHOOSE_VERB:
            resume_move(views[i], g)
        for move in range(g.moves):
            copies[i, move] = logs[i, move]
