"""Settings take values as people write them, and a refusal names the key and the cause."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field, field_validator

from casino_agents.support.settings import (
    ONE_OR_MORE,
    Flag,
    RulesField,
    Settings,
    dump_settings,
    one_of,
    parse_settings,
    real,
    whole,
)
from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.support.text import to_bool, to_float, to_int


class Example(Settings):
    games: Annotated[int, whole(1, 2**64 - 1)] = 1
    limit: Annotated[int, whole(1, 1000)] | None = None
    widths: Annotated[tuple[Annotated[int, whole(1)], ...], ONE_OR_MORE] = ()
    rate: Annotated[float, real(0, 1)] = 0.5
    critic: Annotated[str, one_of("view", "all_hands")] = "view"
    records: Flag = False
    rules: RulesField = Rules()


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        *(("games", text, 1000) for text in ("1000", " 1_000 ", "1e3", "1E+3", "1000.0", "01000")),
        *(("games", number, 1000) for number in (1000.0, np.int64(1000))),
        ("games", "18446744073709551615", 2**64 - 1),
        ("limit", None, None),
        ("widths", ["64", "1e2"], (64, 100)),
        *(("rate", text, 0.0003) for text in ("3e-4", ".0003", " 0.0003 ")),
        ("rate", "1", 1.0),
        ("critic", " All-Hands", "all_hands"),
        *(("records", text, True) for text in ("TRUE", "Yes", "on", "1")),
    ],
)
def test_values_as_people_write_them(key, written, value):
    settings = Example.parse({key: written})
    assert repr(getattr(settings, key)) == repr(value)
    assert Example.parse(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("key", "written", "message"),
    [
        *(
            ("games", bad, "must be a whole number")
            for bad in ("2.5", "1,000", "nan", "1e999", [1])
        ),
        ("games", "1e30", "must be at most 18,446,744,073,709,551,615"),
        ("limit", "1001", "must be at most 1,000, not '1001'"),
        ("widths", [64, 0], "must be at least 1, not '0'"),
        *(("rate", bad, "must be a number such as") for bad in ("0,5", "nan", "inf", [1])),
        ("rate", "1.5", "must be at most 1, not '1.5'"),
        ("critic", "veiw", "cannot be 'veiw'. Did you mean 'view'"),
        ("records", "maybe", "must be true or false"),
        *(
            (key, empty, "has no value")
            for key in ("games", "rate", "critic", "records", "rules")
            for empty in (None, "")
        ),
    ],
)
def test_a_refusal_names_the_key_and_the_cause(key, written, message):
    with pytest.raises(CasinoError, match=f"^{key} {message}"):
        Example.parse({key: written})


def test_single_values_are_read_as_settings_are():
    assert to_int("1e23", "seed", 0, 2**256) == 10**23
    assert (to_int(np.uint64(2**64 - 1), "n"), to_int(np.float32(2), "n")) == (2**64 - 1, 2)
    assert (to_float(np.float32(0.5), "x"), to_float(" 1_000 ", "x")) == (0.5, 1000)
    assert [to_bool(word, "flag") for word in (" Yes ", np.True_, 0, "OFF")] == [1, 1, 0, 0]
    for bad in (True, np.True_, None, 2.5, np.float32(2.5), "nan", float("inf"), "1e999999999", ""):
        with pytest.raises(CasinoError, match=r"^n must be a whole number, not '"):
            to_int(bad, "n")
    for bad in (True, None, "nan", "0,5", 10**400):
        with pytest.raises(CasinoError, match=r"^x must be a number such as"):
            to_float(bad, "x")
    with pytest.raises(CasinoError, match=r"^x must be at least 0.001, not '0'.$"):
        to_float(0, "x", 0.001)
    with pytest.raises(CasinoError, match=r"^n must be at most 5, not 'a huge number'.$"):
        to_int(10**5000, "n", 0, 5)


@dataclass
class Replay:
    size: int = 10


@dataclass
class Mine:
    epsilon: float = 0.1
    name: str = "a"
    layers: Literal[1, 2] = 1
    widths: tuple[int, ...] = (8,)
    replay: Replay = field(default_factory=Replay)
    derived: int = field(default=0, init=False)

    def __post_init__(self):
        if self.epsilon == 1:
            raise ValueError("epsilon leaves nothing to learn")


class Theirs(BaseModel):
    epsilon: float = Field(0.1, gt=0)
    name: str = "a"
    layers: Literal[1, 2] = 1
    widths: tuple[int, ...] = (8,)
    replay: Replay | None = None

    @field_validator("epsilon")
    @classmethod
    def check(cls, value):
        if value == 1:
            raise ValueError("epsilon leaves nothing to learn")
        return value


@pytest.mark.parametrize("cls", [Mine, Theirs])
def test_a_users_own_class_of_settings(cls):
    written = {"epsilon": "inf", "name": "007", "layers": "2", "widths": ["1e2"]}
    settings = parse_settings(cls, written | {"replay": {"size": "1e5"}})
    assert settings == cls(
        epsilon=np.inf, name="007", layers=2, widths=(100,), replay=Replay(10**5)
    )
    assert parse_settings(cls, dump_settings(settings)) == settings
    assert dump_settings(settings)["replay"] == {"size": 100_000}
    assert parse_settings(cls, None) == parse_settings(cls, dump_settings(cls())) == cls()
    for data, message, keys in [
        ({"epsilom": "1"}, "Did you mean 'epsilon'", ("epsilom",)),
        ({"replay": {"sise": "1"}}, "Did you mean 'size'", ("replay", "sise")),
        ({"replay": {"size": "2.5"}}, "size must be a whole number", ("replay", "size")),
        ({"replay": "5"}, "Expected settings such as size", ("replay",)),
        ({"epsilon": None}, "epsilon has no value", ("epsilon",)),
        ({"epsilon": "1"}, "epsilon leaves nothing to learn", ("epsilon",) * (cls is Theirs)),
    ]:
        with pytest.raises(SettingError, match=message) as refusal:
            parse_settings(cls, data)
        assert refusal.value.keys == keys


def test_a_class_that_no_config_could_fill_is_refused():
    @dataclass
    class Odd:
        weights: np.ndarray = None

    with pytest.raises(CasinoError, match="Odd must hold only what a config can"):
        parse_settings(Odd, {})
    with pytest.raises(CasinoError, match="must be a dataclass or a pydantic model"):
        parse_settings(dict, {})
