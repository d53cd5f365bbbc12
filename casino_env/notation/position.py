"""A position as one line of text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..core.cards import NAMES, NUMBERS, card_names, card_set, deck_of, members, parse_card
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
_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905
_SUIT_WORDS = ("spades", "hearts", "diamonds", "clubs")
_BETWEEN_NUMBERS = re.compile(r"(?<=[0-9]) *[-:\u2010-\u2015\u2212 ] *(?=[0-9])")  # as in 12-9

Build = tuple[int, int, list[int]]  # value, owner, cards


class Position(NamedTuple):
    """The fields of a position, with cards as numbers. Piles and the stock start at the top."""

    hands: list[list[int]]
    table: list[int]
    builds: list[Build]
    piles: list[list[int]]
    stock: list[int]
    turn: int
    dealer: int
    last: int
    sweeps: list[int]
    score: list[int]


def pile_cards(g: Any, seat: int) -> tuple[str, ...]:
    """A seat's pile, top card first."""
    cards, card, under = [], int(g["pile_top"][seat]), g["under"].tolist()
    while card != NOBODY:
        cards.append(NAMES[card])
        card = under[card]
    return tuple(cards)


def build_owners(g: Any) -> dict[int, int]:
    """The owner of each build, by ascending value."""
    owned = g["owned"].tolist()
    owners = {value: seat for seat, values in enumerate(owned) for value in members(values)}
    return dict(sorted(owners.items()))


def write_position(g: Any, rules: Rules, viewer: int | None = None) -> str:
    """A STATE record as text. For a `viewer`, `?` stands for what that seat cannot see."""
    seats = range(rules.players)
    hands = (
        card_names(g["hands"][seat]) if viewer in (None, seat) else "?" * int(g["hand_sizes"][seat])
        for seat in seats
    )
    builds = (
        f"{value}@{owner}:{_listed(card_names(g['builds'][value]))}"
        for value, owner in build_owners(g).items()
    )
    stock = [NAMES[c] for c in g["stock"][: g["stock_size"]][::-1]] if viewer is None else "?"
    values = (
        "/".join(map(_listed, hands)),
        _listed(card_names(g["table"])),
        ";".join(builds) or "-",
        "/".join(_listed(pile_cards(g, seat)) for seat in seats),
        _listed(stock),
        int(g["turn"]),
        int(g["dealer"]),
        "-" if g["last"] == NOBODY else int(g["last"]),
        "/".join(map(str, g["sweeps"].tolist()[: rules.players])),
        "/".join(map(str, g["score"].tolist()[: rules.sides])),
    )
    text = " ".join(f"{name}={value}" for name, value in zip(FIELDS, values, strict=True))
    hand_tells = viewer is None or g["hand_sizes"][viewer]
    return text if hand_tells else f"{text} seat={viewer}"


def read_position(text: str, rules: Rules) -> Records:
    """The STATE array, of one game, that a position describes. It has no seed yet."""
    fields = _split_fields(text)
    last_seat = rules.players - 1
    hands = [_cards(part) for part in read_parts(fields, "hands", rules.players)]
    piles = [_cards(part) for part in read_parts(fields, "piles", rules.players)]
    table, stock = _cards(fields["table"]), _cards(fields["stock"])
    listed = [] if fields["builds"] == "-" else fields["builds"].split(";")
    builds = [read_build(part, last_seat, _cards) for part in listed]
    turn, dealer = (read_number(fields[name], name, last_seat) for name in ("turn", "dealer"))
    check_deck([*hands, *piles, table, stock, *(cards for _, _, cards in builds)], rules)
    check_sizes([len(hand) for hand in hands], len(stock), turn, dealer, rules)
    check_builds(builds, rules)
    last = NOBODY if fields["last"] == "-" else read_number(fields["last"], "last", last_seat)
    sweeps, score = read_sweeps(fields, rules), read_score(fields, rules)

    games = lay_out(
        Position(hands, table, builds, piles, stock, turn, dealer, last, sweeps, score), rules
    )
    settle(games)
    return games


def lay_out(position: Position, rules: Rules) -> Records:
    """The STATE array, of one game, with every card in its place. `settle` finishes it."""
    games, _ = new_games(rules, 1)
    g, stock = games[0], position.stock
    for seat, (hand, pile) in enumerate(zip(position.hands, position.piles, strict=True)):
        g["hands"][seat], g["hand_sizes"][seat] = card_set(hand), len(hand)
        g["piles"][seat], g["pile_top"][seat] = card_set(pile), pile[0] if pile else NOBODY
        g["under"][pile] = [*pile[1:], NOBODY][: len(pile)]
    for value, owner, cards in position.builds:
        g["builds"][value] = card_set(cards)
        g["owned"][owner] |= 1 << value
        g["standing"] |= 1 << value
        g["multiple"] |= (sum(card // 4 + 1 for card in cards) != value) << value
    g["table"] = card_set(position.table)
    g["face_down"] = sum(map(card_set, [*position.hands, stock]))
    g["stock"][: len(stock)], g["stock_size"] = stock[::-1], len(stock)
    g["turn"], g["dealer"], g["last"] = position.turn, position.dealer, position.last
    g["sweeps"][: rules.players], g["score"][: rules.sides] = position.sweeps, position.score
    return games


def settle(games: Records) -> None:
    """Note what the builds prove of their owners' hands, and score a finished deal."""
    if (seat := settle_position(games)) >= 0:
        raise NotationError(
            f"Seat {seat} does not hold a separate card to take each build that it owns. "
            "Change its hand, or the owner."
        )


def _listed(cards: Iterable[str]) -> str:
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


def read_parts(fields: dict[str, str], name: str, count: int) -> list[str]:
    parts = fields[name].split("/")
    if len(parts) != count:
        raise NotationError(
            f"{name}= has {len(parts)} parts, and these rules need {count}, separated by '/'."
        )
    return parts


def _cards(text: str) -> list[int]:
    words = [] if text == "-" else text.split(",")
    return [NUMBERS[word] if word in NUMBERS else parse_card(word) for word in words]


def read_number(text: str, name: str, most: int) -> int:
    if not re.fullmatch(" *[0-9]{1,9} *", text) or int(text) > most:
        raise NotationError(f"{name} must be a number from 0 to {most:,}, not {quoted(text)}.")
    return int(text)


def read_sweeps(fields: dict[str, str], rules: Rules) -> list[int]:
    return _read_numbers(fields["sweeps"], "sweeps", rules.players, _MAX_SWEEPS)


def read_score(fields: dict[str, str], rules: Rules) -> list[int]:
    return _read_numbers(fields["score"], "score", rules.sides, _MAX_SCORE)


def _read_numbers(text: str, name: str, count: int, most: int) -> list[int]:
    parts = read_parts({name: _BETWEEN_NUMBERS.sub("/", text)}, name, count)
    return [read_number(part, name, most) for part in parts]


def read_build(text: str, last_seat: int, read_cards: Callable[[str], list[int]]) -> Build:
    match = re.fullmatch("([^@]*)@([^:]*):(.*)", text)
    if not match:
        raise NotationError(f"{quoted(text)} is not a build. Write it like 8@0:2C,6H.")
    value = read_number(match[1], "A build's value", 16)
    return value, read_number(match[2], "A build's owner", last_seat), read_cards(match[3])


def check_deck(places: list[list[int]], rules: Rules) -> None:
    seen, deck = Counter(card for place in places for card in place), deck_of(rules)
    if outside := [card for card in seen if card not in deck]:
        raise NotationError(
            f"The position has cards outside a deck of {rules.deck}: "
            f"{_listed(card_names(card_set(outside)))}. It holds {deck_in_words(rules)}. "
            "Check the cards, and the rules."
        )
    for wrong, problem in (
        ([c for c in seen if seen[c] > 1], "repeats"),
        ([c for c in deck if c not in seen], "is missing"),
    ):
        if wrong:
            names = _listed(card_names(card_set(wrong)))
            raise NotationError(f"The position {problem}: {names}. Name each card exactly once.")


def deck_in_words(rules: Rules) -> str:
    """Such as `ace to four of spades and diamonds`."""
    deck = deck_of(rules)
    highest = _RANK_WORDS[deck[-1] // 4]
    ranks = "the ace" if highest == "ace" else f"ace to {highest}"
    *others, last = (_SUIT_WORDS[card] for card in deck[: rules.suits])
    suits = f"{', '.join(others)} and {last}" if others else last
    return ranks if rules.suits == len(_SUIT_WORDS) else f"{ranks} of {suits}"


def check_sizes(sizes: list[int], stock: int, turn: int, dealer: int, rules: Rules) -> None:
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


def check_builds(builds: list[Build], rules: Rules) -> None:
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
