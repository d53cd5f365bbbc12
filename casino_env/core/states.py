"""Makes the arrays that the engine works on, from rules and seeds."""

import functools
import hashlib
import secrets
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..support.text import to_int
from .cards import card_set, deck_of
from .options import DECLARED, RuleOptions
from .rules import bits
from .rules.layout import LOG_SIZE, MOVE, NOBODY, OBSERVED_OPTIONS, STATE

Records = NDArray[np.void]


@functools.lru_cache(maxsize=256)
def _blank_game(rules: RuleOptions) -> Records:
    options = {name: option.number(getattr(rules, name)) for name, option in DECLARED.items()}
    casinos = bits.LITTLE_CASINO | bits.BIG_CASINO
    special = ((bits.ACES, rules.ace), (casinos, rules.casinos))
    face_values = 0 if rules.face_values else 0b111 << 11
    sum_values = bits.ALL_VALUES & ~face_values
    derived = {
        "deck_cards": card_set(deck_of(rules)),
        "valued_cards": bits.ALL_CARDS if rules.face_values else bits.NUMBER_CARDS,
        "low_cards": bits.ALL_CARDS - sum(cards for cards, way in special if way == "high"),
        "high_cards": sum(cards for cards, way in special if way != "low"),
        "sum_values": sum_values,
        "build_values": sum_values if rules.building else 0,
        "sides": rules.sides,
        "side_mask": 1 if rules.partnerships else 3,
        "observed": [min(value, 127) for value in options.values()][:OBSERVED_OPTIONS],
    }
    game = np.zeros(1, STATE)
    for name, value in (options | derived).items():
        game["rules"][name] = value
    game["pile_top"] = game["last"] = game["winner"] = NOBODY
    return game


def new_games(rules: RuleOptions, count: int) -> tuple[Records, Records]:
    """States, shape (count,), and their logs, with no cards dealt."""
    games = np.zeros(count, STATE)
    as_bytes(games)[:] = as_bytes(_blank_game(rules))
    return games, np.zeros((count, LOG_SIZE), MOVE)


def as_bytes(records: Records) -> NDArray[np.uint8]:
    """The same memory with a row of bytes a record. NumPy copies records field by field, slowly."""
    return records.view(np.uint8).reshape(len(records), records[:1].nbytes)


def copy_rows(records: Records, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Records:
    chosen = as_bytes(records)[rows]
    chosen = chosen.copy() if isinstance(rows, slice) else chosen
    return chosen.view(records.dtype).reshape(len(chosen), *records.shape[1:])


def check_seed(seed: object) -> int:
    """A seed as a number; a fresh one for None."""
    if type(seed) is int and 0 <= seed < 2**256:
        return seed
    return secrets.randbits(63) if seed is None else to_int(seed, "seed", 0, 2**256)


def seed_keys(seeds: Sequence[int | None]) -> NDArray[np.int64]:
    """Two keys for each seed, shape (N, 2). They are hashes, so neither tells of the other."""
    digests = (hashlib.blake2b(b"%d" % check_seed(s), digest_size=16).digest() for s in seeds)
    return np.frombuffer(b"".join(digests), "<i8").astype(np.int64).reshape(-1, 2)


def seed_games(
    games: Records, seeds: Sequence[int | None], rows: list[int] | slice = slice(None)
) -> None:
    """Fix every deck of each game, and the random numbers that its agents are given."""
    games["deck_key"][rows], games["noise_key"][rows] = seed_keys(seeds).T
    games["match"][rows] = 0
