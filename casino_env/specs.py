"""Agent specs: the text that names an agent anywhere.

name[:key=value,...]           an entry point of the group `casino_env.agents`
name:PATH[:key=value,...]      one that reads a file, such as sb3:PATH
PATH[:key=value,...]           a model file, or a run folder
file.py:Class[:key=value,...]  or module:Class: somebody's own bot
exec:COMMAND                   a program that speaks the protocol
mix:SPEC[@SHARE]+SPEC...       one of these for each game; a SPEC that holds + goes in brackets
"""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from .agent import Agent, BatchAgent, as_agent
from .core.states import check_seed
from .errors import CasinoError
from .mixture import Mixture
from .programs.agent import ProgramAgent, split_command
from .rules import Rules, RulesLike
from .support.folders import in_front, owner
from .support.importing import import_object, is_module, summary
from .support.text import (
    advice,
    exists,
    parse_options,
    quoted,
    quoted_path,
    to_bool,
    to_float,
    to_int,
    to_path,
)
from .support.torch_threads import one_torch_thread

GROUP = "casino_env.agents"
MAX_LENGTH = 4096
EXEC, MIX = "exec", "mix"
_BEFORE_OPTIONS = re.compile(r":(?=\s*[\w-]+\s*=)")
_SHARE = re.compile(r"@\s*([-.\d][-.\de_]*)\s*$")
_MIX_FORM = "Join agents with +, each with any share after @, as in mix:greedy@3+random."

AgentLike: TypeAlias = str | Path | Agent | BatchAgent


@dataclass(frozen=True)
class Spec:
    """A parsed spec: a registered `name`, or else the class `name` in `source`."""

    name: str
    source: str | None = None
    options: dict[str, str] = field(default_factory=dict)  # a file to read is under "path"
    members: tuple[tuple[str, float], ...] = ()  # of a mix: each one's spec and share

    @property
    def is_program(self) -> bool:
        """Whether it is `exec:COMMAND`. The command is then its one option, "command"."""
        return self.source is None and self.name == EXEC


@functools.cache
def registered() -> dict[str, metadata.EntryPoint]:
    """The agents that installed packages offer, by name."""
    return {entry.name.lower(): entry for entry in metadata.entry_points(group=GROUP)}


def load(spec: AgentLike, rules: RulesLike | None = None, seed: int | None = None) -> BatchAgent:
    """The agent that a spec names, ready to play. `casino_agents.load` has the details."""
    rules = None if rules is None else Rules.load(rules)
    seed = None if seed is None else check_seed(seed)
    if not isinstance(spec, str | Path):
        return as_agent(spec)
    agent: BatchAgent
    if (parsed := parse_spec(spec)).is_program:
        agent = ProgramAgent(parsed.options["command"])
        agent.start()
    elif parsed.members:
        agent = _load_mix(parsed, rules, seed)
    else:
        make = _Maker(parsed, rules, seed)
        agent = as_agent(make(), make)
    agent.reseed(seed)
    return agent


def parse_spec(spec: str | Path) -> Spec:
    """Take a spec apart without running its code. One that names nothing raises `CasinoError`."""
    if isinstance(spec, Path):
        return Spec("model", options={"path": str(spec)})
    text = spec.strip()
    if not text or len(text) > MAX_LENGTH:
        raise CasinoError(f"An agent spec has 1 to {MAX_LENGTH:,} characters, such as 'greedy'.")
    name, _, rest = text.partition(":")
    name, rest = name.strip().lower(), rest.strip()
    # A file or folder with such a name is a model, and never a command.
    if name == EXEC and ":" in text and ":" not in _leading_path(text):
        split_command(rest)
        return Spec(EXEC, options={"command": rest})
    if name == MIX and ":" in text and ":" not in _leading_path(text):
        return Spec(MIX, members=_parse_members(rest))
    if name in registered() and ":" not in _leading_path(text):
        if not rest or (re.match(r"[\w-]+\s*=", rest) and not _leading_path(rest)):
            return Spec(name, options=parse_options(rest) if rest else {})
        path, options = _split_options(rest)
        return Spec(name, options=options | {"path": path})
    target, options = _split_options(text)
    if exists(to_path(target)) and not target.endswith(".py"):
        return Spec("model", options=options | {"path": target})
    source, _, name = map(str.strip, target.rpartition(":"))
    if name.isidentifier() and (source.endswith(".py") or is_module(source)):
        return Spec(name, source, options)
    if target.endswith(".py"):
        raise CasinoError(f"Name the class too: {quoted_path(target + ':MyBot')}.")
    if re.search(r"[/\\~]|\.safetensors$", target):
        raise CasinoError(f"There is no model file or run folder {quoted_path(target)}.")
    word = target.partition(":")[0]
    raise CasinoError(
        f"Unknown agent {quoted(word)}. {advice(word, sorted(registered()))} "
        "A model file, a run folder, bot.py:Class, exec:COMMAND or mix:A+B works too."
    )


def members_of(spec: str) -> list[str]:
    """The specs in a mix. Any other spec, and one that names nothing, is its only member."""
    with suppress(CasinoError):  # whoever loads it says why
        if members := parse_spec(spec).members:
            return [member for member, _ in members]
    return [spec]


def with_members(spec: str, change: Callable[[str], str]) -> str:
    """A mix with each member changed, and as it was written if none is."""
    members = parse_spec(spec).members
    changed = tuple((change(member), share) for member, share in members)
    return spec if changed == members else _write_mix(changed)


def _write_mix(members: Iterable[tuple[str, float]]) -> str:
    return f"{MIX}:" + "+".join(
        (member if re.fullmatch(r"[\w:=,./~-]+", member) else f"[{member}]")
        + ("" if share == 1 else "@" + repr(share).removesuffix(".0"))
        for member, share in members
    )


def _parse_members(text: str) -> tuple[tuple[str, float], ...]:
    members = []
    for part in _between_pluses(text):
        found = _SHARE.search(part)
        member = part[: found.start() if found else None].strip()
        member = member[1:-1].strip() if member.startswith("[") and member[-1] == "]" else member
        if not member:
            raise CasinoError(f"The mix {quoted(text)} lacks an agent. {_MIX_FORM}")
        if re.match(rf"(?i){MIX}\s*:", member):
            raise CasinoError("A mix holds no other mix. List all the agents in one.")
        name = f"The share of {quoted(member)}"
        members.append((member, to_float(found[1], name, 0, 10**9) if found else 1.0))
    if not any(share for _, share in members):
        raise CasinoError("Give at least one agent of the mix a share above 0.")
    return tuple(members)


def _between_pluses(text: str) -> Iterator[str]:
    """A plus in brackets belongs to a member."""
    depth = start = 0
    for place, character in enumerate(text):
        depth += (character == "[") - (character == "]")
        if character == "+" and not depth:
            yield text[start:place]
            start = place + 1
    if depth:
        raise CasinoError(f"The brackets in the mix {quoted(text)} do not match.")
    yield text[start:]


def check_member(member: str) -> Spec:
    """`parse_spec`, whose error also tells how a mix is written."""
    try:
        return parse_spec(member)
    except CasinoError as error:
        raise CasinoError(f"{error} {_MIX_FORM}") from None


def _load_mix(spec: Spec, rules: Rules | None, seed: int | None) -> Mixture:
    members, shares = zip(*spec.members, strict=True)
    agents: list[BatchAgent] = []
    with ExitStack() as on_failure:
        for member in members:
            check_member(member)
            agents.append(load(member, rules, seed))
            on_failure.callback(agents[-1].close)
        on_failure.pop_all()
    return Mixture(agents, shares)


def _split_options(text: str) -> tuple[str, dict[str, str]]:
    """Split `:key=value,...` off the end of something that may itself hold colons."""
    colon = _BEFORE_OPTIONS.search(text, len(_leading_path(text)))
    if not colon:
        return text, {}
    return text[: colon.start()], parse_options(text[colon.end() :])


def _leading_path(text: str) -> str:
    """The longest start of the text, up to a colon or the end, that names something on disk."""
    while text and not exists(to_path(text)):
        text = text.rpartition(":")[0]
    return text


@dataclass
class _Maker:
    """Calls a spec's class with its options, and with `rules` and `seed` if it takes them."""

    spec: Spec
    rules: Rules | None
    seed: int | None
    factory: Callable[..., Any] | None = None  # kept: the file or the current folder may change

    def __call__(self) -> Any:
        try:
            factory = self.factory = self.factory or self._factory()
            folder = owner(getattr(factory, "__module__", None) or "")
            with one_torch_thread() if self.spec.source is None else in_front(folder):
                return factory(**self._arguments(factory))
        except CasinoError:
            raise
        except (Exception, SystemExit) as error:
            name = quoted(self.spec.name)
            raise CasinoError(f"Making the agent {name} failed: {summary(error)}") from error

    def _factory(self) -> Callable[..., Any]:
        if self.spec.source is not None:
            return import_object(self.spec.source, self.spec.name)
        if self.spec.name not in registered():
            raise CasinoError("The agents are not installed. Run `pip install .` in casino-env.")
        return registered()[self.spec.name].load()

    def _arguments(self, factory: Callable[..., Any]) -> dict[str, Any]:
        everything = _parameters(factory)
        takes_any = any(p.kind == p.VAR_KEYWORD for p in everything)
        named = {p.name: p for p in everything if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        given = {"rules": self.rules, "seed": self.seed}
        arguments: dict[str, Any] = {
            key: value
            for key, value in given.items()
            if key in named and (value is not None or named[key].default is named[key].empty)
        }
        name, settable = self.spec.name, [key for key in named if key != "rules"]
        for key, text in self.spec.options.items():
            if key == "path" and key not in named and self.spec.source is None:
                raise CasinoError(
                    f"{quoted(text)} is not a setting of {name}. Write {name}:key=value. "
                    + (advice(text, settable) if settable else f"But {name} has no settings.")
                )
            if key not in settable and not takes_any:
                fix = advice(key, settable) if settable else "It has none."
                raise CasinoError(f"The agent {name} has no setting {quoted(key)}. {fix}")
            arguments[key] = _convert(text, key, named.get(key))
        for key, parameter in named.items():
            if key not in arguments and parameter.default is parameter.empty:
                form = "PATH" if key == "path" else f"{key}=..."
                raise CasinoError(f"The agent {name} needs its {key}. Write {name}:{form}")
        return arguments


def _parameters(factory: Any) -> list[inspect.Parameter]:
    # Most bots take nothing, and `inspect` finds that out by touching every module: slow in a fork.
    inherits = factory.__init__ is object.__init__ and factory.__new__ is object.__new__
    plain = type(factory) is type and inherits
    return [] if plain else list(inspect.signature(factory).parameters.values())


def _convert(text: str, key: str, parameter: inspect.Parameter | None) -> Any:
    """A setting as the type that its annotation or default shows, or else as what it looks like."""
    kind = ""
    if parameter is not None and parameter.annotation is not parameter.empty:
        kind = str(parameter.annotation)
    elif parameter is not None and parameter.default not in (None, parameter.empty):
        kind = type(parameter.default).__name__
    readers: dict[str, Callable[[], Any]] = {
        "float": lambda: to_float(text, key, -(10**300), 10**300),
        "int": lambda: to_int(text, key, -(2**64)),
        "bool": lambda: to_bool(text, key),
    }
    for word, read in readers.items():
        if re.search(rf"\b{word}\b", kind):
            return read()
    for word in () if kind else ("int", "float", "bool"):
        try:
            return readers[word]()
        except CasinoError:
            continue
    return text
