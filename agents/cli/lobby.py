"""Gives the card table its bots, its advisor and the format of its records."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from casino_env import Game, Rules
from casino_env.specs import load
from casino_env.text import printable
from casino_env.web.lobby import Advisor, Bot, Lobby
from casino_env.web.match import Match

from ..arena.records import DealRecord, GameRecord

_BUILT_IN = {
    "champion": "the strongest",
    "pretrained": "on instinct",
    "mcts": "thinks ahead",
    "greedy": "just grabs",
    "random": "plays anything",
}


def open_lobby(opponents: Sequence[str], rules: Rules | None, seed: int | None) -> Lobby:
    """The opponents are loaded once here, so that a bad spec fails before anybody sits down."""
    agents = [load(spec, rules) for spec in opponents]
    import torch

    torch.set_num_threads(1)
    bots = {
        printable(spec): Bot(_BUILT_IN.get(spec, "your choice"), partial(load, spec))
        for spec in (*opponents, *_BUILT_IN)
    }
    rules = rules or Rules.load(getattr(agents[0], "trained_on", "classic"))
    return Lobby(bots, list(map(printable, opponents)), _advisor, write_record, rules, seed)


def warm_up() -> None:
    """Load or compile the kernels now, and not in the middle of somebody's first game."""
    game, greedy = Game("classic", seed=0), load("greedy")
    champion = load("champion:simulations=20", game.rules, 0)
    for spec in ("random", "mcts:simulations=2"):
        load(spec).choose(game)
    while not game.deal_over:
        if len(game.history) in (1, 44):  # a search, and a solved endgame
            champion.choose(game)
            cast(Advisor, champion).move_values(game.view(), [next(game.legal_moves())])
        game.play(greedy.choose(game))
    assert game.score_sheet


def write_record(match: Match) -> str:
    deals = match.finished_deals
    recorded = tuple(
        DealRecord(deal.position, tuple(str(turn.move) for turn in deal.turns)) for deal in deals
    )
    return GameRecord(match.rules, match.players, recorded, deals[-1].game.score).to_line()


def _advisor(rules: Rules, seed: int) -> Advisor:
    return cast(Advisor, load("champion", rules, seed))
