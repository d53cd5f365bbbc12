"""results.json: everything that a tournament found, and all that is needed to play it again."""

import dataclasses
import itertools
import math
import platform
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from casino_env import __version__
from casino_env.core.rules.layout import ENCODING_VERSION
from casino_env.core.rules.scoring import CATEGORIES
from casino_env.rules import RULES_VERSION, check_version
from casino_env.specs import members_of, parse_spec
from casino_env.support.text import to_int

from ..storage.results import FORMAT, SETTINGS_VERSION, VERSION
from ..storage.results import RESULTS as RESULTS
from ..storage.results import Results as Results
from ..storage.results import read_results as read_results
from ..text.exchange import COUNTS
from ..text.prompt import VERSION as PROMPT_VERSION
from ..text.spec import is_text
from ..workers.hosting.hosted import FAULT_KINDS
from .chunks import (
    BOT_COLUMNS,
    CALLS,
    DEALS,
    JUDGED_DEALS,
    JUDGED_MOVES,
    MOVES,
    POINTS,
    SECONDS,
    THROWN_AWAY,
)
from .plan import Plan
from .population import nash_averages, partnerships, sure_cycles
from .statistics.estimates import Estimate, Floats
from .statistics.ratings import GROUPS, rate
from .tally import Tally

RECORDS = "games.jsonl"
_TOTALS_VERSION = 1
_LIBRARIES = ("numpy", "numba", "scipy", "torch")


class Played(NamedTuple):
    """A finished pairing. Results keep all of it, so that another agent can be added to them."""

    figures: dict[str, Any]  # its entry in `pairings`
    wins: Floats  # this and the rest are as in `Tally`
    by_bot: Floats
    forfeits: list[dict[str, Any]]
    faults: Counter[tuple[str, str]]
    margins: Floats | None  # by group of decks

    @classmethod
    def of(cls, tally: Tally, plan: Plan, pairing: int) -> "Played":
        factor, test = tally.variance_reduction(), tally.test
        bot, opponent = plan.names(pairing)
        players = [plan.entrants[number].name for number in plan.members(pairing)]
        figures = {
            "bot": bot,
            "opponent": opponent,
            **({"players": players} if plan.partners else {}),
            "decks": tally.decks,
            "games": tally.decks * tally.plays,
            "unfinished": tally.unfinished,
            **{name: estimate_fields(estimate) for name, estimate in tally.estimates().items()},
            "variance_reduction": factor and rounded(factor),
            "sequential": test
            and {"verdict": test.verdict, "score": estimate_fields(test.score())},
        }
        margins = tally.margins_by_group()
        return cls(figures, tally.wins, tally.by_bot, tally.forfeits, tally.faults, margins)

    @classmethod
    def stored(cls, results: Results, number: int) -> "Played":
        """One of the pairings of `results`. Damage raises a Lookup-, Type- or ValueError."""
        check_version(results["totals"]["version"], _TOTALS_VERSION, "totals")
        figures, totals = results["pairings"][number], results["totals"]["pairings"][number]
        wins, by_bot = np.zeros((2, GROUPS)), np.zeros((2, BOT_COLUMNS))
        wins[:, : figures["decks"]] = _numbers(totals["wins"])
        by_bot[:, SECONDS] = _numbers(results["timing"]["seconds"][number]).ravel()
        by_bot[:, MOVES:CALLS] = _numbers(totals["sums"])
        by_bot[:, CALLS:] = _numbers(totals["calls"]) if "calls" in totals else 0
        if wins.sum() != figures["games"] - figures["unfinished"]:
            raise ValueError("The wins do not add up.")
        pair = {figures["bot"], figures["opponent"]}
        forfeits = [one for one in results["forfeits"] if {one["bot"], one["opponent"]} == pair]
        faults = Counter({(bot, kind): int(count) for bot, kind, count in totals["forfeits"]})
        margins = None
        if results["tournament"]["partners"]:
            margins = _numbers(totals["margins"]).reshape(min(figures["decks"], GROUPS))
        return cls(figures, wins, by_bot, forfeits, faults, margins)

    def totals(self) -> dict[str, Any]:
        return {
            "wins": _as_text(self.wins[:, : self.figures["decks"]]),
            "sums": _as_text(self.by_bot[:, MOVES:CALLS]),
            **({"calls": _as_text(calls)} if (calls := self.by_bot[:, CALLS:]).any() else {}),
            **({} if self.margins is None else {"margins": _as_text(self.margins[None])}),
            "forfeits": [[*key, count] for key, count in sorted(self.faults.items())],
        }


def summarise(plan: Plan, played: Sequence[Played], warnings: Sequence[str] = ()) -> Results:
    """The results of a plan's pairings. Only `timing` and `versions` differ between two runs."""
    names = plan.team_names
    totals = np.zeros((len(names), BOT_COLUMNS))
    for pair, one in zip(plan.pairings, played, strict=True):
        totals[list(pair)] += one.by_bot
    faults = sum((one.faults for one in played), Counter())
    results = {
        "format": FORMAT,
        "version": VERSION,
        "tournament": settings_of(plan),
        "versions": versions(),
        "warnings": list(warnings),
        "bots": [_bot(plan, team, own, faults) for team, own in enumerate(totals)],
        "unseparated": [],
        "cycles": [],
        "partners": _partners(plan, played),
        "pairings": [one.figures for one in played],
        "forfeits": [forfeit for one in played for forfeit in one.forfeits],
        "timing": {
            "seconds_per_move": {
                name: float(f"{row[SECONDS] / row[MOVES]:.3g}") if row[MOVES] else None
                for name, row in zip(names, totals, strict=True)
            },
            "seconds": [_as_text(one.by_bot[:, [SECONDS]].round(6)) for one in played],
        },
        "totals": {"version": _TOTALS_VERSION, "pairings": [one.totals() for one in played]},
    }
    return rated(results, plan, played)


def rated(results: Results, plan: Plan, played: Sequence[Played]) -> Results:
    """The results with the ratings that the plan's anchor gives, and the best bot first."""
    names = plan.team_names
    anchor = None if plan.anchor is None else names.index(plan.anchor)
    ratings = rate(plan.pairings, np.array([one.wins for one in played]), plan.seed, anchor)
    margins, bots = np.zeros(len(names)), {bot["name"]: bot for bot in results["bots"]}
    for pair, one in zip(plan.pairings, played, strict=True):
        margins[list(pair)] += np.array([1, -1]) * one.figures["margin"]["value"]

    def place(bot: int) -> tuple[bool, float]:
        """By rating; and last, by margin, those that have none."""
        unrated = math.isnan(elo := ratings.elo[bot].value)
        return unrated, -round(margins[bot] if unrated else elo, 4)

    order, figures = sorted(range(len(names)), key=place), [one.figures for one in played]
    weights, against_mix = nash_averages(plan, figures)
    for bot, name in enumerate(names):
        bots[name] = bots[name] | {
            "elo": estimate_fields(ratings.elo[bot]),
            "nash_weight": rounded(weights[bot]),
            "nash_rating": rounded(against_mix[bot]),
        }
    return results | {
        "tournament": results["tournament"] | {"anchor": plan.anchor},
        "bots": [bots[names[bot]] for bot in order],
        "cycles": [[names[bot] for bot in one] for one in sure_cycles(plan, figures, order)],
        "unseparated": [
            [names[a], names[b]]
            for a, b in itertools.combinations(order, 2)
            if (min(a, b), max(a, b)) in ratings.unseparated
        ],
    }


def settings_of(plan: Plan) -> dict[str, Any]:
    """A plan as the settings of a tournament file."""
    has_limit = plan.reply_limit != Plan.reply_limit and _text_bot(e.spec for e in plan.entrants)
    return {
        "version": SETTINGS_VERSION,
        "agents": [{"name": e.name, "agent": e.spec, "sha256": e.sha256} for e in plan.entrants],
        "rules": plan.rules.to_dict(),
        plan.unit: plan.games,
        "seed": plan.seed,
        "gauntlet": plan.gauntlet,
        "partners": bool(plan.partners),
        "anchor": plan.anchor,
        "sequential": plan.sequential and dataclasses.asdict(plan.sequential),
        "time_limit": plan.time_limit,
        **({"reply_limit": plan.reply_limit} if has_limit else {}),
        "records": plan.records,
        "bot_decks": plan.bot_decks,
    }


def _bot(plan: Plan, team: int, totals: Floats, faults: Counter[tuple[str, str]]) -> dict[str, Any]:
    name, points = plan.team_names[team], totals[POINTS:CALLS] / max(totals[DEALS], 1)
    text = _text_bot(plan.specs(team))
    return {
        "name": name,
        **dict.fromkeys(("elo", "nash_weight", "nash_rating")),
        "points_per_deal": dict(zip(CATEGORIES, map(rounded, points), strict=True)),
        "endgame": _endgame(totals, plan.rules.hand_size) if totals[JUDGED_DEALS] else None,
        "forfeits": {kind: faults[name, kind] for kind in FAULT_KINDS},
        **({"text": text_counts(text, totals)} if text else {}),
    }


def _partners(plan: Plan, played: Sequence[Played]) -> list[dict[str, Any]]:
    """Best first."""
    margins = [one.margins for one in played if one.margins is not None]
    teams = [
        {
            "team": plan.team_names[team],
            "players": [plan.entrants[number].name for number in plan.teams[team]],
            "margin": estimate_fields(margin),
            "synergy": synergy and estimate_fields(synergy),
        }
        for team, (margin, synergy) in enumerate(partnerships(plan, margins))
    ]
    return sorted(teams, key=lambda team: -team["margin"]["value"])


def _text_bot(specs: Iterable[str]) -> str | None:
    """The first language model among these, or in a mix among them."""
    return next((member for spec in specs for member in members_of(spec) if is_text(member)), None)


def text_counts(spec: str, totals: Floats) -> dict[str, Any]:
    """A prompt of the user's own has no version: the hash of the bot's files pins it."""
    options = parse_spec(spec).options
    pinned = options.get("prompt_version", PROMPT_VERSION)
    version = None if "prompt" in options else to_int(pinned, "prompt_version")
    return {"prompt_version": version, **dict(zip(COUNTS, map(int, totals[CALLS:]), strict=True))}


def _endgame(totals: Floats, hand_size: int) -> dict[str, float | None]:
    """A bot's endgame is its last hand, with a move for each card."""
    deals = totals[JUDGED_DEALS]
    return {
        "deals": int(deals),
        "of_deals": int(totals[DEALS]),
        "moves_per_deal": rounded(totals[JUDGED_MOVES] / deals),
        "share_judged": rounded(totals[JUDGED_MOVES] / deals / hand_size),
        "thrown_away_per_deal": rounded(totals[THROWN_AWAY] / deals),
    }


def _as_text(rows: Floats) -> list[str]:
    """A line for each row: as a list in indented JSON, each number would take one."""
    return [" ".join(f"{number:.15g}" for number in row) for row in rows]


def _numbers(lines: list[str]) -> Floats:
    return np.asarray_chkfinite([str(line).split() for line in lines], float)


def estimate_fields(estimate: Estimate) -> dict[str, float | None]:
    return {key: rounded(number) for key, number in estimate._asdict().items()}


def rounded(number: float) -> Any:
    """A number for JSON, or None for NaN, which JSON lacks. Adding zero turns -0.0 into 0.0."""
    return None if math.isnan(number) else round(float(number), 6) + 0.0


def versions() -> dict[str, Any]:
    """Of the libraries that are installed, and of all else that results depend on."""
    return {
        "casino-env": __version__,
        **{
            name: one.version
            for name in _LIBRARIES
            for one in [*metadata.distributions(name=name)][:1]
        },
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "rules": RULES_VERSION,
        "encoding": ENCODING_VERSION,
    }
