"""What an agent is made from, so that a result names one agent. Nothing here runs any of it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from casino_env import CasinoError
from casino_env.specs import Spec, check_member, parse_spec, registered
from casino_env.support.text import exists, to_path

from ..storage.files import sha256_of
from ..storage.models import MODEL_NAME, read_model
from ..text.spec import functions, is_text
from .references import code_files, command_files, named_files


@dataclass(frozen=True)
class Identity:
    """The hashes of a model and of the user's code, which do not depend on where those lie."""

    files: tuple[tuple[str, str], ...] = ()  # each with its hash, and the main one first
    named: tuple[str, ...] = ()  # the hashes of the files that a command names

    @classmethod
    def of(cls, *paths: str | Path) -> "Identity":
        """Of those that are files."""
        files = dict.fromkeys(to_path(path).absolute() for path in paths)
        return cls(tuple((str(f), sha256_of(f)) for f in files if exists(f) and f.is_file()))

    @property
    def file(self) -> str | None:
        return self.files[0][0] if self.files else None

    @property
    def sha256(self) -> str | None:
        """That of its one file, or else that of all its files' hashes."""
        hashes = [digest for _, digest in self.files]
        if len(hashes) > 1:
            return hashlib.sha256(" ".join(hashes).encode()).hexdigest()
        return hashes[0] if hashes else None

    def matches(self, recorded: str) -> bool:
        """A hash may be of the whole, or of one file that the spec names."""
        main = [digest for _, digest in self.files[:1]]
        return recorded.lower() in (self.sha256, *main, *self.named)

    def changed(self) -> Path | None:
        """The first of its files that is no longer as it was."""
        now = dict(Identity.of(*(file for file, _ in self.files)).files)
        return next((Path(file) for file, digest in self.files if now.get(file) != digest), None)


def identify(spec: str) -> Identity:
    """Empty for an agent that is all ours, the shipped models too."""
    identity = Identity.of(*own_files(parsed := parse_spec(spec)))
    if not parsed.is_program:
        return identity
    return replace(identity, named=tuple(map(sha256_of, named_files(parsed.options["command"]))))


def own_files(spec: Spec) -> list[Path]:
    if spec.members:
        return [file for member, _ in spec.members for file in own_files(check_member(member))]
    if spec.is_program:
        return command_files(spec.options["command"])
    if spec.source is not None:
        return code_files(spec.source)
    if is_text(spec):
        sources = (code.rpartition(":")[0] for code in functions(spec).values())
        return [file for source in sources for file in code_files(source.strip())]
    if spec.name == "search":
        return own_files(parse_spec(spec.options.get("model", "pretrained")))
    if spec.name not in ("model", "sb3"):
        return code_files(registered()[spec.name].module)
    files = [file_at(spec.options.get(key, "")) for key in ("path", "normalize")]
    code = network_code(spec)
    return [*filter(None, files), *(code_files(code.rpartition(":")[0]) if code else ())]


def file_at(text: str) -> Path | None:
    """A file, a run folder's model, or the file that Stable-Baselines3 saves for this path."""
    path = to_path(text)
    files = (path, path / MODEL_NAME, Path(f"{path}.zip")) if text else ()
    return next((file for file in files if exists(file) and file.is_file()), None)


def network_code(spec: Spec) -> str | None:
    """The class of a custom network that a model's spec lets it import."""
    if "network" in spec.options:
        return spec.options["network"]
    with suppress(CasinoError):  # loading it says why
        if "trust" in spec.options:
            return next(iter(read_model(spec.options.get("path", "")).code), None)
    return None
