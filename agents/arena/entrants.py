"""Pins the files that each bot is made from, and checks that it can play."""

from dataclasses import dataclass, field, replace

import numpy as np

from casino_env import CasinoError, Game, Rules, Views
from casino_env.agent import BatchAgent
from casino_env.mixture import Mixture
from casino_env.specs import EXEC, MIX, load, parse_spec
from casino_env.support.text import quoted, quoted_path

from ..storage.trust import runs_code
from ..text.spec import TEXT, is_text
from ..workers.hosting.host import users_part
from ..workers.hosting.hosted import Hosted, HostedBot, survey
from ..workers.hosting.libraries import Libraries
from ..workers.hosting.mixes import HostedMix
from ..workers.hosting.programs import HostedProgram
from ..workers.hosting.texts import HostedText
from ..workers.identity import Identity, identify

USER = "user"
INSTANT = ("random", "greedy")
SHIPPED = ("pretrained", "champion", "search", "easy", "medium", "hard")
BATCHED = ("model", "pretrained", "sb3", "equilibrium", "easy", "medium")


@dataclass(frozen=True)
class Entrant:
    """What is compared is what is stored. One that is to play gets the rest from `enter`."""

    name: str
    spec: str
    # The registered name of an agent of ours, USER for a bot in Python, TEXT, EXEC or MIX.
    kind: str = field(default="", compare=False)
    sha256: str | None = None
    identity: Identity = field(default_factory=Identity, compare=False)
    libraries: Libraries = field(default_factory=Libraries, compare=False)  # for quick starts only
    members: tuple["Entrant", ...] = field(default=(), compare=False)  # of a mix

    @property
    def parts(self) -> tuple["Entrant", ...]:
        return self.members or (self,)

    @property
    def hosted(self) -> bool:
        """Whether it is a user's, and so plays in processes of its own."""
        return any(part.kind in (USER, TEXT, EXEC) for part in self.parts)

    def player(
        self, rules: Rules, time_limit: float, reply_limit: float, salt: int = 0
    ) -> BatchAgent | Hosted:
        """Loaded here, or hosted. Mixes on one side draw independently if their `salt` differs."""
        if not self.hosted:
            agent = load(self.spec, rules)
            if isinstance(agent, Mixture):
                agent.salt = salt
            return agent
        if self.members:
            members = [one.player(rules, time_limit, reply_limit, salt + 1) for one in self.members]
            return HostedMix(members, [share for _, share in parse_spec(self.spec).members], salt)
        if self.kind == TEXT:
            return HostedText(self.spec, rules, reply_limit, self.libraries)
        if self.kind == EXEC:
            return HostedProgram(parse_spec(self.spec).options["command"], time_limit)
        return HostedBot(self.spec, rules, time_limit, self.libraries)

    def check_unchanged(self) -> None:
        if file := self.identity.changed():
            raise CasinoError(
                f"{quoted_path(file)} changed during the tournament. Put it back and resume, or "
                "start again with a copy that nothing writes to."
            )


def enter(name: str, spec: str, rules: Rules, *recorded: str | None) -> Entrant:
    """Find a bot's kind and hash, which must be any that was `recorded`. No user's code runs."""
    parsed, identity = parse_spec(spec), identify(spec)
    kind = EXEC if parsed.is_program else USER if users_part(spec) else parsed.name
    kind = TEXT if is_text(parsed) else MIX if parsed.members else kind
    members = tuple(enter(name, member, rules) for member, _ in parsed.members)
    if members and not identity.files:  # as for a shipped player alone: the weights
        identity = Identity.of(*(file for member in members for file, _ in member.identity.files))
    if kind in SHIPPED and not (identity.files or runs_code(spec)):
        weights = getattr(load(spec, rules), "path", None)  # which depend on the rules
        identity = Identity.of(weights) if weights else identity
    if not all(map(identity.matches, filter(None, recorded))):
        raise CasinoError(
            f"{quoted(spec)} is not the file whose sha256 is recorded here: it, or code that it "
            "runs, has changed or is missing. Put that back, or name the agents anew to rate this "
            "one."
        )
    return Entrant(name, spec, kind, identity.sha256, identity, members=members)


def try_out(entrant: Entrant, rules: Rules, time_limit: float) -> Entrant:
    """Load a bot once. This also compiles its kernels, so that the workers find them cached."""
    if entrant.members:
        members = tuple(try_out(member, rules, time_limit) for member in entrant.members)
        return replace(entrant, members=members)
    if entrant.kind in (USER, TEXT):
        return replace(entrant, libraries=survey(entrant.spec, rules, time_limit))
    if entrant.kind == EXEC:
        load(entrant.spec).close()
    else:
        game, agent = Game(rules, seed=0), load(entrant.spec, rules)
        agent.fresh().act(Views.of(rules, game._games, game._logs, np.zeros(1, np.int64)))
    return entrant
