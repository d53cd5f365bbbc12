"""Settings take values as people write them, and a refusal names the key and the cause."""

from typing import Annotated

import numpy as np
import pytest

from casino_agents.support.settings import (
    ONE_OR_MORE,
    Flag,
    RulesField,
    Settings,
    one_of,
    real,
    whole,
)
from casino_env import CasinoError, Rules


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
        ("games", "1e30", "must be a smaller number"),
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
