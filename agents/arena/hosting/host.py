"""The process in which a user's bot runs. It is sent views, so no hidden card is ever in it.

Each request gets the reply `(None, answer)`, or `(kind of fault, error)`.
"""

import random
import sys
import sysconfig
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from casino_env import CasinoError, CasinoWarning, Game, IllegalMove, NotationError, Rules, Views
from casino_env.agent import BatchAgent, PlainBot
from casino_env.core.rules.layout import LOG_SIZE, MOVE, STATE
from casino_env.specs import load, parse_spec, registered
from casino_env.support.importing import summary
from casino_env.support.text import printable, to_path

from .processes import Link

_LIBRARIES = {"casino_env", "casino_agents", *sys.stdlib_module_names}


class Host:
    def __init__(self) -> None:
        self.bots: dict[int, BatchAgent] = {}
        self.rules = Rules()
        self.source: Path | None = None
        self.modules_at_start = set(sys.modules)

    def make(self, seat: int, spec: str, rules: Rules, seed: int) -> tuple[bool, str | None]:
        """Put a new bot in a seat. Returns whether it takes batches, and its source file."""
        self.bots.pop(seat, None)
        self._forget_modules()
        _seed_generators(seed)
        self.rules = rules
        agent = self.bots[seat] = load(spec, rules, seed)
        _seed_generators(seed)  # again, for a library that the bot has only now imported
        self.source = _source_file(spec)
        return not isinstance(agent, PlainBot), str(self.source) if self.source else None

    def act(self, seat: int, states: bytes, logs: bytes) -> bytes:
        views = Views(
            self.rules,
            np.frombuffer(bytearray(states), STATE),
            np.frombuffer(bytearray(logs), MOVE).reshape(-1, LOG_SIZE),
        )
        moves = self.bots[seat].act(views)
        if not isinstance(moves, np.ndarray) or (moves.dtype, moves.shape) != (MOVE, (len(views),)):
            raise IllegalMove("act() must return a MOVE array with one move for each view.")
        return moves.tobytes()

    def _forget_modules(self) -> None:
        """Have the user's own code imported afresh, so that no global or class keeps a memory."""
        tops = {name.partition(".")[0] for name in sys.modules.keys() - self.modules_at_start}
        own = {top for top in tops - _LIBRARIES if self._is_users(sys.modules.get(top))}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]

    def _is_users(self, module: object) -> bool:
        """Whether a top-level module or package lies with the bot's, and is not installed."""
        place = vars(module) if hasattr(module, "__dict__") else {}
        paths = list(place.get("__path__") or ()) or [place.get("__file__")]
        if self.source is None or not isinstance(paths[0], str):
            return False
        path = Path(paths[0])
        installed = path.parent.name in ("site-packages", "dist-packages")
        return not installed and self.source.is_relative_to(path.parent)

    def describe(self, error: BaseException) -> tuple[str, str]:
        """The kind of a fault, and the error with the line of the bot's code that it came from."""
        if isinstance(error, IllegalMove | NotationError):
            return "illegal", printable(error)
        if isinstance(error, CasinoError):
            return "error", printable(error)
        libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib")]
        frames = traceback.extract_tb(error.__traceback__)
        frames_of_user = [f for f in frames if not f.filename.startswith((*libraries, "<"))]
        frame = (frames_of_user or frames)[-1]
        return "error", f"{summary(error)} ({printable(Path(frame.filename).name)}:{frame.lineno})"


def serve(link: Link) -> None:
    warnings.simplefilter("ignore", CasinoWarning)
    _load_kernels()
    host = Host()

    def reply(call: Callable[..., Any], *arguments: Any) -> None:
        try:
            link.send((None, call(*arguments)))
        except BaseException as error:  # sys.exit() too
            link.send(host.describe(error))

    link.send((None, "ready"))
    while True:
        request, seat, *rest = link.receive()
        if request == "make":
            reply(host.make, seat, *rest)
        else:
            for states, logs in rest:
                reply(host.act, seat, states, logs)


def _source_file(spec: str) -> Path | None:
    """The file of the module that a loaded spec names."""
    parsed = parse_spec(spec)
    source = parsed.source or registered()[parsed.name].module
    if source.endswith(".py"):
        return to_path(source).resolve()
    file = getattr(sys.modules.get(source), "__file__", None)
    return Path(file) if file else None


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _load_kernels() -> None:
    """Use what bots use, so that compiling it does not count against their time."""
    game = Game(seed=0)
    views = Views.of(game.rules, game._games, game._logs, np.zeros(1, np.int64))
    views.observe(), views.previews(), views.random()
    move = next(views[0].legal_moves())
    views[0].actions_to_move(views[0].move_to_actions(move))
    Game.from_view(views[0], seed=0).play(move)
