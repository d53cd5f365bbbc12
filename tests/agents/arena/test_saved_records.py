"""Records as editors and shells save them again give the same games, in every reader."""

import dataclasses
import json

import numpy as np
import pytest

from casino_agents import read_decisions
from casino_agents.arena import records
from casino_agents.arena.records import DealRecord, GameRecord, read_records
from casino_agents.cli.record_file import open_records
from casino_env import CasinoError, Game, Rules
from tests.helpers.card_table import recorded
from tests.helpers.games import playout


def record(seed):
    moves = tuple(str(move) for _, move in playout("mini10", seed))
    deal = DealRecord(Game("mini10", seed=seed).to_text(), moves)
    return GameRecord(Rules.load("mini10"), ("Zoë {[", "\u2028b"), (deal,), (seed, 0))


@pytest.fixture(scope="module")
def games():
    return [record(seed) for seed in range(12)]


def dumped(games, **style):
    return [json.dumps(json.loads(game.to_line()), ensure_ascii=False, **style) for game in games]


LAYOUTS = {
    "lines": lambda games: "\n".join(dumped(games)) + "\n",
    "blank lines": lambda games: "\n" + " \n\n".join(dumped(games)),
    "run together": lambda games: "".join(dumped(games)) + "\n",
    "indented": lambda games: "\n".join(dumped(games, indent="\t", sort_keys=True)),
    "one indented": lambda games: "\n".join(dumped(games[:3]) + dumped(games[3:], indent=0)),
    "list": lambda games: f"[{', '.join(dumped(games))}]",
    "indented list": lambda games: json.dumps(list(map(json.loads, dumped(games))), indent=2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_every_reader_gets_the_same_games(games, layout, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE", 2001)  # so that games straddle the pieces read
    path = tmp_path / "games.jsonl"
    path.write_bytes(LAYOUTS[layout](games).replace("\n", "\r\n").encode(encoding))
    assert list(read_records(path)) == games
    with open_records(str(path)) as file:
        assert [file[number] for number in reversed(range(len(file)))] == games[::-1]
        assert [one.outcome.points for one in file.summaries] == [game.points for game in games]
    (read,), (clean,) = read_decisions(path), read_decisions(games)
    assert np.array_equal(read["observation"], clean["observation"])


@pytest.mark.parametrize("indent", [None, 2])
def test_damage_is_named_by_its_line_and_spares_the_other_games(games, indent, tmp_path):
    texts = dumped(games[:3], indent=indent)
    path, line = tmp_path / "games.jsonl", texts[0].count("\n") + 2
    for damaged, cause in ((texts[1][:200].encode(), "cut short"), (b'{"a": "\xe9"}', "UTF-8")):
        path.write_bytes(b"\n".join([texts[0].encode(), damaged, texts[2].encode()]))
        with pytest.raises(CasinoError, match=f"line {line}: .*{cause}"):
            list(read_records(path))
        with open_records(str(path)) as file:
            assert (len(file), file[0], file[2]) == (3, games[0], games[2])


@pytest.mark.parametrize("in_match", [True, False])
def test_the_views_of_a_record_know_whether_it_was_a_match(in_match):
    written = dataclasses.replace(recorded("classic:target=1", ["greedy"] * 2), in_match=in_match)
    read = GameRecord.from_line(written.to_line())
    assert read == written and next(read.replay()).view().in_match == in_match
    assert {view.in_match for view in next(iter(read_decisions(read)))["views"]} == {in_match}


@pytest.mark.parametrize(
    ("deck", "deals", "in_match"), [(0, 1, False), (0, 2, True), (None, 1, True)]
)
def test_an_earlier_record_shows_whether_it_was_a_match(deck, deals, in_match):
    fields = json.loads(recorded("classic", ["greedy"] * 2, deals=deals).to_line())
    del fields["in_match"]
    assert GameRecord.from_line(json.dumps(fields | {"deck": deck})).in_match == in_match
