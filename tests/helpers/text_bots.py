"""Functions that stand in for language models."""

import asyncio
import os
import re
import threading
import time
import zlib
from pathlib import Path

_lock, _waiting = threading.Lock(), 0


def legal(prompt):
    return re.findall(r"(?m)^\d+\. (.+)$", prompt)


def longest(prompt):
    return f"Let me think.\n\n**Move:** `{max(legal(prompt), key=len).lower()}`"


async def longest_async(prompt):
    await asyncio.sleep(0)
    return longest(prompt)


def second_try(prompt):
    return longest(prompt) if "were refused" in prompt else "Move: 999"


def babble(prompt):
    return "What a lovely game! <script>alert(1)</script> \x1b[2J"


def unlucky(prompt):
    """A third of the opening positions."""
    return "None." in prompt and zlib.crc32(prompt.partition("## Position")[2].encode()) % 3 == 0


def troubled(prompt, how):
    if unlucky(prompt) and how == "hang":
        time.sleep(600)
    if unlucky(prompt) and how == "crash":
        os._exit(3)
    if unlucky(prompt):
        raise RuntimeError(f"429 for the key {os.environ.get('MY_API_KEY')}")
    return longest(prompt)


def counted(prompt, log):
    """Notes its process, and how many calls are open in it."""
    global _waiting
    with _lock:
        _waiting += 1
        with Path(log).open("a") as file:
            print(os.getppid(), _waiting, file=file)
    time.sleep(0.01)
    with _lock:
        _waiting -= 1
    return longest(prompt)


def terse(view):
    return "\n".join(f"{number}. {move}" for number, move in enumerate(view.legal_moves(), 1))
