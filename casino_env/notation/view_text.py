"""Turns a typed position into a view, working out what was left out."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from ..core.cards import card_set, deck_of
from ..core.rules.evidence import has_world
from ..core.rules.hiding import make_views
from ..core.rules.layout import LOG_SIZE, MOVE, NOBODY, STATE
from ..core.rules.worlds import SAMPLER
from ..core.states import Records, seed_games
from ..errors import NotationError
from ..rules import Rules
from .position import Position, check_sizes, lay_out, settle
from .replaying import History, Replay
from .typed import Typed


class Round(NamedTuple):
    """Where play stands in a hand."""

    turn: int
    dealer: int
    hand_sizes: list[int]


def read_view(
    typed: Typed, rules: Rules, history: History | None, seed: int | None
) -> tuple[Records, Records]:
    """The STATE array, of one view, and its log. Every captured card must be named."""
    if any(pile.unnamed for pile in typed.piles):
        raise NotationError(
            "A view knows every captured card, so name them all in piles=. "
            "casino advise takes piles that are partly known."
        )
    rounds = possible_rounds(typed, rules)
    for now in rounds:
        if len(typed.unnamed) - in_other_hands(typed, now) in stock_sizes(typed, now, rules):
            return make_view(typed, now, rules, history, seed)
    held, stocks = in_other_hands(typed, rounds[0]), stock_sizes(typed, rounds[0], rules)
    stock = f"a multiple of {stocks.step}, up to {stocks[-1]}" if len(stocks) > 1 else stocks[0]
    raise NotationError(
        f"The position leaves {len(typed.unnamed)} cards unnamed, but the other hands hold {held} "
        f"and the stock {stock}. Check the table, and name every captured card in piles=."
    )


def possible_rounds(typed: Typed, rules: Rules) -> list[Round]:
    """All that fit the hands, never none. First those where the viewer moves, early in a round."""
    players, rounds, refusals = rules.players, [], []
    turns = [(typed.seat + i) % players for i in range(players if typed.hand_sizes else 1)]
    for turn in turns if typed.turn is None else [typed.turn]:
        dealers = [(turn - 1 - i) % players for i in range(players)]
        for dealer in dealers if typed.dealer is None else [typed.dealer]:
            place = [(seat - dealer - 1) % players for seat in range(players)]
            moved = [place[seat] < place[turn] for seat in range(players)]
            longest = len(typed.hand) + moved[typed.seat]
            sizes = typed.hand_sizes or [max(longest - has_moved, 0) for has_moved in moved]
            try:
                check_sizes(sizes, typed.stock_size or 0, turn, dealer, rules)
                rounds.append(Round(turn, dealer, sizes))
            except NotationError as refusal:
                refusals.append(refusal)
    if not rounds:
        raise refusals[0]
    return rounds


def in_other_hands(typed: Typed, now: Round) -> int:
    return sum(now.hand_sizes) - len(typed.hand)


def stock_sizes(typed: Typed, now: Round, rules: Rules) -> range:
    """The sizes that the stock could have, ascending."""
    dealt_at_once, stock = rules.players * rules.hand_size, typed.stock_size
    most = rules.deck - rules.table_size - dealt_at_once if any(now.hand_sizes) else 0
    if stock is None:
        return range(0, most + 1, dealt_at_once)
    if stock > most:
        raise NotationError(f"A stock of {stock} is impossible: it starts with {most} cards.")
    return range(stock, stock + 1)


def latest_capture(pile_sizes: list[int], turn: int) -> int:
    """The default for `last`: of the seats with a pile, the one that moved most recently."""
    seats = ((turn - 1 - i) % len(pile_sizes) for i in range(len(pile_sizes)))
    return next((seat for seat in seats if pile_sizes[seat]), NOBODY)


def make_view(
    typed: Typed, now: Round, rules: Rules, history: History | None, seed: int | None
) -> tuple[Records, Records]:
    """As `read_view`, with every unnamed card that no hand has room for in the stock."""
    unseen, piles = iter(typed.unnamed), [pile.named for pile in typed.piles]
    hands = [
        typed.hand if seat == typed.seat else list(islice(unseen, size))
        for seat, size in enumerate(now.hand_sizes)
    ]
    position = Position(
        hands=hands,
        table=typed.table,
        builds=typed.builds,
        piles=piles,
        stock=list(unseen),
        turn=now.turn,
        dealer=now.dealer,
        last=latest_capture(list(map(len, piles)), now.turn) if typed.last is None else typed.last,
        sweeps=typed.sweeps or [0] * rules.players,
        score=typed.score or [0] * rules.sides,
    )
    games = lay_out(position, rules)
    for seat in set(range(rules.players)) - {typed.seat}:
        games["hands"][0, seat] = card_set(deck_of(rules))  # `has_world` is their judge
    replay = Replay(games, rules, () if history is None else history)
    replay.fill_in(last=typed.last is None, sweeps=typed.sweeps is None)
    settle(games)
    replay.check()

    views, logs = np.empty(1, STATE), np.zeros((1, LOG_SIZE), MOVE)
    seed_games(games, [seed])
    make_views(games, replay.logs, np.zeros(1, np.int64), typed.seat, views, logs)
    if not has_world(views, np.empty(1, SAMPLER)):
        shown = ", and each hand must fit the moves that its seat made" if replay.moves else ""
        raise NotationError(
            "No way of dealing the unseen cards fits: a build's owner must hold a separate card "
            f"to take it{shown}. Check the owners, and where the cards of those values are."
        )
    return views, logs
