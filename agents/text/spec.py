"""What others need to know of a `text:` spec, without loading it."""

from contextlib import suppress
from dataclasses import dataclass, fields

from casino_env import CasinoError
from casino_env.specs import Spec, parse_spec
from casino_env.support.text import to_float, to_int

TEXT = "text"
TIME_LIMIT = 120.0  # for a call, unless the spec or a tournament gives another


@dataclass
class Settings:
    """Those that say how long a bot's games wait. `TextAgent` describes them."""

    parallel: int = 8
    time_limit: float | None = None
    retries: int = 3
    pause: float = 1.0

    def __post_init__(self) -> None:
        self.parallel = to_int(self.parallel, "parallel", 1, 1024)
        if self.time_limit is not None:
            self.time_limit = to_float(self.time_limit, "time_limit", 0.01, 86_400)
        self.retries = to_int(self.retries, "retries", 0, 10)
        self.pause = to_float(self.pause, "pause", 0, 3600)

    @classmethod
    def of(cls, spec: Spec) -> "Settings":
        given = spec.options.keys() & {field.name for field in fields(cls)}
        return cls(**{key: spec.options[key] for key in given})  # type: ignore[arg-type]

    def longest_wait(self, time_limit: float) -> float:
        """Seconds that one move can take. `time_limit` holds unless these have their own."""
        calls = 2 * self.retries + 1
        return calls * (self.time_limit or time_limit) + self.pause * 2**self.retries


def is_text(spec: Spec | str) -> bool:
    with suppress(CasinoError):  # whoever loads it says why
        spec = parse_spec(spec) if isinstance(spec, str) else spec
        return spec.source is None and spec.name == TEXT
    return False


def functions(spec: Spec) -> dict[str, str]:
    """The options that name the user's code, each as `file.py:name` or `module:name`."""
    named = {key: spec.options.get(key, "") for key in ("path", "prompt") if is_text(spec)}
    return {key: code for key, code in named.items() if code.rpartition(":")[0]}
