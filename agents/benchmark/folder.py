"""Carries out a benchmark in a folder: a sweep and a comparison for each game, then the report."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from casino_env import CasinoError
from casino_env.support.text import exists, quoted_path

from ..comparison.folder import REPORT, Watcher, compare
from ..comparison.request import Request
from ..storage.benchmarks import FORMAT, JSON, VERSION, Benchmark, Plan, read_plan
from ..storage.comparisons import Comparison
from ..storage.files import check_folder, locked, sha256_of, write_atomically, write_json
from ..storage.trust import Trust, trust_flag
from ..support.shell import command
from ..training.outcome import Callback
from ..training.sweeps.planning import new_plan
from ..training.sweeps.schedule import run_sweep
from .planning import YARDSTICK, Sweep, is_exact, sweeps
from .reports import csv_table, html_report
from .results import summary

CSV = "benchmark.csv"
_DECKS_SEED = 0


def begun_in(folder: Path | None, resume: bool) -> Plan | None:
    if folder is None:
        if resume:
            raise CasinoError("--resume needs the benchmark's folder. Add --out DIR.")
        return None
    check_folder(folder, "benchmark")
    if resume and not exists(folder / JSON):
        raise CasinoError(f"{quoted_path(folder)} holds no benchmark. Leave out --resume.")
    if not resume and exists(folder) and any(folder.iterdir()):
        go_on = ", or add --resume to go on with it" * exists(folder / JSON)
        raise CasinoError(f"{quoted_path(folder)} is in use. Choose another --out{go_on}.")
    return read_plan(folder / JSON) if resume else None


def check(plan: Plan, begun: Plan | None, folder: Path, trust: Trust) -> None:
    """Try all that is new, and refuse stored code that would run, before anything is written."""
    stored = len(begun.entries) if begun else 0
    for sweep in sweeps(plan, folder):
        if sweep.number > stored:
            new_plan(sweep.request(None, trust))
        elif not sweep.is_finished:
            trust.check(folder / JSON, *_named_by([sweep]))


def to_go_on(plan: Plan, folder: Path) -> str:
    trust = trust_flag(*_named_by(list(sweeps(plan, folder))))
    return command("casino", "benchmark", "--resume", "--out", folder, *trust)


def carry_out(
    plan: Plan,
    folder: Path,
    workers: int | None,
    trust: Trust,
    training: Callable[[Sweep], Callback],
    watch: Watcher,
) -> Benchmark | None:
    """None if a callback stopped it. `training` is told of each sweep, and gives its callback."""
    stored: Benchmark = {"format": FORMAT, "version": VERSION, "plan": plan.model_dump(mode="json")}
    with locked(folder):
        write_json(folder / JSON, stored | {"games": None})
        (folder / REPORT).unlink(missing_ok=True)
        (folder / CSV).unlink(missing_ok=True)
        for sweep in sweeps(plan, folder):
            if not sweep.is_finished:
                run_sweep(sweep.request(workers, trust), training(sweep), verbose=False)
            if not sweep.is_finished:
                return None
        by_game = {
            rules: [sweep for sweep in sweeps(plan, folder) if sweep.rules == rules]
            for rules in plan.rules
        }
        compared = {rules: _compared(own, workers, trust, watch) for rules, own in by_game.items()}
        benchmark = stored | summary(by_game, compared, folder)
        write_atomically(folder / CSV, csv_table(benchmark).encode("utf-8-sig"))
        write_atomically(folder / REPORT, html_report(benchmark).encode())
        write_json(folder / JSON, benchmark)
    return benchmark


def _compared(
    own: Sequence[Sweep], workers: int | None, trust: Trust, watch: Watcher
) -> tuple[Comparison, Path]:
    """Its folder is named after the models, so other models get a new one."""
    plan, rules = own[0].plan, own[0].rules
    models = "".join(f"{run.path}{sha256_of(run.model)}" for sweep in own for run, _ in sweep.runs)
    name = f"comparison-{hashlib.sha256(models.encode(errors='replace')).hexdigest()[:8]}"
    baseline = "equilibrium" if is_exact(rules) else YARDSTICK
    given = {"baselines": (baseline,), "deals": plan.deals, "seed": _DECKS_SEED, "gauntlet": True}
    request = Request([str(sweep.folder.path) for sweep in own], given, trust)
    return compare(request, own[0].folder.path.with_name(name), True, workers, watch)


def _named_by(some: Sequence[Sweep]) -> tuple[list[str], list[str]]:
    configs = [config for sweep in some for config in sweep.configs()]
    specs = [spec for config in configs for spec in config.specs()]
    return specs, [code for config in configs for code in config.code().values()]
