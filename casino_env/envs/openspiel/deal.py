"""One deal as OpenSpiel wants it: chance deals card by card, and players recall all they saw.

The engine deals from a stock that is already shuffled. So whenever it has dealt, `Deal` takes the
cards back, lets chance choose them, and puts chance's cards in their place.
"""

from typing import Any, NamedTuple

import numpy as np

from ...actions import ACTION_NAMES, illegal_action_message, move_to_actions
from ...core.cards import NAMES, card_names, card_set, deck_of, members
from ...core.rules import episodes as kernels
from ...core.rules.episodes import CALLER, EPISODE
from ...core.rules.one_game import write_margins
from ...core.states import Records, copy_rows, new_games
from ...errors import IllegalMove
from ...game import Game
from ...move import Move, from_record
from ...rules import Rules
from ...support.pickling import OwnsArrays

CHANCE, TERMINAL = -1, -4  # as `pyspiel.PlayerId` numbers them
_ONLY_ROW = np.zeros(1, np.int64)
_ONE_ACTION = [np.array([action]) for action in range(len(ACTION_NAMES))]


class Dealt(NamedTuple):
    hands: tuple[int, ...]  # by seat
    table: int


class Decided(NamedTuple):
    seat: int
    action: int
    played: int | None  # the place in the log of the move that this decision completes


class Deal(OwnsArrays):
    """Chance draws the dealer, each hand from the dealer's left, the table, and later hands."""

    def __init__(self, rules: Rules, games: Records, logs: Records) -> None:
        self.rules, self.games, self.logs = rules, games, logs
        games["lone_deal"] = True
        self.episodes = np.zeros(1, EPISODE)
        self.episodes["lineup"], self.episodes["ask_forced"] = CALLER, True
        self.player = CHANCE
        self.events: tuple[Dealt | Decided, ...] = ()
        self.dealer_drawn = False
        self.drawn: tuple[int, ...] = ()  # by chance, and not yet handed out
        self.spelled: tuple[int, ...] = ()  # the actions of the unfinished move
        self._stock_is_fixed = False
        self._stock_size = self._moves = 0
        self._legal: list[int] | None = None
        self._recalled: dict[int, tuple[int, str]] = {}  # by seat: how many events, and their text

    @classmethod
    def undealt(cls, rules: Rules) -> "Deal":
        deal = cls(rules, *new_games(rules, 1))
        deal.games["face_down"], deal.games["stock_size"] = card_set(deck_of(rules)), rules.deck
        return deal

    @classmethod
    def going_on_from(cls, game: Game) -> "Deal":
        """The rest of a game's deal, which it takes over. Its stock leaves nothing to chance."""
        deal = cls(game.rules, game._games, game._logs)
        deal.dealer_drawn = deal._stock_is_fixed = True
        deal._moves = int(deal.games["moves"][0])
        deal._start_hand()
        return deal

    def __deepcopy__(self, memo: Any = None) -> "Deal":
        other = object.__new__(Deal)
        vars(other).update(vars(self), _recalled=dict(self._recalled))
        other.games, other.logs, other.episodes = (
            copy_rows(records, slice(1)) for records in (self.games, self.logs, self.episodes)
        )
        return other

    def game(self) -> Game:
        return Game._wrap(self.rules, self.games, self.logs).copy()

    def legal(self) -> list[int]:
        """The actions of whoever is to act, ascending. Those of chance are equally likely."""
        if self._legal is None:
            if self.player != CHANCE:
                words = self.games["legal"].astype("<i8", copy=False).tobytes()
                self._legal = members(int.from_bytes(words, "little"))
            elif self.dealer_drawn:
                self._legal = members(int(self.games["face_down"][0]) ^ card_set(self.drawn))
            else:
                self._legal = list(range(self.rules.players))
        return self._legal

    def apply(self, action: int) -> None:
        if action not in self.legal():
            if self.player == CHANCE:
                raise IllegalMove(f"Chance cannot draw {action} here. See chance_outcomes().")
            raise IllegalMove(illegal_action_message(self.games[0], action))
        self._legal = None
        if self.player != CHANCE:
            self._decide(action)
        elif self.dealer_drawn:
            self._draw(action)
        else:
            self.games["dealer"], self.dealer_drawn = action, True
            self.games["turn"] = self.dealing_order()[0]

    def margins(self) -> list[float]:
        """By seat; zeros until the deal is over."""
        margins = np.zeros(self.rules.players)
        if self.player == TERMINAL:
            write_margins(self.games, margins)
        return margins.tolist()

    def dealing_order(self) -> list[int]:
        players = self.rules.players
        return [(self.dealer + 1 + place) % players for place in range(players)]

    def move(self, place: int) -> Move:
        return from_record(self.logs[0, place])

    def spell(self, move: Move | str) -> list[int]:
        return move_to_actions(self.games, move)

    def recall(self, seat: int) -> str:
        """All that a seat has seen and done, in order.

        Others' decisions are left out, as even their number would tell of their hands.
        """
        if not self.events:
            return f"seat {seat}"
        done, text = self._recalled.get(seat) or (0, f"seat {seat}, dealer {self.dealer}")
        for event in self.events[done:]:
            if isinstance(event, Dealt):
                text += f"\nhand {_listed(event.hands[seat])}, table {_listed(event.table)}"
                continue
            if event.seat == seat:
                text += f"\n> {ACTION_NAMES[event.action]}"
            if event.played is not None:
                text += f"\nseat {event.seat}: {self.move(event.played)}"
        self._recalled[seat] = len(self.events), text
        return text

    def describe(self) -> str:
        """The whole state, hidden cards included."""
        text = self.game().to_text() if self.events else "before the deal"
        if self.dealer_drawn and not self.events:
            text += f", dealer {self.dealer}"
        if self.drawn:
            text += "\ndrawn " + " ".join(NAMES[card] for card in self.drawn)
        return text + self.unfinished_move()

    def unfinished_move(self) -> str:
        return "".join(f"\n> {ACTION_NAMES[action]}" for action in self.spelled)

    @property
    def dealer(self) -> int:
        return int(self.games["dealer"][0])

    def _decide(self, action: int) -> None:
        kernels.take_actions(self.games, self.logs, self.episodes, _ONE_ACTION[action])
        games = self.games
        if games["moves"].item() == self._moves:
            self.events += (Decided(self.player, action, None),)
            self.spelled += (action,)
            return
        self.events += (Decided(self.player, action, self._moves),)
        self.spelled, self._moves = (), self._moves + 1
        if games["stock_size"].item() == self._stock_size:
            self.player = TERMINAL if games["deal_over"].item() else games["turn"].item()
        elif self._stock_is_fixed:
            self._start_hand()
        else:
            games["hands"] = games["hand_sizes"] = 0
            self._restock(games["face_down"].item())
            self.player = CHANCE

    def _draw(self, card: int) -> None:
        self.drawn += (card,)
        size = self.rules.hand_size
        in_hands = self.rules.players * size
        if len(self.drawn) < in_hands + (0 if self.events else self.rules.table_size):
            return
        g, table = self.games[0], card_set(self.drawn[in_hands:])
        for place, seat in enumerate(self.dealing_order()):
            g["hands"][seat] = card_set(self.drawn[place * size : (place + 1) * size])
            g["hand_sizes"][seat] = size
        self._restock(int(g["face_down"]) ^ card_set(self.drawn))
        g["table"] |= table
        g["face_down"] ^= table
        self.drawn = ()
        self._start_hand()

    def _restock(self, cards: int) -> None:
        g, stock = self.games[0], members(cards)
        g["stock"][: len(stock)], g["stock_size"] = stock[::-1], len(stock)
        g["legal"] = g["legal_count"] = 0

    def _start_hand(self) -> None:
        kernels.begin(self.games, self.logs, self.episodes, _ONLY_ROW, False)
        g = self.games[0]
        self.events += (Dealt(tuple(g["hands"].tolist()), int(g["table"])),)
        self.player, self._stock_size = int(g["turn"]), int(g["stock_size"])


def _listed(cards: int) -> str:
    return " ".join(card_names(cards)) or "-"
