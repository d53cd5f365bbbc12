"""A sweep's settings, all checked before anything is written, and their file `sweep.json`."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, printable, quoted, quoted_path, to_int
from casino_env.support.yaml_files import Document

from ...storage.files import read_json, write_json
from ...support.cores import usable_cores
from ..request import MAX_RUNS, Request
from ..run.config import Config, config_from, load_config
from ..run.folder import RunFolder
from ..run.learner import Learner
from ..run.loop import check_unchanged, warn_if_unversioned
from ..run.process import own_torch
from .grid import combinations

FORMAT, VERSION = "casino-env-sweep", 1
_SECTIONS = {"vary": dict, "seeds": list, "configs": list}
_MAX_SEED = 2**63 - 1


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
        stored = {"vary": self.vary, "seeds": self.seeds}
        configs = [config.model_dump(mode="json") for config in self.configs]
        write_json(
            sweep.sweep, {"format": FORMAT, "version": VERSION, **stored, "configs": configs}
        )
        for folder, config in self.runs(sweep):
            if not exists(folder.config):
                folder.path.mkdir(exist_ok=True)
                folder.write_config(config.to_yaml())


def new_plan(request: Request) -> Plan:
    vary = _without_seeds(request)
    _check_size(vary, len(request.vary.get("seed", ())) or request.seeds or 1)
    grid = list(combinations(vary).values())
    # All the quick checks come first.
    loaded = [load_config(request.source, [*request.overrides, *settings]) for settings in grid]
    seeds = _seeds(request, loaded[0][0].seed)
    tried = [_try(*each, request) for each in loaded]
    configs = [config for config, _ in tried]
    for later, config in enumerate(configs):
        if (first := configs.index(config)) < later:
            both = " and ".join(quoted(" ".join(grid[i]), 200) for i in (first, later))
            raise CasinoError(f"{both} train the same. Keep one.")
    warn_if_unversioned(request.source, loaded[0][1])
    # Every run gets the same threads, and no more than any would take alone.
    side_by_side = min(len(grid) * len(seeds), request.workers or MAX_RUNS)
    share = 1 if request.ray else max(usable_cores() // side_by_side, 1)
    alone = [threads for config, threads in tried if not config.threads]
    shared = {"threads": min([share, *filter(None, alone)])}
    configs = [
        config.model_copy(update=shared) if threads and not config.threads else config
        for config, threads in tried
    ]
    return Plan(vary, seeds, configs)


def resumed_plan(request: Request, sweep: RunFolder) -> Plan:
    """The stored plan, with any more seeds. `--set` is written to all its runs."""
    plan = read_plan(sweep)
    if (vary := _without_seeds(request)) and vary != plan.vary:
        raise CasinoError(
            "A resumed sweep keeps its --vary. Leave that out, or start another sweep: "
            "`casino compare` takes several."
        )
    if request.seeds or "seed" in request.vary:
        seeds = _seeds(request, plan.seeds[0])
        if not set(plan.seeds) <= set(seeds):
            had = printable(", ".join(map(str, plan.seeds)))
            raise CasinoError(f"The sweep has the seeds {had}. It can get more, but not fewer.")
        _check_size(plan.vary, len(seeds))
        plan = replace(plan, seeds=seeds)
    return _overridden(plan, request, sweep) if request.overrides else plan


def _overridden(plan: Plan, request: Request, sweep: RunFolder) -> Plan:
    grid, configs = list(combinations(plan.vary).values()), []
    for settings, stored in zip(grid, plan.configs, strict=True):
        document = Document(printable(sweep.sweep), stored.model_dump(mode="json"))
        config, _ = config_from(document, [*request.overrides, *settings])
        if config.seed != stored.seed:
            raise CasinoError("A resumed sweep keeps its seeds. For more, give a larger --seeds.")
        configs.append(_try(config, document, request)[0])
        with document.blame():
            check_unchanged(configs[-1], stored)
    changes = {}
    for number, (folder, _) in enumerate(plan.runs(sweep)):
        place = number % len(grid)
        if configs[place] != plan.configs[place] and exists(folder.config):
            own = [*request.overrides, *grid[place], f"seed={plan.seeds[number // len(grid)]}"]
            changes[folder] = load_config(folder.config, own)[0]  # it may have been mended alone
    for folder, config in changes.items():
        with folder.locked():
            folder.write_config(config.to_yaml())
    return replace(plan, configs=configs)


def _try(config: Config, document: Document, request: Request) -> tuple[Config, int | None]:
    """The config as a learner resolves it, and the threads that it takes unless it has a GPU."""
    device = config.device
    with document.blame(), own_torch():
        if request.ray and device.startswith("cuda"):
            raise CasinoError("On Ray, runs train on CPUs. Add --set device=cpu.")
        if any(
            f"{name}".startswith("__main__:") for name in (config.reward, config.network.custom)
        ):
            raise CasinoError("A sweep cannot import __main__. Move that code to a file.")
        with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # the runs give them
            learner = Learner(config.model_copy(update={"device": "cpu"} if request.ray else {}))
    threads = max(learner.threads) if learner.policy.device.type == "cpu" else None
    return learner.config.model_copy(update={"device": device}), threads


def _without_seeds(request: Request) -> dict[str, Sequence[str]]:
    for key, values in request.vary.items():
        if not values:
            raise CasinoError(f"--vary has no values for {quoted(key)}. Write key=a,b.")
    return {key: values for key, values in request.vary.items() if key != "seed"}


def _seeds(request: Request, first: int) -> list[int]:
    if "seed" in request.vary and request.seeds:
        raise CasinoError("--seeds and --vary seed both choose the seeds. Keep one.")
    given = request.vary.get("seed") or range(first, first + (request.seeds or 1))
    return list(dict.fromkeys(to_int(seed, "seed", 0, _MAX_SEED) for seed in given))


def _check_size(vary: Mapping[str, Sequence[str]], seeds: int) -> None:
    if math.prod(map(len, vary.values())) * seeds > MAX_RUNS:
        raise CasinoError(f"A sweep has at most {MAX_RUNS:,} runs. Vary less, or use fewer seeds.")


def read_plan(sweep: RunFolder) -> Plan:
    fix = "Its runs can still be resumed one by one."
    stored = read_json(sweep.sweep, FORMAT, VERSION, _SECTIONS, fix)
    try:
        seeds = [to_int(seed, "seed", 0, _MAX_SEED) for seed in stored["seeds"]]
        _check_size(stored["vary"], len(seeds))
        plan = Plan(stored["vary"], seeds, [Config.parse(each) for each in stored["configs"]])
        next(plan.runs(sweep))
    except (ValueError, TypeError, StopIteration):
        raise CasinoError(f"{quoted_path(sweep.sweep)} is damaged. {fix}") from None
    return plan
