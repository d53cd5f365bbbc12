"""A config may hold a section for each algorithm. A run reads its own."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import yaml

from casino_env import CasinoError
from casino_env.errors import SettingError
from casino_env.support.text import quoted
from casino_env.support.yaml_files import parse_yaml

from ...support.settings import dump_settings, parse_settings
from .algorithm import Algorithm, algorithm_class
from .config import BUILT_IN_ALGORITHMS, KEYS, Config
from .overrides import Draft


def own_section(config: Config) -> tuple[type[Algorithm], Any, Config]:
    """The algorithm, its settings, and the config with those in full and no other section."""
    try:
        kind = algorithm_class(config.algorithm)
    except CasinoError as error:
        raise SettingError(str(error), ("algorithm",)) from error.__cause__
    try:
        settings = _as_stored(kind, config.sections.get(kind.name))
    except CasinoError as error:
        raise SettingError(str(error), getattr(error, "keys", (kind.name,))) from error.__cause__
    sections = {kind.name: dump_settings(settings)}
    return kind, settings, config.model_copy(update={"sections": sections})


def _as_stored(kind: type[Algorithm], section: Any) -> Any:
    """The settings as `config.yaml` gives them back: to a resumed run, and to a sweep's runs."""
    first: Any = parse_settings(kind.Settings, section, kind.name)
    written = dump_settings(first)
    read = parse_yaml(yaml.safe_dump(written, sort_keys=False), kind.name).data
    settings: Any = parse_settings(kind.Settings, read, kind.name)
    for key, value in dump_settings(settings).items():
        if value != written[key] and settings != first:  # a set has no order
            raise SettingError(
                f"{kind.name}.{key} would be {quoted(written[key])} now, and {quoted(value)} on "
                "resuming. Settings must keep a value as it is given: derive others in __init__.",
                (kind.name, key),
            )
    return settings


def check_unread(runs: Sequence[tuple[Config, Draft]]) -> None:
    """Refuse what none of these runs reads, unless the file keeps it for another algorithm."""
    read: dict[str, Any] = {}
    for config, draft in runs:
        with draft.blame():
            read |= own_section(config)[2].sections
    if "league" in draft.flags and not any(config.has_league for config, _ in runs):
        raise CasinoError(
            f"{draft.flags['league']}: No league is among the opponents. Leave that out, or add "
            "one, as with --set opponents.league=1."
        )
    named = [str(draft.first_algorithm), *(config.algorithm for config, _ in runs)]
    # Only importing the other algorithms of a user would tell which sections are theirs.
    may_be_users = any(":" in name for name in named) and all(
        name in draft.data or name in BUILT_IN_ALGORITHMS for name in read
    )
    for key, value in draft.data.items():
        if key in KEYS or key in read:
            continue
        near = get_close_matches(key.lower(), [*KEYS, *read, *BUILT_IN_ALGORITHMS], 1, 0.75)
        is_users = may_be_users and isinstance(value, dict) and not near
        if not (key in BUILT_IN_ALGORITHMS or is_users):
            advice = _advice(key, value, near, config.model_dump(), read)
            raise CasinoError(f"{draft.place((key,))}: Unknown key {quoted(key)}. {advice}")
        if key in draft.flags:
            raise CasinoError(
                f"{draft.flags[key]}: The algorithm is {' or '.join(read)}, which does not read "
                f"{quoted(key)}. Leave that out, or change algorithm."
            )


def _advice(
    key: str, value: Any, near: list[str], config: dict[str, Any], read: dict[str, Any]
) -> str:
    for name, section in (config | read).items():
        if isinstance(section, dict) and key in section:
            return f"It belongs under '{name}', as {name}.{key}."
    if near:
        return f"Did you mean '{near[0]}'?"
    if isinstance(value, dict):
        return (
            f"The algorithm's section is {' or '.join(map(quoted, read))}. If this is that of "
            "your own, name it: algorithm: file.py:Class."
        )
    return f"Choose from: {', '.join([*KEYS, *read])}."
