"""Which source files a kernel can depend on: its module, and all that this imports of ours.

A kernel bakes in its callees and every constant that they read. Numba checks only the kernel's own
file for edits, so the cache is keyed by a hash of these sources instead.
"""

import functools
import hashlib
import re
from pathlib import Path

_ENGINE = Path(__file__).parents[2]
# This runs at import, where parsing whole files with `ast` would take fifty times as long.
_IMPORT = re.compile(r"\n *(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)")


def sources_digest(module: str, path: Path) -> bytes:
    """A hash of a module's file and of those that it imports, directly or not.

    It follows imports into the engine, into the module's own package, and to the files beside a
    script. It does not depend on where they are installed.
    """
    depth = module.count(".") + (path.stem == "__init__")
    package = path.parents[depth - 1] if depth else path.with_suffix("")
    found, left = {}, [path]
    while left:
        if (file := left.pop()) not in found:
            found[file], imported = _read(
                file, file.stat().st_mtime_ns, module.split(".")[0], package
            )
            left += imported
    return hashlib.sha256(b"".join(sorted(found.values()))).digest()


@functools.cache
def _read(file: Path, modified: int, top: str, package: Path) -> tuple[bytes, set[Path]]:
    """A file's hash, and the files that it imports. `package` is where the package `top` lies."""
    source, folder, imported = file.read_bytes(), file.parent, set()
    for origin, listed in _IMPORT.findall("\n" + source.decode(errors="replace")):
        if origin:
            found = _locate(origin, folder, top, package)
            imported.add(found)
            if found and found.name != "__init__.py":
                continue
        prefix = origin + "." if origin.strip(".") else origin
        for name in re.findall(r"([\w.]+)(?: +as +\w+)?", re.sub("#.*", "", listed)):
            imported.add(_locate(prefix + name, folder, top, package))
    return hashlib.sha256(file.name.encode() + source).digest(), set(filter(None, imported))


@functools.cache
def _locate(name: str, folder: Path, top: str, package: Path) -> Path | None:
    """The file of a module that is imported from a file in `folder`, if it is one to follow."""
    first, *rest = name.lstrip(".").split(".")
    if name.startswith("."):
        for _ in range(len(name) - len(name.lstrip(".")) - 1):
            folder = folder.parent
        start = folder / first
    elif first in (top, "casino_env"):
        start = package if first == top else _ENGINE
    elif package.is_dir():  # an installed package lies among other people's
        return None
    else:
        start = package.parent / first
    stem = start.joinpath(*rest)
    return next((f for f in (Path(f"{stem}.py"), stem / "__init__.py") if f.is_file()), None)
