"""Quotes commands for people to paste."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from casino_env.support.text import printable


def for_shell(*words: object) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join([str(word) for word in words])


def command(program: str, *arguments: object) -> str:
    """A command line that can be pasted, even if the virtual environment is not active."""
    folder = Path(sys.executable).parent
    if str(folder) not in os.environ.get("PATH", "").split(os.pathsep) and any(
        folder.glob(f"{program}*")
    ):
        here = Path.cwd()
        program = str((folder.relative_to(here) if here in folder.parents else folder) / program)
    return printable(for_shell(program, *arguments))
