"""The list of recorded games, running points, and reviews."""

import dataclasses

import pytest

from casino_agents import load
from casino_agents.arena.records import DealRecord, read_records
from casino_agents.arena.results import read_results
from casino_agents.cli.record_file import open_records
from casino_env import CasinoError, Game
from casino_env.core.rules.layout import MAX_DEALS
from casino_env.play import game_list
from casino_env.play.game_list import GameList, Outcome, Summary, standing
from casino_env.play.replays import Replays
from tests.helpers.card_table import quick_champion, recorded
from tests.helpers.paths import RELEASE


def numbers(page):
    return [row["game"] for row in page["games"]]


def test_results_and_margins_are_the_tournaments():
    games = GameList([Summary.of(r) for r in read_records(RELEASE / "tournament/games.jsonl")])
    for pairing in read_results(RELEASE / "tournament")["pairings"]:
        bots = {"bot": pairing["bot"], "opponent": pairing["opponent"]}
        margins = [row["margin"] for row in games.page(order="worst", **bots)["games"]]
        assert margins == sorted(margins) and len(margins) == pairing["games"]
        assert sum(margins) / len(margins) == pytest.approx(pairing["paired_margin"]["value"])
        for result, key in {"won": "win", "lost": "loss", "drawn": "draw"}.items():
            share = games.page(result=result, **bots)["count"] / len(margins)
            assert share == pytest.approx(pairing[key]["value"])


@pytest.mark.parametrize(
    ("players", "points", "forfeiter", "expected"),
    [
        ("baba", (4, 7), None, (1, "won", 3)),
        ("abb", (5, 6, 0), None, (0, "lost", 2)),
        ("aa", (4, 7), None, (0, "lost", -3)),
        ("aab", (0, 20, 12), 0, (0, "lost", -2)),
        ("ab", (30, 0), 1, (0, "won", 30)),
    ],
)
def test_a_bots_standing(players, points, forfeiter, expected):
    assert standing(Outcome(tuple(players), points, forfeiter), "a") == expected


def test_pages_decks_forfeits_and_damaged_games(monkeypatch):
    monkeypatch.setattr(game_list, "PAGE", 3)
    plays = [("ab", None, 0), ("ac", 1, 0), ("ba", None, 0), ("ab", None, 1)]
    summaries = [Summary(Outcome(tuple(who), (7, 4), seat), deck) for who, seat, deck in plays]
    games = GameList([*summaries, Summary(None)])
    assert numbers(games.page(1)) == [1, 2, 3] and numbers(games.page(9)) == [4, 5]
    assert games.page(2)["games"][1] == {"game": 5, "damaged": True}
    assert numbers(games.page(result="forfeit")) == [2] and numbers(games.page(deck=1)) == [4]
    assert numbers(games.page(bot="b", order="best")) == [3, 1, 4]
    assert numbers(games.page(bot="nobody")) == [] and numbers(games.other_plays(1)) == [3, 2]


def test_joined_tournaments_link_only_the_plays_of_the_same_cards():
    plays = [(0, 0), (0, 0), (1, 1), (0, 7), (0, 7), (1, 1)]  # each deck's number, and its seed
    records = [recorded("classic", ["greedy"] * 2, seed) for _, seed in plays]
    replays = Replays(
        [dataclasses.replace(r, deck=deck) for r, (deck, _) in zip(records, plays, strict=True)]
    )
    linked = [numbers(replays.list.other_plays(game)) for game in range(1, 7)]
    assert linked == [[2], [1], [6], [5], [4], [3]]
    assert numbers(replays.list.page(deck=replays.deal(4, 1)["deck"])) == [4, 5]


@pytest.mark.slow
def test_a_match_that_was_stopped_is_neither_won_nor_lost(tmp_path):
    stopped = recorded("classic:target=2000", ["greedy", "random"], deals=MAX_DEALS)
    won_at_last = dataclasses.replace(stopped, points=(2000, 7))
    (tmp_path / "games.jsonl").write_text(stopped.to_line() + won_at_last.to_line())
    with open_records(str(tmp_path)) as records:
        replays = Replays(records, records.summaries)
        assert [row["result"] for row in replays.list.page()["games"]] == ["unfinished", "won"]
        assert numbers(replays.list.page(result="unfinished")) == [1]
        result = replays.deal(1, MAX_DEALS)["frames"][-1]["result"]
        assert result["match_over"] and result["winner"] is None


def test_running_points_count_cards_and_sweeps_and_end_at_the_score():
    record = recorded("classic:players=4,partnerships=true", ["greedy"] * 4, deck=3)
    frames = Replays([record]).deal(1, 1)["frames"]
    for frame, game in zip(frames[:-1], record.replay(), strict=False):
        for side in range(2):
            cards = [*game.piles[side], *game.piles[side + 2]]
            won = sum({"2S": 1, "TD": 2}.get(card, card[0] == "A") for card in cards)
            assert frame["points"][side] == won + sum(game.sweeps[side::2])
    assert any(frames[-2]["points"]) and tuple(frames[-1]["points"]) == record.points


@pytest.mark.slow
def test_a_verdict_and_an_opinion_do_not_depend_on_hidden_cards():
    game = Game("classic", 4)
    moves = (f"{game.hands[game.turn][0]} trails",)
    starts = game, Game.from_view(game.view(), seed=1)
    assert starts[0].hands != starts[1].hands
    forfeit = {"seat": 0, "kind": "error", "error": ""}
    whole = recorded("classic", ["greedy"] * 2)
    records = [
        dataclasses.replace(whole, deals=(DealRecord(start.to_text(), moves),), forfeit=forfeit)
        for start in starts
    ]
    models = {"network": lambda rules, seed: load("pretrained"), "search": quick_champion}
    replays = Replays(records, make_advisor=quick_champion, models=models)
    first, second = (replays.turn(number, 1, 1) for number in (1, 2))
    assert replays.verdict(first) == replays.verdict(second)
    assert replays.opinion("network", first) == replays.opinion("network", second)
    for name in models:
        rows = replays.opinion(name, first)["moves"]
        assert moves[0] in [row["move"] for row in rows]
        assert all(row["margin"] is not None for row in rows)


def test_a_model_whose_values_are_not_margins_still_gives_its_probabilities():
    class Model:
        def move_probabilities(self, view):
            return {next(view.legal_moves()): 1.0}

        def move_values(self, view, moves=None):
            raise CasinoError("Not in points.")

    replays = Replays([recorded("classic", ["greedy"] * 2)], models={"m": lambda *_: Model()})
    opinion = replays.opinion("m", replays.turn(1, 1, 1))
    assert (opinion["moves"][0]["probability"], opinion["note"]) == (1, "Not in points.")
