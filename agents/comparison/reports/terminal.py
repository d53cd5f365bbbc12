"""A comparison in the terminal. The answer comes last, where the eye is."""

from rich.console import Console
from rich.text import Text

from casino_env.support.text import printable

from ...arena.reports.terminal import text_table
from ...arena.reports.wording import margin
from ..results import Comparison
from . import wording


def print_comparison(comparison: Comparison, console: Console) -> None:
    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    groups, titles = comparison["groups"], wording.titles(comparison)
    say(wording.headline(comparison), "bold")
    say(wording.interval_note(comparison), "dim")
    rows = [[group["label"], group["name"], str(len(group["runs"]))] for group in groups]
    console.print(text_table(["", "setting"], ["seeds"], rows))
    rows = [
        [f"{group['label']} v {spec}", margin(found["margin"]), ""]
        for group in groups
        for spec, found in group["baselines"].items()
    ]
    rows += [
        [f"{p['group']} v {p['opponent']}", margin(p["margin"]), wording.probability(p)]
        for p in comparison["pairings"]
    ]
    chances = any(pairing["probability_of_improvement"] for pairing in comparison["pairings"])
    numbers = ["margin", "P(improvement)"][: 1 + chances]
    console.print(text_table([""], numbers, [row[: 2 + chances] for row in rows]))
    if chances:
        say(wording.PROBABILITY_NOTE, "dim")
    if comparison["snapshots"]:
        rows = [
            [f"{step['decisions']:,}", *map(margin, step["margins"].values())]
            for step in comparison["snapshots"]
        ]
        opponents = [f"v {printable(name)}" for name in comparison["snapshots"][0]["margins"]]
        console.print(text_table(["snapshot"], opponents, rows))
    if pairings := wording.against_reference(comparison):
        console.print()
        say(f"Did the change help? Against {titles[pairings[0]['opponent']]}")
    for pairing in pairings:
        console.print()
        say(titles[pairing["group"]], "bold")
        say(f"{wording.VERDICTS[pairing['verdict']]}. {wording.answer(pairing)}")
    for caveat in wording.caveats(comparison):
        console.print()
        say(caveat, "dim")
