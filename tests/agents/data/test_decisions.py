"""`read_decisions` against games that are replayed one move at a time."""

import dataclasses
import os
import random
import re
import tracemalloc
from itertools import islice

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from casino_agents import load, read_decisions
from casino_agents.arena.records import DealRecord, GameRecord, read_records
from casino_agents.data import decisions
from casino_env import CasinoError, Game, IllegalMove, NotationError, Rules
from casino_env.core.cards import NUMBERS
from casino_env.core.rules.hiding import decide_views
from casino_env.core.states import as_bytes
from tests.helpers.games import (
    finish_deal,
    game_at,
    lively_move,
    margins,
    random_rules,
    views_of,
)
from tests.helpers.paths import RELEASE

TOURNAMENT = RELEASE / "tournament"
ENCODINGS = ["history", "previews", "afterstates"]


def record_of(game, moves, rng=None):
    """The record of a game that goes on with these moves, and then at random to the deal's end."""
    start, rng = game.to_text(), rng or random.Random(0)
    for move in moves:
        game.play(move)
    while not game.deal_over:
        game.play(lively_move(game, rng))
    deal = DealRecord(start, tuple(str(move) for _, move in game.history))
    return GameRecord(game.rules, tuple("abcd"[: game.rules.players]), (deal,), game.deal_points)


def with_moves(record, moves):
    return dataclasses.replace(record, deals=(DealRecord(record.deals[0].position, tuple(moves)),))


def flat(batches):
    """A dict of lists for each decision. Previews and afterstates are split among them."""
    rows = []
    for batch in batches:
        for row in range(len(batch["action"])):
            rows.append(
                {
                    name: np.asarray(
                        values.features[values.games == row]
                        if isinstance(values, tuple)
                        else values[row]
                    ).tolist()
                    for name, values in batch.items()
                    if name != "views"
                }
            )
    return rows


def one_by_one(record):
    """The same rows, from `Game` and `move_to_actions`."""
    rules = record.rules
    for number, deal in enumerate(record.deals):
        *games, end = record.replay(number)
        for game, move in zip(games, deal.moves, strict=True):
            views, seat = views_of(game), game.turn
            hidden = np.zeros((3, 52), int)
            for place in range(1, rules.players):
                held = game.hands[(seat + place) % rules.players]
                hidden[place - 1, [NUMBERS[card] for card in held]] = 1
            for action in game.view().move_to_actions(move):
                observations, masks = views.observe()
                yield {
                    "observation": observations[0].tolist(),
                    "action_mask": masks[0].tolist(),
                    "action": action,
                    "seat": seat,
                    "player": record.players[seat],
                    "margin": np.float32(margins(end.deal_points)[seat % rules.sides]),
                    "history": views.histories()[0].tolist(),
                    "previews": views.previews().features.tolist(),
                    "afterstates": views.afterstates().features.tolist(),
                    "hidden_hands": hidden.tolist(),
                }
                decide_views(views._states, np.array([action]))


def assert_read_as_played(records, source=None):
    batches = read_decisions(source or records, include=[*ENCODINGS, "hidden_hands"], batch_size=50)
    assert flat(batches) == [row for record in records for row in one_by_one(record)]


@pytest.mark.slow
def test_it_gives_the_decisions_that_were_played_under_any_rules():
    every = ["royal", "mzansi:players=4", "danish:players=3", *map(random_rules, range(25))]
    assert_read_as_played(
        [record_of(Game(rules, seed), [], random.Random(seed)) for seed, rules in enumerate(every)]
    )


def test_a_move_is_spelled_so_that_its_other_cards_still_fit():
    game = game_at("TS,KH/KC,QC", "AH,2H,2D,3H,3D,4H,6H,9H")
    assert_read_as_played([record_of(game, ["TS takes AH 2H 2D 3H 3D 4H 6H 9H"])])


@pytest.mark.slow
def test_it_reads_the_releases_tournament():
    assert_read_as_played(list(read_records(TOURNAMENT / "games.jsonl")), TOURNAMENT)


def test_a_saved_match_has_a_margin_for_each_deal_and_none_for_an_unfinished_one(tmp_path):
    game, greedy, deals = Game(seed=0), load("greedy", seed=0), []
    for _ in range(2):
        start = game.to_text()
        finish_deal(game, greedy)
        deals.append(DealRecord(start, tuple(str(move) for _, move in game.history)))
        game.next_deal()
    left = DealRecord(game.to_text(), (str(greedy.choose(game)),))
    path = tmp_path / "saved.jsonl"
    saved = GameRecord(game.rules, ("You", "greedy"), (*deals, left), game.score)
    path.write_text(saved.to_line() + "\n", "utf-8-sig", newline="\r\n")  # as Notepad leaves it
    assert_read_as_played([dataclasses.replace(saved, deals=tuple(deals))], path)
    for unfinished in (left, DealRecord(left.position, ())):
        assert not list(read_decisions(GameRecord(Rules(), ("a", "b"), (unfinished,), (0, 0))))


def test_views_stand_at_the_decision_and_know_the_moves_before_it():
    record = next(read_records(TOURNAMENT / "games.jsonl"))
    (batch,) = read_decisions(record)
    games = list(record.replay())
    for view in batch["views"]:
        game = games[len(view.history)]
        assert (view.history, view.hand) == (game.history, game.hands[game.turn])
    assert batch["views"]._logs.tobytes()[: 52 * 16] == bytes(52 * 16)  # no move of the future


def summary(batches):
    """What tells one decision from another, sorted."""
    return sorted(
        (bytes(np.asarray(observation)), int(action), str(player), float(margin))
        for batch in batches
        for observation, action, player, margin in zip(
            *(batch[name] for name in ("observation", "action", "player", "margin")), strict=True
        )
    )


@pytest.mark.slow
def test_players_batches_and_shuffling_only_choose_and_order_the_decisions(monkeypatch):
    whole = summary(read_decisions(TOURNAMENT))
    monkeypatch.setattr(decisions, "WINDOW", 7)
    for names in ("greedy", ["pretrained", "champion:simulations=20"]):
        chosen = [row for row in whole if row[2] in np.atleast_1d(names)]
        assert summary(read_decisions(TOURNAMENT, player=names)) == chosen != whole

    shuffled, orders = read_decisions(TOURNAMENT, batch_size=500, shuffle=True), []
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        batches = list(shuffled)
        orders.append(batches[0]["action"].tolist())
    assert orders[0] == orders[1] != orders[2] and summary(batches) == whole
    assert [len(batch["action"]) for batch in batches[:-1]] == [500] * (len(whole) // 500)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 2])
def test_a_data_loader_gives_each_decision_once(workers):
    data = read_decisions([TOURNAMENT] * 2, player="greedy", include="afterstates", shuffle=True)
    batches = list(DataLoader(data, batch_size=None, num_workers=workers))
    assert summary(batches) == summary(data)
    first = batches[0]
    assert first["afterstates"].features.dtype == first["observation"].dtype == torch.int8
    assert np.array_equal(first["views"].afterstates().features, first["afterstates"].features)


def reshuffled(record, moves, seat, rng):
    """A record with the same first `moves`, in which the cards that `seat` has not seen differ."""
    unseen = next(islice(record.replay(), moves, None)).view(seat).unseen
    for _ in range(200):
        swap = dict(zip(unseen, rng.sample(unseen, len(unseen)), strict=True))
        start = re.sub(
            r"\w\w", lambda word, s=swap: s.get(word[0], word[0]), record.deals[0].position
        )
        try:
            game = Game.from_text(start, record.rules)
            return record_of(game, record.deals[0].moves[:moves], rng)
        except IllegalMove:  # another seat's earlier move needed a card that it has lost
            continue
    return record


@pytest.mark.slow
def test_nothing_but_hidden_hands_depends_on_the_unseen_cards():
    changed = 0
    for seed in range(25):
        rng = random.Random(seed)
        record = record_of(Game(random_rules(seed), seed), [], rng)
        moves = rng.randrange(len(record.deals[0].moves) // 2)
        seat = next(islice(record.replay(), moves, None)).turn
        pair, seen, hidden = (record, reshuffled(record, moves + 1, seat, rng)), [], []
        for one in pair:
            (batch,) = read_decisions(one, player="abcd"[seat], include=ENCODINGS)
            assert "hidden_hands" not in batch
            del batch["margin"]  # which the later moves decide
            count = sum(len(view.history) <= moves for view in batch["views"])
            views = batch["views"][:count]
            seen.append(
                (flat([batch])[:count], as_bytes(views._states).tobytes(), views._logs.tobytes())
            )
            (batch,) = read_decisions(one, player="abcd"[seat], include="hidden_hands")
            hidden.append(batch["hidden_hands"][:count].tolist())
        assert seen[0] == seen[1]
        changed += hidden[0] != hidden[1]
    assert changed > 12


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(decisions, "WINDOW", 24)
    peaks = []
    for copies in (2, 2, 12):  # the first fills the caches
        (tmp_path / "games.jsonl").write_bytes((TOURNAMENT / "games.jsonl").read_bytes() * copies)
        tracemalloc.start()
        assert sum(1 for _ in read_decisions(tmp_path, batch_size=64)) > 40 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.05 * peaks[1]


@pytest.mark.parametrize(
    ("moves", "error", "words"),
    [
        (["3H flies"], NotationError, "is not a move"),
        (["9C trails"], IllegalMove, "not in the hand"),
        (["8S takes [8] 3D 5D"], IllegalMove, "no build of 8"),
        (["3H builds 8 with [2] [3] 5D"], IllegalMove, "no build of 2"),
        (["3H builds 8 with 5D", "8C takes 8H"], IllegalMove, r"add \[8\]"),
        (["8S takes 8H", "KC trails", "3H trails", "8C trails"] * 20, IllegalMove, "deal is over"),
    ],
)
def test_a_damaged_move_is_refused_with_its_place(moves, error, words, tmp_path):
    good = record_of(game_at("3H,8S/KC,8C", "3D,5D,8H"), [])
    (tmp_path / "games.jsonl").write_text(good.to_line() + with_moves(good, moves).to_line())
    with pytest.raises(error, match=f"games.jsonl, game 2, deal 1: .*{words}"):
        list(read_decisions(tmp_path))


@pytest.mark.parametrize(
    ("records", "options", "words"),
    [
        (RELEASE / "plain", {}, "--records"),
        (TOURNAMENT / "results.json", {}, "line 1"),
        ([], {}, "no records"),
        (os.devnull, {}, "no game"),
        (7, {}, "not a path"),
        ({"format": "results"}, {}, "not a path"),
        (TOURNAMENT, {"player": []}, "nobody"),
        (TOURNAMENT, {"player": "champion"}, "named 'champion'.*champion:simulations=20"),
        (TOURNAMENT, {"player": [0]}, "named '0'"),
        (TOURNAMENT, {"include": "hands"}, "hidden_hands"),
        (TOURNAMENT, {"batch_size": 0}, "at least 1"),
    ],
)
def test_bad_input(records, options, words):
    with pytest.raises(CasinoError, match=words):
        list(read_decisions(records, **options))


def test_a_loader_that_would_batch_again_is_told_not_to():
    with pytest.raises(CasinoError, match="batch_size=None"):
        next(iter(DataLoader(read_decisions(TOURNAMENT))))


def test_games_that_come_one_by_one_are_read_once_and_files_any_number_of_times():
    once = read_decisions(islice(read_records(TOURNAMENT / "games.jsonl"), 2))
    assert len(list(once)) == 1
    with pytest.raises(CasinoError, match="only once"):
        list(once)
    files = read_decisions(TOURNAMENT.glob("*.jsonl"), player="greedy")
    assert len(list(files)) == len(list(files)) > 0
