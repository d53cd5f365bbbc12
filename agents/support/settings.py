"""Typed settings from YAML and `--set`, with errors that name the key and the fix."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)
from pydantic_core import core_schema

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.support.text import advice, printable, quoted, to_choice

# By pydantic's type of error.
_MUST_BE = {
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "int_parsing_size": "a smaller number",
    **dict.fromkeys(
        ("float_parsing", "float_type", "finite_number"), "a number such as 0.5 or 3e-4"
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), "true or false"),
    "greater_than_equal": "at least {ge:,}",
    "less_than_equal": "at most {le:,}",
}


def whole(low: int = 0, high: int = 2**63 - 1) -> GetPydanticSchema:
    """For `Annotated[int, whole(1, 100)]`: takes 1000, "1_000" and, by way of a float, "1e3"."""
    number = core_schema.union_schema(
        [core_schema.int_schema(), core_schema.float_schema(allow_inf_nan=False)],
        mode="left_to_right",
        custom_error_type="int_parsing",
    )
    schema = core_schema.chain_schema([number, core_schema.int_schema(ge=low, le=high)])
    return GetPydanticSchema(lambda *_: schema.copy())


def real(low: float = 0, high: float = 10**12) -> Any:
    """For `Annotated[float, real(0, 1)]`."""
    return Field(ge=low, le=high, allow_inf_nan=False)


def one_of(*choices: str) -> BeforeValidator:
    """For `Annotated[str, one_of("deal", "match")]`: takes any case, and corrects a misspelling."""
    return BeforeValidator(lambda value, info: to_choice(value, info.field_name, choices))


Flag = bool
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
    keys, value, context = tuple(error["loc"]), error["input"], error.get("ctx", {})
    path = printable(".".join(map(str, keys)))
    name = printable(next((key for key in reversed(keys) if isinstance(key, str)), path))
    if error["type"] == "missing":
        return SettingError(f"{path} is missing. Add it.", keys)
    if value is None or (isinstance(value, str) and not value.strip()):
        return SettingError(f"{name} has no value. Give one, or remove the line.", keys)
    if isinstance(cause := context.get("error"), CasinoError):
        return SettingError(str(cause), keys + getattr(cause, "keys", ()))
    if error["type"] in _MUST_BE:
        wanted = _MUST_BE[error["type"]].format(**context).removesuffix(".0")
        return SettingError(f"{name} must be {wanted}, not {quoted(value)}.", keys)
    return SettingError(f"{path} cannot be {quoted(value)}. {error['msg']}.", keys)
