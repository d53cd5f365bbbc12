"""Checks each bot before a tournament starts, and pins the file that it is made from."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from casino_env import CasinoError, Game, Rules, Views
from casino_env.specs import EXEC, load, parse_spec
from casino_env.support.text import quoted_path, to_path

from ..storage.files import sha256_of
from ..workers.hosting.host import users_part
from ..workers.hosting.hosted import Hosted, HostedBot, survey
from ..workers.hosting.libraries import Libraries
from ..workers.hosting.programs import HostedProgram
from ..workers.identity import identify

USER = "user"
INSTANT = ("random", "greedy")
NETWORKS = ("model", "pretrained", "sb3")


@dataclass(frozen=True)
class Entrant:
    name: str
    spec: str
    kind: str  # the registered name of an agent of ours, USER for a bot in Python, or EXEC
    file: str | None = None  # its model, or its source
    sha256: str | None = None
    libraries: Libraries = field(default_factory=Libraries, compare=False)  # for quick starts only

    @property
    def hosted(self) -> bool:
        """Whether it is a user's, and so plays in processes of its own."""
        return self.kind in (USER, EXEC)

    def host(self, rules: Rules, time_limit: float) -> Hosted:
        if self.kind == EXEC:
            return HostedProgram(parse_spec(self.spec).options["command"], time_limit)
        return HostedBot(self.spec, rules, time_limit, self.libraries)

    def check_unchanged(self) -> None:
        if self.file is not None and sha256_of(Path(self.file)) != self.sha256:
            raise CasinoError(
                f"{quoted_path(self.file)} changed during the tournament. Put it back and resume, "
                "or start again with a copy that nothing writes to."
            )


def enter(name: str, spec: str, rules: Rules, time_limit: float) -> Entrant:
    """Load a bot once. This also compiles its kernels, so that the workers find them cached."""
    parsed, libraries = parse_spec(spec), Libraries()
    file: str | Path | None
    if parsed.is_program:
        load(spec).close()
        kind, file = EXEC, identify(spec).file
    elif users_part(spec):
        kind, file, libraries = USER, identify(spec).file, survey(spec, rules, time_limit)
    else:
        kind, agent = parsed.name, load(spec, rules)
        game = Game(rules, seed=0)
        agent.fresh().act(Views.of(rules, game._games, game._logs, np.zeros(1, np.int64)))
        file = getattr(agent, "path", None) or parsed.options.get("path")
    if file is None or not (path := to_path(file).absolute()).is_file():
        return Entrant(name, spec, kind, libraries=libraries)
    return Entrant(name, spec, kind, str(path), sha256_of(path), libraries)
