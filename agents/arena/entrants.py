"""Checks each bot before a tournament starts, and pins the file that it is made from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from casino_env import CasinoError, Game, Rules, Views
from casino_env.specs import Spec, load, parse_spec, registered
from casino_env.support.text import quoted, quoted_path, to_path

from ..support.storage import sha256_of
from .hosting.hosted import HostedBot

INSTANT = ("random", "greedy")
NETWORKS = ("model", "pretrained", "sb3")


@dataclass(frozen=True)
class Entrant:
    name: str
    spec: str
    kind: str  # the registered name of an agent of ours, or "user": those run in their own process
    file: str | None = None  # its model, or its source
    sha256: str | None = None

    def check_unchanged(self) -> None:
        if self.file is not None and sha256_of(Path(self.file)) != self.sha256:
            raise CasinoError(
                f"{quoted_path(self.file)} changed during the tournament. Put it back and resume, "
                "or start again with a copy that nothing writes to."
            )


def enter(name: str, spec: str, rules: Rules, time_limit: float) -> Entrant:
    """Load a bot once. This also compiles its kernels, so that the workers find them cached."""
    parsed = parse_spec(spec)
    file: str | Path | None
    if _is_ours(parsed):
        kind, agent = parsed.name, load(spec, rules)
        game = Game(rules, seed=0)
        agent.fresh().act(Views.of(rules, game._games, game._logs, np.zeros(1, np.int64)))
        file = getattr(agent, "path", None) or parsed.options.get("path")
    else:
        kind, bot = "user", HostedBot(spec, rules, time_limit, leader=True)
        try:
            fault = bot.take_seat(0)
        finally:
            bot.close()
        if fault:
            raise CasinoError(f"Cannot load {quoted(spec)}. {fault.error}")
        file = bot.source
    if file is None or not (path := to_path(file).absolute()).is_file():
        return Entrant(name, spec, kind)
    return Entrant(name, spec, kind, str(path), sha256_of(path))


def _is_ours(spec: Spec) -> bool:
    entry = registered().get(spec.name) if spec.source is None else None
    return entry is not None and entry.module.startswith("casino_agents.")
