"""The names of actions, and the translation between a move and the actions that spell it."""

import operator
from collections.abc import Iterable, Iterator

import numpy as np

from .core.cards import NAMES, RANKS, SUITS, members
from .core.rules.hiding import decide_views
from .core.rules.layout import ACTIONS, CHOOSE_CARD, CHOOSE_VERB, COMPLETE, DONE, FIRST_SUIT, RAISE
from .core.rules.packing import splits_into_groups
from .core.rules.spelling import opening_action
from .core.states import Records, copy_rows
from .errors import CasinoError, IllegalMove
from .move import Move, as_move, from_record
from .notation.legality import legal_record
from .support.text import quoted

_OPENINGS = ("trail {}", "capture with {}", "capture high with {}")
_OPENINGS += tuple(f"build {value} with {{}}" for value in range(1, 17))  # type: ignore[assignment]
ACTION_NAMES = (
    *(f"pick {name}" for name in NAMES),
    "raise",
    "done",
    *(f"play suit {suit}" for suit in SUITS),
    *(opening.format(rank) for rank in RANKS for opening in _OPENINGS),
)


def action_name(action: int) -> str:
    """An action in words, such as 'capture with 8', 'play suit S', 'pick 3D' or 'done'.

    Args:
        action: From 0 to 304.

    Raises:
        CasinoError: There is no such action.
    """
    number = action_number(action)
    if not 0 <= number < ACTIONS:
        raise CasinoError(f"There is no action {number}. Actions go from 0 to {ACTIONS - 1}.")
    return ACTION_NAMES[number]


def action_number(action: object) -> int:
    """An action as a number that fits an int64, whether or not it is legal or in range.

    Args:
        action: An integer of any type, or an array that holds one.

    Raises:
        CasinoError: It is not a whole number.
    """
    try:
        if isinstance(action, np.ndarray) and action.size == 1:
            action = action.item()
        return min(max(operator.index(action), -(2**62)), 2**62)  # type: ignore[arg-type]
    except TypeError:
        raise CasinoError(f"An action is a whole number, not {quoted(action)}.") from None


def action_array(actions: object, count: int) -> np.ndarray:
    """One action for each game, as the kernels take them.

    Args:
        actions: Whole numbers, shape (count,).
        count: The number of games.

    Returns:
        A new int64 array, shape (count,).

    Raises:
        CasinoError: The shape or the type is wrong.
    """
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise CasinoError(
            f"Give one whole number for each game, an array of shape ({count},), "
            f"not {array.dtype} of shape {array.shape}."
        )
    return np.array(array, np.int64)


def legal_actions(g: np.void) -> list[int]:
    """The legal actions at the open decision of `g`, one STATE record, ascending."""
    words = g["legal"].view(np.uint64).tolist()
    return [64 * i + bit for i, word in enumerate(words) for bit in members(word)]


def illegal_action_message(g: np.void, action: int) -> str:
    """Says that `action` is illegal in `g`, one STATE record, and names some that are legal."""
    name = f" ({ACTION_NAMES[action]})" if 0 <= action < ACTIONS else ""
    legal = legal_actions(g)
    choices = ", ".join(f"{a} ({ACTION_NAMES[a]})" for a in legal[:8]) + ", ..." * (len(legal) > 8)
    return f"Action {action}{name} is illegal here. The mask allows: {choices or 'nothing'}."


def move_to_actions(games: Records, move: Move | str) -> list[int]:
    """The actions that spell a move, from the open decision on.

    After the first, decisions with one legal answer are left out, as environments skip them.

    Args:
        games: STATE records, shape (N,). The first is read, and left as it is.
        move: A `Move`, or its text.

    Raises:
        NotationError: It is not a well-formed move.
        IllegalMove: It breaks a rule, or does not go on from the actions already taken.
    """
    target = legal_record(games, as_move(move))
    spelled = copy_rows(games, slice(1))
    g, actions = spelled[0], []
    cards, card, raised = target[["cards", "card", "raised"]].item()
    while g["phase"] != COMPLETE:
        if g["phase"] == CHOOSE_VERB:
            action = opening_action(target[0])
        elif g["phase"] == CHOOSE_CARD:
            action = FIRST_SUIT + card % 4
        elif raised and not g["move"]["raised"]:
            action = RAISE
        else:
            action = _next_pick(g, cards & ~int(g["move"]["cards"]))
        actions.append(action)
        if not decide_views(spelled, np.array([action])):
            break
    if g["phase"] != COMPLETE or _finished_move(g) != from_record(target[0]):
        raise IllegalMove(f"'{move}' does not go on from the actions already taken in this move.")
    return actions


def actions_to_move(games: Records, actions: Iterable[int]) -> Move:
    """The move that some actions spell, from the open decision on.

    Args:
        games: STATE records, shape (N,). The first is read, and left as it is.
        actions: One for each decision that an environment would ask.

    Raises:
        IllegalMove: An action is illegal, or there are too few or too many for one move.
    """
    spelled = copy_rows(games, slice(1))
    g = spelled[0]
    for action in map(action_number, actions):
        if g["phase"] == COMPLETE:
            raise IllegalMove(f"The move '{_finished_move(g)}' is complete before action {action}.")
        if not decide_views(spelled, np.array([action])):
            raise IllegalMove(illegal_action_message(g, action))
    if g["phase"] != COMPLETE:
        raise IllegalMove("These actions do not complete a move. Add the remaining decisions.")
    return _finished_move(g)


def _finished_move(g: np.void) -> Move:
    return from_record(g["move"], joined=bool((g["standing"] >> int(g["move"]["value"])) & 1))


def _next_pick(g: np.void, left: int) -> int:
    """The next table card on a way to picking exactly `left`; `done` if there is none."""
    value, rest = int(g["move"]["value"]), int(g["rest"])
    if rest == 0:
        return left.bit_length() - 1 if left else DONE
    for group in _groups(left & ((1 << int(g["ceiling"])) - 1), rest):
        if splits_into_groups(left ^ group, value):
            return group.bit_length() - 1
    return DONE


def _groups(cards: int, total: int) -> Iterator[int]:
    """Sets of the cards that add up to `total`, using the highest suits of each rank."""
    if total == 0:
        yield 0
    for rank in range(min(total, 13)):
        if suits := cards & (0xF << (4 * rank)):
            card = 1 << (suits.bit_length() - 1)
            yield from (card | rest for rest in _groups(cards & (card - 1), total - rank - 1))
