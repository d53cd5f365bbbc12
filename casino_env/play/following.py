"""Works out a position from the first table, the player's own cards and every move of the deal."""

import dataclasses
from collections.abc import Sequence

from ..core.cards import NAMES, NUMBERS, card_names, card_set, deck_of
from ..core.states import new_games
from ..errors import NotationError
from ..move import Move
from ..notation.position import write_position
from ..notation.replaying import Replay, naming_move
from ..notation.typed import Typed, field_pairs, read_typed
from ..rules import Rules

_FOLLOW = ("table", "builds", "piles", "stock", "dealer", "last", "sweeps")
_ALL_MOVES = (
    "Give all of this deal's moves, or name the cards captured before them in piles= (- for none)."
)


def follow(text: str, moves: Sequence[Move], rules: Rules) -> tuple[str, list[Move]]:
    """The whole position after the moves, and the moves with each build as its value.

    The text may give `table` as it was dealt or as it is now, and `hand` any number of times, with
    cards that were played since. One that has `piles` is taken to be the position already.

    Raises:
        NotationError: They do not fit together. The message names the move at fault, if one is.
    """
    pairs, moves = field_pairs(text), _naming_builds(moves)
    if not moves or "piles" in dict(pairs):
        return text, moves
    if len(moves) >= (length := rules.deck - rules.table_size):
        raise NotationError(
            f"A deal has {length} moves, so this one is over. Give only the moves of the deal "
            "that you are in, and the earlier deals' points as score=."
        )
    played = {move.card for move in moves}
    hands = [value for name, value in pairs if name == "hands" and "/" not in value]
    tables = " ".join(f"table={value}" for name, value in pairs if name == "table")
    dealt = {NAMES[card] for hand in hands for card in read_typed(f"hand={hand}", rules).hand}
    rest = [f"{name}={value}" for name, value in pairs if name != "table"]
    if hands:
        rest = [f for f in rest if not f.startswith("hands=") or "/" in f]
        rest.append(f"hand={','.join(dealt - played)}")
    typed = read_typed(" ".join(rest), rules)
    table = {NAMES[card] for card in read_typed(f"hand=- {tables}", rules).table}
    built = {NAMES[card] for _, _, cards in typed.builds for card in cards}

    first = _first_table(table, built, moves, rules.table_size)
    if both := sorted(first & (dealt | {NAMES[card] for card in typed.hand})):
        raise NotationError(f"{both[0]} is in your hand and on the first table. Correct one.")
    dealer = _dealer(typed.seat, typed.dealer, dealt, moves, rules.players)
    games, _ = new_games(rules, 1)
    games["face_down"] = card_set(deck_of(rules)) & ~card_set(NUMBERS[c] for c in first | played)
    games["dealer"], games["hands"][0, typed.seat] = dealer, card_set(typed.hand)
    g = Replay(games, rules, moves, typed.seat).reached

    if table != first:
        _check_table(table, set(card_names(g["table"])), moves)
    if g["turn"] != typed.seat:
        raise NotationError(
            f"Seat {dealer} dealt, so after move {len(moves)}, '{moves[-1]}', it is the turn of "
            f"seat {g['turn']}, and you are seat {typed.seat}. Give every move up to your turn."
        )
    _check_hand(typed.hand, int(g["hand_sizes"][typed.seat]), dealt, moves, rules.players)
    found = dict(field.split("=") for field in write_position(g, rules, typed.seat).split())
    found["stock"] = str(g["stock_size"])
    _check_given(typed, {name: found[name] for name in _FOLLOW}, rules)
    rest += [f"{name}={found[name]}" for name in _FOLLOW if name not in typed.given]
    return " ".join(rest), moves


def _naming_builds(moves: Sequence[Move]) -> list[Move]:
    """A move that names all the cards of a build means the build."""
    builds: dict[int, set[str]] = {}
    exact = []
    for move in moves:
        whole = {value for value, cards in builds.items() if cards <= {*move.cards}}
        loose = [card for card in move.cards if not any(card in builds[v] for v in whole)]
        touched = tuple(sorted({*whole, *move.builds}))
        exact.append(dataclasses.replace(move, builds=touched, cards=tuple(loose)))
        cards = {move.card, *loose}.union(*(builds.pop(value, ()) for value in touched))
        if move.value:
            builds[move.value] = cards
    return exact


def _first_table(table: set[str], built: set[str], moves: Sequence[Move], size: int) -> set[str]:
    """`table` itself, or if that is how it lies now, the cards that were there unplayed."""
    played, used = {move.card for move in moves}, {card for move in moves for card in move.cards}
    trailed = {move.card for move in moves if move.verb == "trail"}
    unplayed = (table | built | used) - played
    is_now = not table & used and trailed - used <= table
    mistyped = not is_now and (len(unplayed) != size or len(table & used) > 1)
    if len(table) == size and (mistyped or not table & played):
        for number, move in enumerate(moves, 1):
            if move.card in table:
                with naming_move(number):
                    raise NotationError(f"'{move}' plays a card of the first table. Correct one.")
        return table
    if len(unplayed) == size:
        return unplayed
    if table:
        _check_table(table, (table | trailed) - used, moves)
    taken = [f"{c} (move {n})" for n, m in enumerate(moves, 1) for c in m.cards if c in unplayed]
    listed = ", ".join([*sorted(unplayed - used, key=NAMES.index), *dict.fromkeys(taken)])
    raise NotationError(
        f"The first table had {size} cards, but {len(unplayed)} came to the table without being "
        f"played{': ' * bool(listed)}{listed}. Check table=. {_ALL_MOVES}"
    )


def _dealer(seat: int, given: int | None, dealt: set[str], moves: Sequence[Move], n: int) -> int:
    """By default, whoever has the player's cards fall on their own turns, and them to move."""
    own = [number for number, move in enumerate(moves, 1) if move.card in dealt]

    def out_of_turn(dealer: int) -> list[int]:
        return [number for number in own if (dealer + number) % n != seat]

    dealer = (seat - len(moves) - 1) % n if given is None else given
    # Several cards out of turn mean a missing move, which shows first by counting from the start.
    if given is None and own and len(out_of_turn(dealer)) > min(len(own) - 1, 1):
        dealer = (seat - own[0]) % n
    for number in out_of_turn(dealer):
        with naming_move(number):
            raise NotationError(
                f"'{moves[number - 1]}' plays a card of yours at the turn of seat "
                f"{(dealer + number) % n}. Look for a missing move near it, and check "
                f"{'the card' if given is None else 'dealer='}."
            )
    return dealer


def _check_table(typed: set[str], now: set[str], moves: Sequence[Move]) -> None:
    for number, move in reversed(list(enumerate(moves, 1))):
        for card in {move.card, *move.cards} & (typed ^ now):
            wrong = "leaves {} loose, and table= lacks it"
            wrong = wrong if card in now else "leaves no loose {}, and table= has it"
            with naming_move(number):
                raise NotationError(
                    f"'{move}' {wrong.format(card)}. Give the table as it was dealt, or as it is "
                    "now, and check the moves."
                )


def _check_hand(hand: list[int], size: int, dealt: set[str], moves: Sequence[Move], n: int) -> None:
    if len(hand) == size:
        return
    if len(hand) > size and any(move.card in dealt for move in moves):
        for number in range(len(moves) + 1 - n, 0, -n):
            if (move := moves[number - 1]).card not in dealt:
                with naming_move(number):
                    raise NotationError(f"'{move}' was yours, but hand= has no {move.card}.")
    left = " ".join(card_names(card_set(hand))) or "none"
    raise NotationError(
        f"After move {len(moves)}, '{moves[-1]}', you hold {size} of your cards, but hand= leaves "
        f"{left}. Give each hand that you were dealt, or the cards that you hold. {_ALL_MOVES}"
    )


def _check_given(typed: Typed, found: dict[str, str], rules: Rules) -> None:
    """Fields that the moves settle need not be given, but must agree with them."""

    def said(one: Typed) -> dict[str, object]:
        builds = sorted((value, owner, sorted(cards)) for value, owner, cards in one.builds)
        return {"builds": builds, "stock": one.stock_size, "last": one.last, "sweeps": one.sweeps}

    fields = " ".join(f"{name}={value}" for name, value in found.items())
    for name, value in said(read_typed(f"hand=- {fields}", rules)).items():
        if name in typed.given and said(typed)[name] != value:
            raise NotationError(
                f"The moves lead to {name}={found[name]}, which is not what you gave. Check them, "
                f"or leave {name}= out."
            )
