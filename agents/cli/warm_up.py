"""Small jobs that between them call every kernel, and so fill the cache.

A kernel is compiled for the types that it is called with, so the way to find those is to use the
product. `casino compile` runs each job as `python -m` this module, in an empty folder.
"""

import sys
from contextlib import suppress
from importlib.util import find_spec

from casino_env import Game, Rules, SelfPlayEnv, View
from casino_env.core.rules.episodes import forfeit_rows
from casino_env.core.rules.one_game import last_step_counted
from casino_env.play.offers import offers
from casino_env.play.running_points import running_points
from casino_env.specs import load

from ..exact.api import exploitability, solve
from ..shipped import Champion
from . import main
from .exploit_exact import report_exact

_SHORT_RUN = ("evaluation.times=1", "evaluation.decks=2", "evaluation.final_decks=2", "device=cpu")


def environments() -> None:
    for threads in (1, 2):
        env = SelfPlayEnv(1024, strict=True, threads=threads)
        env.step(env.reset(seed=0)[1]["action_mask"].argmax(1))
    for encode in (env.previews, env.afterstates, env.histories, env.views, env.state):
        encode()
    batch = env._batch
    forfeit_rows(batch.games, batch.episodes, batch.all_rows)  # as for a bot that fails
    with suppress(ImportError):
        from casino_env.envs.openspiel import CasinoGame

        state = CasinoGame().new_initial_state()
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[0])
        state.returns()


def games() -> None:
    agents = [load(spec, seed=0) for spec in ("random", "greedy", "mcts:simulations=5")]
    game = Game.from_text(Game(seed=0).to_text())
    while not game.deal_over:
        view = game.view()
        Game.from_view(View.from_text(view.to_text(), history=view.history))
        for move in (*view.legal_moves(), *(agent.choose(view) for agent in agents)):
            view.actions_to_move(view.move_to_actions(move))
        offers(game, view.hand[0], view.table[:1], [])
        game.play(move)
    assert game.score_sheet and running_points(game)
    last_step_counted(game._games)


def search() -> None:
    specs = "pretrained:temperature=1", "champion:simulations=8,version=1", "champion:simulations=8"
    agents = [load(spec, seed=0) for spec in specs]
    game = Game(seed=0)
    while not game.deal_over:
        game.play([agent.choose(game) for agent in agents][-1])
    game, champion = Game("classic:players=3", seed=0), Champion(simulations=8)
    while not game.deal_over:
        game.play(next(iter(champion.move_chances(game))))


def training() -> None:
    if not find_spec("torch"):  # which nothing but training needs
        return
    _casino("train", "quick", "--out", "run", "--set", "budget.decisions=100", *_SHORT_RUN)
    _casino("train", "run", "--resume", "--set", "budget.decisions=20000")  # past its one round
    dmc = "algorithm=dmc", "budget.decisions=100", *_SHORT_RUN
    _casino("train", "quick", "--out", "dmc", "--set", *dmc)
    whole_deals = "budget.decisions=100", "ppo.games=2", "ppo.steps=100", *_SHORT_RUN
    _casino("train", "match", "--out", "match", "--set", *whole_deals)


def tournaments() -> None:
    _casino("evaluate", "greedy", "random", "--deals", "4", "--workers", "1", "--records")


def exact() -> None:
    rules = Rules.load("mini8")
    exploitability(solve(rules).agent, rules)
    report_exact(load("random"), "random", rules)


def _casino(*arguments: str) -> None:
    try:
        main(arguments)
    except SystemExit as end:
        if end.code:
            raise


# Those that share kernels lie apart, so that two cores seldom compile the same one.
JOBS = {job.__name__: job for job in (environments, games, search, training, tournaments, exact)}

if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        JOBS[sys.argv[1]]()
        sys.exit(0)
    sys.exit(130)
