"""`casino compile`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def compile_kernels() -> None:
    """Compile everything now, for a container image or before a cluster job."""
    from casino_env import CasinoError
    from casino_env.core.compiler.cache import cache_folder
    from casino_env.support.text import printable, quoted_path
    from casino_env.support.threads import run_parts

    from ..arena.reports.terminal import ProgressDisplay
    from ..support.cores import usable_cores
    from .warm_up import JOBS

    folder = cache_folder().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CasinoError(
            f"Cannot write to {quoted_path(folder)}: {error.strerror}. Set CASINO_CACHE_DIR to a "
            "folder that can be written."
        ) from None
    names, children = list(JOBS), list[subprocess.Popen[str]]()
    done = list[str]()

    def run(number: int) -> None:
        if problem := _run_job(names[number], folder, children):
            raise CasinoError(f"Compiling {names[number]} failed: {printable(problem)}")
        done.append(names[number])
        bar.show(f"Compiling: {len(done)} of {len(names)} parts are ready", len(done), len(names))

    def stop() -> None:
        for child in children:
            child.kill()

    with ProgressDisplay() as bar:
        bar.show("Compiling, which takes a few minutes with an empty cache", 0, len(names))
        run_parts(run, len(names), usable_cores(), on_error=stop)
    print(f"The kernels are in {printable(folder)}")


def _run_job(name: str, cache: Path, children: list["subprocess.Popen[str]"]) -> str | None:
    """Run a job in a process of its own. Returns what went wrong."""
    problem = None
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.warm_up", name],
            cwd=scratch,
            env=os.environ | {"CASINO_CACHE_DIR": str(cache), "WORLD_SIZE": "1"},  # not as a rank
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as child,
    ):
        children.append(child)
        last = ""
        try:
            for line in child.stderr or ():
                last = line.strip() or last
                if line.startswith("casino-env: cannot write"):
                    problem = last.removeprefix("casino-env: ")
        except BaseException:
            child.kill()
            raise
    return problem or (f"status {child.returncode}. {last}" if child.returncode else None)
