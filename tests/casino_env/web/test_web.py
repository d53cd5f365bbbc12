"""The card table's server, without a browser."""

import asyncio
import dataclasses
import json
import queue
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

pytest.importorskip("fastapi")
pytest.importorskip("uvicorn")

import httpx

from casino_agents import load
from casino_agents.arena.records import DealRecord, GameRecord
from casino_env import Game, Rules
from casino_env.play.lobby import Bot
from casino_env.rules import PRESETS
from casino_env.web import room
from casino_env.web.app import play_app, replay_app
from tests.helpers.card_table import builders_move, lobby, serving

SEED = 918273645


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(app):
            url = stack.enter_context(serving(app))
            return stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False))

        yield connect


def start(client, seats=(None, "greedy"), **rules):
    return client.post("/api/games", json={"rules": rules, "seats": seats}).json()


def ask(client, frame, what, **body):
    return client.post(
        f"/api/games/{frame['id']}/{what}", json={"version": frame["version"]} | body
    )


def step(client, frame, game):
    """One move on the server, and the same in `game`."""
    if frame["your_turn"]:
        frame = ask(client, frame, "move", move=str(builders_move(game))).json()
    else:
        frame = ask(client, frame, "advance").json()
    game.play(frame["log"][-1]["move"])
    return frame


def players_turn(client):
    frame, game = start(client), Game("classic", SEED)
    return (frame if frame["your_turn"] else step(client, frame, game)), game


@pytest.mark.slow
def test_the_server_imports_neither_torch_nor_the_agents():
    code = (
        "import sys, casino_env.web.app, casino_env.web.server;"
        "assert not {'torch', 'casino_agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "players"), [("classic", 2), ("royal", 3), ("mzansi", 4)])
def test_no_answer_names_a_hidden_card_or_the_seed(connect, preset, players):
    client = connect(play_app(lobby(seed=SEED)))
    frame = start(client, [None] + ["random"] * (players - 1), preset=preset, players=players)
    game = Game(Rules.preset(preset, players=players), SEED)
    while not game.deal_over:
        answers = [client.get(f"/api/games/{frame['id']}{path}") for path in ("", "/record")]
        answers.append(ask(client, frame, "review"))
        assert [answer.status_code for answer in answers] == [200, 400, 409]
        if len(game.history) < 2 * players:
            answers.append(ask(client, frame, "hint"))
        text = "".join(a.text for a in answers).replace(frame["id"], "").replace("10", "T")
        named = set(
            re.findall(r"\b[A2-9TJQK][SHDC]\b", text.translate(str.maketrans("♠♥♦♣", "SHDC")))
        )
        assert named >= set(game.hands[0]) and not named & set(game.view(0).unseen)
        assert str(SEED) not in text
        frame = step(client, frame, game)


def test_a_match_is_recorded_deal_by_deal_and_followed_by_a_rematch(connect):
    client = connect(play_app(lobby(seed=SEED)))
    frame, game = start(client, target=12), Game("classic:target=12", SEED)

    def saved():
        return GameRecord.from_line(client.get(f"/api/games/{frame['id']}/record").text)

    while not game.match_over:
        if game.deal_over:
            game.next_deal()
            frame = ask(client, frame, "advance").json()
            assert len(saved().deals) == frame["deal"] - 1  # not the open deal
        frame = step(client, frame, game)
    record, sheet = saved(), frame["result"]["sheet"]
    assert len(record.deals) > 1 and record.players == ("You", "greedy")
    assert list(record.replay(-1))[-1].score == record.points == game.score
    assert tuple(map(sum, zip(*(row["points"] for row in sheet), strict=True))) == game.deal_points
    frame = ask(client, frame, "advance").json()
    assert (frame["deal"], frame["score"], frame["wins"][game.winner]) == (1, [0, 0], 1)
    last = client.get(f"/api/games/{frame['id']}/last-deal").json()
    assert (last["deal"], tuple(last["score"])) == (len(record.deals), game.score)


def test_a_move_that_comes_again_is_played_once_and_is_not_called_unplayed(connect):
    client = connect(play_app(lobby(seed=SEED)))
    frame, game = players_turn(client)
    move, other = map(str, list(game.legal_moves())[:2])
    first, again = (ask(client, frame, "move", move=move, tab="a") for _ in range(2))
    assert first.json() == again.json() and again.json()["version"] == frame["version"] + 1
    assert "has been played" in ask(client, frame, "move", move=move).json()["error"]
    for text, tab in [(move, "b"), (other, "a")]:
        assert ask(client, frame, "move", move=text, tab=tab).status_code == 409


def test_bots_are_closed_when_their_match_ends_or_is_left_or_the_server_stops(monkeypatch):
    made, closed = [], queue.Queue()

    class Program:
        def choose(self, view):
            return next(view.legal_moves())

        def close(self):
            closed.put(self)

    monkeypatch.setattr(room, "SEATED_GAMES", 1)
    table = lobby()
    table.bots["program"] = Bot("", lambda rules, seed: made.append(Program()) or made[-1])
    with serving(play_app(table)) as url, httpx.Client(base_url=url, trust_env=False) as client:
        frame = start(client, ["program"] * 2, target=0, table_size=50, hand_size=1)
        for _ in range(2):
            frame = ask(client, frame, "advance").json()
        assert {closed.get(timeout=60) for _ in range(2)} == set(made)
        for _ in range(3):
            ask(client, start(client, ["program"] * 2), "advance")
        assert closed.get(timeout=60) is made[2] and closed.empty()
    assert {closed.get_nowait() for _ in range(2)} == set(made[3:])


def test_a_move_needs_the_present_version_and_the_turn(connect):
    client = connect(play_app(lobby(seed=SEED)))
    frame, game = players_turn(client)
    assert ask(client, frame, "advance").status_code == 409
    later = step(client, frame, game)
    bots_move = str(next(game.legal_moves()))
    assert ask(client, later, "move", move=bots_move).status_code == 409
    step(client, later, game)
    assert ask(client, frame, "move", move=str(builders_move(game))).status_code == 409


def test_a_thinking_bot_blocks_no_other_game_and_moves_once(connect):
    thinking, done = threading.Semaphore(0), threading.Event()

    class Slow:
        def choose(self, view):
            thinking.release()
            done.wait(120)
            return next(view.legal_moves())

    table = lobby()
    table.bots["slow"] = Bot("", lambda rules, seed: Slow())
    client = connect(play_app(table))
    slow = start(client, ["slow", "slow"])
    with ThreadPoolExecutor(2) as pool:
        try:
            waiting = [pool.submit(ask, client, slow, "advance") for _ in range(2)]
            assert thinking.acquire(timeout=120)
            assert ask(client, start(client, ["greedy"] * 2), "advance").json()["version"] == 1
            assert client.get(f"/api/games/{slow['id']}").json()["version"] == 0
        finally:
            done.set()
    assert sorted(future.result().status_code for future in waiting) == [200, 409]


def test_a_failing_bot_does_not_show_its_cards(connect, caplog):
    class Broken:
        def choose(self, view):
            raise RuntimeError(f"holding {view.hand}")

    table = lobby()
    table.bots["broken"] = Bot("", lambda rules, seed: load(Broken()))
    client = connect(play_app(table))
    error = ask(client, start(client, ["broken"] * 2), "advance").json()["error"]
    assert "failed to move" in error and "holding" not in error and "holding" in caplog.text


def test_the_game_left_alone_longest_makes_room(connect, monkeypatch):
    monkeypatch.setattr(room, "MAX_GAMES", 2)
    client = connect(play_app(lobby()))
    first, second = (f"/api/games/{start(client)['id']}" for _ in range(2))
    client.get(first)
    start(client)
    assert (client.get(first).status_code, client.get(second).status_code) == (200, 404)


def test_foreign_hosts_and_origins_and_large_requests_are_refused(connect):
    client = connect(play_app(lobby()))
    port = client.base_url.port
    local = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert client.get("/", headers=local).status_code == 200
    for name, value in [
        ("Host", "other.example"),
        ("Host", "localhost.other.example"),
        ("Host", "192.0.2.1"),
        ("Origin", "http://other.example"),
        ("Origin", f"http://127.0.0.1:{port + 1}"),
        ("Origin", "null"),
    ]:
        answer = client.get("/api/setup", headers={name: value})
        assert answer.status_code == 403 and name in answer.json()["error"]
    for content in (b" " * 20_000, iter([b" " * 10_000] * 2)):
        assert client.post("/api/games", content=content).status_code == 413
    shared = connect(play_app(lobby(), host="0.0.0.0"))  # the guard's setting; still on loopback
    hosts = ("192.0.2.1:80", "other.example")
    assert [shared.get("/", headers={"Host": host}).status_code for host in hosts] == [200, 403]


def test_bad_requests_get_clear_errors(connect):
    client = connect(play_app(lobby(seed=SEED)))
    frame, game = players_turn(client)
    as_json, seats = {"Content-Type": "application/json"}, [None, "greedy"]

    def new(rules, seats):
        return client.post("/api/games", json={"rules": rules, "seats": seats})

    for answer, words in [
        (new({}, [None, "examples/plain_bot.py:Grabber"]), "There is no bot"),
        (new({}, [None, "mcts:simulations=5"]), "There is no bot"),
        (new({}, [None, "exec:true"]), "There is no bot"),
        (new({}, [None, None]), "Name 2 seats"),
        (new("rules.yaml", seats), "'rules' is wrong"),
        (new({"preset": "rules.yaml"}, seats), "Unknown preset"),
        (new({"hand_size": [1]}, seats), "“Cards in a hand” must be a whole number"),
        (client.post("/api/games", content="{", headers=as_json), "JSON object"),
        (client.post("/api/games", content="[" * 9000, headers=as_json), "body"),
        (client.get("/api/games/none"), "Start a new one"),
        (ask(client, frame, "move", move="fold"), "is not a move"),
        (ask(client, frame, "move"), "'move' is wrong"),
        (ask(client, frame, "move", move=f"{game.hands[1][0]} trails"), "not in your hand"),
        (ask(client, frame, "offers", card="ZZ", cards=[], builds=[]), "'card' is wrong"),
    ]:
        assert 400 <= answer.status_code < 500 and words in answer.json()["error"]


def test_every_preset_on_the_form_can_be_played_and_has_its_own_rules_page(connect):
    client = connect(play_app(lobby()))
    presets, pages = client.get("/api/setup").json()["presets"], set()
    for rules in (rules for preset in presets for rules in preset["rules"].values()):
        assert "id" in start(client, ["greedy"] * rules["players"], **rules)
        page = client.post("/api/rules", json={"rules": rules}).text
        assert ("Steal" in page, "Raise" in page) == (rules["stealing"], rules["building"])
        pages.add(page)
    assert len(pages) == 3 * len(PRESETS)


def test_a_replay_shows_a_forfeit_and_says_where_a_record_is_damaged(connect):
    game = Game("classic", 0)
    deal = DealRecord(game.to_text(), (str(next(game.legal_moves())),))
    forfeit = {"seat": 1, "kind": "crash", "error": "it fell over"}
    good = GameRecord(game.rules, ("a", "b"), (deal,), (35, 0), forfeit)
    bad = dataclasses.replace(good, deals=(DealRecord(deal.position, deal.moves * 2),))
    client = connect(replay_app([good, bad]))
    shown = json.loads(client.get("/api/records/1/1").text)
    assert len(shown["frames"]) == 2 and shown["forfeit"] == forfeit
    assert [frame["score"] for frame in shown["frames"]] == [[0, 0], [35, 0]]
    for path, words in {
        "2/1": "move 2 of deal 1",
        "3/1": "no game 3",
        "1/0": "no deal 0",
        "1/1/2/verdict": "no move 2",
        "1/1/1/opinion?model=examples/plain_bot.py:Grabber": "There is no model",
    }.items():
        assert words in client.get(f"/api/records/{path}").json()["error"]


def test_a_replay_spells_out_broken_text_and_refuses_a_deal_that_is_cut_short(connect):
    game = Game("classic", 0)
    deal = DealRecord(game.to_text(), (str(next(game.legal_moves())),))
    forfeit = {"seat": 1, "kind": "error", "error": "\ud800"}
    odd = GameRecord(game.rules, ("\udcff", "b"), (deal,), (35, 0), forfeit)
    client = connect(replay_app([odd, dataclasses.replace(odd, forfeit=None)]))
    shown = client.get("/api/records/1/1").json()
    assert shown["frames"][0]["sides"] == [r"\udcff", "b"]
    assert shown["forfeit"]["error"] == r"\ud800"
    assert "move 2 of deal 1: the move is missing" in client.get("/api/records/2/1").json()["error"]


def test_a_host_given_by_name_answers_at_the_address_that_is_printed():
    async def status(host):
        transport = httpx.ASGITransport(play_app(lobby(), host="table.example"))
        async with httpx.AsyncClient(transport=transport, base_url="http://192.0.2.1:80") as client:
            return (await client.get("/", headers={"Host": host})).status_code

    hosts = ("table.example", "192.0.2.1", "192.0.2.2", "other.example")
    with ThreadPoolExecutor(1) as thread:  # Playwright may be running a loop in this one
        statuses = [thread.submit(asyncio.run, status(host)).result() for host in hosts]
    assert statuses == [200, 200, 403, 403]


def test_a_refused_game_uses_up_no_seed(connect):
    client = connect(play_app(lobby(seed=SEED)))
    assert "error" in start(client, [None, "nobody"])
    for seed in (SEED, SEED + 1):
        assert tuple(start(client)["seats"][0]["hand"]) == Game("classic", seed).hands[0]


STUCK_SERVER = """
import signal, threading
from casino_env import Rules
from casino_env.web.app import play_app
from casino_env.play.lobby import Bot, Lobby
from casino_env.web.server import listen, serve

def make(rules, seed):
    print("thinking", flush=True)
    threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)
lobby = Lobby({"stuck": Bot("", make)}, ["stuck"], None, None, Rules())
serve(play_app(lobby), listen("127.0.0.1", 0), browser=False)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_closes_the_table_while_a_bot_thinks():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK_SERVER], **pipes) as server:
        url = re.search(r"http\S+", server.stdout.readline())[0]
        client = httpx.Client(base_url=url, timeout=120, trust_env=False)
        with client, ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(ask, client, start(client, ["stuck"] * 2), "advance")
                assert server.stdout.readline() == "thinking\n"
                server.send_signal(signal.SIGINT)
                assert (server.wait(15), server.stderr.read()) == (0, "")
            finally:
                server.kill()
