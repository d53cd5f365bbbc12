"""Turns a typed position into a view, working out what was left out."""

from itertools import islice

import numpy as np

from ..core.cards import card_set, deck_of
from ..core.rules.evidence import has_world
from ..core.rules.hiding import make_views
from ..core.rules.layout import LOG_SIZE, MOVE, STATE
from ..core.rules.worlds import SAMPLER
from ..core.states import Records, seed_games
from ..errors import NotationError
from ..rules import Rules
from .arising import Captures, Past, Round
from .position import Position, check_sizes, lay_out, settle, write_position
from .replaying import History, Replay
from .typed import Typed, read_typed


def read_view(
    text: str, rules: Rules, history: History | None, seed: int | None
) -> tuple[Records, Records]:
    """The STATE array, of one view, and its log. Every captured card must be named.

    A game may start from any position that `Game.from_text` takes, so a text that is just as
    `to_text` writes it need not arise from the start of a deal.
    """
    typed = read_typed(text, rules)
    if any(pile.unnamed for pile in typed.piles):
        raise NotationError(
            "A view knows every captured card, so name them all in piles=. "
            "casino advise takes piles that are partly known."
        )
    rounds, refused = possible_rounds(typed, rules), []
    for now in rounds:
        stock = len(typed.unnamed) - in_other_hands(typed, now)
        if stock in stock_sizes(typed, now, rules):
            past = Past(typed, now, stock, rules)
            captures, reason = past.explain([pile.size for pile in typed.piles])
            if reason is None:
                return make_view(typed, now, captures, rules, history, seed)
            refused.append((now, captures, reason))
    if refused:
        now, captures, reason = refused[0]
        views, logs = make_view(typed, now, captures, rules, history, seed)
        if write_position(views[0], rules, typed.seat) != text.strip():
            raise cannot_arise(reason)
        return views, logs
    held, stocks = in_other_hands(typed, rounds[0]), stock_sizes(typed, rounds[0], rules)
    wanted = f"a multiple of {stocks.step}, up to {stocks[-1]}" if len(stocks) > 1 else stocks[0]
    raise NotationError(
        f"The position leaves {len(typed.unnamed)} cards unnamed, but the other hands hold {held} "
        f"and the stock {wanted}. Check the table, and name every captured card in piles=."
    )


def cannot_arise(reason: str) -> NotationError:
    return NotationError(f"The position cannot arise. {reason}.")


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


def make_view(
    typed: Typed,
    now: Round,
    captures: Captures,
    rules: Rules,
    history: History | None,
    seed: int | None,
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
        last=captures.last,
        sweeps=captures.sweeps,
        score=typed.score or [0] * rules.sides,
    )
    games = lay_out(position, rules)
    for seat in set(range(rules.players)) - {typed.seat}:
        games["hands"][0, seat] = card_set(deck_of(rules))  # `has_world` is their judge
    replay = Replay(games, rules, () if history is None else history, typed.seat)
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
