"""Gives the card table its bots, its advisors and the format of its records."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from casino_env import CasinoError, Game, Rules
from casino_env.core.rules.one_game import last_step_counted
from casino_env.play.advice import outlooks
from casino_env.play.lobby import Advisor, Bot, Lobby, MakeAdvisor, RecordedDeal, dismiss
from casino_env.play.offers import offers
from casino_env.play.running_points import running_points
from casino_env.support.text import printable, quoted

from ..arena.records import DealRecord, GameRecord
from ..network.loading import load

_LEVELS = {
    "easy": "a beginner",
    "medium": "a casual player",
    "hard": "an expert",
}
_BUILT_IN = _LEVELS | {
    "champion": "the same as hard",
    "pretrained": "strong, on instinct",
    "mcts": "thinks ahead",
    "greedy": "just grabs",
    "random": "plays anything",
}


def open_lobby(opponents: Sequence[str], rules: Rules | None, seed: int | None) -> Lobby:
    """The opponents are loaded once here, so that a bad spec fails before anybody sits down."""
    agents = [_try_out(spec, rules) for spec in opponents]
    bots = {
        printable(spec): Bot(_BUILT_IN.get(spec, "your choice"), partial(load, spec))
        for spec in (*_LEVELS, *opponents, *_BUILT_IN)
    }
    rules = rules or Rules.load(getattr(agents[0], "trained_on", "classic"))
    return Lobby(bots, list(map(printable, opponents)), champion, write_record, rules, seed)


def warm_up() -> None:
    """Load or compile the kernels now, and not in the middle of somebody's first game."""
    game, greedy = Game("classic", seed=0), load("greedy")
    searcher = load("champion:simulations=20", game.rules, 0)
    for spec in ("random", "mcts:simulations=2", "easy"):
        load(spec).choose(game)
    while not game.deal_over:
        offers(game, game.view().hand[0], game.table[:1], [])
        if len(game.history) in (1, 44):  # a search, and a solved endgame
            searcher.choose(game)
            outlooks(cast(Advisor, searcher), game.view(), [next(game.legal_moves())])
        game.play(greedy.choose(game))
    assert game.score_sheet and running_points(game)
    last_step_counted(game._games)


def write_record(
    rules: Rules, players: tuple[str, ...], deals: Sequence[RecordedDeal], score: tuple[int, ...]
) -> str:
    recorded = tuple(DealRecord(d.position, tuple(d.moves), tuple(d.exchanges)) for d in deals)
    return GameRecord(rules, players, recorded, score, in_match=rules.target > 0).to_line()


def models_to_ask(specs: Sequence[str], rules: Rules) -> dict[str, MakeAdvisor]:
    """These and `pretrained`, by name. A bad spec fails here, before the viewer opens."""
    for spec in specs:
        agent = _try_out(spec, rules)
        if not any(hasattr(agent, method) for method in ("move_probabilities", "move_values")):
            raise CasinoError(
                f"{quoted(spec)} gives no probabilities or values. Give --model a model file, a "
                "run folder or a search."
            )
    return {printable(spec): partial(_advisor, spec) for spec in (*specs, "pretrained")}


def champion(rules: Rules, seed: int) -> Advisor:
    return _advisor("champion", rules, seed)


def _advisor(spec: str, rules: Rules, seed: int) -> Advisor:
    return cast(Advisor, load(spec, rules, seed))


def _try_out(spec: str, rules: Rules | None) -> object:
    agent = load(spec, rules)
    dismiss(agent)
    return agent
