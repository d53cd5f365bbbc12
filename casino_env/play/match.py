"""A match at the table: who sits where, and every deal as it was played."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..agent import Agent
from ..errors import CasinoError
from ..game import Game
from ..move import Move, as_move
from ..rules import Rules
from ..support.text import advice, quoted
from .lobby import Advisor, Lobby
from .offers import offer
from .phrases import past_tense, seat_names
from .running_points import running_points


class Turn(NamedTuple):
    before: Game
    move: Move
    told: dict[str, Any]  # the move as everybody saw it


class Deal:
    """One deal, with the position before each move."""

    def __init__(self, game: Game) -> None:
        self.game, self.position = game, game.to_text()
        self.turns: list[Turn] = []
        self.exchanges: list[Any] = []

    @property
    def moves(self) -> list[str]:
        return [str(turn.move) for turn in self.turns]

    def play(self, move: Move | str) -> None:
        before, move = self.game.copy(), as_move(move)
        self.game.play(move)
        told: dict[str, Any] = offer(before, move) | {"seat": before.turn}
        told |= {"command": told["words"], "words": past_tense(told["words"])}
        told["sweep"] = self.game.sweeps != before.sweeps and before.rules.sweep_points > 0
        told["points"] = running_points(self.game)
        self.turns.append(Turn(before, move, told))


class Match:
    """Seat 0 is the player's, or a bot's when they only watch. A rematch stays in the same object.

    `think` and `advisor` can be slow, and change no game, so they may run in another thread.
    """

    def __init__(
        self, lobby: Lobby, rules: Rules, seats: Sequence[str | None], seed: int | None
    ) -> None:
        if len(seats) != rules.players or None in seats[1:]:
            raise CasinoError(f"Name {rules.players} seats, with a bot in each but the first.")
        for name in seats:
            if name is not None and name not in lobby.bots:
                raise CasinoError(f"There is no bot {quoted(name)}. {advice(name, lobby.bots)}")
        self.lobby, self.rules, self.seats = lobby, rules, tuple(seats)
        self.players = tuple(name or "You" for name in seats)
        self.names = seat_names(self.players)
        self.deals = [Deal(Game(rules, seed))]
        self.last_finished: tuple[int, Deal] | None = None  # with its number; outlasts a rematch
        self.wins = [0] * rules.sides
        self.version = 0  # counts changes, so that a request can say which table it saw
        draw = random.Random(seed)
        self._advisor_seed, *self._seeds = (draw.getrandbits(32) for _ in range(len(seats) + 1))
        self._bots: dict[int, Agent] = {}
        self._advisor: Advisor | None = None

    @property
    def game(self) -> Game:
        return self.deals[-1].game

    @property
    def finished_deals(self) -> list[Deal]:
        return [deal for deal in self.deals if deal.game.deal_over]

    @property
    def players_turn(self) -> bool:
        return not self.game.deal_over and self.seats[self.game.turn] is None

    def think(self) -> Move | str:
        """The move of the bot whose turn it is."""
        seat, bots = self.game.turn, self._bots
        if seat not in bots:
            bots[seat] = self.lobby.bots[self.players[seat]].make(self.rules, self._seeds[seat])
        return bots[seat].choose(self.game.view())

    def advisor(self) -> Advisor:
        if self._advisor is None:
            self._advisor = self.lobby.make_advisor(self.rules, self._advisor_seed)
        return self._advisor

    def play(self, move: Move | str) -> None:
        mover = self._bots.get(self.game.turn)
        self.deals[-1].play(move)
        self.deals[-1].exchanges += getattr(mover, "exchanges", ())
        self.version += 1
        if self.game.deal_over:
            self.last_finished = len(self.deals), self.deals[-1]
        if self.game.winner is not None:
            self.wins[self.game.winner] += 1

    def deal_again(self) -> None:
        """The next deal, or after the last a rematch."""
        game = self.game.copy()
        if game.match_over:
            game.rematch()
            self.deals = []
        else:
            game.next_deal()
        self.deals.append(Deal(game))
        self.version += 1

    def release_bots(self) -> list[Agent]:
        """The bots made so far, for the caller to dismiss. Any needed again is made anew."""
        bots, self._bots = self._bots, {}
        return list(bots.values())

    def record(self) -> str:
        """The finished deals only: the record of an open one would give its cards away."""
        if not (deals := self.finished_deals):
            raise CasinoError("A game can be saved once a deal is over. Play this one out first.")
        return self.lobby.write_record(self.rules, self.players, deals, deals[-1].game.score)
