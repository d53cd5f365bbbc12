"""What the terminal and the report both say about a comparison, in plain text."""

from pathlib import Path
from typing import Any

from casino_env import Rules

from ..arena.reports.wording import Pairing, Row, margin_note, signed, span
from ..storage.comparisons import JSON, Comparison
from ..support.shell import command
from .groups import spelled
from .results import BETTER, IDENTICAL, ONE_SEED, UNCLEAR, WORSE
from .runs import WAYS

VERDICTS = {
    BETTER: "Better",
    WORSE: "Worse",
    UNCLEAR: "No clear difference",
    IDENTICAL: "No effect",
    ONE_SEED: "Cannot tell from one seed",
}
PROBABILITY_NOTE = (
    "P(improvement) is the chance that a run of the first setting does better against a baseline "
    "than a run of the second. It comes from the games against the baselines, and not from those "
    "between the settings, which give the margin and the verdict. So the two can disagree."
)
RANKING_NOTE = (
    "Exploitability is what a best response wins a deal from a run's last model, exactly. The rank "
    "is by the mean over seeds as it plays, which is by its likeliest action unless its method "
    "mixes; sampled, it draws from its chances. Intervals are 95%, over seeds."
)
PROBABILITY = "P(improvement) on baselines"


def headline(comparison: Comparison) -> str:
    groups = comparison["groups"]
    runs = counted(sum(len(group["runs"]) for group in groups), "run")
    return (
        f"{runs} of {counted(len(groups), 'setting')} under {Rules.load(comparison['rules'])}, "
        f"{comparison['deals']:,} deals for a run against each opponent, seed {comparison['seed']}"
    )


def interval_note(comparison: Comparison) -> str:
    lone = [len(group["runs"]) == 1 for group in comparison["groups"]]
    covered = "decks alone" if all(lone) else "seeds and decks"
    but = ", but for the settings with one seed" if any(lone) and not all(lone) else ""
    return f"{margin_note(comparison['rules'])} Intervals are 95%, over {covered}{but}."


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def titles(comparison: Comparison) -> dict[str, str]:
    return {group["label"]: f"{group['label']}: {group['name']}" for group in comparison["groups"]}


def against_reference(comparison: Comparison) -> list[Pairing]:
    reference = comparison["groups"][0]["label"]
    return [pairing for pairing in comparison["pairings"] if pairing["opponent"] == reference]


def answer(pairing: Pairing) -> str:
    """The sentence that follows a pairing's verdict."""
    group, other, margin = pairing["group"], pairing["opponent"], pairing["margin"]
    if pairing["verdict"] == IDENTICAL:
        return f"{group} and {other} tied on every deck, so they seem to play the same moves."
    ends = "no interval" if margin["low"] is None else span(margin, 2)
    scored = f"{group} scores {signed(margin['value'], 2)} points a deal against {other} ({ends})"
    if pairing["verdict"] == ONE_SEED:
        return f"{scored}, but another seed may reverse that."
    ahead = sum(seed > 0 for seed in pairing["by_seed"])
    return f"{scored}, and is ahead with {ahead} of {len(pairing['by_seed'])} seeds."


def caveats(comparison: Comparison) -> list[str]:
    """What a reader of the answers should keep in mind."""
    verdicts, found = [pairing["verdict"] for pairing in against_reference(comparison)], []
    if not verdicts:
        found.append("There is only one setting, so there is no change to judge.")
    if UNCLEAR in verdicts:
        found.append("More seeds, or more --deals, narrow an interval.")
    if len(verdicts) > 1 and {BETTER, WORSE} & set(verdicts):
        found.append(
            "One change in 20 that does nothing still looks better or worse. Having tried several, "
            "confirm the winner on new seeds."
        )
    return found


def probability(pairing: Pairing) -> str:
    chance = pairing["probability_of_improvement"]
    return "{value:.0%} ({low:.0%} to {high:.0%})".format_map(chance) if chance else "-"


def ranked(comparison: Comparison) -> list[dict[str, Any]]:
    groups = {group["label"]: group for group in comparison["groups"]}
    return [groups[label] for label in comparison["ranking"]]


def exploitability(group: dict[str, Any]) -> Row:
    def ends(mean: dict[str, Any]) -> str:
        return "-" if mean["low"] is None else "{low:.3f} to {high:.3f}".format_map(mean)

    plays, sampled = (group["exploitability"][way]["mean"] for way in WAYS)
    return {
        "as it plays": f"{plays['value']:.3f}",
        "interval": ends(plays),
        "sampled": f"{sampled['value']:.3f}",
        "its interval": ends(sampled),
    }


def settings(group: dict[str, Any]) -> list[str]:
    return [f"{key}={spelled(v)}" for key, v in group["settings"].items() if v is not None]


def runs(group: dict[str, Any]) -> list[Row]:
    rows = []
    for place, run in enumerate(group["runs"]):
        row = {"run": run["folder"], "seed": run["seed"], "model's SHA-256": run["sha256"][:12]}
        for spec, found in group["baselines"].items():
            row[f"v {spec}"] = signed(found["by_seed"][place], 2)
        for way, found in (group["exploitability"] or {}).items():
            row[f"exploitability, {WAYS[way]}"] = f"{found['by_seed'][place]:.3f}"
        rows.append(row)
    return rows


def reproduce(comparison: Comparison, folder: Path) -> str:
    """From the folder that holds it now, which its `arguments` may not name."""
    trust = ["--trust"] * ("--trust" in comparison["arguments"])
    return command("casino", "compare", folder / JSON, *trust)
