"""Typed settings from YAML and `--set`, with errors that name the key and the fix."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.support.text import advice, printable, quoted, to_bool, to_choice, to_float, to_int


def _reader(read: Callable[..., Any], *limits: Any) -> BeforeValidator:
    def validate(value: Any, info: ValidationInfo) -> Any:
        if value is None:
            raise CasinoError(f"{info.field_name} has no value. Give one, or remove the line.")
        return read(value, info.field_name, *limits)

    return BeforeValidator(validate)


def whole(low: int = 0, high: int = 2**63 - 1) -> BeforeValidator:
    """For `Annotated[int, whole(1, 100)]`: takes 1000, "1_000" and "1e3"."""
    return _reader(to_int, low, high)


def real(low: float = 0, high: float = 10**12) -> BeforeValidator:
    """For `Annotated[float, real(0, 1)]`."""
    return _reader(to_float, low, high)


def one_of(*choices: str) -> BeforeValidator:
    """For `Annotated[str, one_of("deal", "match")]`."""
    return _reader(to_choice, choices)


Flag = Annotated[bool, _reader(to_bool)]
RulesField = Annotated[Rules, PlainValidator(Rules.load), PlainSerializer(Rules.to_dict)]
ONE_OR_MORE = BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v] * (v is not None))


def typed(value: Any) -> Any:
    """Settings of no declared type, with their numbers and flags read as what they look like."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, str):
        return value
    for read in (int, float, lambda text: {"true": True, "false": False}[text.lower()]):
        with suppress(ValueError, KeyError):
            return read(value)
    return value


class Settings(BaseModel):
    """A section of settings. Unknown keys are refused, with the nearest valid one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Raises a `SettingError`, to which `Document.blame` adds the file and line."""
        try:
            return cls.model_validate(data)
        except ValidationError as failure:
            raise _setting_error(failure.errors()[0]) from None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if not isinstance(data, Mapping | cls):
            keys = ", ".join(cls.model_fields)
            raise CasinoError(f"Expected settings such as {keys} here, not {quoted(data)}.")
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise SettingError(f"Unknown key {quoted(key)}. {cls._advice(key)}", (key,))
        return data

    @classmethod
    def _advice(cls, key: str) -> str:
        for name, field in cls.model_fields.items():
            section = getattr(field.annotation, "model_fields", None)
            if key in (section or (Rules().to_dict() if field.annotation is Rules else ())):
                return f"It belongs under '{name}', as {name}.{key}."
        return advice(key, cls.model_fields)


def _setting_error(error: Any) -> SettingError:
    keys, cause = tuple(error["loc"]), error.get("ctx", {}).get("error")
    if isinstance(cause, CasinoError):
        return SettingError(str(cause), keys + getattr(cause, "keys", ()))
    name = printable(".".join(map(str, keys)))
    if error["type"] == "missing":
        return SettingError(f"{name} is missing. Add it.", keys)
    return SettingError(f"{name} cannot be {quoted(error['input'])}. {error['msg']}.", keys)
