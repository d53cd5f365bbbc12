"""`read_decisions`: the decisions of recorded games, in batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info
from torch.utils.data._utils.collate import default_collate_fn_map

from casino_env import CasinoError, Rules, Views
from casino_env.core.rules.bits import CARDS
from casino_env.core.rules.layout import MOVE, STATE
from casino_env.envs.runner.one_seat import read_include
from casino_env.support.text import (
    advice,
    exists,
    printable,
    quoted,
    quoted_path,
    to_bool,
    to_int,
    to_path,
)

from ..arena.records import GameRecord, read_records
from .replay import Columns, Deal, Replay

__all__ = ["read_decisions"]

Source = str | Path | GameRecord
WINDOW = 512  # deals that are replayed, and shuffled, together
MAX_BATCH = 1_000_000
_NAMES_OFFERED = 20  # in the message about a player who is not there

_EXTRAS = {
    "history": lambda views, _: views.histories(),
    "previews": lambda views, _: views.previews(),
    "afterstates": lambda views, _: views.afterstates(),
    "hidden_hands": lambda _, hands: ((hands[..., None] >> np.arange(CARDS)) & 1).astype(np.int8),
}


def read_decisions(
    records: Source | Iterable[Source],
    *,
    player: str | Iterable[str] | None = None,
    include: str | Sequence[str] = (),
    batch_size: int = 1024,
    shuffle: bool = False,
) -> IterableDataset[dict[str, Any]]:
    """Every decision of some recorded games, as batches of arrays to learn from.

    Deals that were not played to their end have no margin, and are left out.

    Args:
        records: A tournament's folder or its `games.jsonl`, a saved game, a `GameRecord`, or any
            number of those.
        player: A name, or several: only their decisions are read.
        include: Any of `"history"`, `"previews"` and `"afterstates"`, as `Views` gives them, and
            `"hidden_hands"`: int8 (N, 3, 52), 1 for each card of the seats to the mover's left.
            Those are targets for a belief model: a policy that reads them cheats.
        batch_size: N. The last batch is smaller, and so is the last before the rules change.
        shuffle: Whether to mix the decisions of every 512 deals, with torch's random generator.

    Returns:
        An iterable that reads the records anew for each pass, and that
            `DataLoader(..., batch_size=None)` takes, with any number of workers. A batch is a dict
            of what `include` names and of `views`, a `Views`; `observation`, int8 (N, 433);
            `action_mask`, int8 (N, 305); `action` and `seat`, int64 (N,); `player`, str (N,); and
            `margin`, float32 (N,), the mover's at the end of the deal.

    Raises:
        CasinoError: A file is missing or an argument cannot be used. While reading: a record is
            damaged, the files hold no game, or none has the `player`.
    """
    names = player if isinstance(player, Iterable) and not isinstance(player, str) else [player]
    if not (players := set(map(str, names))):
        raise CasinoError("player names nobody. Leave it out to read every seat.")
    return _Decisions(
        _read_sources(records),
        None if player is None else players,
        read_include(include, list(_EXTRAS)),
        to_int(batch_size, "batch_size", 1, MAX_BATCH),
        to_bool(shuffle, "shuffle"),
    )


class _Decisions(IterableDataset[dict[str, Any]]):
    def __init__(
        self,
        sources: Iterable[Path | GameRecord],
        players: set[str] | None,
        include: list[str],
        batch_size: int,
        shuffle: bool,
    ) -> None:
        self._sources, self._players, self._include = sources, players, include
        self._batch_size, self._shuffle = batch_size, shuffle
        self._read_before = False

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = get_worker_info()
        if isinstance(self._sources, Iterator) and (worker or self._read_before):
            raise CasinoError(
                "An iterator of records can be read only once, and not by a DataLoader's workers. "
                "Give read_decisions a file, or a list."
            )
        self._read_before = True
        share = (worker.id, None, worker.num_workers) if worker else (None,)
        for rules, pairs in groupby(islice(self._deals(), *share), itemgetter(0)):
            for columns in self._cut(rules, map(itemgetter(1), pairs)):
                yield self._batch(rules, columns)

    def _deals(self) -> Iterator[tuple[Rules, Deal]]:
        """Those in which a wanted player takes part."""
        missing, others, game = set(self._players or ()), set[str](), None
        for place, game in _games(self._sources):
            wanted = [self._players is None or name in self._players for name in game.players]
            if missing:
                missing.difference_update(game.players)
                others.update(game.players if len(others) < _NAMES_OFFERED else ())
            for number, deal in enumerate(game.deals if any(wanted) else (), 1):
                where = f"{place}, deal {number}"
                yield game.rules, Deal(deal, game.players, wanted, where, game.in_match)
        if game is None:
            raise CasinoError("The records hold no game. A tournament writes them with --records.")
        if missing:
            name = min(missing)
            fix = printable(advice(name, sorted(others)))
            raise CasinoError(f"No game has a player named {quoted(name)}. {fix}")

    def _cut(self, rules: Rules, deals: Iterator[Deal]) -> Iterator[Columns]:
        """The decisions of some deals, `batch_size` at a time."""
        pieces, room = [], self._batch_size
        while window := list(islice(deals, WINDOW)):
            replay = Replay(rules, window)
            order = np.arange(len(replay))
            if self._shuffle:
                order = torch.randperm(len(replay), device="cpu").numpy()
            while len(order):
                numbers, order = order[:room], order[room:]
                pieces.append(replay.take(numbers))
                if not (room := room - len(numbers)):
                    yield _joined(pieces)
                    pieces, room = [], self._batch_size
        if pieces:
            yield _joined(pieces)

    def _batch(self, rules: Rules, columns: Columns) -> dict[str, Any]:
        states, logs, hands = (columns.pop(name) for name in ("states", "logs", "hands"))
        views = Views(rules, states.view(STATE)[:, 0], logs.view(MOVE))
        observations, masks = views.observe()
        extras = {name: _EXTRAS[name](views, hands) for name in self._include}
        return (
            {"views": views, "observation": observations, "action_mask": masks} | columns | extras
        )


def _refuse_to_stack(*batches: object, **options: object) -> NoReturn:
    raise CasinoError(
        "read_decisions makes the batches itself. Give it the batch_size, and give the DataLoader "
        "batch_size=None."
    )


default_collate_fn_map[Views] = _refuse_to_stack  # the hook that `default_collate` documents


def _joined(pieces: list[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def _read_sources(records: Any) -> Iterable[Path | GameRecord]:
    """A list, unless they are games that come one by one and may not fit in memory."""
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        records = [records]
    sources = map(_read_source, records)
    if (first := next(sources, None)) is None:
        raise CasinoError("There are no records to read. Give a games.jsonl, or its folder.")
    if isinstance(records, Iterator) and isinstance(first, GameRecord):
        return chain([first], sources)
    return [first, *sources]


def _read_source(source: object) -> Path | GameRecord:
    if isinstance(source, GameRecord):
        return source
    path = to_path(source).absolute()
    if exists(path) and path.is_dir():
        path /= "games.jsonl"
    if not exists(path):
        raise CasinoError(
            f"There is no file {quoted_path(path)}. A tournament writes games.jsonl with --records."
        )
    return path


def _games(sources: Iterable[Path | GameRecord]) -> Iterator[tuple[str, GameRecord]]:
    """Each game, after the words for where it is."""
    for index, source in enumerate(sources, 1):
        if isinstance(source, GameRecord):
            yield f"Record {index}", source
        else:
            name = printable(source)
            for number, game in enumerate(read_records(source), 1):
                yield f"{name}, game {number}", game
