"""What a request says, and what a spec's command means."""

import json
import re

import pytest

from casino_env import CasinoError, Game, Rules
from casino_env.checker import _crowded_position
from casino_env.programs.agent import split_command
from casino_env.programs.protocol import view_of, write_request
from casino_env.specs import load, parse_spec


@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4"])
def test_a_request_says_all_that_a_view_knows_and_no_more(rules):
    game, agent = Game(rules, seed=3), load("random", seed=0)
    while not game.deal_over:
        view = game.view()
        line = write_request(view, 17)
        assert json.loads(line) == {
            "protocol": 1,
            "id": 17,
            "rules": game.rules.to_dict(),
            "in_match": game.rules.target > 0,
            "seat": game.turn,
            "position": view.to_text(),
            "history": [[seat, str(move)] for seat, move in game.history],
            "moves": list(map(str, game.legal_moves())),
            "more_moves": False,
            "seed": view.seed,
        }
        assert not set(re.findall(r"\b\w\w\b", line.decode())) & set(view.unseen)
        game.play(agent.choose(game))
    again = view_of(json.loads(line))
    assert (again.to_text(), again.history, again.seed) == (view.to_text(), view.history, view.seed)


def test_a_request_lists_at_most_a_thousand_moves():
    request = json.loads(write_request(Game.from_text(_crowded_position(Rules(), 36)).view(), 1))
    assert len(set(request["moves"])) == 1000 and request["more_moves"] is True


def test_a_command_has_quotes_and_no_shell(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    spec = parse_spec(""" Exec: node "my bot.js" ~/book --depth=2,x:y=1 $HOME #1 ; ls""")
    assert split_command(spec.options["command"]) == [
        *("node", "my bot.js", "/home/me/book", "--depth=2,x:y=1", "$HOME", "#1", ";", "ls")
    ]


@pytest.mark.parametrize(
    ("spec", "words"),
    [("exec:", "needs a command"), ("exec:''", "needs a command"), ("exec:a 'b", "No closing")],
)
def test_a_malformed_command_is_refused(spec, words):
    with pytest.raises(CasinoError, match=words):
        parse_spec(spec)


def test_the_name_of_a_folder_is_never_a_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("exec", "exec:touch x"):
        (tmp_path / name).mkdir()
        assert parse_spec(name).name == "model"
    assert parse_spec("exec:touch y").is_program
