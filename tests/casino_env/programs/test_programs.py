"""`exec:` specs outside tournaments, and the example bots."""

import copy
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import pytest

from casino_env import CasinoError, Game, check_agent
from casino_env.programs import agent as programs
from casino_env.specs import load
from tests.helpers.command_line import train_tiny
from tests.helpers.paths import ROOT
from tests.helpers.tournaments import bot, is_running, program, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="looks at processes")]

WITH_A_SPADE = next(
    game for game in (Game(seed=seed) for seed in range(99)) if "S" in "".join(game.view().hand)
)


def tool(name):
    if not shutil.which(name) and not os.environ.get("CASINO_REQUIRE_TOOLCHAINS"):
        pytest.skip(f"needs {name}")
    return name


def pids(folder):
    return [path.name for path in folder.iterdir()]


@pytest.mark.filterwarnings("ignore:The agent stalls")  # a program is timed by the wall clock
@pytest.mark.filterwarnings("error:The agent is not reproducible")
@pytest.mark.parametrize("language", ["js", "c"])
def test_an_example_passes_the_check_and_captures(language, tmp_path):
    source = ROOT / "examples" / f"bot.{language}"
    if language == "c":
        subprocess.run([tool("cc"), "-Wall", "-Werror", "-o", tmp_path / "bot", source], check=True)
    spec = f"exec:'{tmp_path}/bot'" if language == "c" else f"exec:{tool('node')} '{source}'"
    check_agent(spec, ["classic", "mzansi:players=4"], deals=2)
    game, agent = Game(seed=0), load(spec)
    while not game.deal_over:
        can_capture = any(move.verb == "capture" for move in game.legal_moves())
        game.play(move := agent.choose(game))
        assert move.verb == "capture" or not can_capture


def test_the_check_reports_a_programs_fault_with_its_log_and_position():
    with pytest.raises(CasinoError, match=r"(?s)not a JSON.*log ends: thinking.*Game.from_text"):
        check_agent(program("text"), "classic")


@pytest.mark.parametrize("code", ["class Bot:", "class Bot(RandomAgent):"])
def test_the_check_closes_the_bots_that_it_makes(code, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"from casino_agents.random_agent import RandomAgent\n{code}\n"
        "    def choose(self, view): return next(view.legal_moves())\n"
        "    def close(self): open(__file__ + '.closed', 'a').write('.')\n"
    )
    check_agent(f"{tmp_path}/mine.py:Bot", "classic", deals=1)
    assert (tmp_path / "mine.py.closed").read_text() == "..."


def test_in_an_environment_each_seat_has_a_process_which_ends_with_it(tmp_path):
    def rewards(opponent):
        env = gymnasium.make("casino_env:Casino-v0", rules="classic:players=3", opponent=opponent)
        info, over, found = env.reset(seed=0)[1], False, []
        while not over:
            observation, reward, over, _, info = env.step(info["action_mask"].argmax())
            found.append((observation.tolist(), reward))
        env.close()
        assert not any(map(is_running, pids(tmp_path)))
        return found

    assert rewards(program("fine", tmp_path)) == rewards(bot("First"))
    assert len(pids(tmp_path)) == 2
    assert all(path.read_text().endswith("{}\n") for path in tmp_path.iterdir())  # by themselves


def test_an_environment_closes_the_bots_that_it_made_and_no_others(tmp_path):
    spec, log = bot(f"Closer:log={tmp_path / 'log'}"), tmp_path / "log"
    envs = gymnasium.make_vec(
        "casino_env:Casino-v0", 2, rules="classic:players=4", opponent=[spec, load(spec), spec]
    )
    envs.close()
    envs.close()
    assert log.read_text().count("\n") == 2


def test_a_program_is_a_training_opponent(tmp_path):
    (tmp_path / "seen").mkdir()
    train_tiny(tmp_path / "run", f"opponents.{program('fine', tmp_path / 'seen')}=1")
    assert sum(path.read_text().count("\n") for path in (tmp_path / "seen").iterdir()) > 50


def test_a_program_plays_at_the_card_table(tmp_path):
    httpx, web = pytest.importorskip("httpx"), pytest.importorskip("casino_env.web.app")
    from tests.helpers.card_table import lobby, serving

    spec = program("fine", tmp_path)
    with (
        serving(web.play_app(lobby(opponent=spec))) as url,
        httpx.Client(trust_env=False) as client,
    ):

        def post(path, **body):
            return client.post(f"{url.rstrip('/')}/api/games{path}", json=body, timeout=120).json()

        frame = post("", rules={}, seats=[spec, spec])
        assert len(post(f"/{frame['id']}/advance", version=frame["version"])["log"]) == 1
    assert len(pids(tmp_path)) == 1


def test_copies_and_forks_start_processes_of_their_own(tmp_path):
    agent, game = load(program("fine", tmp_path)), Game(seed=0)
    move = agent.choose(game)
    for other in (agent.fresh(), copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert other.choose(game) == move
    fork = multiprocessing.get_context("fork").Process(
        target=lambda: (agent.choose(game), agent.close())
    )
    fork.start()
    fork.join()
    assert fork.exitcode == 0 and agent.choose(game) == move and len(pids(tmp_path)) == 5


def test_another_thread_can_close_a_program_that_is_thinking(tmp_path):
    agent = load(program("late", tmp_path))
    with ThreadPoolExecutor() as pool:
        thinking = pool.submit(agent.choose, WITH_A_SPADE)
        wait_until(lambda: len(pids(tmp_path)) == 2)
        agent.close()
        assert isinstance(thinking.exception(), CasinoError)


def test_a_hung_program_and_its_children_end_when_we_are_killed(tmp_path):
    code = "from casino_env import Game, specs; import sys\n"
    code += "specs.load(sys.argv[1]).choose(Game.from_text(sys.argv[2]))"
    command = [sys.executable, "-c", code, program("late", tmp_path), WITH_A_SPADE.to_text()]
    with subprocess.Popen(command) as host:
        wait_until(lambda: len(pids(tmp_path)) == 2)
        host.kill()
    wait_until(lambda: not any(map(is_running, pids(tmp_path))))


def test_starting_is_not_on_the_first_moves_clock():
    agent = load(program("slow-start")).fresh()
    agent.time_limit = 1
    assert agent.choose(Game(seed=0))


def test_a_program_that_never_reads_is_late_however_long_the_request(monkeypatch):
    monkeypatch.setattr(programs, "STARTING_SECONDS", 0.1)
    monkeypatch.setattr(programs, "write_request", lambda *_: b"{" * 10**6)
    agent = load(program("deaf"))
    agent.time_limit = 0.1
    for _ in range(2):
        with pytest.raises(CasinoError, match=r"No answer within 0\.1 s"):
            agent.choose(Game(seed=0))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program", "Cannot start 'no-such-program'.* Check the path"),
        ("mine", "write exec:./mine"),
        ("./mine", "Permission denied. Make it executable"),
        ("sh mine", "status 3 before it read a request. The bot's log ends: no book"),
    ],
)
def test_a_command_that_cannot_start_says_why(command, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("echo no book >&2; exit 3")
    with pytest.raises(CasinoError, match=words):
        load(f"exec:{command}")
