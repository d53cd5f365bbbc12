"""The bot's end of the protocol: answers another program's requests with any agent."""

import json
import warnings
from collections.abc import Iterator
from typing import IO, Any

from casino_env import CasinoError, CasinoWarning, Rules, View, Views
from casino_env.core.states import copy_rows
from casino_env.mixture import Mixture
from casino_env.programs.protocol import MAX_LINE, read_line, view_of
from casino_env.specs import load
from casino_env.support.importing import summary

from ...network.mixtures import is_mixed
from .libraries import load_kernels


class Server:
    """Holds an agent for the rules of the latest request."""

    def __init__(self, spec: str) -> None:
        self._spec, self._rules = spec, Rules()
        with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # of other rules
            try:
                self._agent = load(spec, self._rules, 0)
            except CasinoError:  # it may play only on small decks, as `equilibrium` does
                self._rules = Rules.preset("mini8")
                self._agent = load(spec, self._rules, 0)
        if isinstance(self._agent, Mixture):
            self._agent.close()
            raise CasinoError(
                "A mix keeps its agent for a whole game, and requests do not say which game they "
                "are of. Serve each member, and mix those: mix:[exec:COMMAND]+[exec:COMMAND]."
            )
        if is_mixed(self._agent):
            raise CasinoError(
                "This model is a mixture, which keeps one network for a whole game, and requests "
                "do not say which game they are of. Name it by its path, without `casino bot`."
            )
        load_kernels()  # before the first read: from then on, the host's clock runs

    def serve(self, requests: IO[bytes], replies: IO[bytes]) -> int:
        """Answer every request. Returns how many got an error in place of a move."""
        errors = 0
        for line in _lines(requests):
            errors += "error" in (reply := self._reply(line))
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()
        return errors

    def close(self) -> None:
        self._agent.close()

    def _reply(self, line: bytes) -> dict[str, Any]:
        request: dict[str, Any] = {}
        try:
            request = read_line(line, "request")
            answer = {"move": self._move(view_of(request))}
        except Exception as error:
            answer = {"error": str(error) if isinstance(error, CasinoError) else summary(error)}
        return {"id": request.get("id")} | answer

    def _move(self, view: View) -> str:
        if view.rules != self._rules:
            earlier, self._agent = self._agent, load(self._spec, view.rules, 0)
            self._rules = view.rules
            earlier.close()
        # Not `choose`, which would replace the request's seed with one of its own.
        moves = self._agent.act(Views(view.rules, copy_rows(view._games, slice(1)), view._logs))
        return str(self._agent._as_move(moves[0], view))


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Those that are not blank. Of one that is too long, only enough to see that it is."""
    while line := stream.readline(MAX_LINE + 1):
        rest = line
        while rest and not rest.endswith(b"\n") and len(line) > MAX_LINE:
            rest = stream.readline(MAX_LINE)
        if line.strip():
            yield line
