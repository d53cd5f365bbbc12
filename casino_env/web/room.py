"""The games of one server. They change only in the event loop; thinking is done in threads."""

import asyncio
import logging
import secrets
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from ..errors import CasinoError, IllegalMove
from ..move import Move
from ..play import advice
from ..play.frames import deal_frame, match_frame
from ..play.lobby import Lobby, dismiss
from ..play.match import Deal, Match
from ..play.offers import offers
from ..play.phrases import refusal
from ..rules import Rules
from ..support.importing import summary

MAX_GAMES = 64
SEATED_GAMES = 4  # that keep their bots when another starts, as a bot may be a whole process
_CLOSING_SECONDS = 3.0
T = TypeVar("T")


class Refused(CasinoError):
    """A request that cannot be met, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class OpenMatch:
    """One match. A request names the version that it saw, so nothing is played twice."""

    def __init__(self, match: Match, threads: ThreadPoolExecutor) -> None:
        self.id, self.match, self._threads = secrets.token_urlsafe(16), match, threads
        self._moving, self._advising = asyncio.Lock(), asyncio.Lock()
        self._advice: dict[str, tuple[object, Any]] = {}  # the latest of a kind, and what it is for
        self.closing: list[Future[None]] = []  # of its bots
        self._played: tuple[int, Move, str | None] | None = None  # the player's latest request

    @property
    def busy(self) -> bool:
        return self._moving.locked() or self._advising.locked()

    def frame(self) -> dict[str, Any]:
        return match_frame(self.match) | {"id": self.id}

    def offers(
        self, version: int, card: str, cards: Sequence[str], builds: Sequence[int]
    ) -> dict[str, Any]:
        self._check_players_turn(version)
        return offers(self.match.game, card, cards, builds)

    def play(self, version: int, text: str, tab: str | None) -> None:
        """A tab whose answer was lost may send its move again, which then changes nothing."""
        move = Move.from_text(text)
        if self._played and self._played[:2] == (version, move) and not tab:
            raise Refused(409, "That move has been played already.")
        if self._played == (version, move, tab):
            return
        self._check_players_turn(version)
        try:
            self._play(move)
        except IllegalMove as error:
            raise CasinoError(refusal(self.match.game, move, error)[1]) from None
        self._played = version, move, tab

    async def advance(self, version: int) -> None:
        """Let a bot move, or deal again."""
        async with self._moving:
            self._check(version)
            match = self.match
            if match.players_turn:
                raise Refused(409, "It is your turn. Play a card.")
            if match.game.deal_over:
                return match.deal_again()
            name = match.names[match.game.turn]
            try:
                self._play(await self._in_thread(match.think))
            except (Exception, SystemExit) as error:  # its message could name the bot's cards
                logging.getLogger(__name__).error("%s failed to move: %s", name, summary(error))
                raise Refused(500, f"{name} failed to move. The terminal says why.") from None

    async def hint(self, version: int) -> Any:
        self._check_players_turn(version)
        game = self.match.game.copy()
        return await self._advise("hint", version, lambda: advice.hint(self.match.advisor(), game))

    def last_deal(self) -> dict[str, Any]:
        return deal_frame(self.match, *self._last_finished())

    async def review(self) -> Any:
        """Of the last finished deal, whatever has happened since."""
        deal = self._last_finished()[1]
        return await self._advise(
            "review", deal, lambda: advice.review(self.match.advisor(), deal, 0)
        )

    def dismiss_bots(self) -> None:
        self.closing = [future for future in self.closing if not future.done()]
        self.closing += [self._threads.submit(dismiss, bot) for bot in self.match.release_bots()]

    def _play(self, move: Move | str) -> None:
        self.match.play(move)
        if self.match.game.match_over:
            self.dismiss_bots()

    def _last_finished(self) -> tuple[int, Deal]:
        if not self.match.last_finished:
            raise Refused(409, "A deal can be reviewed once it is over.")
        return self.match.last_finished

    async def _advise(self, kind: str, subject: object, work: Callable[[], Any]) -> Any:
        async with self._advising:
            if kind not in self._advice or self._advice[kind][0] != subject:
                self._advice[kind] = (subject, await self._in_thread(work))
            return self._advice[kind][1]

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _check(self, version: int) -> None:
        if version != self.match.version:
            raise Refused(409, "The game has moved on since this page drew it. Look again.")

    def _check_players_turn(self, version: int) -> None:
        self._check(version)
        if not self.match.players_turn:
            raise Refused(409, "It is not your turn.")


class Room:
    """At most MAX_GAMES games: a new one replaces the one that was left alone longest."""

    def __init__(self, lobby: Lobby) -> None:
        self._lobby, self._opened = lobby, 0
        self.rules = lobby.rules  # with `seats`, of the latest game: the next starts from them
        self.seats: Sequence[str | None] = ()
        self._matches: OrderedDict[str, OpenMatch] = OrderedDict()
        self._threads = ThreadPoolExecutor(2 * MAX_GAMES)  # a bot and an advisor for each

    def open(self, rules: Rules, seats: Sequence[str | None]) -> OpenMatch:
        first = self._lobby.seed
        seed = None if first is None else first + self._opened
        opened = OpenMatch(Match(self._lobby, rules, seats, seed), self._threads)
        if len(self._matches) >= MAX_GAMES:
            idle = next((key for key, old in self._matches.items() if not old.busy), None)
            if idle is None:
                raise Refused(503, "Every table is busy. Try again in a moment.")
            self._matches.pop(idle).dismiss_bots()
        for old in list(self._matches.values())[:-SEATED_GAMES]:
            if not old.busy:
                old.dismiss_bots()
        self._matches[opened.id] = opened
        self._opened += 1
        self.rules, self.seats = rules, seats
        return opened

    def close(self) -> None:
        """Dismiss every bot, and give them a moment to go."""
        matches = list(self._matches.values())
        for opened in matches:
            opened.dismiss_bots()
        wait([future for opened in matches for future in opened.closing], _CLOSING_SECONDS)

    def __getitem__(self, key: str) -> OpenMatch:
        if key not in self._matches:
            raise Refused(404, "That game is no longer on the server. Start a new one.")
        self._matches.move_to_end(key)
        return self._matches[key]
