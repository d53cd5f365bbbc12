"""`reward: file.py:function`."""

from pathlib import Path

import numpy as np
import pytest

from casino_agents import load
from casino_agents.training.selfplay.rewards import CustomReward
from casino_agents.training.selfplay.tables import Tables
from casino_env import CasinoError, Game, Rules
from tests.helpers.command_line import TINY, casino, sets, train_tiny
from tests.helpers.games import masked_actions
from tests.helpers.runs import checkpoint, curves, same_runs, same_weights, weights

REWARDS = """
from pathlib import Path
import numpy as np
from casino_env import OBSERVATION_SLICES

def plain(step):
    return step.margins

def contrary(step):
    return -step.margins

def cards(step):
    piles = OBSERVATION_SLICES["pile_cards"]
    return (step.after[:, piles] - step.before[:, piles])[:, : step.rules.players]

calls = []

def fragile(step):
    calls.append(1)
    return step.margins * (np.nan if len(calls) > 12 and Path("break").exists() else 2)

def flat(step):
    return step.margins[:, 0]

def forgetful(step):
    pass

def endless(step):
    return step.margins + np.inf

def raises(step):
    return step.points
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pay.py").write_text(REWARDS)


@pytest.mark.parametrize("opponent", [None, "greedy"])
@pytest.mark.parametrize("rules", ["classic", "royal:players=3", "mzansi:players=4"])
def test_each_seat_is_paid_its_own_column_up_to_the_deals_last_card(rules, opponent):
    rules, opponents = Rules.load(rules), {opponent and load(opponent): 1}
    table = Tables({rules: 1}, opponents, 1, 0, reward=CustomReward("pay.py:cards")).all[0]
    game, rng, earned, ended = table.batch.game(0), np.random.default_rng(0), 0, False
    first = np.array([len(pile) for pile in game.piles])
    final = table.batch.games.copy()
    table.batch.begin = lambda rows: final.__setitem__(0, table.batch.games[0])
    while not ended:
        rewards, (ended,) = table.step(masked_actions(table.batch.observe()[1], rng))
        earned += rewards[0, : rules.players]
    taken = np.array([int(pile).bit_count() for pile in final["piles"][0, : rules.players]]) - first
    shared = np.array(
        [taken[seat % rules.sides :: rules.sides].mean() for seat in range(len(taken))]
    )
    assert earned == pytest.approx(shared - shared.mean(), abs=1e-4) and earned.any()


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["threads=2", "network.hidden=[16]"])
def test_returning_the_margins_trains_as_the_margin_does(setting):
    train_tiny("own", setting, "reward=pay.py:plain")
    train_tiny("usual", setting)
    assert same_weights(weights("own"), weights("usual"))


@pytest.mark.slow
def test_it_learns_the_reward_and_evaluation_gives_the_true_margin():
    longer = "budget.decisions=6000", "evaluation.decks=50", "evaluation.baselines=[random]"
    train_tiny("run", "reward=pay.py:contrary", "ppo.learning_rate=0.05", *longer)
    (_, first), (_, last) = curves("run")["margin/random"]
    assert last < 0 < first
    with pytest.raises(CasinoError, match="margins of deals"):
        load("search:model=run")
    with pytest.raises(CasinoError, match="margins of deals"):
        load("./run").move_values(Game(seed=0))


@pytest.mark.slow
def test_a_reward_that_stops_being_a_number_keeps_the_checkpoint_and_the_run_resumes(monkeypatch):
    settings = "reward=pay.py:fragile", "checkpoint_seconds=0", "evaluation.times=0"
    Path("break").touch()
    finished = casino("train", "quick", "--out", "broken", *sets(*TINY, *settings))
    assert finished.status == 2 and "Traceback" not in finished.err
    assert all(word in finished.err for word in ("'fragile'", "not nan", "--resume"))
    assert checkpoint("broken").training["updates"] == 1
    Path("break").unlink()
    train_tiny("whole", *settings)
    monkeypatch.chdir("whole")
    assert casino("train", "../broken", "--resume", "--trust").status == 0
    assert same_runs(".", "../broken")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reward", "words"),
    [
        ("pay.py:flat", "shape (8, 2), a row a game and a column a seat, not of shape (8,)"),
        ("pay.py:forgetful", "not 'None'"),
        ("pay.py:endless", "not inf"),
        ("pay.py:raises", "AttributeError"),
        ("pay.py:contary", "no function 'contary'. Did you mean 'contrary'?"),
        ("gone.py:plain", "There is no file"),
        ("pay.py", "must be file.py:function"),
        ("wins", "Did you mean 'win'?"),
    ],
)
def test_a_broken_reward_is_refused_before_anything_is_written(reward, words):
    finished = casino("train", "quick", *sets(*TINY, f"reward={reward}"))
    assert finished.status == 2 and words in " ".join(finished.err.split())
    assert "--set reward" in finished.err and not Path("runs").exists()
