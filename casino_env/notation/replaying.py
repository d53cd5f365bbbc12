"""Plays a view's history again, for what its moves show of the other hands."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.cards import NAMES, NUMBERS, card_set, deck_of, members
from ..core.rules.layout import LOG_SIZE
from ..core.rules.one_game import play
from ..core.states import Records, copy_rows, new_games
from ..errors import CasinoError, NotationError
from ..move import Move, as_move
from ..rules import Rules
from ..support.text import quoted, to_int
from .legality import legal_record
from .position import build_owners

History = Sequence[Any]  # (seat, move) pairs, or just moves


class Replay:
    """The moves that led to `games[0]`, played on the cards that lay face up before them.

    A history that starts after the deal leaves some things open: who owned the builds that it
    found standing, and whether a card that it first shows was loose or stolen. No evidence is
    drawn from those.
    """

    def __init__(self, games: Records, rules: Rules, history: History, viewer: int) -> None:
        if not isinstance(history, list | tuple) or len(history) > LOG_SIZE:
            raise NotationError(
                f"A history is a list of this deal's moves, at most {LOG_SIZE}, such as "
                f"[(1, '7H trails')], not {quoted(history)}."
            )
        self._position, self._rules, self._viewer = games[0], rules, viewer
        self._games, self.logs = new_games(rules, 1)
        self.moves: list[Move] = []
        seats = []
        for number, entry in enumerate(history, 1):
            with naming_move(number):
                paired = isinstance(entry, list | tuple) and len(entry) == 2
                seats.append(to_int(entry[0], "its seat", 0, rules.players - 1) if paired else None)
                self._add(as_move(entry[1] if paired else entry))
        self._start()
        for number, (seat, move) in enumerate(zip(seats, self.moves, strict=True), 1):
            with naming_move(number):
                self._play(seat, move, self.moves[number - 1 :: rules.players])

    @property
    def reached(self) -> Any:
        """The STATE record after the moves. Of its hands and its stock, only the sizes are true."""
        return self._games[0]

    def fill_in(self, *, last: bool, sweeps: bool) -> None:
        """Give the position its evidence, and on request its `last` and its `sweeps`."""
        if not self.moves:
            return
        known = ["moves", "passed"] + ["last"] * last + ["sweeps"] * sweeps
        known += ["holds", "holds_two"] * self._owners_known
        for name in known:
            self._position[name] = self._games[0][name]

    def check(self) -> None:
        """Refuse a position that the moves do not lead to. They put whole piles in order."""
        if not self.moves:
            return
        g, position = self._games[0], self._position
        typed = _places(position)
        for card, place in _places(g).items():
            if typed[card] != place:
                raise NotationError(
                    f"The history leaves {NAMES[card]} {place}, and the position has it "
                    f"{typed[card]}. Correct one of them."
                )
        for field, name, known in (
            ("standing", "builds", True),
            ("owned", "builds", self._owners_known),
            ("last", "last", True),
            ("sweeps", "sweeps", self._whole),
        ):
            if known and g[field].tolist() != position[field].tolist():
                raise NotationError(
                    f"{name}= does not follow from the history. Correct one of them."
                )
        if self._whole:
            position["pile_top"], position["under"] = g["pile_top"], g["under"]

    def _add(self, move: Move) -> None:
        if NUMBERS[move.card] not in deck_of(self._rules):
            raise NotationError(f"there is no {move.card} in the deck that these rules use.")
        if (int(self._position["face_down"]) >> NUMBERS[move.card]) & 1:
            raise NotationError(f"{move.card} was played, but is not on the table or in a pile.")
        if any(move.card == earlier.card for earlier in self.moves):
            raise NotationError(
                f"{move.card} was played before. Give this deal's moves, once each."
            )
        self.moves.append(move)

    def _start(self) -> None:
        """Lay out what is known of the game before the first move."""
        g, position, rules = self._games[0], self._position, self._rules
        face_down = int(position["face_down"]) | card_set(NUMBERS[m.card] for m in self.moves)
        face_up = int(g["rules"]["deck_cards"]) ^ face_down
        self._whole = face_up.bit_count() == rules.table_size
        loose, named, built, older = int(position["table"]), 0, 0, 0
        for move in self.moves:
            if not (rules.stealing and move.value in move.builds):
                loose |= _used(move)
            older |= card_set(move.builds) & ~built
            named |= card_set(move.builds)
            built |= 1 << (move.value or 0)
        g["face_down"], g["table"] = face_down, face_up
        self._unplaced, self._owners_known = 0, True
        if not self._whole:
            g["table"], self._unplaced = face_up & loose, face_up & ~loose
            g["owned"] = position["owned"] & ~(named | built)
            g["standing"], g["last"] = older | card_set(build_owners(g)), position["last"]
            self._owners_known = not (older and rules.partner_builds and rules.partnerships)

        dealt_at_once, first = rules.players * rules.hand_size, int(position["dealer"]) + 1
        rounds, moved = divmod(-face_down.bit_count() % dealt_at_once, rules.players)
        for place in range(rules.players):
            size = rules.hand_size - rounds - (place < moved)
            g["hand_sizes"][(first + place) % rules.players] = size
        g["stock_size"] = face_down.bit_count() - g["hand_sizes"].sum()
        g["dealer"], g["turn"] = position["dealer"], (first + moved) % rules.players

    def _play(self, seat: int | None, move: Move, own: list[Move]) -> None:
        """`own` has this move and the later ones of the same seat."""
        g = self._games[0]
        if seat not in (None, g["turn"]):
            raise NotationError(
                f"it was the turn of seat {g['turn']}, not of seat {seat}. Give the moves in "
                "order, up to the latest."
            )
        g["table"] |= _used(move) & self._unplaced
        self._unplaced &= ~_used(move)
        judge = self._games
        if not self._whole:  # leave out the limits that depend on a build's owner and cards
            judge = copy_rows(self._games, slice(1))
            judge["owned"], judge["multiple"], judge["rules"]["join_opponent"] = 0, 0, True
            if self._rules.stealing and move.value in move.builds:
                judge["table"] |= _used(move) & int(g["piles"].sum())
        # Judged with the hand that suits it best: a trail may need a poor one.
        poor = move.verb == "trail" and not judge["owned"][0, g["turn"]]
        known, possible = self._held(own)
        judge["hands"][0, g["turn"]] = known if poor else possible
        play(self._games, self.logs, legal_record(judge, move))

    def _held(self, own: list[Move]) -> tuple[int, int]:
        """The cards that the mover is known to hold, and those that they may hold."""
        g, position = self._games[0], self._position
        if not self._whole:  # so a build may be the partner's, and need no card
            return 1 << NUMBERS[own[0].card], int(g["rules"]["deck_cards"])
        size, hand = int(g["hand_sizes"][g["turn"]]), int(position["hands"][self._viewer])
        known = card_set(NUMBERS[move.card] for move in own[:size])
        if g["turn"] == self._viewer and len(own) < size:
            known, hand = known | hand, 0
        unseen = int(position["face_down"]) & ~hand
        return known, known if known.bit_count() >= size else known | unseen


@contextmanager
def naming_move(number: int) -> Iterator[None]:
    try:
        yield
    except CasinoError as error:
        raise NotationError(f"Move {number} of the history: {error}") from None


def _used(move: Move) -> int:
    return card_set(NUMBERS[name] for name in move.cards)


def _places(g: Any) -> dict[int, str]:
    """Where each face-up card lies, in words."""
    places = {"loose on the table": g["table"]}
    places |= {f"in the build of {value}": cards for value, cards in enumerate(g["builds"])}
    places |= {f"in the pile of seat {seat}": cards for seat, cards in enumerate(g["piles"])}
    return {card: place for place, cards in places.items() for card in members(cards)}
