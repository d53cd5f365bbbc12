"""What an agent is, and how people's own bots become one."""

from collections.abc import Callable
from typing import Any, ClassVar, Protocol

import numpy as np

from .actions import action_array, illegal_action_message
from .core.compiler.jit import Policy
from .core.rules.hiding import decide_views, run_policy
from .core.rules.layout import COMPLETE, MOVE
from .core.states import Records, check_seed, copy_rows
from .errors import CasinoError, IllegalMove
from .game import Game
from .models import ask
from .move import Move, as_move, from_record
from .notation.legality import legal_record
from .rules import Rules
from .support.pickling import CarriesCode
from .support.text import quoted
from .view import View, Views


class Agent(Protocol):
    """Anything that chooses a move from what its player knows."""

    def choose(self, view: View, /) -> Move | str:
        """A legal move for the seat of `view`: a `Move`, or its text."""


class BatchAgent(CarriesCode):
    """The form in which the engine runs every agent: views in, whole moves out.

    An agent's randomness comes from each view's own stream. Its moves therefore depend on the
    seeds of the games alone, however they are batched.
    """

    reads_history = True  # if not, a batch gives it views without the deal's moves
    _rng: np.random.Generator | None = None

    def __init_subclass__(cls) -> None:
        """A class that acts in its own way may read the history, whatever its parent does."""
        if "act" in vars(cls) and "reads_history" not in vars(cls):
            cls.reads_history = True

    def act(self, views: Views) -> Records:
        """A legal move for each of N `views`, as MOVE records (N,). The views may be used up."""
        raise NotImplementedError

    def fresh(self) -> "BatchAgent":
        """The same agent with no memory of what it has seen."""
        return self

    def close(self) -> None:
        """Release what the agent holds: end its program, or call its bot's own `close()`."""

    def reseed(self, seed: int | None) -> None:
        """Fix the randomness of `choose` with a `seed`; `None` draws one."""
        self._rng = np.random.default_rng(check_seed(seed))

    def choose(self, game: Game | View) -> Move:
        """The move for the seat to move, chosen from that seat's view alone.

        Args:
            game: A `Game`, or the `View` of the seat to move.

        Raises:
            CasinoError: The deal is over, or the view is another seat's.
        """
        return self._as_move(self.act(self._own_view(game))[0], game)

    def _own_view(self, game: Game | View) -> Views:
        if not isinstance(game, Game | View):
            raise CasinoError(
                f"An agent takes a Game or a View, not {quoted(type(game).__name__)}."
            )
        if game.deal_over:
            raise CasinoError("The deal is over, so there is no move to choose.")
        if isinstance(game, View):
            game._check_turn()
        self._rng = self._rng or np.random.default_rng()
        # An agent that needs no history leaves it untouched, which exact answers look for.
        history = self._needs_history(game.rules)
        logs = game._logs if history else np.zeros((1, 0), MOVE)
        views = Views.of(game.rules, game._games, logs, np.zeros(1, np.int64), history=history)
        views._states["noise"] = self._rng.integers(2**63)
        return views

    def _needs_history(self, rules: Rules) -> bool:
        return self.reads_history

    @staticmethod
    def _as_move(record: np.void, game: Game | View) -> Move:
        standing = game._games["standing"].item()
        return from_record(record, joined=bool((standing >> int(record["value"])) & 1))


class CompiledAgent(BatchAgent):
    """An agent whose policy sets `move` in one view. Environments run it within their own step."""

    reads_history = False
    policy: ClassVar[Policy]

    def act(self, views: Views) -> Records:
        """The policy's move for each of N `views`, as MOVE records (N,)."""
        moves = np.empty(len(views), MOVE)
        run_policy(self.policy.address, views._states, moves)
        return moves


class DecidingAgent(BatchAgent):
    """An agent that spells its moves one decision at a time."""

    def decide(self, views: Views) -> Any:
        """A legal action for each of N `views`: integers (N,)."""
        raise NotImplementedError

    def act(self, views: Views) -> Records:
        """Call `decide` until each of N `views` has a whole move. Returns MOVE records (N,).

        Raises:
            IllegalMove: `decide` gave an action that its mask does not allow.
        """
        return self._spell(views)

    def _spell(self, views: Views) -> Records:
        moves, rows = np.zeros(len(views), MOVE), np.arange(len(views))
        while True:
            actions = action_array(self.decide(views), len(views))
            states = copy_rows(views._states, slice(None))  # the views may be kept
            if (row := decide_views(states, actions)) < len(views):
                raise IllegalMove(illegal_action_message(states[row], actions[row]))
            moves[rows] = states["move"]
            going_on = np.flatnonzero(states["phase"] != COMPLETE)
            if not len(going_on):
                return moves
            rows = rows[going_on]
            views = Views(
                views.rules, copy_rows(states, going_on), copy_rows(views._logs, going_on)
            )


class _UsersBot(BatchAgent):
    def __init__(self, bot: Any, make: Callable[[], Any] | None) -> None:
        self.bot, self._make = bot, make

    def fresh(self) -> BatchAgent:
        return as_agent(self._make(), self._make) if self._make else self

    def close(self) -> None:
        if callable(close := getattr(self.bot, "close", None)):
            close()


class PlainBot(_UsersBot):
    """Runs an object with `choose(view)`."""

    def act(self, views: Views) -> Records:
        moves = np.zeros(len(views), MOVE)
        for row in range(len(views)):
            one, own = slice(row, row + 1), (views._states, views._logs)
            if len(views) > 1:  # a bot that keeps its view must keep nothing of the other games
                own = copy_rows(views._states, one), copy_rows(views._logs, one)
            move = as_move(self.bot.choose(View(views.rules, *own)))
            moves[one] = legal_record(views._states[one], move)
        return moves


class BatchedBot(_UsersBot, DecidingAgent):
    """Runs an object with `decide(views)`."""

    def decide(self, views: Views) -> Any:
        return _where_open(views, self.bot.decide)


class ModelBot(_UsersBot, DecidingAgent):
    """Plays the likeliest action of an object with `evaluate(views)`."""

    def decide(self, views: Views) -> Any:
        return _where_open(views, lambda some: ask(self.bot, some)[0].argmax(1))


def _where_open(views: Views, decide: Callable[[Views], Any]) -> Any:
    """A bot is shown only the views with a legal action. Those of ended games get the action 0."""
    deciding = views._states["legal_count"] > 0
    if deciding.all():
        return decide(views)
    actions = np.zeros(len(views), np.int64)
    if count := int(deciding.sum()):
        actions[deciding] = action_array(decide(views[deciding]), count)
    return actions


def as_agent(bot: object, make: Callable[[], Any] | None = None) -> BatchAgent:
    """An agent from any bot.

    Args:
        bot: An agent, or an object with `decide(views)`, `choose(view)` or `evaluate(views)`.
        make: Makes another bot like it, for a second seat.

    Raises:
        CasinoError: `bot` is none of those.
    """
    if isinstance(bot, BatchAgent):
        return bot
    if isinstance(bot, type):
        raise CasinoError(f"{bot.__name__} is a class. Give an object of it: {bot.__name__}().")
    if callable(getattr(bot, "decide", None)):
        return BatchedBot(bot, make)
    if callable(getattr(bot, "choose", None)):
        return PlainBot(bot, make)
    if callable(getattr(bot, "evaluate", None)):
        return ModelBot(bot, make)
    raise CasinoError(
        f"A {quoted(type(bot).__name__)} is not an agent. Give a spec such as 'greedy', or an "
        "object with choose(view), decide(views) or evaluate(views)."
    )
