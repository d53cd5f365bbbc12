"""Search plays to win where a match is being played, and for the margin elsewhere."""

import itertools
import json
import random
import re
from functools import cache

import numpy as np
import pytest

from casino_agents import load
from casino_agents.arena.referee import Referee
from casino_agents.objective import for_winning
from casino_agents.search.agent import SearchAgent
from casino_agents.workers.hosting.serving import Server
from casino_env import CasinoError, Game, Rules, SelfPlayEnv, View
from casino_env.envs.runner.batch import Batch
from casino_env.programs.protocol import write_request
from tests.helpers.endgames import endgame
from tests.helpers.paths import DATA

THREE = "classic:players=3"
POSITION = (
    "hands=-/7D/- table=2S,4D,5S,KH,KD builds=- piles=3S,6C,9H,6S,6D,QS,QD,KS,KC,AS,9S,TH,TC,5H,5D,"
    "3H,3C,8H,8D,8C/4S,4C,AD,AC,JS,JH,TS,TD/AH,8S,9D,QH,QC,JD,JC,2D,7S,9C,2H,3D,5C,7H,7C,2C,4H,6H "
    "stock=- turn=1 dealer=1 last=2 sweeps=0/0/0 score=19/18/14"
)
WINS, LOSES = "7D trails", "7D takes 2S 5S"
agent = cache(lambda spec: load(spec, seed=0))


def close_finish(rules, seed, cards):
    """A seeded endgame, at a score from which every side may win with this deal."""
    game, rng = (
        endgame(rules, seed, cards, "greedy" if "danish" in rules else "random"),
        random.Random(seed),
    )
    end = game.copy()
    while not end.deal_over:
        end.play(next(end.legal_moves()))
    target = game.rules.target
    score = [min(target - points + rng.randint(-1, 1), target - 1) for points in end.deal_points]
    text = re.sub(r"score=\S+", "score=" + "/".join(map(str, score)), game.to_text())
    return Game.from_text(text, rules)


def after(game, move):
    game = game.copy()
    game.play(move)
    return game


def result(game, side):
    """(chance, margin) in a finished deal."""
    points, sides = game.deal_points, game.rules.sides
    chance = float(game.winner == side)
    if not game.match_over:
        chance = for_winning(game.rules).equities(game._games, np.array([game.score]))[0, side]
    return round(chance, 7), points[side] - (sum(points) - points[side]) / (sides - 1)


def best_endings(game):
    """Every finished deal that best play by all may lead to."""
    if game.deal_over:
        return [game]
    side = game.turn % game.rules.sides
    endings = [end for move in game.legal_moves() for end in best_endings(after(game, move))]
    best = max(result(end, side) for end in endings)
    endings = [end for end in endings if result(end, side) == best]
    return endings[:1] if game.rules.sides == 2 else endings


def always_wins(game, side):
    if game.deal_over:
        return game.winner == side
    return all(always_wins(after(game, move), side) for move in game.legal_moves())


@pytest.mark.parametrize(
    ("spec", "move"),
    [
        *((spec, WINS) for spec in ("champion", "hard", "search", "search:solver_nodes=0")),
        (f"search:model={DATA / 'run-v1'}", WINS),
        ("champion:version=2,objective=auto", WINS),
        *((f"champion:{old}", LOSES) for old in ("version=1", "version=2", "objective=margin")),
        *((f"search:{old}", LOSES) for old in ("version=2", "model=pretrained:version=2")),
    ],
)
@pytest.mark.filterwarnings("ignore:The model")
def test_it_gives_up_points_to_win_the_match(spec, move):
    assert str(agent(spec).choose(Game.from_text(POSITION, THREE))) == move


@pytest.mark.parametrize("spec", ["champion", "champion:version=2", "pretrained"])
def test_chances_values_and_outlooks_each_have_their_order(spec):
    def asked(method, view):
        return [(str(move), value) for move, value in getattr(agent(spec), method)(view).items()]

    view = Game.from_text(POSITION, THREE).view()
    assert asked("move_chances", view) == [(WINS, 1), (LOSES, 0)]
    assert asked("move_values", view) == [(LOSES, 2), (WINS, 0.5)]
    assert asked("move_outlooks", view) == [(WINS, (0.5, 1)), (LOSES, (2, 0))]
    alone = View.from_text(view.to_text(), THREE, in_match=False)
    assert asked("move_outlooks", alone) == [(LOSES, (2, None)), (WINS, (0.5, None))]
    assert asked("move_chances", alone) == [(LOSES, 0.5), (WINS, 0)]  # of winning the deal


@pytest.mark.parametrize("count_out", ["false", "true"])
@pytest.mark.parametrize(
    ("rules", "cards"),
    [
        ("classic:players=2", 4),
        ("danish:players=2", 3),
        ("classic:players=3", 2),
        ("classic:players=4", 2),
        ("classic:players=4,partnerships=true", 2),
    ],
)
def test_known_endings_are_solved_as_brute_force_solves_them(rules, cards, count_out, monkeypatch):
    monkeypatch.delattr(SearchAgent, "_race")
    champion, decisive = agent("champion"), 0
    for seed in range(12):
        game = close_finish(f"{rules},count_out={count_out}", seed, cards)
        side, moves = game.turn % game.rules.sides, list(game.legal_moves())
        found = champion.move_outlooks(game, moves)
        for move, (margin, chance) in found.items():
            possible = [result(end, side) for end in best_endings(after(game, move))]
            assert any(one == pytest.approx((chance, margin), abs=1e-6) for one in possible)
        assert list(found.values()) == sorted(found.values(), key=lambda one: one[::-1])[::-1]
        best, *_, worst = [*found.values()] * 2
        assert found[champion.choose(game)] == best
        assert next(iter(champion.move_outlooks(game).values())) == best
        decisive += best.chance > worst.chance
    assert decisive


@pytest.mark.parametrize("rules", [THREE, "classic:players=4,count_out=true"])
def test_with_hidden_hands_it_takes_a_move_that_wins_whatever_they_hold(rules):
    players, tried = Rules.load(rules).players, 0
    for seed in range(60):
        game = close_finish(rules, seed, 3)
        hands = [hand[0] if hand else "-" for hand in game.hands]
        others = [seat for seat in range(players) if seat != game.turn and game.hands[seat]]
        worlds = [game]
        if not game.builds:
            hands[others[0]], hands[others[1]] = hands[others[1]], hands[others[0]]
            text = re.sub(r"hands=\S+", "hands=" + "/".join(hands), game.to_text())
            worlds.append(Game.from_text(text, rules))
        moves = list(game.legal_moves())
        sure = [m for m in moves if all(always_wins(after(w, m), game.turn) for w in worlds)]
        if len(worlds) == 2 and 0 < len(sure) < len(moves):
            chosen, tried = agent("champion").choose(game), tried + 1
            assert all(
                end.winner == game.turn for w in worlds for end in best_endings(after(w, chosen))
            )
    assert tried >= 2


def test_once_the_match_is_decided_it_still_takes_the_points():
    games = (Game("classic:target=200", seed) for seed in itertools.count())
    game = next(g for g in games if "TD" in g.table and "TH" in g.hands[g.turn])
    for score in ("199/0", "0/199"):
        game = Game.from_text(game.to_text().replace("score=0/0", f"score={score}"), game.rules)
        chances = agent("champion:simulations=100").move_chances(game, ["TH trails", "TH takes TD"])
        assert [str(move) for move in chances] == ["TH takes TD", "TH trails"]
        assert set(chances.values()) <= {0, 1}


@pytest.mark.parametrize("spec", ["pretrained", "champion:simulations=100"])
def test_early_in_a_deal_the_chance_follows_the_score_and_sees_no_hidden_card(spec):
    start, chances = Game(seed=0), []
    for own, other in [(2, 18), (8, 12), (12, 8), (18, 2)]:
        score = f"{own}/{other}" if start.turn == 0 else f"{other}/{own}"
        game = Game.from_text(start.to_text().replace("score=0/0", f"score={score}"))
        found = load(spec, seed=0).move_chances(game)
        assert found == load(spec, seed=0).move_chances(Game.from_view(game.view(), seed=1))
        chances.append(max(found.values()))
    assert 0 < chances[0] < 0.12 < chances[1] < chances[2] < 0.88 < chances[3] < 1


@pytest.mark.parametrize(("episode", "move"), [("deal", LOSES), ("match", WINS)])
def test_environments_and_the_protocol_tell_deals_from_matches(episode, move):
    env = SelfPlayEnv(1, rules=THREE, episode=episode)
    env.reset(seed=0)
    assert env.views()[0].in_match == (episode == "match")
    env.reset(seed=0, options={"position": POSITION})
    view = env.views()[0]
    assert str(agent("champion").choose(view)) == move
    request = write_request(view, 1)
    assert json.loads(request)["in_match"] == view.in_match
    assert Server("champion")._reply(request) == {"id": 1, "move": move}


@pytest.mark.parametrize("matches", [False, True])
def test_a_tournament_tells_its_bots_whether_they_are_in_a_match(matches):
    told = set()

    class Bot:
        def choose(self, view):
            told.add(view.in_match)
            return next(view.legal_moves())

    Referee(Rules(target=15), 1, [load(Bot()), load("greedy")], matches).reset(0)
    assert told == {matches}


def test_a_game_is_a_match_if_its_rules_have_a_target():
    assert Game().view().in_match and not Game("classic:target=0").view().in_match
    batch = Batch(Rules(), 1, agents=[load("greedy")], lineup=0)
    batch.reset(0)
    copy = batch.game(0)
    assert not copy.view().in_match
    copy.next_deal()
    assert copy.view().in_match


def test_a_wrong_objective_is_refused():
    with pytest.raises(CasinoError, match=r"objective.*margin"):
        load("champion:objective=points")
