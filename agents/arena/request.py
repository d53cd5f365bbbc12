"""What a user asks for: flags, a YAML file, or the results of an earlier tournament."""

import secrets
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from casino_env import CasinoError, CasinoWarning, Rules
from casino_env.errors import SettingError
from casino_env.rules import check_version
from casino_env.specs import members_of
from casino_env.support.text import advice, exists, printable, quoted, to_bool, to_path
from casino_env.support.yaml_files import Document, read_settings

from ..storage.results import RESULTS, SETTINGS_VERSION, migrate_settings, read_results
from ..storage.shipped import LATEST, resolved
from ..storage.trust import Trust, with_trust
from ..support.settings import (
    ONE_OR_MORE,
    Flag,
    RulesField,
    Settings,
    no_partnerships,
    real,
    whole,
)
from ..workers.identity import identify
from .entrants import SHIPPED, Entrant, enter, try_out
from .match import seatings
from .plan import Plan, every_team, round_robin, team_name
from .statistics.sequential import SequentialSettings

MAX_AGENTS, MAX_NAME = 64, 200
MAX_PARTNERS = 10  # who make 55 teams
DEALS, SEQUENTIAL_DEALS = 1000, 100_000  # by default
LADDER = "ladder"  # the name of the results that ship
_UNITS = {"deals", "matches"}

AgentEntry = str | Mapping[str, Any]  # a spec, or `AgentSettings`
Games = Annotated[int, whole(1, 10**10)]


class AgentSettings(Settings):
    agent: str
    name: str | None = None
    sha256: str | None = None  # if given, its model or source file must have this hash


class SequentialSection(Settings):
    error_rate: Annotated[float, real(1e-6, 0.5)] = SequentialSettings.error_rate
    elo: Annotated[float, real(0.1, 400)] = SequentialSettings.elo


def _section_or_flag(value: Any) -> Any:
    if value is None or isinstance(value, Mapping):
        return value
    return {} if to_bool(value, "sequential") else None


_SPEC_ALONE = BeforeValidator(lambda item: {"agent": item} if isinstance(item, str) else item)


class TournamentSettings(Settings):
    version: Annotated[int, whole(1)] = SETTINGS_VERSION
    agents: Annotated[list[Annotated[AgentSettings, _SPEC_ALONE]], ONE_OR_MORE]
    rules: RulesField = Rules()
    deals: Games | None = None
    matches: Games | None = None
    seed: Annotated[int, whole(0, 2**64 - 1)] | None = None
    gauntlet: Flag = False
    partners: Flag = False
    anchor: str | None = None
    sequential: Annotated[SequentialSection | None, BeforeValidator(_section_or_flag)] = None
    time_limit: Annotated[float, real(0.01, 86_400)] = Plan.time_limit
    reply_limit: Annotated[float, real(0.01, 86_400)] = Plan.reply_limit
    records: Flag = False
    bot_decks: Annotated[int, whole(1, 1024)] | None = None

    @model_validator(mode="after")
    def _check_together(self) -> "TournamentSettings":
        if self.deals and self.matches:
            raise SettingError("Give deals or matches, not both.", ("matches",))
        if not 2 <= len(self.agents) <= MAX_AGENTS:
            message = f"A tournament needs 2 to {MAX_AGENTS} agents, such as: random greedy mcts."
            raise SettingError(message, ("agents",))
        given = [agent.name for agent in self.agents]
        for i, name in enumerate(given):
            if name is not None and (not 0 < len(name.strip()) <= MAX_NAME or name in given[:i]):
                message = f"Give each agent its own name, of 1 to {MAX_NAME} characters."
                raise SettingError(message, ("agents", i, "name"))
        if self.partners and (why := self._why_no_partners()):
            raise SettingError(why, ("partners",))
        return self

    def _why_no_partners(self) -> str | None:
        if not self.rules.partnerships:
            return no_partnerships(self.rules)
        if self.sequential:
            return (
                "Partners are compared on the same decks, so no pairing may stop early. Leave "
                "sequential out."
            )
        if len(self.agents) > MAX_PARTNERS:
            return f"Every pair is a team, so partners takes at most {MAX_PARTNERS} agents."
        return None


@dataclass(frozen=True)
class Request:
    """Checked settings. No bot has been loaded yet."""

    settings: TournamentSettings
    document: Document | None = None
    stored: Path | None = None  # the results or journal that `document` is from, and so is data
    builds_on: bool = False  # whether the pairings of those results need not be played again

    @classmethod
    def of(
        cls,
        arguments: Sequence[AgentEntry],
        add: Sequence[AgentEntry] = (),
        resume: bool = False,
        **flags: Any,
    ) -> "Request":
        """From agents, or from one file or ready tournament; `flags` override a file.

        Results are built on if there are agents to `add`, or only an anchor. On resuming, an agent
        to add may be in them already.
        """
        flags = {key: value for key, value in flags.items() if value is not None}
        data: dict[str, Any] = {"agents": list(arguments)}
        stored = document = None
        if len(arguments) == 1:
            path = _tournament_file(str(arguments[0]))
            stored = path if path.suffix.lower() == ".json" else None
            document = (
                Document(printable(path), read_results(path)["tournament"])
                if stored
                else read_settings(path)
            )
            with document.blame():
                version = document.data.get("version", SETTINGS_VERSION)
                check_version(version, SETTINGS_VERSION, "tournament")
                own = TournamentSettings.parse(data := migrate_settings(document.data))
            if stored and Rules.load(flags.get("rules", own.rules)) != own.rules:
                data["agents"] = [*map(_for_other_rules, own.agents)]
        if "time_limit" in flags:  # one that the user gives holds for a text bot's calls too
            flags["reply_limit"] = flags["time_limit"]
        elif "time_limit" in data and not stored:
            data = {"reply_limit": data["time_limit"]} | data
        if flags.keys() & _UNITS:
            data = {key: value for key, value in data.items() if key not in _UNITS}
        if isinstance(data.get("sequential"), Mapping) and flags.get("sequential") is True:
            del flags["sequential"]
        settings = TournamentSettings.parse(data | flags)
        if add:
            agents = [*settings.agents, *_newcomers(add, settings.agents, resume)]
            settings = TournamentSettings.parse(data | flags | {"agents": agents})
        return cls(settings, document, stored, bool(stored and (add or flags.keys() == {"anchor"})))

    @classmethod
    def stored_in(cls, path: Path, settings: dict[str, Any]) -> "Request":
        document = Document(printable(path), settings)
        with document.blame():
            return cls(TournamentSettings.parse(settings), document, path)

    def plan(self, earlier: Mapping[str, Any] | None = None, trust: bool = False) -> Plan:
        """Fill in the defaults. Its entrants are only named: nobody's files need be there.

        A tournament that goes on takes its seed, chunks, shipped versions and hashes from the
        `earlier` settings. With `trust`, a model may import its network.
        """
        settings, earlier = self.settings, earlier or {}
        asked = settings.matches or settings.deals
        asked = asked or (SEQUENTIAL_DEALS if settings.sequential else DEALS)
        plays = len(seatings(settings.rules, settings.partners))
        games = max(-(-asked // plays), 2) * plays
        names = _names(settings.agents)
        partners = every_team(len(names)) if settings.partners else ()
        teams = [team_name(names[number] for number in team) for team in partners] or names
        if len(set(teams)) < len(teams):
            raise CasinoError("Two teams would have one name. Take ' + ' out of the agents' names.")
        anchor = self._anchor(names, teams)
        hashes = {agent["agent"]: agent.get("sha256") for agent in earlier.get("agents", ())}
        entrants = []
        for name, agent in zip(names, settings.agents, strict=True):
            spec = with_trust(agent.agent) if trust else agent.agent
            specs = [resolved(spec, version) for version in range(LATEST, 0, -1)]
            spec = next((spec for spec in specs if spec in hashes), specs[0])
            entrants.append(Entrant(name, spec, sha256=hashes.get(spec, agent.sha256)))
        seed = earlier.get("seed") if settings.seed is None else settings.seed
        test = settings.sequential
        return Plan(
            tuple(entrants),
            settings.rules,
            secrets.randbits(52) if seed is None else seed,  # a bot could guess a fixed default
            games,
            round_robin(len(teams), settings.gauntlet),
            matches=bool(settings.matches),
            sequential=SequentialSettings(test.error_rate, test.elo) if test else None,
            time_limit=settings.time_limit,
            reply_limit=settings.reply_limit,
            bot_decks=settings.bot_decks or earlier.get("bot_decks"),
            records=settings.records,
            gauntlet=settings.gauntlet,
            anchor=anchor,
            partners=partners,
        )

    def entered(self, plan: Plan, players: Sequence[int], trust: Trust, going_on: bool) -> Plan:
        """Load these entrants, once all of them are trusted and have the hashes recorded for them.

        Where a tournament is `going_on`, those hashes stay, since its games are known by them.
        """
        entrants, rules = list(plan.entrants), plan.rules
        in_file = len(self.document.data["agents"]) if self.document else 0
        if self.stored:
            trust.check(self.stored, [entrants[n].spec for n in players if n < in_file])
        index = 0
        try:
            for index in players:
                named, given = entrants[index], self.settings.agents[index].sha256
                entrants[index] = enter(named.name, named.spec, rules, named.sha256, given)
                if going_on and named.sha256:
                    entrants[index] = replace(entrants[index], sha256=named.sha256)
            for index in players:
                entrants[index] = try_out(entrants[index], rules, plan.time_limit)
        except CasinoError as error:
            with self._blame(index < in_file):
                raise SettingError(str(error), ("agents", index)) from None
        if (asked := self.settings.matches or self.settings.deals) and asked != plan.games:
            message = (
                f"Playing {plan.games:,} {plan.unit}, not {asked:,}: each deck is played "
                f"{len(plan.seatings)} times, and a pairing has at least two decks."
            )
            warnings.warn(message, CasinoWarning, stacklevel=2)
        return replace(plan, entrants=tuple(entrants))

    def _anchor(self, names: list[str], teams: list[str]) -> str | None:
        """The team that the anchor names, or the own team of the agent of that name or spec."""
        if (anchor := self.settings.anchor) is None or anchor in teams:
            return anchor
        for name, agent in zip(names, self.settings.agents, strict=True):
            if name == anchor or (anchor not in names and _same_spec(anchor, agent.agent)):
                return team_name([name] * (1 + self.settings.partners))
        with self._blame(self.document is not None and self.document.data.get("anchor") == anchor):
            message = (
                f"The anchor {quoted(anchor)} is not among the agents. {advice(anchor, names)}"
            )
            raise SettingError(printable(message), ("anchor",))

    def _blame(self, is_in_file: bool) -> AbstractContextManager[None]:
        return self.document.blame() if self.document and is_in_file else nullcontext()


def ready_tournaments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_shipped().glob("*.yaml"))}


def ladder_file() -> Path:
    return _shipped() / f"{LADDER}.json"


def _shipped() -> Path:
    return Path(str(resources.files("casino_agents.configs.tournaments")))


def _tournament_file(argument: str) -> Path:
    path, ready = to_path(argument), ready_tournaments() | {LADDER: ladder_file()}
    if exists(path / RESULTS):
        return path / RESULTS
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return path
    if (name := argument.strip().lower()) in ready:
        return ready[name]
    raise CasinoError(
        f"{quoted(argument)} is not a tournament. Give two or more agents, a YAML file, a "
        f"results.json, or one of: {', '.join(sorted(ready))}."
    )


def _for_other_rules(agent: AgentSettings) -> AgentSettings:
    """A shipped player has other weights for other rules. Its version pins those too."""
    kinds = {member.partition(":")[0].lower() for member in members_of(agent.agent)}
    shipped = kinds.intersection(SHIPPED) and not identify(agent.agent).files
    return agent.model_copy(update={"sha256": None}) if shipped else agent


def _newcomers(
    add: Sequence[AgentEntry], agents: list[AgentSettings], resume: bool
) -> Iterator[AgentEntry]:
    for entry in add:
        known = (a.name == entry or _same_spec(str(entry), a.agent) for a in agents)
        if not (isinstance(entry, str) and any(known)):
            yield entry
        elif not resume:
            raise CasinoError(f"{quoted(entry)} is in this tournament already. Add another agent.")


def _same_spec(one: str, other: str) -> bool:
    return resolved(one.strip(), LATEST) == resolved(other.strip(), LATEST)


def _names(agents: list[AgentSettings]) -> list[str]:
    taken, names = {agent.name for agent in agents}, []
    for agent in agents:
        spec = agent.agent.strip()
        base = spec if len(spec) <= MAX_NAME - 4 else "…" + spec[5 - MAX_NAME :]
        numbered = (f"{base} #{number}".removesuffix(" #1") for number in range(1, 2 * MAX_AGENTS))
        names.append(agent.name or next(name for name in numbered if name not in taken))
        taken.add(names[-1])
    return names
