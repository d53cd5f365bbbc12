"""How many cores there are to use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from casino_env.support.torch_threads import one_torch_thread

__all__ = ["one_torch_thread", "usable_cores"]

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if a container or a job has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """In cores, rounded up: the limits of this process's control group and of those above it."""
    for group in _control_groups():
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no limit is written as "max" or -1
                text = " ".join((group / name).read_text("ascii") for name in names)
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    yield math.ceil(quota / period)


def _control_groups() -> Iterator[Path]:
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text("utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                top, group = _CGROUPS / ("cpu" if controllers else ""), Path(name.lstrip("/"))
                yield from (top / folder for folder in (group, *group.parents))
