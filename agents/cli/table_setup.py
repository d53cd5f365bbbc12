"""Gives the card table its bots, its advisor and the format of its records."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, cast

from casino_env import CasinoError, Game, Rules
from casino_env.play.lobby import Advisor, Bot, Lobby, RecordedDeal
from casino_env.specs import load
from casino_env.support.text import printable, to_path

from ..arena.records import MAX_LINE, DealRecord, GameRecord

_BUILT_IN = {
    "champion": "the strongest",
    "pretrained": "on instinct",
    "mcts": "thinks ahead",
    "greedy": "just grabs",
    "random": "plays anything",
}


def open_lobby(opponents: Sequence[str], rules: Rules | None, seed: int | None) -> Lobby:
    """The opponents are loaded once here, so that a bad spec fails before anybody sits down."""
    agents = [load(spec, rules) for spec in opponents]
    import torch

    torch.set_num_threads(1)
    bots = {
        printable(spec): Bot(_BUILT_IN.get(spec, "your choice"), partial(load, spec))
        for spec in (*opponents, *_BUILT_IN)
    }
    rules = rules or Rules.load(getattr(agents[0], "trained_on", "classic"))
    return Lobby(bots, list(map(printable, opponents)), _advisor, write_record, rules, seed)


def warm_up() -> None:
    """Load or compile the kernels now, and not in the middle of somebody's first game."""
    game, greedy = Game("classic", seed=0), load("greedy")
    champion = load("champion:simulations=20", game.rules, 0)
    for spec in ("random", "mcts:simulations=2"):
        load(spec).choose(game)
    while not game.deal_over:
        if len(game.history) in (1, 44):  # a search, and a solved endgame
            champion.choose(game)
            cast(Advisor, champion).move_values(game.view(), [next(game.legal_moves())])
        game.play(greedy.choose(game))
    assert game.score_sheet


def write_record(
    rules: Rules, players: tuple[str, ...], deals: Sequence[RecordedDeal], score: tuple[int, ...]
) -> str:
    recorded = tuple(DealRecord(deal.position, tuple(deal.moves)) for deal in deals)
    return GameRecord(rules, players, recorded, score).to_line()


class RecordFile:
    """Holds only where each game starts, as a tournament's records can outgrow memory."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._starts, self._lines = array("q"), array("q")
        start = 0
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
            if line.strip():
                if not self._starts:  # so that some other file is refused at once
                    self._parse(line, number)
                self._starts.append(start)
                self._lines.append(number)
            start += len(line)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, game: int) -> GameRecord:
        self._file.seek(self._starts[game])
        return self._parse(self._file.readline(MAX_LINE), self._lines[game])

    def _parse(self, line: bytes, number: int) -> GameRecord:
        try:
            return GameRecord.from_line(line)
        except CasinoError as error:
            raise CasinoError(f"{printable(self._name)}, line {number}: {error}") from None


@contextmanager
def open_records(name: str) -> Iterator[RecordFile]:
    with to_path(name).open("rb") as file:
        if file.seekable():
            yield RecordFile(file, name)
            return
        with TemporaryFile() as copy:  # of a pipe
            copyfileobj(file, copy)
            copy.seek(0)
            yield RecordFile(copy, name)


def _advisor(rules: Rules, seed: int) -> Advisor:
    return cast(Advisor, load("champion", rules, seed))
