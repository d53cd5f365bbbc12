"""A position as one line of text."""

import re
from collections import Counter
from typing import Any

from ..core.cards import NAMES, card_names, card_set, members, parse_card
from ..core.rules.layout import NOBODY
from ..core.rules.one_game import settle_position
from ..core.rules.packing import splits_into_groups
from ..core.states import Records, new_games
from ..errors import NotationError
from ..rules import Rules
from ..support.text import quoted

FIELDS = ("hands", "table", "builds", "piles", "stock", "turn", "dealer", "last", "sweeps", "score")
MAX_LENGTH = 2000
_MAX_SWEEPS, _MAX_SCORE = 52, 1_000_000

Build = tuple[int, int, list[int]]  # value, owner, cards


def pile_cards(g: Any, seat: int) -> tuple[str, ...]:
    """A seat's pile, top card first."""
    cards, card, under = [], int(g["pile_top"][seat]), g["under"].tolist()
    while card != NOBODY:
        cards.append(NAMES[card])
        card = under[card]
    return tuple(cards)


def build_owners(g: Any) -> dict[int, int]:
    """The owner of each build, by ascending value."""
    owners = {value: seat for seat, values in enumerate(g["owned"]) for value in members(values)}
    return dict(sorted(owners.items()))


def write_position(g: Any, rules: Rules) -> str:
    seats = range(rules.players)
    builds = (
        f"{value}@{owner}:{_listed(card_names(g['builds'][value]))}"
        for value, owner in build_owners(g).items()
    )
    values = (
        "/".join(_listed(card_names(g["hands"][seat])) for seat in seats),
        _listed(card_names(g["table"])),
        ";".join(builds) or "-",
        "/".join(_listed(pile_cards(g, seat)) for seat in seats),
        _listed(tuple(NAMES[card] for card in g["stock"][: g["stock_size"]][::-1])),
        g["turn"],
        g["dealer"],
        "-" if g["last"] == NOBODY else g["last"],
        "/".join(map(str, g["sweeps"][: rules.players])),
        "/".join(map(str, g["score"][: rules.sides])),
    )
    return " ".join(f"{name}={value}" for name, value in zip(FIELDS, values, strict=True))


def read_position(text: str, rules: Rules) -> Records:
    """The STATE array, of one game, that a position describes. It has no seed yet."""
    fields = _split_fields(text)
    last_seat = rules.players - 1
    hands = [_cards(part) for part in _parts(fields, "hands", rules.players)]
    piles = [_cards(part) for part in _parts(fields, "piles", rules.players)]
    table, stock = _cards(fields["table"]), _cards(fields["stock"])
    builds = _builds(fields["builds"], last_seat)
    turn, dealer = (_number(fields[name], name, last_seat) for name in ("turn", "dealer"))
    _check_deck([*hands, *piles, table, stock, *(cards for _, _, cards in builds)], rules)
    _check_sizes([len(hand) for hand in hands], len(stock), turn, dealer, rules)
    _check_builds(builds, rules)

    games, _ = new_games(rules, 1)
    g = games[0]
    for seat, (hand, pile) in enumerate(zip(hands, piles, strict=True)):
        g["hands"][seat], g["hand_sizes"][seat] = card_set(hand), len(hand)
        g["piles"][seat], g["pile_top"][seat] = card_set(pile), pile[0] if pile else NOBODY
        g["under"][pile] = [*pile[1:], NOBODY][: len(pile)]
    for value, owner, cards in builds:
        g["builds"][value] = card_set(cards)
        g["owned"][owner] |= 1 << value
        g["standing"] |= 1 << value
        g["multiple"] |= (sum(card // 4 + 1 for card in cards) != value) << value
    g["table"], g["face_down"] = card_set(table), sum(map(card_set, [*hands, stock]))
    g["stock"][: len(stock)], g["stock_size"] = stock[::-1], len(stock)
    g["turn"], g["dealer"] = turn, dealer
    g["last"] = NOBODY if fields["last"] == "-" else _number(fields["last"], "last", last_seat)
    for name, count, most in (
        ("sweeps", rules.players, _MAX_SWEEPS),
        ("score", rules.sides, _MAX_SCORE),
    ):
        g[name][:count] = [_number(part, name, most) for part in _parts(fields, name, count)]
    if (seat := settle_position(games)) >= 0:
        raise NotationError(
            f"Seat {seat} does not hold a separate card to take each build that it owns. "
            "Change its hand, or the owner."
        )
    return games


def _listed(cards: tuple[str, ...]) -> str:
    return ",".join(cards) or "-"


def _split_fields(text: str) -> dict[str, str]:
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise NotationError(f"A position is one line of text, at most {MAX_LENGTH:,} characters.")
    pairs = [word.partition("=") for word in text.split()]
    for name, (key, equals, _) in zip(FIELDS, [*pairs, ("", "", "")], strict=False):
        if key.lower() != name or not equals:
            raise NotationError(
                f"Expected {name}= in the position, and found {quoted(key) if key else 'nothing'}. "
                f"The fields are, in order and with no spaces inside: {' '.join(FIELDS)}."
            )
    if len(pairs) > len(FIELDS):
        raise NotationError(f"The position goes on after score=. Remove {quoted(pairs[-1][0])}.")
    return {name: value for name, (_, _, value) in zip(FIELDS, pairs, strict=True)}


def _parts(fields: dict[str, str], name: str, count: int) -> list[str]:
    parts = fields[name].split("/")
    if len(parts) != count:
        raise NotationError(
            f"{name}= has {len(parts)} parts, and these rules need {count}, separated by '/'."
        )
    return parts


def _cards(text: str) -> list[int]:
    return [] if text == "-" else [parse_card(word) for word in text.split(",")]


def _number(text: str, name: str, most: int) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) > most:
        raise NotationError(f"{name} must be a number from 0 to {most:,}, not {quoted(text)}.")
    return int(text)


def _builds(text: str, last_seat: int) -> list[Build]:
    builds = []
    for part in [] if text == "-" else text.split(";"):
        match = re.fullmatch("([^@]*)@([^:]*):(.*)", part)
        if not match:
            raise NotationError(f"{quoted(part)} is not a build. Write it like 8@0:2C,6H.")
        value = _number(match[1], "A build's value", 16)
        builds.append((value, _number(match[2], "A build's owner", last_seat), _cards(match[3])))
    return builds


def _check_deck(places: list[list[int]], rules: Rules) -> None:
    seen = Counter(card for place in places for card in place)
    for wrong, problem in (
        ([c for c in seen if c >= rules.deck], f"has cards outside a deck of {rules.deck}"),
        ([c for c in seen if seen[c] > 1], "repeats"),
        ([c for c in range(rules.deck) if c not in seen], "is missing"),
    ):
        if wrong:
            names = _listed(card_names(card_set(wrong)))
            raise NotationError(f"The position {problem}: {names}. Name each card exactly once.")


def _check_sizes(sizes: list[int], stock: int, turn: int, dealer: int, rules: Rules) -> None:
    order = [(dealer + 1 + i) % rules.players for i in range(rules.players)]
    moved = order[: order.index(turn)]
    expected = [sizes[turn] - (seat in moved) for seat in range(rules.players)]
    if max(sizes) > rules.hand_size:
        raise NotationError(f"A hand has {max(sizes)} cards, and hand_size is {rules.hand_size}.")
    if sizes != expected:
        raise NotationError(
            f"Hand sizes {'/'.join(map(str, sizes))} are impossible with turn={turn} and "
            f"dealer={dealer}. Play starts at the dealer's left, and those who have moved in this "
            "round hold one card fewer."
        )
    if stock % (rules.players * rules.hand_size):
        raise NotationError(
            f"A stock of {stock} does not deal out: it must be a multiple of "
            f"{rules.players * rules.hand_size}."
        )
    if stock and not sizes[turn]:
        raise NotationError("The hands are empty and the stock is not. Deal the next hands.")


def _check_builds(builds: list[Build], rules: Rules) -> None:
    if builds and not rules.building:
        raise NotationError("The position has a build, and building is off in these rules.")
    if len({value for value, _, _ in builds}) < len(builds):
        raise NotationError("Two builds have the same value. Join them into one.")
    if rules.one_build and len({owner for _, owner, _ in builds}) < len(builds):
        raise NotationError("A seat owns two builds, and one_build allows one.")
    for value, _, cards in builds:
        faces = not rules.face_values and (max(cards, default=0) >= 40 or value in (11, 12, 13))
        if faces or value < 1 or len(cards) < 2 or not splits_into_groups(card_set(cards), value):
            raise NotationError(
                f"The build of {value} is impossible. It needs at least two cards, all in groups "
                f"that add up to {value}, a value that some card can capture."
            )
