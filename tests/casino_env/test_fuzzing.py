"""Whatever text the parsers are given, only our own errors come out, with printable messages."""

import random
import re
from itertools import islice

import pytest

from casino_agents import load
from casino_env import CasinoError, Game, Move, Rules, View, specs
from casino_env.play.guesses import Guesses
from casino_env.support import importing
from tests.helpers.games import CASES, finish_deal, playout

PIECES = [
    *" ,:;=@/\\-+[]{}~.#&*!|>%'\"\t\n\r\0\x1b\x1c\x85\xa0\ufeff\ud800♠♦ßİ²٣",
    *("0", "1", "2", "8", "10", "16", "99", "1e999", "-1", "9" * 5000, "nan", "AS", "KC", "[8]"),
    *("takes", "builds", "with", "..", ".py", "~x", "x" * 300, "- ", ": ", "!!", "<<", "---"),
]


def mutated(text, rng):
    words = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, other = rng.randrange(len(words)), rng.randrange(len(words))
        piece, word = rng.choice(PIECES), words[at]
        if rng.random() < 0.3:
            words[at], words[other] = words[other], word
        else:
            words[at] = rng.choice(["", piece, word + piece, piece + word, word * 2])
    return "".join(words)


def fuzz(read, samples, rounds):
    rng, accepted = random.Random(0), 0
    for _ in range(rounds):
        text = mutated(rng.choice(samples), rng)
        try:
            read(text)
            accepted += 1
        except CasinoError as error:
            assert str(error).isprintable() and len(str(error)) < 1000, ascii(text)
    assert 0 < accepted < rounds


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))


def test_moves():
    case = max(CASES, key=lambda case: sum("[" in move for move in case["moves"]))
    game = Game.from_text(case["position"], Rules.preset(case["preset"], **case["options"]))

    def read(text):
        move = Move.from_text(text)
        assert Move.from_text(str(move)) == move
        game.copy().play(move)
        assert str(move) in case["moves"]

    fuzz(read, case["moves"], 8000)


@pytest.mark.parametrize("preset", ["classic", "royal", "mzansi"])
def test_positions(preset):
    def read(text):
        game = Game.from_text(text, preset)
        assert Game.from_text(game.to_text(), preset).to_text() == game.to_text()
        for _ in range(4):
            if not game.deal_over:
                game.play(list(islice(game.legal_moves(), 20))[-1])

    cases = [case for case in CASES if case["preset"] == preset and not case["options"]]
    fuzz(read, [case["position"] for case in cases], 700)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "mzansi:players=4,must_capture=any,ace=either"])
def test_views_and_their_histories(rules):
    def read(text):
        position, *history = text.split("|")
        view = View.from_text(position, rules, history)
        assert View.from_text(view.to_text(), rules).to_text() == view.to_text()
        finish_deal(Game.from_view(view, seed=0), greedy)

    greedy, samples = load("greedy"), []
    for number, (game, _) in enumerate(playout(rules, 0)):
        moves = game.history[-3:] if number % 2 else game.history
        samples.append("|".join([game.view().to_text(), *(str(move) for _, move in moves)]))
    fuzz(read, samples, 600)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["royal:players=3", "mzansi:players=3,hand_size=6,table_size=4"])
def test_partly_known_positions(rules):
    def read(text):
        view = Guesses(text, Rules.load(rules)).view(0)
        assert View.from_text(view.to_text(), rules).to_text() == view.to_text()

    samples = [
        "hand=3H 8S table=5D,9C builds=8@1:2C,6H piles=AS,TD+3/?/- last=0",
        "hands=3H,8S/?,?/? table=5D stock=0 piles=?/AS,?/9 dealer=1 sweeps=0/1/0",
    ]
    fuzz(read, samples, 800)


def test_rules():
    samples = ["classic", "mzansi:players=4,stealing=off", "royal:ace=high,target=1e2", "~/a.yaml"]
    fuzz(Rules.load, samples, 3000)


@pytest.mark.slow
def test_rule_files(tmp_path):
    def read(text):
        path.write_bytes(text.encode(errors="surrogatepass"))
        Rules.load(path)

    path = tmp_path / "house.yaml"
    samples = [
        "version: 1\npreset: danish\nplayers: 3 # us\nace: 'high'\n",
        '%YAML 1.1\n---\n{target: &a 8, "spades\\u005fneeded": *a, sums: !!bool yes}',
    ]
    fuzz(read, samples, 1200)


def test_specs(monkeypatch):
    def refuse(source):
        raise ImportError("a fuzzed spec must not run real code")

    safe = {name: specs.registered()[name] for name in ("random", "greedy", "mcts")}
    monkeypatch.setattr(specs, "registered", lambda: safe)
    monkeypatch.setattr(importing, "_import", refuse)
    monkeypatch.setattr(importing, "_import_file", refuse)
    samples = [
        *("greedy", "mcts:simulations=10,seconds=0.5", "runs/quick:temperature=1"),
        *("~/bots/bot.py:Bot:depth=2", "json.decoder:Bot", "random:x/y.zip"),
    ]
    fuzz(load, samples, 4000)
