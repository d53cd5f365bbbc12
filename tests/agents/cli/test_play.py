"""`casino play` and `casino replay`, as commands."""

import io
import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from casino_agents.arena.records import DealRecord, GameRecord, read_records
from casino_agents.cli.record_file import open_records
from casino_agents.cli.table_setup import open_lobby
from casino_env import CasinoError, Game, Rules
from casino_env.play.game_list import Summary
from tests.helpers.command_line import casino, train_tiny
from tests.helpers.paths import RELEASE, RELEASE_2, ROOT

TERMINAL = ("play", "--terminal", "--opponent", "greedy", "--seed", 0)


def typed(monkeypatch, lines, *arguments):
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
    finished = casino(*TERMINAL, *arguments)
    assert finished.status == 0, finished.err
    return finished.out


def test_a_match_by_numbers_is_scored_saved_and_played_again(monkeypatch, tmp_path):
    for library in ("fastapi", "uvicorn", "starlette"):
        monkeypatch.setitem(sys.modules, library, None)
    save = f"save {tmp_path / 'my game.jsonl'}"
    out = typed(monkeypatch, [*"1" * 10, save, save, "", "quit"], "--rules", "mzansi:players=4")
    (record,) = read_records(tmp_path / "my game.jsonl")
    points = list(record.replay())[-1].deal_points
    assert re.search(rf"This deal +{points[0]} +{points[1]}\n", out)
    assert "Give another name" in out and out.count("Deal 1.") == 2


@pytest.mark.slow
def test_typed_moves_commands_and_mistakes(monkeypatch):
    game = Game("classic", 0)
    card, hidden = game.hands[0][0], game.hands[1][0]
    lines = ["99", "fold", f"{hidden} trails", "review", "rules", "hint", card, f"{card} trails"]
    out = typed(monkeypatch, lines)
    for words in ("at most", "is not a move", "not in your hand", "once it is over", "Scoring"):
        assert words in out
    assert re.search(r"[+-]\d+\.\d  \w\w (trails|takes|builds)", out)
    assert out.count("You trailed") == 1 and "Thanks for playing" in out


@pytest.mark.slow
def test_a_small_deck_is_played_reviewed_and_advised_on_without_torch():
    script = """if True:
        import sys
        sys.modules["torch"] = None
        from tests.helpers.command_line import casino
        for words in (
            ["play", "--terminal", "--rules", "mini8", "--seed", "0"],
            ["advise", "hand=AS,4D", "--rules", "mini8", "--samples", "2"],
        ):
            print(*casino(*words), sep="\\n")
    """
    lines = ["rules", "hint", "7H trails", *"1111", "review", "quit"]
    done = subprocess.run(
        [sys.executable, "-c", script],
        input="\n".join(lines),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    for words in (
        "8 cards, ace to four of spades and diamonds",
        "Your expected lead",
        "There is no 7H in the deck",
        "This deal",
        "Judging",
        "No loose card is on the table",
    ):
        assert words in done.stdout, done.stdout + done.stderr
    assert not re.search("10♦|error|warning", done.stdout + done.stderr)


def test_a_crowded_table_gets_a_short_menu(monkeypatch):
    rules = "royal:table_size=36"
    seed = next(seed for seed in range(50) if Game(rules, seed).turn == 0)
    out = typed(monkeypatch, [], "--rules", rules, "--seed", seed)
    assert out.count(". Trail ") == 4
    assert "  20. " in out and "  21. " not in out and "There are more moves" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*TERMINAL, "--opponent", "random"), "seat 2 players"),
        ((*TERMINAL, "--port", 1), "starts no server"),
        ((*TERMINAL, "--no-browser"), "starts no server"),
        (("play", "--terminal", "--opponent", "gredy"), "Did you mean 'greedy'"),
    ],
)
def test_bad_arguments(arguments, words):
    finished = casino(*arguments)
    assert finished.status == 2 and words in finished.err


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    for arguments in (["play"], ["replay", "games.jsonl"]):
        assert 'pip install ".[web]"' in casino(*arguments).err


@pytest.fixture
def opened(monkeypatch):
    """The address of each server that a command would have run."""
    pytest.importorskip("fastapi")
    addresses = []

    def run(server, sockets):
        addresses.append(sockets[0].getsockname())

    monkeypatch.setattr(pytest.importorskip("uvicorn").Server, "run", run)
    return addresses


def test_play_listens_on_loopback_and_refuses_a_taken_port(opened):
    out = casino("play", "--no-browser", "--port", 0).out
    assert f"http://127.0.0.1:{opened[0][1]}/" in out and opened[0][0] == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Give another" in casino("play", "--port", taken.getsockname()[1]).err


def test_replay_opens_a_tournaments_records_and_refuses_damaged_ones(opened, tmp_path):
    folder = tmp_path / "results"
    options = ("--deals", 4, "--workers", 1, "--seed", 0, "--records", "--out", folder)
    casino("evaluate", "greedy", "random", *options)
    file, quietly = folder / "games.jsonl", ("--no-browser", "--port", 0)
    for path in (file, folder, folder / "results.json"):
        assert casino("replay", path, *quietly).status == 0 and opened.pop()
    assert "gives no probabilities" in casino("replay", file, "--model", "greedy", *quietly).err
    text = file.read_text()
    for damaged, words in [
        ("", "holds no games"),
        (text[:100], "line 1: This is not JSON"),
        (text.replace("trails", "sings", 1), "damaged at move"),
        (text.replace("hands=", "hands=AS,", 1), "damaged at the start"),
    ]:
        file.write_text(damaged)
        assert words in casino("replay", file, *quietly).err


def test_a_folder_without_records_gets_the_command_that_makes_them(opened, tmp_path):
    folder = tmp_path / "my results"
    folder.mkdir()
    assert "casino evaluate --records" in casino("replay", folder).err
    casino("evaluate", "greedy", "random", "--deals", 4, "--workers", 1, "--out", folder)
    refused = casino("replay", folder)
    _, *command = shlex.split(refused.err.partition("run: ")[2])
    assert refused.status == 2 and casino(*command).status == 0
    assert casino("replay", command[-1], "--no-browser", "--port", 0).status == 0


def test_the_command_that_makes_records_asks_for_trust_where_it_needs_it(tmp_path):
    for name, needed in (("program", True), ("three", False)):
        (tmp_path / "results.json").write_bytes((RELEASE_2 / name / "results.json").read_bytes())
        assert (" --trust " in casino("replay", tmp_path).err) == needed


def test_nothing_that_a_record_names_is_loaded(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text("open('ran', 'w')")
    Path("rules.yaml").write_text("preset: classic")
    game = json.loads((RELEASE_2 / "saved-game.jsonl").read_text())
    for changes, status in (
        ({"players": ["bot.py:Bot", "exec:touch ran"]}, 0),
        ({"rules": "rules.yaml"}, 2),
        ({"rules": {"preset": "rules.yaml"}}, 2),
    ):
        Path("game.jsonl").write_text(json.dumps(game | changes))
        assert casino("replay", "game.jsonl", "--no-browser", "--port", 0).status == status
    assert not Path("ran").exists()


def test_the_releases_records_are_listed_alike_however_a_tool_has_rewritten_them(tmp_path):
    original = RELEASE / "tournament" / "games.jsonl"
    games = [json.loads(line) for line in original.read_text().splitlines()]
    lines = [json.dumps(game, sort_keys=True) for game in games]
    (tmp_path / "games.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    expected = [Summary.of(record) for record in read_records(original)]
    for folder in (original.parent, tmp_path):
        with open_records(str(folder)) as records:
            assert records.summaries == expected


def test_records_are_read_on_demand_so_a_damaged_line_spoils_only_its_game(tmp_path):
    deals = (DealRecord(Game("classic", 0).to_text(), ()),)
    first, last = (GameRecord(Rules(), (name, "b"), deals, (0, 0)) for name in ("é", "z"))
    file = tmp_path / "games.jsonl"
    file.write_text(f"{first.to_line()}\n{{\n{last.to_line()}")
    with open_records(str(file)) as records:
        assert (len(records), records[2], records[0]) == (3, last, first)
        assert records.summaries == [Summary.of(first), Summary(None), Summary.of(last)]
        with pytest.raises(CasinoError, match="line 3: This is not JSON"):
            records[1]


def test_a_byte_that_is_not_text_does_not_end_the_match(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xff\n1\n"), "utf-8"))
    out = casino(*TERMINAL).out
    assert "is not a move" in out and "You trailed" in out


def test_a_bot_that_exits_is_named(monkeypatch, tmp_path):
    bot = tmp_path / "leaver.py"
    bot.write_text("class Leaver:\n    def choose(self, view):\n        raise SystemExit\n")
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n"))
    finished = casino("play", "--terminal", "--opponent", f"{bot}:Leaver")
    assert finished.status == 2 and "failed to move: SystemExit" in finished.err


PROGRAM = """
import json, pathlib, sys
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], "move": request["moves"][0]}), flush=True)
    pathlib.Path(sys.argv[1]).write_text("playing")
pathlib.Path(sys.argv[1]).write_text("closed")
"""


@pytest.mark.slow
def test_a_program_named_in_the_command_is_seated_and_closed(monkeypatch, tmp_path):
    httpx = pytest.importorskip("httpx")
    program, state = tmp_path / "bot.py", tmp_path / "state"
    program.write_text(PROGRAM)
    spec = f"exec:{shlex.join([sys.executable, str(program), str(state)])}"

    def serve(app, listener, browser):
        with serving(app) as url, httpx.Client(base_url=url, trust_env=False, timeout=120) as page:
            game = page.post("/api/games", json={"rules": {}, "seats": [spec, spec]}).json()
            moved = page.post(f"/api/games/{game['id']}/advance", json={"version": 0}).json()
            assert len(moved["log"]) == 1
        assert state.read_text() == "closed"

    monkeypatch.setattr(pytest.importorskip("casino_env.web.server"), "serve", serve)
    from tests.helpers.card_table import serving

    assert casino("play", "--opponent", spec, "--port", 0).status == 0 and state.exists()


def test_a_search_with_a_model_plays_by_the_models_rules(tmp_path):
    train_tiny(tmp_path / "run", "rules=danish")
    for spec, rules in [(f"search:model={tmp_path / 'run'}", "danish"), ("champion", "classic")]:
        assert open_lobby([spec], None, 0).rules == Rules.load(rules)


@pytest.mark.slow
def test_a_saved_game_keeps_a_language_models_prompts_and_replies(monkeypatch, tmp_path):
    (tmp_path / "chat.py").write_text("def reply(prompt):\n    return '1'\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 4 + "save game.jsonl\nquit\n"))
    playing = casino("play", "--terminal", "--opponent", "text:chat.py:reply", "--rules", "mini8")
    assert playing.status == 0, playing.err
    (record,) = read_records("game.jsonl")
    moves = [n for n, game in enumerate(list(record.replay())[:-1]) if game.turn == 1]
    assert [(one.move, one.reply) for one in record.deals[0].exchanges] == [(n, "1") for n in moves]
