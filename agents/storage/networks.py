"""The settings that name a network, in a config and in a model file."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import (
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from casino_env import CasinoError
from casino_env.core.encoding.afterstate_slices import AFTERSTATES, AFTERSTATES_VERSION
from casino_env.errors import SettingError
from casino_env.support.text import quoted, to_choice, to_path

from ..support.settings import ONE_OR_MORE, Settings, whole

MAX_LAYERS = 8
MAX_WEIGHTS = 50_000_000
DEFAULT_WIDTHS = (128, 64, 64)
# Each kind's keys, and their defaults. The first kind is the default.
KINDS: dict[str, dict[str, Any]] = {
    "afterstates": {"widths": DEFAULT_WIDTHS, "afterstates_version": AFTERSTATES_VERSION},
    "previews": {"hidden": (128, 128), "action_hidden": (64, 64)},
    "custom": {"custom": None, "options": {}, "unnamed_inputs": False},
}
_KIND_OF_KEY = {key: kind for kind, keys in KINDS.items() for key in keys}
_UNSAID = {"unnamed_inputs": False, "afterstates_version": 1}  # stored only if they are otherwise

Widths = Annotated[tuple[Annotated[int, whole(1, 4096)], ...], ONE_OR_MORE]


def code_name(name: str, key: str, kind: str) -> str:
    """A setting that names a user's code, in a form that also works from another folder."""
    source, _, member = name.rpartition(":")
    if not (source and member.isidentifier()):
        raise CasinoError(f"{key} must be file.py:{kind} or module:{kind}, not {quoted(name)}.")
    return f"{to_path(source).absolute()}:{member}" if source.endswith(".py") else name


class NetworkSettings(Settings):
    """A kind of network, and that kind's keys. A key that only one kind has implies that kind."""

    kind: str = "afterstates"
    widths: Widths = ()
    afterstates_version: Annotated[int, whole(1, max(AFTERSTATES))] = AFTERSTATES_VERSION
    hidden: Widths = ()
    action_hidden: Widths = ()
    custom: str | None = None
    options: dict[str, Any] = {}  # noqa: RUF012
    unnamed_inputs: bool = False  # set by the migration: the class may name no `inputs`

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_kind(cls, given: Any) -> Any:
        given = {} if given is None else given
        if not isinstance(given, dict):
            return given
        kind = _kind_of(given) or "afterstates"
        foreign = [key for key in given if _KIND_OF_KEY.get(key, kind) != kind]
        for key in filter(given.get, foreign):
            raise SettingError(
                f"{key} is for a network of the kind {_KIND_OF_KEY[key]}, and this one's is "
                f"{kind}. Keep the keys of one kind.",
                (key,),
            )
        return KINDS[kind] | {k: v for k, v in given.items() if k not in foreign} | {"kind": kind}

    @model_serializer(mode="wrap")
    def _own_keys_alone(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unsaid = {key for key, usual in _UNSAID.items() if getattr(self, key) == usual}
        own = {"kind", *KINDS[self.kind]} - unsaid
        return {key: value for key, value in dump(self).items() if key in own}

    @field_validator("widths", "hidden", "action_hidden")
    @classmethod
    def _check_depth(cls, widths: tuple[int, ...]) -> tuple[int, ...]:
        if not 1 <= len(widths) <= MAX_LAYERS:
            raise CasinoError(f"Give 1 to {MAX_LAYERS} layer widths, such as [128, 128].")
        return widths

    @field_validator("custom")
    @classmethod
    def _check_custom(cls, name: str | None) -> str | None:
        return None if name is None else code_name(name, "custom", "Class")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "custom" and not self.custom:
            raise SettingError(
                "Only a custom network has options, and it needs its class. Name one, as in "
                "custom: net.py:Net.",
                ("options" if self.options else "kind",),
            )
        widths = self.widths + self.hidden + self.action_hidden
        if sum(a * b for a, b in pairwise(widths)) > MAX_WEIGHTS:
            raise CasinoError(f"The network has over {MAX_WEIGHTS:,} weights. Make it smaller.")
        return self

    def with_code(self, custom: str | None) -> "NetworkSettings":
        """A custom network whose code has moved."""
        moved = {"custom": custom} if custom and self.custom else {}
        return NetworkSettings.parse(self.model_dump() | moved)


def _kind_of(given: Mapping[str, Any]) -> str | None:
    if given.get("kind") is not None:
        return to_choice(given["kind"], "kind", tuple(KINDS))
    used = (key for key, value in given.items() if value not in (None, {}, ""))
    return next((_KIND_OF_KEY[key] for key in used if key in _KIND_OF_KEY), None)


def drop_other_kinds(network: dict[str, Any], assigned: Iterable[str]) -> None:
    """Where the `assigned` keys choose a kind, remove what the file said of any other."""
    new = {key: network[key] for key in assigned if key in network}
    if kind := _kind_of(new):
        for key in network.keys() - new.keys():
            if key == "kind" or _KIND_OF_KEY.get(key, kind) != kind:
                del network[key]


def migrate_network(network: Mapping[str, Any]) -> dict[str, Any]:
    """From versions 1 and 2 of configs and models, which named no kind and kept unused keys."""
    if "kind" in network or not network.get("custom"):
        return dict(network)
    kept = {key: value for key, value in network.items() if _KIND_OF_KEY.get(key) != "previews"}
    return kept | {"kind": "custom", "unnamed_inputs": True}
