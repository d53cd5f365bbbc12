"""Typed settings from YAML and `--set`, with errors that name the key and the fix."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import EnumType
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticSerializationError

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.support import text
from casino_env.support.importing import summary
from casino_env.support.text import advice, printable, quoted, to_choice

T = TypeVar("T")


def whole(low: int = 0, high: int = 2**63 - 1) -> GetPydanticSchema:
    """For `Annotated[int, whole(1, 100)]`: takes what `to_int` takes."""
    return GetPydanticSchema(lambda *_: text.whole_number(low, high))


def real(low: float = 0, high: float = 10**12) -> GetPydanticSchema:
    """For `Annotated[float, real(0, 1)]`: takes what `to_float` takes."""
    return GetPydanticSchema(lambda *_: text.real_number(low, high))


def one_of(*choices: str) -> BeforeValidator:
    """For `Annotated[str, one_of("deal", "match")]`: takes any case, and corrects a misspelling."""
    return BeforeValidator(lambda value, info: to_choice(value, info.field_name, choices))


Flag = Annotated[bool, GetPydanticSchema(lambda *_: text.flag())]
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
    for read in (int, float, lambda word: {"true": True, "false": False}[word.lower()]):
        with suppress(ValueError, KeyError):
            return read(value)
    return value


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Sections of settings, under the dotted keys that `--set` takes."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in flattened(value).items()}
        else:
            flat[key] = value
    return flat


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
        return data if isinstance(data, cls) else _section(cls, data)


def parse_settings(cls: type[T], data: Any, *keys: str) -> T:
    """Any dataclass or pydantic model, from values that may all be text. None is its defaults.

    Raises:
        SettingError: For an unknown key, a bad value, or an error in the class's own checks. Its
            keys start with `keys`, which lead to `data`.
        CasinoError: If `cls` cannot hold settings.
    """
    if not _is_section(cls):
        raise CasinoError(f"{quoted(cls)} must be a dataclass or a pydantic model.")
    try:
        return TypeAdapter(cls).validate_python(_prepared(cls, data, keys))
    except ValidationError as failure:
        raise _setting_error(failure.errors()[0], keys) from None
    except (PydanticUserError, NameError) as error:
        raise _not_plain(cls, error) from None
    except CasinoError:
        raise
    except Exception as error:
        raise SettingError(f"Making {cls.__qualname__} failed: {summary(error)}", keys) from error


def dump_settings(settings: Any) -> dict[str, Any]:
    """A dataclass or pydantic model as plain JSON data, which `parse_settings` reads back."""
    cls = type(settings)
    try:
        data = TypeAdapter(cls).dump_python(
            settings, mode="json", by_alias=True, round_trip=True, warnings=False
        )
    except (PydanticUserError, PydanticSerializationError) as error:
        raise _not_plain(cls, error) from None
    # As text, since JSON has no number for infinity.
    data = json.loads(json.dumps(data), parse_constant=lambda name: str(float(name)))
    return {key: data[key] for key in _fields(cls) if key in data}


def _not_plain(cls: type, error: Exception) -> CasinoError:
    cause = printable(str(error).split(". ")[0].splitlines()[0])
    return CasinoError(
        f"{cls.__qualname__} must hold only what a config can: numbers, text, flags, and lists "
        f"or sections of those ({cause})."
    )


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and (
        dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel)
    )


def _fields(cls: Any) -> dict[str, Any]:
    """The type of each key that a section takes."""
    if issubclass(cls, BaseModel):
        return {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def _section(cls: type, data: Any, keys: tuple[str | int, ...] = ()) -> Mapping[str, Any]:
    """`data`, if it is a mapping whose keys `cls` takes."""
    fields = _fields(cls)
    if data is None:
        return {}
    if not isinstance(data, Mapping):
        expected = ", ".join(fields)
        raise SettingError(f"Expected settings such as {expected} here, not {quoted(data)}.", keys)
    for key in data:
        if key not in fields:
            homes = (name for name, kind in fields.items() if _is_section(kind))
            home = next((name for name in homes if key in _fields(fields[name])), None)
            fix = f"It belongs under '{home}', as {home}.{key}." if home else advice(key, fields)
            if dataclasses.is_dataclass(cls) and key in vars(cls).keys() - cls.__annotations__:
                fix = f"To make it a setting, give it a type in {cls.__qualname__}."
            raise SettingError(f"Unknown key {quoted(key)}. {fix}", (*keys, key))
    return data


def _parts(kind: Any) -> Iterator[Any]:
    """The plain types in an annotation such as `tuple[int, ...] | None`, and any listed values."""
    if isinstance(kind, EnumType):
        yield from (member.value for member in kind.__members__.values())  # type: ignore[var-annotated]
    elif not get_args(kind):
        yield kind
    for part in get_args(kind):
        yield from _parts(part)


def _prepared(kind: Any, data: Any, keys: tuple[str | int, ...]) -> Any:
    """Does for any class what `Settings` and `whole` do for ours: checks keys, and reads "1e5"."""
    parts = list(_parts(kind))
    sections = [part for part in parts if _is_section(part)]
    if not sections:
        return typed(data) if _needs_reading(kind, parts, data) else data
    if isinstance(data, list) and kind not in sections:
        return [_prepared(kind, item, (*keys, i)) for i, item in enumerate(data)]
    if isinstance(data, dict) and get_origin(kind) is dict:
        return {key: _prepared(get_args(kind)[1], item, (*keys, key)) for key, item in data.items()}
    one = len(sections) == 1 and str not in parts
    if not one or isinstance(data, sections[0]) or (data is None and kind not in sections):
        return data
    fields = _fields(sections[0])
    given = _section(sections[0], data, keys)
    return {
        key: _prepared(fields[key], value, (*keys, key))
        for key, value in given.items()
        if value is not None or key not in _unset(sections[0])
    }


def _needs_reading(kind: Any, parts: list[Any], data: Any) -> bool:
    """Where pydantic would refuse text such as "1e5", or would take it for the text itself."""
    types = {part if isinstance(part, type) else type(part) for part in parts}
    if isinstance(typed(data), bool) and not types & {bool, Any}:
        return False  # or it would count as 1
    if str in parts and get_origin(kind) is tuple:
        return False
    return bool(types & {int, float, bool, Any, dict, list, tuple})


def _unset(cls: Any) -> set[str]:
    """The keys whose default is None, which their type need not allow: `clip: float = None`."""
    if issubclass(cls, BaseModel):
        return {f.alias or name for name, f in cls.model_fields.items() if f.default is None}
    return {field.name for field in dataclasses.fields(cls) if field.default is None}


def _setting_error(error: ErrorDetails, outer: tuple[str, ...] = ()) -> SettingError:
    keys, value, cause = (*outer, *error["loc"]), error["input"], error.get("ctx", {}).get("error")
    path = printable(".".join(map(str, keys)))
    name = printable(next((key for key in reversed(keys) if isinstance(key, str)), path))
    if error["type"] == "missing":
        return SettingError(f"{path} is missing. Add it.", keys)
    if value is None or (isinstance(value, str) and not value.strip()):
        return SettingError(f"{name} has no value. Give one, or remove the line.", keys)
    if isinstance(cause, CasinoError):
        return SettingError(str(cause), keys + getattr(cause, "keys", ()))
    if isinstance(cause, Exception):  # from the checks of a user's own class
        reason = printable(cause).rstrip(".") or "an assertion failed"
        return SettingError(f"{path or 'These settings'} cannot be used: {reason}.", keys)
    if error["type"] in ("list_type", "tuple_type"):
        return SettingError(f"{name} must be a list, as in [a, b], not {quoted(value)}.", keys)
    return SettingError(text.refusal(error, name, value), keys)


def no_partnerships(rules: Rules) -> str:
    """Why `partners` is refused, in a tournament or a config."""
    return (
        f"There are no partners under {rules}. Choose rules with partnerships, such as "
        "classic:players=4,partnerships=true or mzansi:players=4."
    )
