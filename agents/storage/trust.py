"""A stored file is data: the code that it names runs only if the user says so."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from casino_env import CasinoError
from casino_env.specs import Spec, members_of, parse_spec, with_members
from casino_env.support.text import printable, quoted_path, to_bool, to_path

from ..text.spec import functions, is_text
from .models import read_model
from .shipped import resolved


@dataclass(frozen=True)
class Trust:
    """What the user allows: `everything`, or else what they name themselves.

    They name agents as `specs`, and other `code`, such as a reward, as `file.py:name` or
    `module:name`.
    """

    everything: bool = False
    specs: tuple[str, ...] = ()
    code: tuple[str, ...] = ()

    @classmethod
    def of(cls, trust: object, specs: Iterable[str] = (), code: Iterable[str] = ()) -> "Trust":
        """From `--trust` or `trust=`, and from what the same command line or call names."""
        return cls(to_bool(trust, "trust"), tuple(specs), tuple(code))

    def check(self, source: Path, specs: Iterable[str] = (), code: Iterable[str] = ()) -> None:
        """Refuse what the file `source` names and the user does not. Call it before any loading."""
        if refused := self.refused(specs, code):
            listed = "".join(f"\n  {printable(name)}" for name in refused)
            raise CasinoError(
                f"{quoted_path(source)} names code, which would run on this machine:{listed}\n"
                "If you trust it, add --trust (in Python, trust=True)."
            )

    def refused(self, specs: Iterable[str] = (), code: Iterable[str] = ()) -> list[str]:
        """Those of a stored file's `specs` and `code` that may not run."""
        if self.everything:
            return []
        own_specs = [_parsed(member) for spec in self.specs for member in members_of(spec)]
        own_code, named = set(map(_located, self.code)), (m for s in specs for m in members_of(s))
        found = [spec for spec in named if runs_code(spec) and _parsed(spec) not in own_specs]
        return list(dict.fromkeys(found + [n for n in code if _located(n) not in own_code]))


def trust_flag(specs: Iterable[str] = (), code: Iterable[str] = ()) -> list[str]:
    """What a printed command needs, if it opens a file that names these and names none itself."""
    return ["--trust"] if Trust().refused(specs, code) else []


def runs_code(spec: str) -> bool:
    """Whether loading a spec may run anything but installed agents. This loads nothing."""
    parsed = _parsed(spec)
    if not isinstance(parsed, Spec):
        return ":" in spec  # it may name a module or a file that is there by the time it is loaded
    if parsed.members:
        return any(runs_code(member) for member, _ in parsed.members)
    if parsed.source is not None or parsed.is_program or is_text(parsed):
        return True
    if parsed.name == "sb3":  # which unpickles
        return True
    options = parsed.options
    return bool(options.keys() & {"trust", "network"}) or runs_code(options.get("model", ""))


def with_trust(spec: str) -> str:
    """The spec that lets a model's file name its network, if it has one of the user's."""
    with suppress(CasinoError, KeyError):  # whoever loads it says why
        if parse_spec(spec).members:
            return with_members(spec, with_trust)
        if not runs_code(spec) and read_model(parse_spec(spec).options["path"]).code:
            return f"{spec}{',' if re.search('[:,][ a-z_]+=[^:]*$', spec) else ':'}trust=true"
    return spec


def _parsed(spec: str) -> Spec | str:
    """In a form in which two spellings of one agent are equal. The text, if it names nothing."""
    try:
        parsed = parse_spec(resolved(spec))
    except CasinoError:
        return spec
    options = {k: _resolved(v) if k == "path" else v for k, v in parsed.options.items()}
    if parsed.name == "search" and parsed.source is None:  # it runs the same code for any
        options.pop("objective", None)
    options |= {key: ":".join(_located(code)) for key, code in functions(parsed).items()}
    return replace(parsed, source=parsed.source and _source(parsed.source), options=options)


def _located(code: str) -> tuple[str, str]:
    source, _, name = code.strip().rpartition(":")
    return _source(source), name


def _source(source: str) -> str:
    return _resolved(source) if source.endswith(".py") else source


def _resolved(path: str) -> str:
    return str(to_path(path).resolve())
