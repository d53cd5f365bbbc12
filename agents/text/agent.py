"""The agent of a `text:` spec."""

import copy
import functools
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from casino_env import CasinoError, IllegalMove, NotationError, View, Views
from casino_env.agent import BatchAgent
from casino_env.core.rules.layout import MOVE
from casino_env.core.states import Records
from casino_env.notation.legality import legal_record
from casino_env.specs import load
from casino_env.support.importing import import_object
from casino_env.support.text import advice, quoted, to_choice, to_int

from .calls import CallFailed, call, described, without_keys
from .exchange import Conversation, Exchange
from .prompt import VERSION, ask_again, listed_moves, write_prompt
from .replies import read_move
from .spec import TIME_LIMIT, Settings


class TextAgent(BatchAgent):
    """A function from a prompt to a reply, such as a call to a language model.

    Args:
        path: The function, as `file.py:name` or `module:name`. It may be `async`.
        parallel: How many games may wait for a reply at once.
        time_limit: Seconds for each call; by default 120, or what a tournament sets.
        retries: How often one move is asked for again after a bad reply, and after a failed call.
        pause: Seconds before a failed call is repeated. It doubles each time.
        on_illegal: What follows when the retries end in a bad reply: `forfeit` or `random`.
        prompt: A function from a `View` to a prompt, as `file.py:name`, in place of the default.
        prompt_version: Refuses to play if the default prompt is of another version.
        **settings: Keyword arguments for the function.

    Attributes:
        exchanges: The calls that the latest `choose` or `act` made, even if it raised.

    Raises:
        CasinoError: A function cannot be imported, or a setting is bad.
    """

    def __init__(
        self,
        path: str = "",
        parallel: int = Settings.parallel,
        time_limit: float | None = None,
        retries: int = Settings.retries,
        pause: float = Settings.pause,
        on_illegal: str = "forfeit",
        prompt: str | None = None,
        prompt_version: int = VERSION,
        **settings: Any,
    ) -> None:
        self.settings = Settings(parallel, time_limit, retries, pause)
        self.on_illegal = to_choice(on_illegal, "on_illegal", ("forfeit", "random"))
        to_int(prompt_version, "prompt_version", VERSION, VERSION)
        self._function = _import(path, "text:", settings)
        self._prompt = write_prompt if prompt is None else _import(prompt, "prompt=", {})
        self._random = load("random")
        self.exchanges: list[Exchange] = []

    def fresh(self) -> "TextAgent":
        """The same function, with its own `exchanges`."""
        return copy.copy(self)

    def act(self, views: Views) -> Records:
        """A move for each of N `views`, as MOVE records (N,).

        Raises:
            IllegalMove: The replies for a move were all refused, and `on_illegal` is `forfeit`.
            CasinoError: The calls for a move all failed, or one took too long.
        """
        self.exchanges = []
        talks = self.converse(views, TIME_LIMIT)
        self.exchanges = [exchange for talk in talks for exchange in talk.exchanges]
        for kind, cause in filter(None, (talk.fault for talk in talks)):
            raise (IllegalMove if kind == "illegal" else CasinoError)(cause)
        return np.frombuffer(bytearray().join(talk.move for talk in talks), MOVE)

    def converse(self, views: Views, time_limit: float) -> list[Conversation]:
        """Ask for all of `views`, side by side. `time_limit` holds unless the agent has its own."""
        stop, limit = threading.Event(), self.settings.time_limit or time_limit
        talk = functools.partial(self._converse, limit=limit, stop=stop)
        with ThreadPoolExecutor(self.settings.parallel) as pool:
            try:
                return list(pool.map(talk, (views[[row]] for row in range(len(views)))))
            finally:
                stop.set()  # after Ctrl-C, nothing is waited for or asked

    def _converse(self, one: Views, limit: float, stop: threading.Event) -> Conversation:
        view, talk = one[0], Conversation()
        if stop.is_set() or view.deal_over:
            return Conversation(move=bytes(MOVE.itemsize))
        try:
            first = self._first_prompt(view)
        except CallFailed as error:
            return Conversation(fault=("error", str(error)))
        listed, counts, reasons = listed_moves(view), talk.counts, list[str]()
        retries, pause = self.settings.retries, self.settings.pause
        while not (talk.move or talk.fault):
            prompt, reply, cause = ask_again(first, reasons) if reasons else first, None, None
            counts.update(calls=1, retries=min(len(talk.exchanges), 1))
            try:
                reply = call(self._function, prompt, limit, stop)
                move = view.check(read_move(reply, listed))
                talk.move = legal_record(view._games, move).tobytes()
            except TimeoutError:
                counts["failed_calls"] += 1
                talk.fault = "timeout", (cause := f"No answer within {limit:g} s.")
            except CallFailed as error:
                counts["failed_calls"] += 1
                cause, failures = str(error), counts["failed_calls"]
                if failures > retries or stop.wait(pause * 2 ** (failures - 1)):
                    talk.fault = "error", cause
            except (IllegalMove, NotationError) as error:
                counts["illegal_replies"] += 1
                reasons.append(cause := str(error))
                if len(reasons) > retries:
                    self._give_up(talk, one, cause)
            talk.exchanges.append(Exchange(int(view._games["moves"][0]), prompt, reply, cause))
        return talk

    def _first_prompt(self, view: View) -> str:
        try:
            prompt = self._prompt(view)
        except (Exception, SystemExit) as error:
            raise CallFailed(f"Writing the prompt failed: {described(error)}") from None
        if not isinstance(prompt, str):
            raise CallFailed(f"The prompt is a {quoted(type(prompt).__name__)}. Return text.")
        return without_keys(prompt)

    def _give_up(self, talk: Conversation, one: Views, cause: str) -> None:
        if self.on_illegal == "random":
            talk.move, talk.counts["random_moves"] = self._random.act(one).tobytes(), 1
        else:
            talk.fault = "illegal", f"No reply gave a legal move. The last: {cause}"


def _import(code: str, form: str, settings: dict[str, Any]) -> Callable[[Any], Any]:
    """The function that `code` names, with its settings, once it is seen to take them."""
    source, _, name = map(str.strip, code.rpartition(":"))
    if not source or not name.isidentifier():
        raise CasinoError(f"Name a file and a function in it, as in '{form}my_model.py:name'.")
    try:
        function = import_object(source, name, "function")
    except CasinoError as error:
        raise CasinoError(without_keys(str(error))) from None
    signature = inspect.signature(function)
    takes_any = any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values())
    known = [*list(signature.parameters)[1:], *list(inspect.signature(TextAgent).parameters)[1:-1]]
    for key in settings:
        if key not in known and not takes_any:
            raise CasinoError(f"{quoted(code)} has no setting {quoted(key)}. {advice(key, known)}")
    try:
        signature.bind("", **settings)
    except TypeError as error:
        raise CasinoError(
            f"{quoted(code)} must take one argument, besides any settings in the spec: {error}."
        ) from None
    return functools.partial(function, **settings)
