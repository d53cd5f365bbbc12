"""What the terminal and the report both say about a comparison, in plain text."""

from typing import Any

from casino_env import Rules

from ...arena.reports.wording import Interval, Pairing, signed
from ..results import BETTER, IDENTICAL, LAST_MODEL, ONE_SEED, UNCLEAR, WORSE, Comparison

VERDICTS = {
    BETTER: "Better",
    WORSE: "Worse",
    UNCLEAR: "No clear difference",
    IDENTICAL: "No effect",
    ONE_SEED: "Cannot tell from one seed",
}
PROBABILITY_NOTE = (
    "P(improvement) is the chance that a run of the first setting does better against a baseline "
    "than a run of the second."
)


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
    return f"Margins are in points a deal. Intervals are 95%, over {covered}{but}."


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
    span = "no interval"
    if margin["low"] is not None:
        span = f"{signed(margin['low'], 2)} to {signed(margin['high'], 2)}"
    scored = f"{group} scores {signed(margin['value'], 2)} points a deal against {other} ({span})"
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


def strength_over_time(comparison: Comparison) -> list[dict[str, Any]]:
    """A lone run's snapshots and then its last model, which has no margin against itself."""
    group = comparison["groups"][0]
    margins: dict[str, Interval] = {s: b["margin"] for s, b in group["baselines"].items()}
    itself = {LAST_MODEL: {"value": 0.0, "low": None, "high": None}}
    return [*comparison["snapshots"], group["runs"][0] | {"margins": margins | itself}]
