"""Runs episodes: takes actions and moves, pays rewards, and stops where somebody must decide.

Beside `games`, STATE (N,), and `logs`, MOVE (N, 52), the kernels take `episodes`, EPISODE (N,).
"""

from ..compiler.jit import inlined, inner, kernel, lean_kernel
from ..compiler.memory import prefetch
from .bits import count
from .checking import move_fault
from .dealing import random_dealer, start_match, start_next_deal
from .layout import ACTIONS, NOBODY, PLAYING, SEATS, STOPPED, TRAIL, Array, Record, State, record
from .limits import Fault, side_of
from .playing import play_and_record
from .rng import derive, scale_down
from .scoring import CATEGORIES, margin_within, most_points, score_sheet, sweep_points, total_points
from .spelling import clear_move, decide, is_legal, nth_legal, open_move

CALLER = -1  # in place of an agent's number: the seat is played by actions
DECIDING, WAITING, OVER = range(3)  # whether the caller must act, or an agent, or nobody
UNDEALT, DEALT = 3, 4  # about to begin: with the game's next match, or from where it stands
TALLIES = ("trails", "captures", "builds", "sweeps", "steals")  # the first three by verb
SWEEPS_TALLY, STEALS_TALLY = TALLIES.index("sweeps"), TALLIES.index("steals")

EPISODE = record(
    ("rewards", "f8", (SEATS,)),  # by seat: earned, and not yet collected
    ("paid", "f8", (SEATS,)),  # by side: the part of this deal's margin that has been earned
    ("points", "i4", (SEATS,)),  # by side, over the episode's finished deals
    ("tally", "i4", (len(TALLIES),)),  # of the caller's moves, until the caller clears it
    ("lineup", "i2", (SEATS,)),  # who plays each seat, counted clockwise from `seat`
    ("seat", "i1"),
    ("random_seat", "i1"),  # whether each episode draws `seat` anew
    ("whole_match", "i1"),
    ("pay_wins", "i1"),  # win or loss at the end, in place of the margin
    ("status", "i1"),
    ("asked", "i1"),  # whether the caller has had a decision: the first is never skipped
    ("ask_forced", "i1"),  # whether to stop at every move of the caller's, even a forced one
    ("truncated", "i1"),
    ("reported", "i1"),  # whether a step has told of the end
    ("forfeiter", "i1"),  # the seat that forfeited, or NOBODY
    ("outcome", "i1", (SEATS,)),  # by side, once over: 1 won, 0 drew, -1 lost
    ("sheet", "i4", (SEATS, len(CATEGORIES))),  # `points` by category, forfeited ones aside
)


@inner
def mover(g: State, e: Record) -> int:
    """The number of the agent whose turn it is, or CALLER."""
    place = g.turn - e.seat
    return e.lineup[place if place >= 0 else place + g.rules.players]


@inner
def pay_margins(g: State, e: Record) -> None:
    """Pay each side the change in its margin, so that a deal's rewards add up to its margin."""
    if e.pay_wins:
        return
    total = total_points(g)
    for side in range(g.rules.sides):
        now = margin_within(g, side, total)
        e.rewards[side] += now - e.paid[side]
        if g.rules.sides < g.rules.players:  # and the partner
            e.rewards[side + 2] += now - e.paid[side]
        e.paid[side] = now


@inner
def end_episode(g: State, e: Record) -> None:
    e.status = OVER
    e.truncated = e.whole_match and g.result == STOPPED
    loser = side_of(g, e.forfeiter) if e.forfeiter != NOBODY else NOBODY
    for side in range(g.rules.sides):
        best_other = -1
        for other in range(g.rules.sides):
            if other != side and other != loser:
                best_other = max(best_other, g.points[other] + e.whole_match * g.score[other])
        total = g.points[side] + e.whole_match * g.score[side]
        outcome = (total > best_other) - (total < best_other)
        if e.whole_match and g.winner != NOBODY:  # who, with `count_out`, may have fewer points
            outcome = 1 if side == g.winner else -1
        e.outcome[side] = -1 if side == loser else 0 if e.truncated else outcome
    if e.pay_wins:
        for seat in range(g.rules.players):
            e.rewards[seat] += e.outcome[side_of(g, seat)]
    clear_move(g)


@inner
def moves_left(g: State, side: int) -> int:
    moves = g.stock_size // g.rules.sides
    for seat in range(side, g.rules.players, g.rules.sides):
        moves += g.hand_sizes[seat]
    return moves


@inner
def forfeit(g: State, e: Record) -> None:
    """The mover loses: their side scores nothing, and each other side the most that it could.

    That includes a sweep with every move left, or a forfeit would be a way to dodge one. In a match
    the others move up to one point short of the target, and then have a whole deal.
    """
    rules = g.rules
    for side in range(rules.sides):
        g.points[side] = 0
        if side != side_of(g, g.turn):
            head_start, moves = 0, moves_left(g, side)
            if e.whole_match and rules.target:
                head_start = max(rules.target - 1 - g.score[side], 0)
                moves = (count(rules.deck_cards) - rules.table_size) // rules.sides
            if not rules.last_hand_sweeps:
                moves = max(moves - rules.players * rules.hand_size // rules.sides, 0)
            g.points[side] = head_start + sweep_points(g, side) + most_points(g, moves)
        e.points[side] += g.points[side]
    g.deal_over, e.forfeiter = 1, g.turn
    pay_margins(g, e)
    end_episode(g, e)


@inner
def settle_deal(g: State, e: Record) -> None:
    for side in range(g.rules.sides):
        e.points[side] += g.points[side]
        e.paid[side] = 0
        score_sheet(g, side, e.sheet[side])
    if e.whole_match and g.result == PLAYING:
        start_next_deal(g)
    else:
        end_episode(g, e)


@inner
def commit(g: State, log: Array, e: Record) -> None:
    """Play `g.move`, and settle a deal that it ends."""
    by_caller = mover(g, e) == CALLER
    play_and_record(g, log)
    if by_caller:
        e.tally[g.move.verb] += 1
        e.tally[SWEEPS_TALLY] += g.move.sweep
        e.tally[STEALS_TALLY] += g.move.stolen > 0
    if g.move.verb != TRAIL or g.deal_over:
        pay_margins(g, e)
    if g.deal_over:
        settle_deal(g, e)


@inner
def advance(g: State, log: Array, e: Record) -> None:
    """From the start of a move, play the caller's forced moves until somebody has a choice."""
    while e.status != OVER:
        if mover(g, e) != CALLER:
            e.status = WAITING
            return
        open_move(g)
        e.status = DECIDING
        if g.legal_count > 1 or e.ask_forced or not e.asked:
            e.asked = 1
            return
        if not decide(g, nth_legal(g, 0)):
            return
        commit(g, log, e)


@inner
def begin_episode(g: State, log: Array, e: Record, shuffle: bool) -> None:
    """Start an episode: with the game's next match, or from where it stands."""
    if shuffle:
        g.match += 1
        start_match(g, random_dealer(g))
    if e.random_seat:
        e.seat = scale_down(derive(derive(g.noise_key, g.match), -1), g.rules.players)
    for side in range(SEATS):
        e.rewards[side] = e.paid[side] = 0.0
        e.points[side] = e.outcome[side] = 0
        for category in range(e.sheet.shape[1]):
            e.sheet[side, category] = 0
    e.status, e.asked, e.truncated, e.reported, e.forfeiter = DECIDING, 0, 0, 0, NOBODY
    advance(g, log, e)


@inner
def take_action(g: State, log: Array, e: Record, action: int) -> bool:
    """Take an action, if the caller is deciding. True if it was illegal, and so forfeited."""
    if e.status != DECIDING:
        return False
    if not (0 <= action < ACTIONS and is_legal(g, action)):
        forfeit(g, e)
        return True
    if decide(g, action):
        commit(g, log, e)
        advance(g, log, e)
    return False


@inlined
def prefetch_after(games: Array, logs: Array, episodes: Array, i: int) -> None:
    """Start loading the games that come after game `i`."""
    if i + 2 < len(games):
        prefetch(games[i + 2])
        prefetch(episodes[i + 2])
        prefetch(logs[i + 1, games[i + 1].moves])


@lean_kernel
def begin(games: Array, logs: Array, episodes: Array, rows: Array, shuffle: bool) -> None:
    """Start an episode in each of `rows`, int64 (M,). For games outside a `Batch`."""
    for row in rows:
        begin_episode(games[row], logs[row], episodes[row], shuffle)


@lean_kernel
def first_illegal(games: Array, episodes: Array, actions: Array) -> int:
    """The first game whose action, of `actions` int64 (N,), is not legal; or -1."""
    for i, action in enumerate(actions):
        legal = 0 <= action < ACTIONS and is_legal(games[i], action)
        if episodes[i].status == DECIDING and not legal:
            return i
    return -1


@lean_kernel
def take_actions(games: Array, logs: Array, episodes: Array, actions: Array) -> int:
    """Take `actions`, int64 (N,), in games outside a `Batch`. Returns how many forfeited."""
    forfeits = 0
    for i in range(len(games)):
        forfeits += take_action(games[i], logs[i], episodes[i], actions[i])
    return forfeits


@lean_kernel
def find_waiting(games: Array, episodes: Array, rows: Array) -> tuple[int, int]:
    """Write the games that wait for one agent to `rows`, int64 (N,). Returns it and how many."""
    agent, found = CALLER, 0
    for i in range(len(games)):
        if episodes[i].status == WAITING:
            if found == 0:
                agent = mover(games[i], episodes[i])
            if mover(games[i], episodes[i]) == agent:
                rows[found] = i
                found += 1
    return agent, found


@kernel
def take_moves(games: Array, logs: Array, episodes: Array, rows: Array, moves: Array) -> int:
    """Play `moves`, MOVE (M,), in `rows`, up to the first illegal one. Returns how many."""
    for i, row in enumerate(rows):
        g, e = games[row], episodes[row]
        if move_fault(g, moves[i]) != Fault.NONE:
            return i
        g.move = moves[i]
        commit(g, logs[row], e)
        advance(g, logs[row], e)
    return len(rows)


@kernel
def forfeit_rows(games: Array, episodes: Array, rows: Array) -> None:
    for row in rows:
        forfeit(games[row], episodes[row])
