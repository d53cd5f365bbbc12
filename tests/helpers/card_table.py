"""A card table for tests: its lobby, a server on loopback, and a player who likes to build."""

import contextlib
import dataclasses
import threading
from itertools import islice

from casino_agents import load
from casino_agents.arena.records import DealRecord, GameRecord
from casino_agents.cli.table_setup import open_lobby
from casino_env import Game, Rules
from casino_env.core.cards import NAMES
from casino_env.play.phrases import move_kind
from casino_env.web.server import address, listen, make_server

# Seat 0 wins the match by trailing, and loses it by the capture, whose margin is better.
_LAST_MOVE = (
    "hands=7D/-/- table=2S,4D,5S,KH,KD builds=- piles=4S,4C,AD,AC,JS,JH,TS,TD/"
    "AH,8S,9D,QH,QC,JD,JC,2D,7S,9C,2H,3D,5C,7H,7C,2C,4H,6H/"
    "3S,6C,9H,6S,6D,QS,QD,KS,KC,AS,9S,TH,TC,5H,5D,3H,3C,8H,8D,8C "
    "stock=- turn=0 dealer=0 last=1 sweeps=0/0/0 score=18/14/19"
)
THROWN_AWAY = GameRecord(
    Rules(players=3),
    ("You", "greedy", "random"),
    (DealRecord(_LAST_MOVE, ("7D takes 2S 5S",)),),
    (23, 15, 24),
)


def before_the_last_move():
    return next(THROWN_AWAY.replay())


def lobby(rules="classic", seed=0, opponent="greedy", **changes):
    opened = open_lobby([opponent], Rules.load(rules), seed)
    return dataclasses.replace(opened, **{"make_advisor": quick_champion} | changes)


@contextlib.contextmanager
def serving(app):
    with listen("127.0.0.1", 0) as listener:
        server, url = make_server(app), address(listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def builders_move(game):
    order = ("steal", "raise", "build", "capture", "trail")
    moves = islice(game.legal_moves(), 300)
    return min(moves, key=lambda move: order.index(move_kind(game, move)))


def position(rules, hands, table="-", builds="-", piles=None):
    """A game with seat 0 to move. Cards that are not named go under the last seat's pile."""
    rules = Rules.load(rules)
    piles = piles or "/".join("-" * rules.players)
    named = f"{hands} {table} {builds} {piles}"
    rest = ",".join(card for card in NAMES[: rules.deck] if card not in named)
    piles = f"{piles[:-1]}{rest}" if piles.endswith("-") else f"{piles},{rest}"
    return Game.from_text(
        f"hands={hands} table={table} builds={builds} piles={piles} stock=- turn=0 "
        f"dealer={rules.players - 1} last=1 sweeps={'/'.join('0' * rules.players)} "
        f"score={'/'.join('0' * rules.sides)}",
        rules,
    )


def recorded(rules, players, deck=0, deals=1):
    """The record of a lone deal, or of some deals of a match, between built-in bots."""
    game, played = Game(rules, seed=deck), []
    agents = [load(name, seed=seat) for seat, name in enumerate(players)]
    for number in range(deals):
        if number:
            game.next_deal()
        start = game.to_text()
        while not game.deal_over:
            game.play(agents[game.turn].choose(game))
        played.append(DealRecord(start, tuple(str(move) for _, move in game.history)))
    return GameRecord(game.rules, tuple(players), tuple(played), game.score, None, deck, deals > 1)


def quick_champion(rules, seed):
    return load("champion:simulations=20", rules, seed)
