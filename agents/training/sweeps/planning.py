"""Makes the plan that a request asks for. Every setting is checked before anything is written."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from casino_env import CasinoError, CasinoWarning
from casino_env.support.text import exists, printable, quoted, to_int
from casino_env.support.yaml_files import Document

from ...support.cores import usable_cores
from ..request import MAX_RUNS, Request
from ..run.config import MACHINE_KEYS, Config
from ..run.folder import RunFolder, writing
from ..run.learner import Learner
from ..run.overrides import Draft, assigned_keys, config_from, load_config, split_assignment
from ..run.resuming import Stored, check_kept
from ..run.sections import check_unread, own_section
from .grid import combinations
from .plan import MAX_SEED, Plan, check_size, read_plan


def new_plan(request: Request) -> Plan:
    vary = _without_seeds(request)
    _check_not_varied(request.overrides, request.vary, resumed=False)
    check_size(vary, len(request.vary.get("seed", ())) or request.seeds or 1)
    grid = list(combinations(vary).values())
    # All the quick checks come first.
    loaded = [load_config(request.source, [*request.overrides, *settings]) for settings in grid]
    seeds = _seeds(request, loaded[0][0].seed)
    check_unread(loaded)
    tried = [_try(*each, request) for each in loaded]
    configs = [config for config, _ in tried]
    for later, config in enumerate(configs):
        if (first := configs.index(config)) < later:
            both = " and ".join(quoted(" ".join(grid[i]), 200) for i in (first, later))
            raise CasinoError(f"{both} train the same. Keep one.")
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
    """The stored plan, with any more seeds. `--set` is written to all its runs, or to none."""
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
        check_size(plan.vary, len(seeds))
        plan = replace(plan, seeds=seeds)
    if request.overrides:
        plan = _overridden(plan, request, sweep)
    request.trust.check(sweep.sweep, *named_by(plan, sweep))
    return plan


def named_by(plan: Plan, sweep: RunFolder) -> tuple[list[str], list[str]]:
    """The specs and the code of a sweep's runs. Each has its own config, which may differ."""
    configs = []
    for folder, planned in plan.runs(sweep):
        with suppress(CasinoError):  # such a run fails before it loads anything
            configs.append(Stored.read(folder).config if exists(folder.config) else planned)
    specs = [spec for config in configs for spec in config.specs()]
    return specs, [code for config in configs for code in config.code().values()]


def _overridden(plan: Plan, request: Request, sweep: RunFolder) -> Plan:
    overrides, source = request.overrides, printable(sweep.sweep)
    _check_not_varied(overrides, plan.vary, resumed=True)
    stored = (Document(source, config.model_dump(mode="json")) for config in plan.configs)
    loaded = [config_from(document, overrides) for document in stored]
    for (config, draft), before in zip(loaded, plan.configs, strict=True):
        if config.seed != before.seed:
            raise CasinoError("A resumed sweep keeps its seeds. For more, give a larger --seeds.")
        request.trust.check(sweep.sweep, config.specs(), config.code().values())
        if "budget" in draft.flags and any(key.startswith("budget.") for key in plan.vary):
            raise CasinoError("The budget is varied, and --set would replace it. Leave that out.")
        with draft.blame():
            check_kept(config, before)
    check_unread(loaded)
    configs, changes = [_try(*each, request)[0] for each in loaded], {}
    own = [o for o in overrides if split_assignment(o)[0][0] != "seed"]
    learning = [o for o in own if split_assignment(o)[0][0] not in MACHINE_KEYS]
    for folder, _ in plan.runs(sweep):
        if exists(folder.config):  # it may have been mended alone, so it is read again
            if (run := Stored.read(folder, own)).is_spent:
                run = Stored.read(folder, learning)
            run.check(folder, request.trust)
            before, changed = load_config(folder.config)[0], own_section(run.config)[2]
            # An algorithm that has been replaced may be gone, and is not trusted.
            if before.algorithm != changed.algorithm or own_section(before)[2] != changed:
                changes[folder] = changed
    for folder, config in changes.items():
        with writing("try again"), folder.locked():
            folder.write_config(config.to_yaml())
    return replace(plan, configs=configs)


def _try(config: Config, draft: Draft, request: Request) -> tuple[Config, int | None]:
    """The config as a learner resolves it, and the threads that it takes unless it has a GPU."""
    device = config.device
    with draft.blame():
        if request.ray and device.startswith("cuda"):
            raise CasinoError("On Ray, runs train on CPUs. Add --set device=cpu.")
        if any(name.startswith("__main__:") for name in config.code().values()):
            raise CasinoError("A sweep cannot import __main__. Move that code to a file.")
        with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # the runs give them
            learner = Learner(config.model_copy(update={"device": "cpu"} if request.ray else {}))
    threads = max(learner.threads) if learner.device.type == "cpu" else None
    return learner.config.model_copy(update={"device": device}), threads


def _check_not_varied(
    overrides: Sequence[str], vary: Mapping[str, Sequence[str]], resumed: bool
) -> None:
    varied = assigned_keys(f"{key}={value}" for key in vary for value in vary[key])
    for given in assigned_keys(overrides):
        for key in varied:
            # A new sweep assigns the keys within a section after it, but a stored one has done so.
            if key == given or (resumed and key.startswith(f"{given}.")):
                raise CasinoError(f"{quoted(key)} is varied, so --set cannot change it. Keep one.")


def _without_seeds(request: Request) -> dict[str, Sequence[str]]:
    for key, values in request.vary.items():
        if not values:
            raise CasinoError(f"--vary has no values for {quoted(key)}. Write key=a,b.")
    return {key: values for key, values in request.vary.items() if key != "seed"}


def _seeds(request: Request, first: int) -> list[int]:
    if "seed" in request.vary and request.seeds:
        raise CasinoError("--seeds and --vary seed both choose the seeds. Keep one.")
    given = request.vary.get("seed") or range(first, first + (request.seeds or 1))
    return list(dict.fromkeys(to_int(seed, "seed", 0, MAX_SEED) for seed in given))
