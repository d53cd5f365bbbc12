"""The settings of a training run. docs/training.md explains each."""

import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, field_validator, model_validator

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.rules import ALIASES, check_version
from casino_env.support.text import (
    advice,
    exists,
    parse_options,
    quoted,
    quoted_path,
    to_choice,
    to_int,
    to_path,
)
from casino_env.support.yaml_files import Document, parse_yaml, read_settings

from ...network.architecture import PREVIEW_KEYS, NetworkSettings, code_name
from ...storage.shipped import LATEST
from ...support.settings import ONE_OR_MORE, RulesField, Settings, one_of, real, whole
from ..algorithms.ppo.settings import PPOSettings

CONFIG_VERSION = 2
SELF, LEAGUE = "self", "league"
BUILT_IN_REWARDS = ("margin", "win")


def _equal_shares(shares: Any) -> dict[str, Any]:
    """One name, or a list of them, stands for equal shares."""
    names = [shares] if isinstance(shares, str) else shares or []
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: names.count(name) for name in names}
    if not isinstance(names, dict):
        raise CasinoError("Give a list of names here, or `name: share` lines.")
    return dict(names)


Shares = Annotated[dict[str, Annotated[float, real(0, 10**6)]], BeforeValidator(_equal_shares)]
_SHARED = ("opponents", "rules_mix")


class Budget(Settings):
    decisions: Annotated[int, whole(1)] | None = None
    seconds: Annotated[float, real(0.001)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.decisions is None and self.seconds is None:
            raise CasinoError("The budget needs decisions or seconds, such as `seconds: 600`.")
        return self


class LeagueSettings(Settings):
    size: Annotated[int, whole(1, 50)] = 8
    decks: Annotated[int, whole(2, 10**6)] = 100


class Evaluation(Settings):
    baselines: Annotated[tuple[str, ...], ONE_OR_MORE] = ("random", "greedy")
    times: Annotated[int, whole(0, 10_000)] = 10
    decks: Annotated[int, whole(2, 10**6)] = 200
    final_decks: Annotated[int, whole(2, 10**7)] = 2000


class Config(Settings):
    version: Annotated[int, whole(1)] = CONFIG_VERSION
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
    league: LeagueSettings = LeagueSettings()
    start_from: str | None = None
    shipped_version: Annotated[int, whole(1, LATEST)] = LATEST
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()
    evaluation: Evaluation = Evaluation()
    checkpoint_seconds: Annotated[float, real(0)] = 30.0
    snapshot_every: Annotated[int, whole(1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, given: Any) -> Any:
        """Version 1 had other defaults: the network on previews, and the first shipped models."""
        if (
            not isinstance(given, dict)
            or to_int(given.get("version", CONFIG_VERSION), "version") > 1
        ):
            return given
        network = given.get("network") or {}
        if isinstance(network, dict) and "widths" not in network:
            network = {"hidden": (128, 128)} | network
        return {"shipped_version": 1} | given | {"version": CONFIG_VERSION, "network": network}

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

    @field_validator("reward", mode="before")
    @classmethod
    def _check_reward(cls, reward: Any) -> str:
        if isinstance(reward, str) and (":" in reward or reward.endswith(".py")):
            return code_name(reward.strip(), "reward", "function")
        return to_choice(reward, "reward", (*BUILT_IN_REWARDS, "file.py:function"))

    @field_validator("device")
    @classmethod
    def _check_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device.strip().lower()):
            raise CasinoError(f"device must be auto, cpu, cuda or cuda:N, not {quoted(device)}.")
        return device.strip().lower()

    @model_validator(mode="after")
    def _check(self) -> Self:
        opponents = [spec.strip().lower() for spec, share in self.opponents.items() if share]
        for key, found in (("opponents", opponents), ("rules_mix", self.training_rules)):
            if not found:
                raise SettingError(f"Give at least one of {key} a share above 0.", (key,))
        if LEAGUE in opponents and not self.snapshot_every:
            message = "A league is made of snapshots. Set snapshot_every, for example to 1e6."
            raise SettingError(message, ("opponents", LEAGUE))
        return self

    @property
    def training_rules(self) -> dict[Rules, float]:
        mix = {Rules.load(name): share for name, share in self.rules_mix.items() if share}
        return mix if self.rules_mix else {self.rules: 1.0}

    @property
    def least_games(self) -> int:
        return sum(map(bool, self.opponents.values())) * len(self.training_rules)

    def to_yaml(self) -> str:
        """Every setting, defaults included, in a form that `load_config` reads back."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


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
    if exists(path / "config.yaml"):
        raise CasinoError(f"{quoted_path(name)} is a run folder. Add --resume to go on with it.")
    if exists(path):
        return path
    raise CasinoError(f"There is no config or run {quoted_path(name)}. {advice(path.stem, ready)}")


class Override(str):
    """A `key=value` that was not given by `--set`. Errors about it begin with its `source`."""

    source: str

    @classmethod
    def of(cls, key: str, text: str, source: str) -> "Override":
        override = cls(f"{key}={text}")
        override.source = source
        return override


def load_config(path: Path, overrides: Sequence[str] = ()) -> tuple[Config, Document]:
    """A config with `key=value` overrides, and the document that knows where each was written."""
    return config_from(read_settings(path), overrides)


def config_from(document: Document, overrides: Sequence[str]) -> tuple[Config, Document]:
    assignments, new_budget = list(map(split_assignment, overrides)), False
    for override, (keys, text) in zip(overrides, assignments, strict=True):
        if len(keys) > 1 and keys[0] == "budget" and not new_budget:
            document.data["budget"], new_budget = {}, True  # it replaces the old, whatever its unit
        flag = f"--set {quoted('.'.join(keys))[1:-1]}"
        _assign(document, keys, text, override.source if isinstance(override, Override) else flag)
    _choose_network(document.data.get("network"), [keys for keys, _ in assignments])
    with document.blame():
        check_version(document.data.get("version", 1), CONFIG_VERSION, "config")
        return Config.parse({"version": 1} | document.data), document


def _choose_network(network: Any, assigned: Sequence[tuple[str, ...]]) -> None:
    """A setting for one kind of network replaces the file's settings for the other."""
    if not isinstance(network, dict):
        return
    given = {key for key, value in network.items() if ("network", key) in assigned and value}
    for own, others in ((("widths",), (*PREVIEW_KEYS, "options")), (PREVIEW_KEYS, ("widths",))):
        for key in set(others) - given if given & set(own) else ():
            network.pop(key, None)


def split_assignment(assignment: str, flag: str = "--set") -> tuple[tuple[str, ...], str]:
    # A spec may hold dots and `=`, as in opponents.mcts:simulations=50=0.1
    in_shares = assignment.strip().partition(".")[0] in _SHARED
    key, equals, text = assignment.rpartition("=") if in_shares else assignment.partition("=")
    keys = tuple(key.strip().split(".", 1 if in_shares else 4))
    if not equals or not all(keys):
        raise CasinoError(
            f"{flag} takes key=value, such as ppo.games=256, not {quoted(assignment)}."
        )
    if in_shares and re.search(r"^[^.]*[:,][a-z_]+$", keys[-1]):  # the last `=` was the spec's own
        raise CasinoError(f"{quoted(assignment)} lacks its share. Add one, such as =0.25")
    return keys, text.strip()


def _assign(document: Document, keys: tuple[str, ...], text: str, source: str) -> None:
    section = document.data
    for depth, key in enumerate(keys[:-1], 1):
        section[key] = _as_section(keys[:depth], section.get(key), document)
        document.places.setdefault(keys[:depth], source)
        section = section[key]
    # Only lists, mappings, quotes and null need YAML; a path or a spec is taken as it stands.
    is_yaml = text[:1] in "[{'\"" or text in ("null", "~")
    section[keys[-1]] = parse_yaml(text, source).data if is_yaml else text
    document.places = {k: v for k, v in document.places.items() if k[: len(keys)] != keys}
    document.places[keys] = source


def _as_section(keys: tuple[str, ...], value: Any, document: Document) -> dict[str, Any]:
    """A setting in its long form, so that one key of it can be changed."""
    if keys == ("rules",) and isinstance(value, str):
        if exists(to_path(value)) and to_path(value).is_file():
            return read_settings(to_path(value)).data
        preset, _, options = value.partition(":")
        return {"preset": preset} | (parse_options(options) if options else {})
    if len(keys) == 1 and keys[0] in _SHARED:
        with document.blame():
            return _equal_shares(value or (SELF if keys[0] == "opponents" else None))
    return dict(value) if isinstance(value, dict) else {}
