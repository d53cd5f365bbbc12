"""The settings of a training run. docs/configs.md explains each."""

import re
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    BeforeValidator,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.rules import ALIASES
from casino_env.support.text import advice, exists, quoted, quoted_path, to_choice, to_path

from ...storage.configs import VERSION
from ...storage.files import kinds_in
from ...storage.networks import NetworkSettings, code_name
from ...storage.shipped import resolved
from ...support.settings import RulesField, Settings, no_partnerships, one_of, real, whole

SELF, LEAGUE = "self", "league"
MACHINE_KEYS = ("device", "threads", "stepping_threads", "checkpoint_seconds")
BUILT_IN_REWARDS = ("margin", "win")
BUILT_IN_ALGORITHMS = {
    "ppo": "casino_agents.training.algorithms.ppo:PPO",
    "dmc": "casino_agents.training.algorithms.dmc:DMC",
    "mmd": "casino_agents.training.algorithms.mmd:MMD",
    "nfsp": "casino_agents.training.algorithms.nfsp:NFSP",
    "psro": "casino_agents.training.algorithms.psro:PSRO",
}


def equal_shares(shares: Any) -> dict[str, Any]:
    """One name, or a list of them, stands for equal shares."""
    names = [shares] if isinstance(shares, str) else shares or []
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: names.count(name) for name in names}
    if not isinstance(names, dict):
        raise CasinoError("Give a list of names here, or `name: share` lines.")
    return dict(names)


def _by_name(agents: Any) -> dict[str, str]:
    """From specs, each of which may be `{name: ..., agent: spec}`, as in a tournament."""
    named: dict[str, str] = {}
    for entry in agents if isinstance(agents, list | tuple) else [agents] * (agents is not None):
        entry = {"name": entry, "agent": entry} if isinstance(entry, str) else entry
        is_whole = isinstance(entry, dict) and entry.keys() == {"name", "agent"}
        if not is_whole or not all(isinstance(text, str) for text in entry.values()):
            raise CasinoError(f"A baseline is a spec, or a name and an agent, not {quoted(entry)}.")
        if named.setdefault(entry["name"], spec := resolved(entry["agent"])) != spec:
            raise CasinoError(f"Two baselines are named {quoted(entry['name'])}. Rename one.")
    return named


def _as_entries(named: dict[str, str]) -> list[Any]:
    return [spec if spec == name else {"name": name, "agent": spec} for name, spec in named.items()]


Shares = Annotated[dict[str, Annotated[float, real(0, 10**6)]], BeforeValidator(equal_shares)]
Baselines = Annotated[dict[str, str], BeforeValidator(_by_name), PlainSerializer(_as_entries)]


class Budget(Settings):
    decisions: Annotated[int, whole(1)] | None = None
    seconds: Annotated[float, real(0.001)] | None = None
    cpu_seconds: Annotated[float, real(0.001)] | None = None  # of all threads and ranks together

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decisions is None and self.time is None:
            raise CasinoError("The budget needs decisions or seconds, such as `seconds: 600`.")
        if self.seconds and self.cpu_seconds:
            raise SettingError("A run has one clock. Keep seconds or cpu_seconds.", ("seconds",))
        return self

    @model_serializer(mode="wrap")
    def _with_one_clock(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = "seconds" if self.cpu_seconds else "cpu_seconds"
        return {key: value for key, value in dump(self).items() if key != unused}

    @property
    def time(self) -> float | None:
        """In seconds, by whichever clock it has."""
        return self.cpu_seconds or self.seconds

    def spent(self, decisions: int, seconds: float) -> float:
        """The share that is used; training ends at 1."""
        by_decisions = decisions / self.decisions if self.decisions else 0.0
        return max(by_decisions, seconds / self.time if self.time else 0.0)


class LeagueSettings(Settings):
    size: Annotated[int, whole(1, 50)] = 8
    decks: Annotated[int, whole(2, 10**6)] = 100


class Evaluation(Settings):
    baselines: Baselines = {"random": "random", "greedy": "greedy"}  # noqa: RUF012
    times: Annotated[int, whole(0, 10_000)] = 10
    decks: Annotated[int, whole(2, 10**6)] = 200
    final_decks: Annotated[int, whole(2, 10**7)] = 2000


class Config(Settings):
    """Reading one imports no code. So its algorithms' `sections` are plain data, by their names."""

    version: Annotated[int, whole(VERSION, VERSION)] = VERSION
    algorithm: str = "ppo"
    rules: RulesField = Rules()
    rules_mix: Shares = {}  # noqa: RUF012
    episode: Annotated[str, one_of("deal", "match")] = "deal"
    reward: str = "margin"
    seed: Annotated[int, whole()] = 0
    device: str = "auto"
    precision: Annotated[str, one_of("auto", "bf16", "fp32")] = "auto"
    threads: Annotated[int, whole(1, 1024)] | None = None
    stepping_threads: Annotated[int, whole(0, 1024)] | None = None
    budget: Budget = Budget(seconds=300)
    opponents: Shares = {SELF: 1.0}  # noqa: RUF012
    partners: Shares = {SELF: 1.0}  # noqa: RUF012
    league: LeagueSettings = LeagueSettings()
    start_from: str | None = None
    network: NetworkSettings = NetworkSettings()
    evaluation: Evaluation = Evaluation()
    checkpoint_seconds: Annotated[float, real(0)] = 30.0
    snapshot_every: Annotated[int, whole(1)] | None = None
    sections: dict[str, Any] = {}  # noqa: RUF012

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Any key that is not one of `KEYS` is taken for a section."""
        own = {key: data[key] for key in data if key in KEYS and (data[key] or key != "network")}
        return super().parse(own | {"sections": {k: v for k, v in data.items() if k not in KEYS}})

    @model_serializer(mode="wrap")
    def _with_sections(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        data = dump(self)
        sections = data.pop("sections", {})
        return data | sections

    @field_validator("rules_mix")
    @classmethod
    def _spell_out_rules(cls, mix: dict[str, float]) -> dict[str, float]:
        """Name rules by their options, so that the stored config needs no rule file."""
        spelled: dict[str, float] = {}
        for source, share in mix.items():
            try:
                name = str(Rules.load(source))
            except CasinoError as error:
                raise SettingError(str(error), (source,)) from None
            spelled[name] = spelled.get(name, 0) + share
        return spelled

    @field_validator("opponents", "partners")
    @classmethod
    def _resolve_players(cls, shares: dict[str, float]) -> dict[str, float]:
        words = {spec: spec.strip().lower() for spec in shares}
        return {
            words[spec] if words[spec] in (SELF, LEAGUE) else resolved(spec): share
            for spec, share in shares.items()
        }

    @field_validator("start_from")
    @classmethod
    def _resolve_start(cls, spec: str | None) -> str | None:
        return spec and resolved(spec)

    @field_validator("algorithm", mode="before")
    @classmethod
    def _check_algorithm(cls, name: Any) -> str:
        return _word_or_code(name, "algorithm", tuple(BUILT_IN_ALGORITHMS), "Class")

    @field_validator("reward", mode="before")
    @classmethod
    def _check_reward(cls, name: Any) -> str:
        return _word_or_code(name, "reward", BUILT_IN_REWARDS, "function")

    @field_validator("device")
    @classmethod
    def _check_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device.strip().lower()):
            raise CasinoError(f"device must be auto, cpu, cuda or cuda:N, not {quoted(device)}.")
        return device.strip().lower()

    @model_validator(mode="after")
    def _check(self) -> Self:
        company = {"opponents": self.seated, "partners": self.partnered}
        for key, found in (company | {"rules_mix": self.training_rules}).items():
            if not found:
                raise SettingError(f"Give at least one of {key} a share above 0.", (key,))
            if LEAGUE in found and not self.snapshot_every:
                message = "A league is made of snapshots. Set snapshot_every, for example to 1e6."
                raise SettingError(message, (key, LEAGUE))
        if [*self.partnered] != [SELF] and not any(r.partnerships for r in self.training_rules):
            raise SettingError(no_partnerships(next(iter(self.training_rules))), ("partners",))
        return self

    @property
    def training_rules(self) -> dict[Rules, float]:
        mix = {Rules.load(name): share for name, share in self.rules_mix.items() if share}
        return mix if self.rules_mix else {self.rules: 1.0}

    @property
    def seated(self) -> dict[str, float]:
        """The opponents that have a share."""
        return {spec: share for spec, share in self.opponents.items() if share}

    @property
    def partnered(self) -> dict[str, float]:
        """The partners that have a share."""
        return {spec: share for spec, share in self.partners.items() if share}

    @property
    def has_league(self) -> bool:
        return LEAGUE in self.seated | self.partnered

    def specs(self) -> list[str]:
        """Every agent that a run loads."""
        company = [spec for spec in self.seated | self.partnered if spec not in (SELF, LEAGUE)]
        return [*company, *self.evaluation.baselines.values(), *filter(None, [self.start_from])]

    def code(self) -> dict[str, str]:
        """The user's code that a run imports, by the key that names it."""
        named = {"algorithm": self.algorithm, "reward": self.reward}
        named["network.custom"] = self.network.custom or ""
        return {key: name for key, name in named.items() if ":" in name}

    def to_yaml(self) -> str:
        """Every setting, defaults included, in a form that `load_config` reads back."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


KEYS = [key for key in Config.model_fields if key != "sections"]


def _word_or_code(name: Any, key: str, words: tuple[str, ...], kind: str) -> str:
    if isinstance(name, str) and (":" in name or name.endswith(".py")):
        return code_name(name.strip(), key, kind)
    return to_choice(name, key, (*words, f"file.py:{kind}"))


def ready_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("casino_agents.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(name: str) -> Path:
    """A YAML file, or the ready config of that name."""
    path, ready = to_path(name), ready_configs()
    word = name.strip().lower()
    word = ALIASES.get(word, word)
    if word in ready and not (exists(path) and path.is_file()):
        return ready[word]
    if exists(path / "config.yaml") and kinds_in(path):
        raise CasinoError(f"{quoted_path(name)} is a run folder. Add --resume to go on with it.")
    if exists(path) and path.is_dir():
        raise CasinoError(f"{quoted_path(name)} holds no run. Name a run's folder, or a YAML file.")
    if exists(path):
        return path
    raise CasinoError(f"There is no config or run {quoted_path(name)}. {advice(path.stem, ready)}")
