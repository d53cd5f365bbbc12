"""`casino bot`: the other end of the protocol."""

import io
import json
import shlex
import subprocess
import sys

import pytest

from casino_agents.workers.hosting.serving import Server
from casino_env import Game
from casino_env.programs.protocol import write_request
from casino_env.specs import load
from tests.helpers.paths import RELEASE_2
from tests.helpers.tournaments import bot

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-c", "from casino_agents.cli import main; main()", "bot"]
REQUEST = json.loads(write_request(Game(seed=0).view(), 1))


def replies(spec, *requests):
    lines = (line if isinstance(line, str) else json.dumps(line) for line in requests)
    written = io.BytesIO()
    Server(spec).serve(io.BytesIO("\r\n".join(lines).encode()), written)
    return list(map(json.loads, written.getvalue().splitlines()))


@pytest.mark.filterwarnings("ignore:The model")
def test_a_served_agent_plays_as_it_does_here_under_any_rules():
    served, here = load("exec:" + shlex.join([*COMMAND, "pretrained"])), load("pretrained")
    served.time_limit = 600
    for rules in ("classic", "mzansi:players=4", "mini8"):
        game = Game(rules, seed=1)
        while not game.deal_over:
            move = here.choose(game)
            assert served.choose(game) == move
            game.play(move)


def test_an_agent_for_small_decks_alone_is_served(tmp_path):
    (tmp_path / "small_decks.py").write_text(
        "class Bot:\n"
        "    def __init__(self, rules): assert rules.deck < 20\n"
        "    def choose(self, view): return next(view.legal_moves())\n"
    )
    small = json.loads(write_request(Game("mini10", seed=0).view(), 1))
    answer, refusal = replies(f"{tmp_path}/small_decks.py:Bot", small, REQUEST)
    assert answer["move"] == small["moves"][0] and "AssertionError" in refusal["error"]


def test_the_requests_seed_fixes_the_move():
    moves = [r["move"] for r in replies("random", *(REQUEST | {"seed": n % 9} for n in range(18)))]
    assert moves[:9] == moves[9:] and len(set(moves)) > 1


def test_unknown_keys_are_ignored_and_only_a_position_is_needed():
    later = REQUEST | {"clock": 5, "rules": REQUEST["rules"] | {"jokers": 2}}
    move = str(load("greedy").choose(Game(seed=0)))
    assert replies("greedy", later, "", {"position": REQUEST["position"], "id": "a"}) == [
        {"id": 1, "move": move},
        {"id": "a", "move": move},
    ]


def test_a_bad_request_gets_an_error_and_the_next_is_answered():
    bad = {
        "not a JSON object": "[" * 10**5,
        "over 1 MB": "x" * 3 * 2**20,
        "protocol 1, not '2'": REQUEST | {"protocol": 2},
        "as an object": REQUEST | {"rules": "rules.yaml"},
        "preset": REQUEST | {"rules": {"preset": str(RELEASE_2 / "mzansi-rules.yaml")}},
        "players must be": REQUEST | {"rules": {"players": 9}},
        "not a card": REQUEST | {"position": "hand=ZZ"},
        "istory": REQUEST | {"history": 5},
        "not '3'": REQUEST | {"seat": 3},
        "seed must be": REQUEST | {"seed": "x"},
    }
    *errors, last = replies("greedy", *bad.values(), REQUEST)
    assert [words for words, r in zip(bad, errors, strict=True) if words not in r["error"]] == []
    assert last["move"] in REQUEST["moves"]


def test_what_a_bot_prints_stays_out_of_the_replies_and_errors_set_the_status():
    lines = f"{json.dumps(REQUEST)}\nhello\n"
    done = subprocess.run([*COMMAND, bot("Chatty")], input=lines, capture_output=True, text=True)
    assert [list(json.loads(line))[1] for line in done.stdout.splitlines()] == ["move", "error"]
    assert done.returncode == 2 and "thinking about" in done.stderr
    assert "Traceback" not in done.stderr
