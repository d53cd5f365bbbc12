"""The settings that say which network to make."""

from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import (
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from casino_env import CasinoError
from casino_env.errors import SettingError
from casino_env.support.text import quoted, to_path

from ..support.settings import ONE_OR_MORE, Settings, whole

MAX_LAYERS = 8
MAX_WEIGHTS = 50_000_000

Widths = Annotated[tuple[Annotated[int, whole(1, 4096)], ...], ONE_OR_MORE]


PREVIEW_KEYS = ("hidden", "action_hidden", "custom")


def code_name(name: str, key: str, kind: str) -> str:
    """A setting that names a user's code, in a form that also works from another folder."""
    source, _, member = name.rpartition(":")
    if not (source and member.isidentifier()):
        raise CasinoError(f"{key} must be file.py:{kind} or module:{kind}, not {quoted(name)}.")
    return f"{to_path(source).absolute()}:{member}" if source.endswith(".py") else name


class NetworkSettings(Settings):
    """The afterstate network, unless one of `PREVIEW_KEYS` asks for a network on previews."""

    widths: Widths = ()
    hidden: Widths = ()
    action_hidden: Widths = ()
    custom: str | None = None
    options: dict[str, Any] = {}  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: Any) -> Any:
        given = {} if given is None else given
        if not isinstance(given, dict):
            return given
        if all(given.get(key) is None for key in PREVIEW_KEYS):
            return {"widths": (128, 64, 64)} | given
        if "widths" in given:
            message = (
                f"widths is for the afterstate network. Remove it, or {', '.join(PREVIEW_KEYS)}."
            )
            raise SettingError(message, ("widths",))
        return {"hidden": (128, 128), "action_hidden": (64, 64)} | given

    @model_serializer(mode="wrap")
    def _without_unused_widths(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        unused = ("hidden", "action_hidden") if self.widths else ("widths",)
        return {key: value for key, value in dump(self).items() if key not in unused}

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
        if self.options and not self.custom:
            raise SettingError("options are for a custom network. Name one.", ("options",))
        if (
            sum(a * b for a, b in pairwise(self.widths + self.hidden + self.action_hidden))
            > MAX_WEIGHTS
        ):
            raise CasinoError(f"The network has over {MAX_WEIGHTS:,} weights. Make it smaller.")
        return self

    def with_code(self, custom: str | None) -> "NetworkSettings":
        """A custom network whose code has moved."""
        moved = {"custom": custom} if custom and self.custom else {}
        return NetworkSettings.parse(self.model_dump() | moved)
