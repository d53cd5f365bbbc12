"""Agent specs, and people's own bots as opponents."""

import sys
from pathlib import Path

import numpy as np
import pytest

from casino_agents import load
from casino_env import CasinoError, Game, IllegalMove, Rules, specs
from casino_env.envs.single import CasinoEnv
from casino_env.envs.vector import CasinoVectorEnv
from casino_env.specs import Spec, parse_spec
from tests.helpers.games import play_episode

SOURCE = """
class First:
    def __init__(self, depth: int = 1, rate=0.5, bold=False, name="", rules=None, seed=7):
        self.settings = depth, rate, bold, name, rules, seed

    def choose(self, view):
        return str(next(view.legal_moves()))

class Broken:
    def __init__(self):
        raise KeyError("weights")

class Idle:
    pass
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("my_casino_bot.py").write_text(SOURCE, encoding="utf-8")
    yield
    sys.modules.pop("my_casino_bot", None)


def make_folder(name):
    try:
        Path(name).mkdir(parents=True)
    except OSError:
        pytest.skip("this system does not allow the name")


@pytest.mark.parametrize("text", ["mcts:simulations=1000", " MCTS: simulations = 1e3 ,"])
def test_a_registered_name_with_settings(text):
    assert load(text).simulations == 1000


FOLDERS = ["runs/quick", "my runs/é ø", "runs/12:30", "a:lr=3e-4,b=2", "greedy:v2"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_paths_of_models(folder):
    make_folder(folder)
    for path in (folder, f"~/{folder}", str(Path(folder).resolve())):
        assert parse_spec(path) == Spec("model", options={"path": path})
        options = {"path": path, "temperature": "0.5"}
        assert parse_spec(f"{path}:temperature=0.5") == Spec("model", options=options)
        assert parse_spec(f"sb3:{path}") == Spec("sb3", options={"path": path})
    assert parse_spec(Path(folder)) == Spec("model", options={"path": str(Path(folder))})


@pytest.mark.parametrize("folder", FOLDERS)
def test_paths_of_bots(folder):
    make_folder(folder)
    Path(folder, "bot.py").write_text(SOURCE, encoding="utf-8")
    for path in (f"{folder}/bot.py", f"~/{folder}/bot.py"):
        assert load(f"{path}:First").bot.settings[0] == 1
        assert load(f"{path}:First:depth=3").bot.settings[0] == 3


@pytest.mark.parametrize("source", ["my_casino_bot.py:", "my_casino_bot:", "my_casino_bot.py : "])
def test_settings_take_the_types_of_the_parameters(source):
    agent = load(f"{source}First:depth=1_000,rate=3e-4,bold=yes,name=007", "royal", seed=3)
    assert agent.bot.settings == (1000, 3e-4, True, "007", Rules.preset("royal"), 3)


def test_a_bot_keeps_its_own_default_seed_unless_given_one():
    assert load("my_casino_bot.py:First").bot.settings[-1] == 7


def test_an_edited_bot_is_read_again(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    load("my_casino_bot.py:First")
    Path("my_casino_bot.py").write_text(SOURCE.replace("= 1", "= 2"), encoding="utf-8")
    assert load("my_casino_bot.py:First").bot.settings[0] == 2


def test_an_entry_point_of_another_package(monkeypatch):
    Path("their_bots-1.0.dist-info").mkdir()
    Path("their_bots-1.0.dist-info/METADATA").write_text("Name: their-bots\nVersion: 1.0\n")
    Path("their_bots-1.0.dist-info/entry_points.txt").write_text(
        "[casino_env.agents]\nTheirs = my_casino_bot:First\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(specs, "registered", specs.registered.__wrapped__)
    assert load("theirs:depth=4").bot.settings[0] == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "such as 'greedy'"),
        ("gredy", "Did you mean 'greedy'"),
        ("mcts:simulation=5", "Did you mean 'simulations'"),
        ("mcts:1000", "mcts:key=value"),
        ("mcts:simulations=many", "whole number"),
        ("mcts:simulations=0", "at least 1"),
        ("mcts:simulations=1,simulations=2", "twice"),
        ("greedy:depth=2", "It has none"),
        ("runs/missing", "no model file or run folder"),
        ("missing.py:First", "no file"),
        ("my_casino_bot.py", "Name the class"),
        ("my_casino_bot.py:Frist", "Did you mean 'First'"),
        ("my_casino_bot.py:first", "Did you mean 'First'"),
        ("my_casino_bot.py:Broken", "KeyError: 'weights'"),
        ("my_casino_bot.py:Idle", r"choose\(view\)"),
        ("my_casino_bot.nothing:First", "Importing"),
        (None, "not an agent"),
    ],
)
def test_a_wrong_spec_says_what_to_do(text, words):
    with pytest.raises(CasinoError, match=words):
        load(text)


@pytest.mark.parametrize("source", ["def oops(:", "raise SystemExit(3)", "import no_such_thing"])
def test_a_bot_that_cannot_be_imported(source):
    Path("bad.py").write_text(source, encoding="utf-8")
    with pytest.raises(CasinoError, match=r"Importing 'bad\.py' failed"):
        load("bad.py:Bot")


class PlainGreedy:
    def choose(self, view):
        return load("greedy").choose(view)


class BatchedGreedy:
    """Spells greedy's move one decision at a time."""

    def __init__(self):
        self.largest = 0

    def decide(self, views):
        self.largest = max(self.largest, len(views))
        return [view.move_to_actions(load("greedy").choose(view))[0] for view in views]


@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_plain_and_batched_bots_play_as_opponents(rules):
    def positions(opponent):
        envs = CasinoVectorEnv(4, rules=rules, opponent=opponent)
        envs.reset(seed=0)
        for _ in range(30):
            envs.step(envs.action_masks().argmax(axis=1))
        return [envs.game(index).to_text() for index in range(4)]

    batched = BatchedGreedy()
    assert positions(PlainGreedy()) == positions(batched) == positions("greedy")
    assert batched.largest == 4


def test_a_batched_bots_randomness_does_not_depend_on_the_batch():
    class Dice:
        def decide(self, views):
            counts = views.observe()[1].cumsum(axis=1)
            return (counts > views.random()[:, None] * counts[:, -1:]).argmax(axis=1)

    def states(count, seed):
        envs = CasinoVectorEnv(count, opponent=Dice())
        envs.reset(seed=seed)
        for _ in range(20):
            envs.step(envs.action_masks().argmax(axis=1))
        return envs.state()

    assert np.array_equal(states(5, 0)[3], states(1, 3)[0])


def test_a_bot_from_a_spec_plays_in_a_game_and_an_environment():
    game = Game(seed=0)
    assert load("my_casino_bot:First").choose(game) == next(game.legal_moves())
    assert play_episode(CasinoEnv(opponent="my_casino_bot.py:First"), 0)[-1][2]


@pytest.mark.parametrize(
    ("method", "answer", "error", "words"),
    [
        ("choose", "KS takes QS", IllegalMove, "'KS takes QS' is illegal"),
        ("choose", None, CasinoError, "not a move"),
        ("decide", [0], IllegalMove, "pick AS"),
        ("decide", [58, 58], CasinoError, r"shape \(1,\)"),
    ],
)
def test_a_bots_bad_answer_is_an_error_not_another_move(method, answer, error, words):
    bot = type("Bot", (), {method: lambda self, view: answer})
    with pytest.raises(error, match=words):
        play_episode(CasinoEnv(opponent=bot()), 0)
    with pytest.raises(CasinoError, match=r"Bot\(\)"):
        load(bot)
