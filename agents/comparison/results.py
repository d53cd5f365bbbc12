"""comparison.json: plays the games that a request asks for, and sums them up."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from casino_env import CasinoError, Rules
from casino_env.agent import BatchAgent
from casino_env.specs import load
from casino_env.support.text import quoted, quoted_path

from ..arena.plan import seatings
from ..arena.results import estimate_fields, rounded, versions
from ..arena.statistics.estimates import FEWEST_DECKS, Floats
from ..storage.comparisons import FORMAT, VERSION, Comparison
from ..support.notices import recording_warnings
from .curves import learning_curves
from .groups import Group, group_runs
from .play import Pair, Watcher, meetings, play_pairs
from .request import Request
from .runs import Player, Run, read_runs, read_snapshots, warn
from .statistics import mean_margin, probability_of_improvement

BETTER, WORSE, UNCLEAR, IDENTICAL, ONE_SEED = "better", "worse", "unclear", "identical", "one_seed"
LAST_MODEL = "the run's last model"  # an opponent of its snapshots


def compare(request: Request, watch: Watcher = lambda played, total: None) -> Comparison:
    """Only `versions` differs between two answers to one request."""
    notices: list[str] = []
    with recording_warnings(notices):
        runs = read_runs(request.folders, request.trust)
        rules, groups = _common_rules(runs, request.rules), group_runs(runs)
        baselines = {spec: load(spec, rules) for spec in request.baselines}
        snapshots = read_snapshots(runs[0], request.trust) if len(runs) == 1 else []
        curves = [learning_curves(group) for group in groups]
        decks = max(-(-request.deals // len(seatings(rules))), 2)
        _warn_of_small_samples(groups, decks)
    rivals = [(b, a) for a, b in itertools.combinations(groups, 2)]
    rivals = rivals[: len(groups) - 1] if request.gauntlet else rivals
    yardsticks = baselines | {LAST_MODEL: runs[0].player.agent}
    pairs: list[Pair] = [(r.player.agent, agent) for r in runs for agent in baselines.values()]
    pairs += [pair for rival in rivals for seed in _seeds(*rival) for pair in seed]
    pairs += [(player.agent, agent) for player in snapshots for agent in yardsticks.values()]
    try:
        margins = play_pairs(pairs, rules, decks, request.seed, watch)
    finally:
        for agent in baselines.values():
            agent.close()
    return {
        "format": FORMAT,
        "version": VERSION,
        "rules": rules.to_dict(),
        "decks": decks,
        "deals": decks * len(seatings(rules)),
        "seed": request.seed,
        "arguments": request.arguments(),
        "versions": versions(),
        "warnings": notices,
        "groups": [
            _group(group, baselines, margins) | {"curves": own, "exploitability": None}
            for group, own in zip(groups, curves, strict=True)
        ],
        "ranking": [],
        "forfeited": [],
        "forfeits": [],
        "pairings": [_pairing(*rival, baselines, margins) for rival in rivals],
        "snapshots": [_snapshot(player, yardsticks, margins) for player in snapshots],
    }


def _common_rules(runs: Sequence[Run], asked: Rules | None) -> Rules:
    rules = asked or runs[0].config.rules
    if others := [run for run in runs if run.config.rules != rules]:
        other = f"{quoted_path(others[0].folder.path)} has {quoted(others[0].config.rules, 200)}"
        if asked is None:
            raise CasinoError(
                f"The runs have different rules: {quoted_path(runs[0].folder.path)} has "
                f"{quoted(rules, 200)}, and {other}. Compare them apart, or choose the rules that "
                "all are to play with --rules."
            )
        warn(
            f"All play under {rules}, but {len(others)} of the {len(runs)} runs have other rules, "
            f"under which their curves were measured: {other}."
        )
    return rules


def _warn_of_small_samples(groups: Sequence[Group], decks: int) -> None:
    if lone := [group.label for group in groups if len(group.runs) == 1]:
        warn(
            f"{', '.join(lone)} {'has' if len(lone) == 1 else 'each have'} one seed, so the "
            "intervals leave out the luck of training. Train with --seeds 3 or more to cover it."
        )
    if decks < FEWEST_DECKS:
        warn(f"An interval needs {FEWEST_DECKS} decks, and there are {decks}. Raise --deals.")


def _seeds(group: Group, other: Group) -> list[list[Pair]]:
    return [[(a.player.agent, b.player.agent) for a, b in s] for s in meetings(group, other)]


def _group(
    group: Group, baselines: Mapping[str, BatchAgent], margins: Mapping[Pair, Floats]
) -> dict[str, Any]:
    return {
        "label": group.label,
        "name": group.name,
        "settings": group.settings,
        "runs": [
            {"folder": str(run.folder.path), "seed": run.config.seed} | _player(run.player)
            for run in group.runs
        ],
        "baselines": {
            spec: _margin(np.array([margins[run.player.agent, agent] for run in group.runs]))
            for spec, agent in baselines.items()
        },
    }


def _pairing(
    group: Group, other: Group, baselines: Mapping[str, BatchAgent], margins: Mapping[Pair, Floats]
) -> dict[str, Any]:
    def scores(runs: Sequence[Run]) -> Floats:
        agents = baselines.values()
        return np.array([[margins[run.player.agent, a].mean() for a in agents] for run in runs])

    played = np.array([np.mean([margins[p] for p in seed], 0) for seed in _seeds(group, other)])
    found, probability = _margin(played), None
    if min(len(group.runs), len(other.runs)) == 1:
        verdict = ONE_SEED
    else:
        low, high = found["margin"]["low"] or 0, found["margin"]["high"] or 0
        verdict = BETTER if low > 0 else WORSE if high < 0 else UNCLEAR
        verdict = verdict if played.any() or played.shape[1] < FEWEST_DECKS else IDENTICAL
        chance = probability_of_improvement(scores(group.runs), scores(other.runs))
        probability = estimate_fields(chance)
    names = {"group": group.label, "opponent": other.label}
    return names | found | {"verdict": verdict, "probability_of_improvement": probability}


def _snapshot(
    player: Player, opponents: Mapping[str, BatchAgent], margins: Mapping[Pair, Floats]
) -> dict[str, Any]:
    played = {name: margins[player.agent, agent][None] for name, agent in opponents.items()}
    return _player(player) | {"margins": {name: _margin(m)["margin"] for name, m in played.items()}}


def _player(player: Player) -> dict[str, Any]:
    seconds = rounded(player.seconds)
    return {"decisions": player.decisions, "seconds": seconds, "sha256": player.sha256}


def _margin(played: Floats) -> dict[str, Any]:
    by_seed = [rounded(mean) for mean in played.mean(1)]
    return {"margin": estimate_fields(mean_margin(played)), "by_seed": by_seed}
