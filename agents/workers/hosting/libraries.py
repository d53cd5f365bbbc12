"""What a bot's process can have ready before the bot is made, so that each play starts quickly."""

import ast
import importlib
import os
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from casino_env import Game, View, Views
from casino_env.specs import load
from casino_env.support.folders import OURS, SITE_FOLDERS, compiled, folders, place_of

# A bot that has imported one of these modules probably plays with its agent.
_AGENTS = {
    "casino_agents.mcts": "mcts:simulations=2",
    "casino_agents.network.players": "pretrained",
    "casino_agents.search.agent": "champion:simulations=2",
}


class Libraries(NamedTuple):
    """The modules that loading a bot imports, but for its own, and the variables that it sets."""

    modules: tuple[str, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()
    sources: tuple[str, ...] = ()  # its own files, which are compiled ahead and not run


class Survey:
    """Make one before a bot is loaded, and ask it afterwards."""

    def __init__(self) -> None:
        self._modules, self._path = set(sys.modules), set(sys.path)
        self._environment = set(os.environ.items())

    def libraries(self, files: list[Path]) -> Libraries:
        """`files` are the bot's own, and the first defines it."""
        source = files[0] if files else None
        if source:
            with suppress(OSError, SyntaxError, ValueError):  # it may be a compiled module
                _import_all(_imported_by_methods(source))
        new = [name for name in list(sys.modules) if name not in self._modules]
        tops = {name.partition(".")[0] for name in new}
        shared = {top for top in tops if top in OURS or not self._is_bots_own(top, source)}
        return Libraries(
            tuple(name for name in new if name.partition(".")[0] in shared),
            tuple(sorted(os.environ.items() - self._environment)),
            tuple(str(file) for folder in folders.values() for file in folder.sources),
        )

    def _is_bots_own(self, top: str, source: Path | None) -> bool:
        """Whether a module or package holds the bot, lies beside it, or is on a path it added."""
        spec = getattr(sys.modules.get(top), "__spec__", None)
        if spec is None or not (spec.origin or spec.submodule_search_locations):
            return True
        place = place_of(spec)
        installed = place.parent.name in SITE_FOLDERS
        if source and source.is_relative_to(place if installed else place.parent):
            return True
        return any(place.parent == Path(added).resolve() for added in set(sys.path) - self._path)


def preload(libraries: Libraries) -> None:
    before = dict(os.environ)
    os.environ.update(libraries.environment)  # a library may read them as it is imported
    _import_all(libraries.modules)
    for name, _ in libraries.environment:
        os.environ.pop(name, None)
    os.environ.update(before)
    for file in libraries.sources:
        with suppress(OSError, SyntaxError, ValueError):
            compiled(Path(file).read_bytes(), file)
    load_kernels()


def load_kernels() -> None:
    """Use what bots use, on a deal of our own, so that no move has to wait for it."""
    game = Game(seed=0)
    views = Views.of(game.rules, game._games, game._logs, np.zeros(1, np.int64))
    views.observe(), views.previews(), views.random()
    move = next(views[0].legal_moves())
    views[0].actions_to_move(views[0].move_to_actions(move))
    Game.from_view(views[0], seed=0).play(move)
    View.from_text("hand=3H,8S,KC builds=8@1:2H,6H table=AS,4D,5D,9C")
    load("random").choose(game)
    greedy = load("greedy")
    agents = [load(spec, seed=0) for module, spec in _AGENTS.items() if module in sys.modules]
    while not game.deal_over:
        for agent in agents if len(game.history) in (1, 44) else ():  # a search, and an endgame
            agent.choose(game)
        game.play(greedy.choose(game))


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _import_all(names: Iterable[str]) -> None:
    for name in (name for name in names if name not in sys.modules):
        seed_generators(0)  # what a library draws as it is imported must be alike in every worker
        with suppress(Exception, SystemExit):  # if it matters, the bot's own import says so
            importlib.import_module(name)


def _imported_by_methods(source: Path) -> Iterator[str]:
    """The modules that a file's classes name. They might be imported only in mid-game."""
    classes = [node for node in ast.parse(source.read_bytes()).body if type(node) is ast.ClassDef]
    for node in (node for found in classes for node in ast.walk(found)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
