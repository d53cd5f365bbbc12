"""Sets one rank up: its device, its threads and its memory."""

import warnings
from typing import NamedTuple

import llvmlite.binding
import numpy as np
import torch

from casino_env.errors import CasinoWarning, SettingError

from ...network.pytorch.kinds import MOST_FOR_KERNELS, matrix_weights
from ...support.cores import usable_cores
from ..selfplay.team import Team
from .config import Config

_USUAL_MINIBATCH = 1024
_WORTH_A_GPU = 2**27  # weights times decisions in a step: about three times the default's


def wants_gpu(config: Config) -> bool:
    """`auto` leaves small steps of the default network to its kernels.

    On a GPU those would spend their time in starting operations, and in waiting for the games.
    """
    if config.device != "auto":
        return config.device != "cpu"
    sizes = [own.get("minibatch") for own in config.sections.values() if isinstance(own, dict)]
    minibatch = max((size for size in sizes if isinstance(size, int)), default=_USUAL_MINIBATCH)
    small = matrix_weights(config.network.widths) * minibatch < _WORTH_A_GPU
    return torch.cuda.is_available() and not (small and _has_kernels(config))


def _has_kernels(config: Config) -> bool:
    network = config.network
    usual = network.kind == "afterstates" and config.precision != "bf16"
    return usual and matrix_weights(network.widths) <= MOST_FOR_KERNELS


def claim_device(config: Config, team: Team) -> torch.device:
    """The config's device. The ranks on a machine take a GPU each."""
    name = config.device
    if not wants_gpu(config):
        return torch.device("cpu")
    if ":" in name and team.local_size > 1:
        raise SettingError("Each rank needs its own GPU. Use cuda, without a number.", ("device",))
    index = int(name.partition(":")[2] or team.local_rank)
    if index >= torch.cuda.device_count():
        fix = "Start one rank for each GPU, or use cpu" if team.size > 1 else "Use auto or cpu"
        raise SettingError(f"PyTorch finds no device cuda:{index} here. {fix}.", ("device",))
    device = torch.device("cuda", index)
    if problem := _why_unusable(device):
        message = f"PyTorch lists {device}, but cannot run on it ({problem})."
        if name != "auto":
            raise SettingError(f"{message} Install a build for that GPU, or use cpu.", ("device",))
        warnings.warn(f"{message} Training on the CPU.", CasinoWarning, stacklevel=2)
        return torch.device("cpu")
    torch.cuda.set_device(index)
    return device


def _why_unusable(device: torch.device) -> str | None:
    """Only running a kernel shows whether torch's build has any for a GPU."""
    try:
        torch.ones(2, 2, device=device).square().sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def reuse_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones instead of unmapping them.

    That saves thousands of page faults an update. Other allocators are not affected.
    """
    np.empty(30 * 2**20, np.uint8)


class Threads(NamedTuple):
    torch: int  # within each of torch's operations
    update: int  # that share out a minibatch
    stepping: int  # that play the games


def plan_threads(config: Config, team: Team, device: torch.device) -> Threads:
    """By default, the afterstate network on the CPU uses all of the rank's cores, up to eight.

    Its threads each take whole games and decisions, so they seldom wait, even on a busy machine.
    Torch's own threads crawl when they must share a core, so it gets half the cores, up to four.
    Beside a GPU, all cores step the games but the one that drives it.
    """
    cores = max(usable_cores() // team.local_size, 1)
    if config.network.kind == "afterstates" and device.type == "cpu":
        threads = config.threads or min(cores, 8)
        return Threads(
            1, threads, threads if config.stepping_threads is None else config.stepping_threads
        )
    stepping = config.stepping_threads
    if stepping is None:
        stepping = max(cores - 1, 1) if device.type == "cuda" else 0
    return Threads(config.threads or min(max(cores // 2, 1), 4), 1, stepping)


def precision(config: Config, device: torch.device) -> torch.dtype:
    """By default bf16 where the hardware multiplies it, unless the kernels are at hand."""
    if config.precision != "auto":
        return torch.bfloat16 if config.precision == "bf16" else torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = llvmlite.binding.get_host_cpu_features()
        native = features.get("avx512bf16", False) and not _has_kernels(config)
    return torch.bfloat16 if native else torch.float32
