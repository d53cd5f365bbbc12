"""A sweep's runs, and their file `sweep.json`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path, to_int

from ...storage import configs as stored_configs
from ...storage.files import read_json, write_json
from ...storage.runs import SWEEP_FORMAT, SWEEP_VERSION
from ..request import MAX_RUNS
from ..run.config import Config
from ..run.folder import RunFolder, writing
from .grid import combinations

_SECTIONS = {"vary": dict, "seeds": list, "configs": list}
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Plan:
    vary: Mapping[str, Sequence[str]]
    seeds: Sequence[int]
    configs: Sequence[Config]  # for each of the grid's combinations

    def runs(self, sweep: RunFolder) -> Iterator[tuple[RunFolder, Config]]:
        """Seed after seed, so that all settings meet the same company on the machine."""
        named = list(zip(combinations(self.vary), self.configs, strict=True))
        for seed in self.seeds:
            for name, config in named:
                folder = RunFolder(sweep.path / f"{name}{'_' * bool(name)}seed-{seed}")
                yield folder, config.model_copy(update={"seed": seed})

    def write(self, sweep: RunFolder) -> None:
        """The sweep's file, and the folder of each run that has none."""
        stored: dict[str, object] = {"format": SWEEP_FORMAT, "version": SWEEP_VERSION}
        configs = [config.model_dump(mode="json") for config in self.configs]
        stored |= {"vary": self.vary, "seeds": self.seeds, "configs": configs}
        with writing("try again"):
            write_json(sweep.sweep, stored)
        for folder, config in self.runs(sweep):
            if not exists(folder.config):
                with writing("add --resume"):
                    folder.path.mkdir(exist_ok=True)
                    folder.write_config(config.to_yaml())


def check_size(vary: Mapping[str, Sequence[str]], seeds: int) -> None:
    if math.prod(map(len, vary.values())) * seeds > MAX_RUNS:
        raise CasinoError(f"A sweep has at most {MAX_RUNS:,} runs. Vary less, or use fewer seeds.")


def read_plan(sweep: RunFolder) -> Plan:
    fix = "Its runs can still be resumed one by one."
    stored = read_json(sweep.sweep, SWEEP_FORMAT, SWEEP_VERSION, _SECTIONS, fix)
    try:
        seeds = [to_int(seed, "seed", 0, MAX_SEED) for seed in stored["seeds"]]
        check_size(stored["vary"], len(seeds))
        configs = [Config.parse(stored_configs.migrated(each)) for each in stored["configs"]]
        next((plan := Plan(stored["vary"], seeds, configs)).runs(sweep))
    except (ValueError, TypeError, AttributeError, StopIteration):
        raise CasinoError(f"{quoted_path(sweep.sweep)} is damaged. {fix}") from None
    return plan
