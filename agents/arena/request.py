"""What a user asks for: flags, a YAML file, or the results of an earlier tournament."""

import secrets
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from casino_env import CasinoError, CasinoWarning, Rules
from casino_env.errors import SettingError
from casino_env.rules import check_version
from casino_env.specs import parse_spec
from casino_env.support.text import advice, exists, printable, quoted, to_bool, to_path
from casino_env.support.yaml_files import Document, read_settings

from ..storage.shipped import LATEST, resolved
from ..support.settings import ONE_OR_MORE, Flag, RulesField, Settings, real, whole
from .entrants import Entrant, enter
from .plan import Plan, SequentialSettings, seatings
from .results import RESULTS, read_results

VERSION = 1
MAX_AGENTS, MAX_NAME = 64, 200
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
    version: Annotated[int, whole(1)] = VERSION
    agents: Annotated[list[Annotated[AgentSettings, _SPEC_ALONE]], ONE_OR_MORE]
    rules: RulesField = Rules()
    deals: Games | None = None
    matches: Games | None = None
    seed: Annotated[int, whole(0, 2**64 - 1)] | None = None
    gauntlet: Flag = False
    anchor: str | None = None
    sequential: Annotated[SequentialSection | None, BeforeValidator(_section_or_flag)] = None
    time_limit: Annotated[float, real(0.01, 86_400)] = Plan.time_limit
    records: Flag = False
    large_chunks: Flag = True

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
        return self


@dataclass(frozen=True)
class Request:
    """Checked settings. No bot has been loaded yet."""

    settings: TournamentSettings
    document: Document | None = None
    source: Path | None = None  # results whose pairings need not be played again

    @classmethod
    def of(
        cls,
        arguments: Sequence[AgentEntry],
        add: Sequence[AgentEntry] | None = None,
        resume: bool = False,
        **flags: Any,
    ) -> "Request":
        """From agents, or from one file or ready tournament; `flags` override a file.

        Given `add`, even an empty one, earlier results are built on and not played again. On
        resuming, an agent to add may be in them already.
        """
        flags = {key: value for key, value in flags.items() if value is not None}
        data: dict[str, Any] = {"agents": list(arguments)}
        path = document = None
        if len(arguments) == 1:
            path = _tournament_file(str(arguments[0]))
            document = _document(path)
            with document.blame():
                check_version(document.data.get("version", VERSION), VERSION, "tournament")
                TournamentSettings.parse(data := document.data)
        if flags.keys() & _UNITS:
            data = {key: value for key, value in data.items() if key not in _UNITS}
        if isinstance(data.get("sequential"), Mapping) and flags.get("sequential") is True:
            del flags["sequential"]
        settings = TournamentSettings.parse(data | flags)
        if add:
            agents = [*settings.agents, *_newcomers(add, settings.agents, resume)]
            settings = TournamentSettings.parse(data | flags | {"agents": agents})
        builds_on = add is not None and path is not None and path.suffix.lower() == ".json"
        return cls(settings, document, path if builds_on else None)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Request":
        return cls(TournamentSettings.parse(settings))

    def plan(self, earlier: Mapping[str, Any] | None = None) -> Plan:
        """Load each bot and fill in the defaults.

        A tournament that goes on takes its seed, chunks and shipped versions from `earlier`.
        """
        settings, seed = self.settings, (earlier or {}).get("seed")
        unit = "matches" if settings.matches else "deals"
        asked = settings.matches or settings.deals
        asked = asked or (SEQUENTIAL_DEALS if settings.sequential else DEALS)
        plays = len(seatings(settings.rules))
        games = max(-(-asked // plays), 2) * plays
        names = _names(settings.agents)
        anchor = self._anchor(names)
        specs = {agent["agent"] for agent in earlier["agents"]} if earlier else set()
        entrants = self._entrants(names, specs)
        if games != asked and (settings.deals or settings.matches):
            message = (
                f"Playing {games:,} {unit}, not {asked:,}: each deck is played {plays} times, and "
                "a pairing has at least two decks."
            )
            warnings.warn(message, CasinoWarning, stacklevel=2)
        if settings.seed is not None:
            seed = settings.seed
        test = settings.sequential
        return Plan(
            entrants,
            settings.rules,
            secrets.randbits(52) if seed is None else seed,  # a bot could guess a fixed default
            games,
            matches=unit == "matches",
            gauntlet=settings.gauntlet,
            sequential=SequentialSettings(test.error_rate, test.elo) if test else None,
            time_limit=settings.time_limit,
            records=settings.records,
            anchor=anchor,
            large_chunks=earlier["large_chunks"] if earlier else settings.large_chunks,
        )

    def _anchor(self, names: list[str]) -> str | None:
        """The name of the agent that the anchor names, by its name or else by its spec."""
        if (anchor := self.settings.anchor) is None or anchor in names:
            return anchor
        for name, agent in zip(names, self.settings.agents, strict=True):
            if _same_spec(anchor, agent.agent):
                return name
        with self._blame(self.document is not None and self.document.data.get("anchor") == anchor):
            message = (
                f"The anchor {quoted(anchor)} is not among the agents. {advice(anchor, names)}"
            )
            raise SettingError(printable(message), ("anchor",))

    def _entrants(self, names: list[str], earlier: set[str]) -> tuple[Entrant, ...]:
        agents, entrants = self.settings.agents, []
        index = 0
        try:
            for index in range(len(agents)):  # every typo, before the slow part
                parse_spec(agents[index].agent)
            for index, agent in enumerate(agents):
                specs = [resolved(agent.agent, version) for version in range(LATEST, 0, -1)]
                spec = next((spec for spec in specs if spec in earlier), specs[0])
                entrant = enter(names[index], spec, self.settings.rules, self.settings.time_limit)
                if agent.sha256 and agent.sha256.lower() != entrant.sha256:
                    raise CasinoError(
                        f"{quoted(agent.agent)} is not the file whose sha256 is recorded here. "
                        "Put that file back, or name the agents anew to rate this one."
                    )
                entrants.append(entrant)
        except CasinoError as error:
            with self._blame(
                self.document is not None and index < len(self.document.data["agents"])
            ):
                raise SettingError(str(error), ("agents", index)) from None
        return tuple(entrants)

    def _blame(self, is_in_file: bool) -> AbstractContextManager[None]:
        return self.document.blame() if self.document and is_in_file else nullcontext()


def with_versions(stored: dict[str, Any]) -> dict[str, Any]:
    """Stored settings, in which a shipped model that names no version is the first.

    Those that do not mention `large_chunks` had none, and a bot's own randomness depends on it.
    """
    stored = {"large_chunks": False} | stored
    with suppress(LookupError, TypeError, AttributeError):  # checking them says what is wrong
        return stored | {
            "agents": [a | {"agent": resolved(a["agent"], 1)} for a in stored["agents"]]
        }
    return stored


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


def _document(path: Path) -> Document:
    if path.suffix.lower() == ".json":
        return Document(printable(path), with_versions(read_results(path)["tournament"]))
    return read_settings(path)


def _newcomers(
    add: Sequence[AgentEntry], agents: list[AgentSettings], resume: bool
) -> Iterator[AgentEntry]:
    for entry in add:
        if not (isinstance(entry, str) and any(_same_spec(entry, a.agent) for a in agents)):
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
