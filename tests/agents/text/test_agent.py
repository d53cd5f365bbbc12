import asyncio
import json
import pickle
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import ModuleType

import numpy as np
import pytest

from casino_agents import load
from casino_agents.storage.trust import Trust, runs_code
from casino_agents.text.calls import MAX_REPLY
from casino_agents.workers.cluster.shipping import Packer
from casino_agents.workers.identity import identify
from casino_env import CasinoError, Game, IllegalMove, Move, NotationError, SelfPlayEnv
from tests.helpers import text_bots
from tests.helpers.paths import ROOT
from tests.helpers.text_bots import longest

BOTS, KEY = f"text:{text_bots.__file__}", "sk-0123456789abcdef"


@pytest.fixture
def seat(monkeypatch):
    """Loads an agent around any function."""

    def seat(function, settings=""):
        monkeypatch.setitem(sys.modules, "casino_env.stand_in", module := ModuleType("stand_in"))
        module.ask = function
        return load(f"text:casino_env.stand_in:ask:pause=0,{settings}", seed=0)

    return seat


@pytest.fixture
def game():
    return Game(seed=7)


def scripted(*replies):
    replies = iter(replies)

    def ask(prompt):
        if isinstance(reply := next(replies), BaseException):
            raise reply
        return reply

    return ask


def batch(count):
    env = SelfPlayEnv(count)
    env.reset(seed=0)
    return env.views()


def test_check_gives_the_move_or_its_reason(game):
    view = game.view()
    for move in view.legal_moves():
        assert view.check(str(move).lower()) == view.check(move) == move
    with pytest.raises(IllegalMove, match="is not in the hand"):
        view.check(f"{view.unseen[0]} trails")
    with pytest.raises(NotationError):
        view.check("pass")
    with pytest.raises(CasinoError, match="is to move"):
        game.view(1 - game.turn).check(Move.from_text("7H trails"))
    assert view.to_text() == game.view().to_text()


@pytest.mark.parametrize(
    "function", ["longest", "longest_async", f"longest:prompt={text_bots.__file__}:terse"]
)
def test_it_plays_what_the_function_says(function, game):
    agent = pickle.loads(pickle.dumps(load(f"{BOTS}:{function}")))
    while not game.deal_over:
        move = agent.choose(game)
        assert move == max(game.legal_moves(), key=lambda one: len(str(one)))
        ((number, prompt, _, error),) = agent.exchanges
        assert (number, error) == (len(game.history), None)
        assert ("## Notation" in prompt) == ("terse" not in function)
        game.play(move)


def test_a_bad_reply_gets_its_reason_and_a_failed_call_is_repeated(seat, game):
    foreign = f"{game.view().unseen[0]} trails"
    agent = seat(scripted(foreign, OSError("429"), None, SystemExit(1), "1 or 2", "1"))
    assert agent.choose(game) == next(game.legal_moves())
    errors = [one.error for one in agent.exchanges]
    causes = ["not in the hand", "OSError: 429", "NoneType, not text", "SystemExit", "ambiguous"]
    assert all(cause in error for cause, error in zip(causes, errors[:-1], strict=True))
    first, *_, final = (one.prompt for one in agent.exchanges)
    assert final.startswith(first)
    assert errors[0] in final
    assert errors[4] in final
    assert "429" not in final


def test_bad_replies_end_in_a_forfeit_or_in_the_views_random_move(game):
    agent = load(f"{BOTS}:babble:retries=2")
    with pytest.raises(IllegalMove, match="No move was found"):
        agent.choose(game)
    assert len(agent.exchanges) == 3
    moves = load(f"{BOTS}:babble:on_illegal=random").act(batch(12))
    assert np.array_equal(moves, load("random").act(batch(12)))


def test_a_huge_reply_keeps_its_end(seat, game):
    agent = seat(lambda prompt: "la " * 3_000_000 + "\nMove: 1")
    assert agent.choose(game) == next(game.legal_moves())
    assert len(agent.exchanges[0].reply) < MAX_REPLY + 100


@pytest.mark.parametrize("is_async", [False, True])
def test_games_wait_side_by_side_up_to_the_limit(seat, is_async):
    meeting, together, waiting, most = threading.Barrier(5), asyncio.Barrier(5), [], []

    def ask(prompt):
        waiting.append(prompt), meeting.wait(60), most.append(len(waiting)), meeting.wait(60)
        waiting.remove(prompt)
        return longest(prompt)

    async def ask_async(prompt):
        waiting.append(prompt), await together.wait(), most.append(len(waiting))
        await together.wait()
        waiting.remove(prompt)
        return longest(prompt)

    seat(ask_async if is_async else ask, "parallel=5,retries=0").act(batch(15))
    assert most == [5] * 15


def test_a_slow_coroutine_is_cancelled(seat, game):
    cancelled = threading.Event()

    async def ask(prompt):
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    with pytest.raises(CasinoError, match=r"No answer within 0\.05 s"):
        seat(ask, "time_limit=0.05").choose(game)
    assert cancelled.wait(60)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pthread_kill")
def test_ctrl_c_waits_for_no_call_and_makes_no_more(seat):
    calls, over = [], threading.Event()

    def ask(prompt):
        calls.append(prompt)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        over.wait(600)

    with pytest.raises(KeyboardInterrupt):
        seat(ask, "parallel=1,time_limit=600").act(batch(4))
    over.set()
    assert len(calls) == 1


def test_a_key_reaches_no_error_and_no_exchange(seat, game, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_API_KEY", f"{KEY}\n")
    agent = seat(scripted(f"I was sent {KEY}", *[ValueError("." * 480 + KEY)] * 4))
    with pytest.raises(CasinoError) as failure:
        agent.choose(game)
    assert "sk-" not in f"{failure.value} {agent.exchanges}"
    assert agent.exchanges[0].reply == "I was sent $MY_API_KEY"
    (file := tmp_path / "leaky.py").write_text("import os\nint(os.environ['MY_API_KEY'])")
    with pytest.raises(CasinoError, match=r"\$MY_API_KEY"):
        load(f"text:{file}:ask")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("text", "Name a file and a function"),
        (BOTS, "Name a file and a function"),
        ("text:nowhere.py:ask", "There is no file"),
        (f"{BOTS}:longst", "Did you mean 'longest'"),
        (f"{BOTS}:longest:paralel=2", "Did you mean 'parallel'"),
        (f"{BOTS}:longest:parallel=0", "at least 1"),
        (f"{BOTS}:longest:on_illegal=pass", "forfeit, random"),
        (f"{BOTS}:longest:prompt=short.txt", "prompt=my_model.py:name"),
        (f"{BOTS}:longest:prompt_version=99", "at most 1"),
        (f"{BOTS}:troubled", "missing a required argument: 'how'"),
    ],
)
def test_a_bad_spec_is_refused(spec, message):
    with pytest.raises(CasinoError, match=message):
        load(spec)


def test_its_code_is_known_to_trust_to_its_hash_and_to_ray(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"lm.py": "import client", "client.py": "", "words.py": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for spec in ("text:lm.py:ask:prompt=words.py:write", "TEXT:lm:ask:prompt=words:write"):
        assert runs_code(spec)
        assert Trust(specs=("text:lm.py:ask",)).refused([spec]) == [spec]
        assert not Trust(specs=(spec,)).refused([f"{spec},prompt_version=1"])
        assert {file for file, _ in identify(spec).files} == {str(tmp_path / n) for n in files}
        (packer := Packer()).spec(spec)
        assert {file.name for file in packer.files.values()} == files.keys()


def test_the_example_talks_to_a_chat_completions_server(game, monkeypatch):
    requests = []

    class Mock(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            reply = {"choices": [{"message": {"content": longest(body["messages"][0]["content"])}}]}
            limited = len(requests) == 1
            self.send_response(429 if limited else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"error": f"Slow, {KEY}"} if limited else reply).encode())

    monkeypatch.setenv("CHAT_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    spec = f"text:{ROOT}/examples/chat_model.py:ask:model=tiny,temperature=0.5,pause=0"
    with pytest.raises(CasinoError, match="'url'"):
        load(spec)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            agent = load(f"{spec},url=http://127.0.0.1:{server.server_port}/v1")
            assert agent.choose(game) == max(game.legal_moves(), key=lambda one: len(str(one)))
        finally:
            server.shutdown()
    messages = [{"role": "user", "content": agent.exchanges[0].prompt}]
    body = {"model": "tiny", "messages": messages, "temperature": 0.5}
    assert requests == [("/v1/chat/completions", f"Bearer {KEY}", body)] * 2
    assert "429" in agent.exchanges[0].error
    assert "Slow, $CHAT_API_KEY" in agent.exchanges[0].error
