import signal

import pytest


@pytest.fixture(scope="module")
def browser():
    """Its helper is imported only on use, as it skips whatever lacks the libraries."""
    from tests.helpers.browser import chromium

    with chromium() as browser:
        yield browser


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit
    # that, and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart(session):
    """Compile once before parallel workers start, and not inside a test that waits for a page."""
    if not getattr(session.config.option, "numprocesses", None):
        return
    from casino_agents import load
    from casino_env import Game, SelfPlayEnv

    game = Game(seed=0)
    agents = [load(spec) for spec in ("random", "greedy", "mcts", "champion:simulations=5")]
    while not game.deal_over:
        for agent in agents:
            agent.choose(game)
        game.play(next(game.legal_moves()))
    env = SelfPlayEnv()
    env.step(env.reset(seed=0)[1]["action_mask"].argmax(1))
