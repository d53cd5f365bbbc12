"""Makes views: states with all that one seat cannot know wiped out."""

from ..compiler.jit import inner, kernel, lean_kernel
from ..compiler.memory import call_policy
from .bits import CARDS
from .layout import ACTIONS, ANY_CARD, SEATS, Array, State
from .rng import derive, random_fraction
from .spelling import clear_move, decide, is_legal, open_move


@inner
def unseen_cards(g: State, seat: int) -> int:
    return g.face_down & ~g.hands[seat]


@inner
def lacks(g: State, seat: int) -> int:
    """The cards that a seat is known not to hold."""
    return g.passed[seat] if g.rules.must_capture == ANY_CARD else 0


@inner
def hide(g: State, seat: int) -> None:
    """Turn a copy of a state into a seat's view, with the mover's first decision listed."""
    if g.noise_key:  # a view has none, and keeps its lot
        g.lot = derive(derive(g.noise_key, g.match), -2 - (seat & g.rules.side_mask))
    g.noise = derive(derive(derive(g.noise_key, g.match), g.deal), g.moves)
    g.deck_key = g.noise_key = 0
    g.viewer = seat
    for other in range(SEATS):
        if other != seat:
            g.hands[other] = 0
    for place in range(CARDS):
        g.stock[place] = 0
    if seat == g.turn and not g.deal_over:
        open_move(g)
    else:
        clear_move(g)


@lean_kernel
def make_views(
    games: Array, logs: Array, rows: Array, seat: int, views: Array, copies: Array
) -> None:
    """Write views of `games[rows]` to `views`, STATE (M,), and their logs to `copies`.

    `copies` is MOVE zeros (M, 52), or (M, 0) for no logs. A negative `seat` stands for each
    game's mover.
    """
    for i, row in enumerate(rows):
        views[i] = games[row]
        hide(views[i], seat if seat >= 0 else games[row].turn)
        for move in range(min(games[row].moves, copies.shape[1])):
            copies[i, move] = logs[row, move]


@lean_kernel
def run_policy(address: int, views: Array, moves: Array) -> None:
    """Write the move of a `Policy` in each of `views`, STATE (M,), to `moves`, MOVE (M,)."""
    for i in range(len(views)):
        call_policy(address, views[i])
        moves[i] = views[i].move


@kernel
def decide_views(views: Array, actions: Array) -> int:
    """Take `actions`, int64 (M,), up to the first illegal one. Returns how many it took."""
    for i, action in enumerate(actions):
        if not (0 <= action < ACTIONS and is_legal(views[i], action)):
            return i
        decide(views[i], action)
    return len(actions)


@kernel
def draw_fractions(views: Array, out: Array) -> None:
    """Write a number in [0, 1) from each view's random stream to `out`, float64 (M,)."""
    for i in range(len(views)):
        out[i] = random_fraction(views[i])
