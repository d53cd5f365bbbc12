"""Endgames from random play, and their values by plain minimax."""

from casino_agents import load
from casino_env import Game


def endgame(rules, seed, cards, player="random"):
    """Play until the stock is empty and the hands hold at most `cards` in all."""
    game, player = Game(rules, seed), load(player, seed=seed)
    while game.stock_size or sum(game.hand_sizes) > cards:
        game.play(player.choose(game))
    return game


def move_values(game):
    """Each move's final margin for the mover, under best play with open cards."""
    side, values = game.turn, {}
    for move in game.legal_moves():
        after = game.copy()
        after.play(move)
        if after.deal_over:
            values[move] = after.deal_points[side] - after.deal_points[1 - side]
        else:
            values[move] = -max(move_values(after).values())
    return values
