"""Reads a config, and changes it as `--set` asks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from casino_env import CasinoError
from casino_env.support.text import exists, parse_options, quoted, to_path
from casino_env.support.yaml_files import Document, parse_yaml, read_settings

from ...storage.configs import migrated
from ...storage.networks import drop_other_kinds
from .config import SELF, Config, equal_shares

_SHARED = ("opponents", "partners", "rules_mix")


class Override(str):
    """A `key=value` that was not given by `--set`. Errors about it begin with its `source`."""

    source: str

    @classmethod
    def of(cls, key: str, text: str, source: str) -> "Override":
        override = cls(f"{key}={text}")
        override.source = source
        return override


@dataclass
class Draft(Document):
    """A config as it was written and then overridden."""

    path: Path | None = None
    flags: dict[str, str] = field(default_factory=dict)  # by top key: an override that changed it
    first_algorithm: Any = None  # before any override


def load_config(path: Path, overrides: Sequence[str] = ()) -> tuple[Config, Draft]:
    """A config with `key=value` overrides, and the draft that knows where each was written."""
    config, draft = config_from(read_settings(path), overrides)
    draft.path = path
    return config, draft


def config_from(document: Document, overrides: Sequence[str] = ()) -> tuple[Config, Draft]:
    """A whole section is assigned before any key within it, so that both are heeded."""
    with document.blame():
        draft = Draft(document.source, migrated(document.data), dict(document.places))
    draft.first_algorithm = draft.data.get("algorithm")
    assignments = [(*split_assignment(override), override) for override in overrides]
    assigned = {keys for keys, _, _ in assignments}
    if any(keys[0] == "budget" for keys in assigned):
        draft.data["budget"] = {}  # the new one replaces it, whatever its unit
    for keys, text, override in sorted(assignments, key=lambda each: len(each[0])):
        flag = f"--set {quoted('.'.join(keys))[1:-1]}"
        draft.flags[keys[0]] = source = override.source if isinstance(override, Override) else flag
        _assign(draft, keys, text, source)
    if isinstance(network := draft.data.get("network"), dict):
        drop_other_kinds(network, [keys[1] for keys in assigned if keys[:-1] == ("network",)])
    with draft.blame():
        return Config.parse(draft.data), draft


def words_in(overrides: Sequence[str]) -> list[str]:
    """All the text that overrides name, such as specs and code."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, dict):
            value = [*value, *value.values()]
        if isinstance(value, list):
            return [text for item in value for text in texts(item)]
        return [] if value is None else [value]

    assignments = map(split_assignment, overrides)
    return [word for keys, text in assignments for word in texts([*keys, _value(text, "--set")])]


def assigned_keys(overrides: Iterable[str]) -> list[str]:
    """The dotted keys that overrides give a value, those within a mapping too."""

    def within(key: str, value: Any) -> Iterator[str]:
        yield key
        for name, inner in value.items() if isinstance(value, dict) else ():
            yield from within(f"{key}.{name}", inner)

    given = ((".".join(keys), text) for keys, text in map(split_assignment, overrides))
    return [found for key, text in given for found in within(key, _value(text, key))]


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
    section[keys[-1]] = _value(text, source)
    document.places = {k: v for k, v in document.places.items() if k[: len(keys)] != keys}
    document.places[keys] = source


def _value(text: str, source: str) -> Any:
    """Only lists, mappings, quotes and null need YAML; a path or a spec is taken as it stands."""
    is_yaml = text[:1] in "[{'\"" or text in ("null", "~")
    return parse_yaml(text, source).data if is_yaml else text


def _as_section(keys: tuple[str, ...], value: Any, document: Document) -> dict[str, Any]:
    """A setting in its long form, so that one key of it can be changed."""
    if keys == ("rules",) and isinstance(value, str):
        if exists(to_path(value)) and to_path(value).is_file():
            return read_settings(to_path(value)).data
        preset, _, options = value.partition(":")
        return {"preset": preset} | (parse_options(options) if options else {})
    if len(keys) == 1 and keys[0] in _SHARED:
        with document.blame():
            return equal_shares(value or (None if keys[0] == "rules_mix" else SELF))
    return dict(value) if isinstance(value, dict) else {}
