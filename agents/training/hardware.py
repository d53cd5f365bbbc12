"""Sets one rank up: its device, its threads and its memory."""

import numpy as np
import torch

from casino_env.errors import SettingError

from ..ppo.team import Team
from ..support.cores import usable_cores
from .config import Config


def claim_device(config: Config, team: Team) -> torch.device:
    """The config's device. The ranks on a machine take a GPU each."""
    name = config.device
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if ":" in name and team.local_size > 1:
        raise SettingError("Each rank needs its own GPU. Use cuda, without a number.", ("device",))
    index = int(name.partition(":")[2] or team.local_rank)
    if index >= torch.cuda.device_count():
        fix = "Start one rank for each GPU, or use cpu" if team.size > 1 else "Use auto or cpu"
        raise SettingError(f"PyTorch finds no device cuda:{index} here. {fix}.", ("device",))
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def reuse_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones instead of unmapping them.

    That saves thousands of page faults an update. Other allocators are not affected.
    """
    np.empty(30 * 2**20, np.uint8)


def torch_threads(config: Config, team: Team) -> int:
    """By default half of the rank's cores, up to four.

    Small networks gain little from more, and torch crawls when its threads must share a core.
    """
    return config.threads or min(max(usable_cores() // team.local_size // 2, 1), 4)


def stepping_threads(config: Config, team: Team, device: torch.device) -> int:
    """By default, beside a GPU, all of the rank's cores but the one that drives it."""
    if config.stepping_threads is not None:
        return config.stepping_threads
    return max(usable_cores() // team.local_size - 1, 1) if device.type == "cuda" else 0
