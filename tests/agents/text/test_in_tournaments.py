import json
import zlib
from dataclasses import replace

import pytest

from casino_agents import evaluate
from casino_agents.arena import records
from casino_agents.arena.records import DealRecord, GameRecord, read_records
from casino_agents.arena.request import Request
from casino_agents.text.exchange import Exchange
from casino_agents.text.prompt import write_prompt
from casino_env import CasinoError, Game
from tests.helpers import text_bots
from tests.helpers.tournaments import play

BOTS = f"text:{text_bots.__file__}"


def counts(results):
    return next(bot["text"] for bot in results["bots"] if "text" in bot)


@pytest.mark.slow
def test_calls_are_counted_and_recorded_across_a_stop_and_an_addition(tmp_path):
    spec, settings = f"{BOTS}:second_try:parallel=1", {"out": tmp_path, "workers": 1}
    begun = {"rules": "mini10:target=9", "matches": 4, "seed": 1, "records": True}
    stop = lambda progress: progress.played == 0  # noqa: E731
    assert not evaluate([spec, "greedy"], callback=stop, **begun, **settings).finished
    with pytest.raises(CasinoError, match="names code"):
        evaluate(resume=True, **settings)
    evaluate([spec, "greedy"], resume=True, **begun, **settings)
    results = evaluate(add=["random"], trust=True, **settings)

    moves, games = 0, list(read_records(tmp_path / "games.jsonl"))
    assert max(len(game.deals) for game in games) > 1
    for game in games:
        for number, deal in enumerate(game.deals):
            tables = list(game.replay(number))[:-1]
            own = [n for n, table in enumerate(tables) if game.players[table.turn] == spec]
            assert [one.move for one in deal.exchanges] == sorted(own * 2)
            for refused, played in zip(deal.exchanges[::2], deal.exchanges[1::2], strict=True):
                assert refused.prompt == write_prompt(tables[refused.move].view())
                assert refused.error in played.prompt
                assert deal.moves[played.move].lower() in played.reply
            moves += len(own)
    assert counts(results) == {
        "prompt_version": 1,
        "calls": 2 * moves,
        "retries": moves,
        "illegal_replies": moves,
        "failed_calls": 0,
        "random_moves": 0,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "kind"), [("raise", "error"), ("hang", "timeout"), ("crash", "crash")]
)
def test_a_bad_call_costs_only_its_own_game(how, kind, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-0123456789abcdef")
    spec = f"{BOTS}:troubled:how={how},pause=0"
    outcome = play(spec, "greedy", rules="mini10", decks=6, records=True, reply_limit=2)
    lines = records_of(outcome)
    games = [GameRecord.from_line(line) for line in lines]
    doomed = [
        game.players[(first := next(game.replay())).turn] == "A"
        and text_bots.unlucky(write_prompt(first.view()))
        for game in games
    ]
    assert 0 < sum(doomed) < 6
    assert [game.forfeit and game.forfeit["kind"] for game in games] == [
        kind if lost else None for lost in doomed
    ]
    assert "sk-0" not in f"{lines} {outcome.forfeits}"


def records_of(outcome):
    return zlib.decompress(outcome.records).splitlines()


@pytest.mark.slow
def test_parallel_limits_the_whole_tournament(tmp_path):
    spec = f"{BOTS}:counted:log={tmp_path / 'log'},parallel=3"
    results = evaluate([spec, "greedy"], rules="mini8", deals=12, workers=2, out=tmp_path / "out")
    calls = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert counts(results)["calls"] == len(calls)
    assert len({worker for worker, _ in calls}) == 1
    assert max(int(waiting) for _, waiting in calls) <= 3


def test_the_time_limit_suits_a_reply_unless_the_user_gives_one(tmp_path):
    def limit(*agents, **flags):
        return Request.of(agents, **flags).plan().reply_limit

    agents = [f"{BOTS}:longest", "greedy"]
    (file := tmp_path / "own.yaml").write_text(json.dumps({"agents": agents, "time_limit": 7}))
    assert limit(*agents) == limit("ladder", add=agents[:1]) == 120
    assert limit(*agents, time_limit=10) == 10
    assert (limit(str(file)), limit(str(file), time_limit=3)) == (7, 3)


def test_a_record_fits_its_limit_and_refuses_damaged_exchanges(monkeypatch):
    game = Game(seed=0)
    deal = DealRecord(game.to_text(), (), (Exchange(0, "Well?", "é" * 9000 + " Move: 1", None),))
    record = GameRecord(game.rules, ("A", "B"), (deal,), (0, 0))
    line = record.to_line()
    assert GameRecord.from_line(line) == record
    assert "exchanges" not in replace(record, deals=(replace(deal, exchanges=()),)).to_line()
    for good, bad in (('"move":0', '"move":1'), ('"Well?"', "3"), ('"error":null', '"error":[]')):
        with pytest.raises(CasinoError, match="record"):
            GameRecord.from_line(line.replace(good, bad))
    monkeypatch.setattr(records, "MAX_LINE", 5000)
    line = record.to_line()
    assert len(line) < 5000
    (kept,) = GameRecord.from_line(line).deals[0].exchanges
    assert kept.prompt == "Well?"
    assert kept.reply.endswith("Move: 1")
    assert "characters left out" in kept.reply
