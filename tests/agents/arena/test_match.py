"""A match between two agents in this process is a tournament's pairing."""

import pytest

from casino_agents import evaluate, load
from casino_agents.arena.match import forfeit_margin, play_match, rate_matches
from casino_env import Rules
from casino_env.agent import as_agent


@pytest.mark.parametrize(
    ("rules", "plays"), [("classic", 2), ("danish:players=3", 6), ("mzansi:players=4", 2)]
)
def test_it_has_a_tournaments_margin_interval_and_rating(tmp_path, rules, plays):
    match = play_match(load("random"), load("greedy"), Rules.load(rules), 12, seed=3)
    settings = {"rules": rules, "deals": 12 * plays, "seed": 3, "anchor": "greedy", "workers": 1}
    results = evaluate(["random", "greedy"], out=tmp_path, **settings)
    mean, half, decks, deals = match.margin
    assert (decks, deals) == (12, 12 * plays)
    paired = list(results["pairings"][0]["paired_margin"].values())
    assert paired == pytest.approx([mean, mean - half, mean + half], abs=1e-5)
    elo = {bot["name"]: bot["elo"]["value"] for bot in results["bots"]}
    assert rate_matches({("random", "greedy"): match}, "greedy") == pytest.approx(elo, abs=1e-5)


def test_watching_changes_nothing():
    agents, seen = (load("random"), load("greedy")), []
    watched = play_match(*agents, Rules(), 20, 1, seen.append)
    assert watched.margin == play_match(*agents, Rules(), 20, 1).margin
    assert seen == sorted(set(seen)) and (seen[0], seen[-1]) == (1, 20)


def test_a_clean_sweep_has_a_finite_rating():
    match = play_match(load("greedy"), load("random"), Rules(), 2, 1)
    assert match.wins.sum(1).tolist() == [4, 0]
    assert rate_matches({("a", "b"): match}, "b") == pytest.approx({"a": 381.7, "b": 0}, abs=0.1)


def test_each_seat_has_its_own_copy_of_a_bot_which_is_closed():
    closed = []

    class Bot:
        def __init__(self):
            self.seats = set()

        def choose(self, view):
            self.seats.add(view.seat)
            return next(iter(view.legal_moves()))

        def close(self):
            closed.append(self.seats)

    play_match(as_agent(Bot(), Bot), load("greedy"), Rules.load("mzansi:players=4"), 1, 0)
    assert sorted(map(sorted, closed)) == [[0], [1], [2], [3]]


def test_a_forfeit_costs_every_point_and_every_sweep():
    assert (forfeit_margin(Rules()), forfeit_margin(Rules(sweep_points=0))) == (11 + 24, 11)
