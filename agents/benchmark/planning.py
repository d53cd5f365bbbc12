"""From the command's flags to a plan, and from a plan to the sweeps that it trains."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from casino_env import CasinoError
from casino_env.support.text import advice, exists, quoted

from ..storage.benchmarks import Entry, Plan
from ..storage.trust import Trust
from ..training.request import Request
from ..training.run.config import BUILT_IN_ALGORITHMS, MACHINE_KEYS, Config, ready_configs
from ..training.run.folder import RunFolder
from ..training.run.overrides import Override, load_config, split_assignment
from ..training.sweeps.plan import read_plan

YARDSTICK = "pretrained:version=2"  # with its version, so that tables from any release compare
_CURVE_POINTS = 8  # of a margin
# What every row has the same of.
_FIXED = "algorithm", "budget", "seed", "rules", "rules_mix", *MACHINE_KEYS


def is_exact(rules: str) -> bool:
    """Whether a game is ranked by exploitability, and not by the margin against `YARDSTICK`."""
    return rules != "classic"


def planned(
    begun: Plan | None,
    flags: Mapping[str, Any],
    chosen: Sequence[str] | None,
    added: Sequence[str],
    dropped: Sequence[str],
    overrides: Sequence[str],
) -> Plan:
    """A plan that has `begun` may get more seeds and other algorithms, and no other change."""
    for override in overrides:
        if (key := split_assignment(override)[0][0]) in _FIXED:
            raise CasinoError(
                f"The benchmark sets {key}, the same for every run. Leave out --set {key}: it has "
                "--add, --scale, --seeds and --rules."
            )
    first = _resolved(BUILT_IN_ALGORITHMS if chosen is None else chosen)
    if not first:
        raise CasinoError("--algorithms is empty. Name some, such as ppo,mmd.")
    if begun is None:
        if dropped:
            raise CasinoError("--drop is for a benchmark that has begun. Add --resume.")
        entry = Entry(algorithms=_resolved([*first, *added]), overrides=list(overrides))
        return Plan.parse({"entries": [entry], **flags})
    plan = Plan.parse(begun.model_dump() | dict(flags))
    changed = [
        key for key in ("rules", "scale", "deals") if getattr(plan, key) != getattr(begun, key)
    ]
    began_with = {*next(iter(begun.kept.values())).algorithms} - {*_resolved(added)}
    if changed or (chosen and not began_with <= set(first) <= set(begun.algorithms)):
        raise CasinoError(
            f"A resumed benchmark keeps its --{[*changed, 'algorithms'][0]}. Leave that out, or "
            "choose another --out. It can get more --seeds, and --add or --drop an algorithm."
        )
    if plan.seeds < begun.seeds:
        raise CasinoError(f"The benchmark has {begun.seeds} seeds. It can get more, but not fewer.")
    plan = _without(plan, _resolved(dropped))
    if new := [name for name in _resolved(added) if name not in plan.algorithms]:
        entry = Entry(algorithms=new, overrides=list(overrides))
        return plan.model_copy(update={"entries": [*plan.entries, entry]})
    if not plan.algorithms:
        raise CasinoError(
            "--drop would leave the benchmark empty. Keep an algorithm, or --add one."
        )
    if overrides and list(overrides) not in [entry.overrides for entry in plan.kept.values()]:
        raise CasinoError(
            f"--set {quoted(overrides[0])} would change runs that have begun. With --resume, it "
            "is only for an algorithm that --add brings."
        )
    return plan


def _without(plan: Plan, names: Sequence[str]) -> Plan:
    for name in names:
        if name not in plan.algorithms:
            message = (
                f"The benchmark has no {quoted(name)} to drop. {advice(name, plan.algorithms)}"
            )
            raise CasinoError(message)
    entries = list(plan.entries)
    for number, entry in plan.kept.items():
        staying = [name for name in entry.algorithms if name not in names]
        if not staying:
            entries[number - 1] = entry.model_copy(update={"dropped": True})
        elif staying != entry.algorithms:
            raise CasinoError(
                "Algorithms that one command entered are one sweep, and leave together. Also "
                f"--drop {', '.join(map(quoted, staying))}, or choose another --out."
            )
    return plan.model_copy(update={"entries": entries})


def _resolved(algorithms: Any) -> list[str]:
    """As a config names them, each once."""
    return list(dict.fromkeys(Config.parse({"algorithm": name}).algorithm for name in algorithms))


class Sweep(NamedTuple):
    """One entry's runs in one game."""

    plan: Plan
    rules: str
    number: int
    entry: Entry
    folder: RunFolder

    @property
    def runs(self) -> list[tuple[RunFolder, Config]]:
        """Those that it has begun."""
        return list(read_plan(self.folder).runs(self.folder)) if exists(self.folder.sweep) else []

    @property
    def is_finished(self) -> bool:
        finished = sum(exists(run.result) for run, _ in self.runs)
        return finished >= self.plan.seeds * len(self.entry.algorithms)

    def configs(self) -> list[Config]:
        """Reading them runs no code."""
        source, overrides = ready_configs()[self.rules], self._overrides()
        names = self.entry.algorithms
        return [load_config(source, [*overrides, f"algorithm={name}"])[0] for name in names]

    def request(self, workers: int | None, trust: Trust) -> Request:
        if resume := exists(self.folder.sweep):
            source, out, overrides = self.folder.path, None, []
        else:
            source, out, overrides = (
                ready_configs()[self.rules],
                self.folder.path,
                self._overrides(),
            )
        vary = {"algorithm": self.entry.algorithms}
        return Request(
            source, out, overrides, resume, self.plan.seeds, vary, workers, None, (), trust
        )

    def _overrides(self) -> list[str]:
        own: dict[str, object] = {"budget.cpu_seconds": self.plan.seconds(self.rules)}
        own |= {"threads": 1, "device": "cpu", "evaluation.baselines": "[]"}
        if not is_exact(self.rules):
            own |= {"evaluation.baselines": YARDSTICK, "evaluation.times": _CURVE_POINTS}
            own |= {"evaluation.final_decks": 200}  # the comparison measures it again
        fixed = [Override.of(key, str(value), "The benchmark") for key, value in own.items()]
        return [*fixed, *self.entry.overrides]


def sweeps(plan: Plan, folder: Path) -> Iterator[Sweep]:
    for rules in plan.rules:
        for number, entry in plan.kept.items():
            yield Sweep(plan, rules, number, entry, RunFolder(folder / rules / f"runs-{number}"))
