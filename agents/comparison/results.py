"""Sums up a comparison's games, as comparison.json holds them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arena.chunks import BOT_COLUMNS, Outcome
from ..arena.match import MARGIN, forfeit_margin
from ..arena.results import estimate_fields, rounded, text_counts, versions
from ..arena.statistics.estimates import FEWEST_DECKS, Floats
from ..arena.tally import KEPT_FORFEITS
from ..storage.comparisons import FORMAT, VERSION, Comparison
from ..text.spec import is_text
from .contest import Contest, Pair, Side, meetings
from .curves import EXPLOITABILITY, learning_curves
from .curves import MARGIN as LOGGED_MARGIN
from .groups import Group
from .runs import WAYS, Player, warn
from .statistics import mean_margin, mean_over_seeds, probability_of_improvement

BETTER, WORSE, UNCLEAR, IDENTICAL, ONE_SEED = "better", "worse", "unclear", "identical", "one_seed"
LAST_MODEL = "the run's last model"  # an opponent of its snapshots


class Scores:
    """Takes the games as they are played. What the runs logged is read at once, and may warn."""

    def __init__(self, contest: Contest) -> None:
        self.contest, self.decks_played = contest, 0
        self._margins = np.zeros((len(contest.pairs), contest.plan.decks))
        self._rows = {pair: row for row, pair in enumerate(contest.pairs)}
        self._faults = defaultdict[str, Counter[str]](Counter)  # by player and kind
        self._forfeits = defaultdict[str, list[tuple[int, dict[str, Any]]]](list)
        self._totals = np.zeros((len(contest.plan.entrants), BOT_COLUMNS))
        self._logged = [self._as_logged(group) for group in contest.groups]
        lacking = [g.label for g, own in self._with_logs() if not own["exploitability"]]
        if 0 < len(lacking) < len(contest.groups):
            warn(
                f"The ranking by exploitability leaves out {', '.join(lacking)}: each run needs "
                "that figure in its result.json, under the rules that are played here."
            )

    @property
    def forfeited(self) -> int:
        return sum(faults.total() for faults in self._faults.values())

    def take(self, outcome: Outcome) -> None:
        pairing, first, decks = outcome.chunk
        self._margins[pairing, first : first + decks] = outcome.by_deck[:, MARGIN]
        self.decks_played += decks
        self._totals[list(self.contest.plan.pairings[pairing])] += outcome.by_bot
        for forfeit in outcome.forfeits:
            self._faults[forfeit["bot"]][forfeit["kind"]] += 1
            kept = self._forfeits[forfeit["bot"]]
            kept.append((pairing, forfeit))
            kept.sort(key=lambda one: one[0])  # pairings end in any order
            del kept[KEPT_FORFEITS:]

    def summary(self, arguments: Sequence[str], warnings: Sequence[str]) -> Comparison:
        contest, lineup = self.contest, self.contest.lineup.model_dump(mode="json")
        groups = [self._group(group) | logged for group, logged in self._with_logs()]
        ranked = [group for group in groups if group["exploitability"]]
        ranked.sort(key=lambda group: group["exploitability"]["as_it_plays"]["mean"]["value"])
        faulty = sorted(self._faults)
        return {
            "format": FORMAT,
            "version": VERSION,
            "rules": lineup["rules"],
            "decks": contest.plan.decks,
            "deals": lineup["deals"],
            "seed": lineup["seed"],
            "arguments": list(arguments),
            "lineup": lineup,
            "versions": versions(),
            "warnings": list(warnings),
            "groups": groups,
            "ranking": [group["label"] for group in ranked],
            "pairings": [self._pairing(*rivals) for rivals in contest.rivals],
            "snapshots": [self._snapshot(player) for player in contest.snapshots],
            "forfeited": [
                {"name": name, "forfeits": dict(sorted(self._faults[name].items()))}
                for name in faulty
            ],
            "forfeits": [forfeit for name in faulty for _, forfeit in self._forfeits[name]],
            "text": {
                entrant.name: text_counts(entrant.spec, totals)
                for entrant, totals in zip(contest.plan.entrants, self._totals, strict=True)
                if is_text(entrant.spec)
            },
        }

    def _with_logs(self) -> list[tuple[Group, dict[str, Any]]]:
        return list(zip(self.contest.groups, self._logged, strict=True))

    def _as_logged(self, group: Group) -> dict[str, Any]:
        curves, rules = learning_curves(group), self.contest.lineup.rules
        exact = [
            r.exploitability for r in group.runs if r.exploitability and r.config.rules == rules
        ]
        exploitability = {
            way: {
                "mean": estimate_fields(mean_over_seeds(np.array([run[way] for run in exact]))),
                "by_seed": [rounded(run[way]) for run in exact],
                "curve": curves.get(EXPLOITABILITY + way),
            }
            for way in WAYS
            if len(exact) == len(group.runs)
        }
        margins = {tag: own for tag, own in curves.items() if tag.startswith(LOGGED_MARGIN)}
        return {
            "curves": {tag.removeprefix(LOGGED_MARGIN): own for tag, own in margins.items()},
            "exploitability": exploitability or None,
        }

    def _group(self, group: Group) -> dict[str, Any]:
        return {
            "label": group.label,
            "name": group.name,
            "settings": group.settings,
            "runs": [
                {"folder": str(run.folder.path), "seed": run.config.seed} | _player(run.player)
                for run in group.runs
            ],
            "baselines": {
                spec: self._margin(self._played([(run.player, spec) for run in group.runs]))
                for spec in self.contest.lineup.baselines
            },
        }

    def _pairing(self, group: Group, other: Group) -> dict[str, Any]:
        def scores(own: Group) -> Floats:
            specs = self.contest.lineup.baselines
            return np.array(
                [self._played([(r.player, s) for s in specs]).mean(1) for r in own.runs]
            )

        seeds = ([(a.player, b.player) for a, b in seed] for seed in meetings(group, other))
        played = np.array([self._played(seed).mean(0) for seed in seeds])
        found, probability = self._margin(played), None
        if min(len(group.runs), len(other.runs)) == 1:
            verdict = ONE_SEED
        else:
            low, high = found["margin"]["low"] or 0, found["margin"]["high"] or 0
            verdict = BETTER if low > 0 else WORSE if high < 0 else UNCLEAR
            verdict = verdict if played.any() or played.shape[1] < FEWEST_DECKS else IDENTICAL
            probability = estimate_fields(probability_of_improvement(scores(group), scores(other)))
        names = {"group": group.label, "opponent": other.label}
        return names | found | {"verdict": verdict, "probability_of_improvement": probability}

    def _snapshot(self, player: Player) -> dict[str, Any]:
        opponents: dict[str, Side] = {spec: spec for spec in self.contest.lineup.baselines}
        opponents[LAST_MODEL] = self.contest.groups[0].runs[0].player
        found = {name: self._margin(self._played([(player, o)])) for name, o in opponents.items()}
        return _player(player) | {"margins": {name: own["margin"] for name, own in found.items()}}

    def _played(self, pairs: Sequence[Pair]) -> Floats:
        """The first player's margins: (pairs, decks)."""
        return self._margins[[self._rows[pair] for pair in pairs]]

    def _margin(self, played: Floats) -> dict[str, Any]:
        margin = mean_margin(played, forfeit_margin(self.contest.lineup.rules))
        return {"margin": estimate_fields(margin), "by_seed": list(map(rounded, played.mean(1)))}


def _player(player: Player) -> dict[str, Any]:
    seconds = rounded(player.seconds)
    return {"decisions": player.decisions, "seconds": seconds, "sha256": player.sha256}
