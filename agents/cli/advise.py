"""`casino advise`."""

import json
import re
from itertools import islice
from math import isfinite
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from casino_env.play.guesses import Guesses
    from casino_env.play.lobby import Advisor

    from ..arena.statistics.estimates import Floats

MOVES = 6
SAMPLES, MAX_SAMPLES = 32, 10_000
LONGER = 10  # times the champion's usual work, for a search that is made only once
_KEYS = ("move", "margin", "behind", "error", "chance", "chance_behind", "chance_error")


def advise(
    position: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="POSITION",
            help="What you know, such as 'hand=3H,8S table=5D,9C piles=AS,TD/? stock=24'.",
        ),
    ] = None,
    rules: Annotated[str, typer.Option(metavar="R", help="A preset or a rule file.")] = "classic",
    history: Annotated[
        str,
        typer.Option(
            metavar="MOVES",
            help="This deal's moves so far, such as '7H trails; 7S takes 7H', or a file of them. "
            "Fields may stand among them.",
        ),
    ] = "",
    one_deal: Annotated[
        bool,
        typer.Option("--one-deal", help="No match is being played: rank the moves by margin."),
    ] = False,
    agent: Annotated[
        str, typer.Option("--agent", metavar="AGENT", help="Who advises: a search, or a model.")
    ] = "champion",
    samples: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help=f"How often to guess the piles and value the moves: {SAMPLES} by default, or once "
            "if they are known.",
        ),
    ] = None,
    seed: Annotated[str, typer.Option(metavar="S", help="Fixes the guesses.")] = "0",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Get the best moves in a real game, with their chances of winning and their margins.

    Give the first table, the hands that you were dealt and every move, and the rest follows.
    Without the moves, give what you know now: only the hand is needed. You are seat 0, and seats
    count clockwise. The fields are:

    \b
    hand=3H,8S        your cards; 10 or T, letters or suit symbols, in any case
    table=5D,9C       the loose cards
    builds=8@1:2C,6H  each build's value, owner and cards, with ; between builds
    piles=AS,TD/?     for each seat, the captured cards that you remember;
                      AS,TD+9 is those and nine more, and - is no card
    stock=24          how many cards are still to be dealt
    seat=1            your seat, if it is not 0
    dealer=1 last=0   who dealt, and who captured last
    sweeps=0/1        by seat, in this deal
    score=12/9        by side, before this deal; 12-9 will do
    """
    from casino_env import CasinoError, Rules
    from casino_env.play.guesses import Guesses
    from casino_env.play.notes import read_notes
    from casino_env.support.text import exists, quoted_path, to_int, to_path

    from ..network.loading import load
    from ..search.agent import SearchAgent

    asked = None if samples is None else to_int(samples, "--samples", 2, MAX_SAMPLES)
    number, chosen = to_int(seed, "--seed", 0, 2**63 - 1), Rules.load(rules)
    if position and len(position) == 1 and position[0] and exists(to_path(position[0])):
        raise CasinoError(f"Give a file of notes as --history {quoted_path(position[0])}.")
    notes = read_notes(_text_or_file(history), chosen.players)
    known = " ".join([*(position or ()), notes.fields])
    guesses = Guesses(known, chosen, notes.moves, in_match=not one_deal)
    advisor: Any = load(agent, chosen, number)
    if not hasattr(advisor, "move_values"):
        raise CasinoError(
            f"{quoted_path(agent)} does not value moves. Give champion, pretrained, a model, or "
            "search:model=MODEL."
        )
    count = 1 if guesses.all_known else asked or (1 if guesses.piles_known else SAMPLES)
    if count == 1 and isinstance(advisor, SearchAgent) and isfinite(advisor.max_work):
        advisor.max_work *= LONGER
        advisor.solver.nodes *= LONGER
    report = {
        "version": 1,
        "rules": str(chosen),
        "agent": agent,
        "position": guesses.to_text(),
        "history": list(map(str, guesses.history)),
        "assumed": guesses.assumptions(),
        "samples": count,
        "moves": _best_moves(advisor, guesses, range(number * count, (number + 1) * count)),
    }
    print(json.dumps(report) if as_json else _in_words(report, one_deal))


def _text_or_file(history: str) -> str:
    from casino_env.support.text import exists, to_path
    from casino_env.support.text_files import read_text_file

    path, like_a_name = to_path(history), re.fullmatch(r"[^\s=;]*[./\\][a-zA-Z][^\s=;]*", history)
    return read_text_file(path, "text") if like_a_name or (history and exists(path)) else history


def _best_moves(advisor: "Advisor", guesses: "Guesses", seeds: range) -> list[dict[str, Any]]:
    """The advisor's choices in one guess, each valued in all the same guesses; best first."""
    import numpy as np

    from casino_env.play.advice import outlooks

    first = guesses.view(seeds.stop)
    valued = [outlooks(advisor, first)]
    moves = list(filter(guesses.is_certain, valued[0]))[:MOVES]
    if len(seeds) > 1:
        moves = moves or list(islice(filter(guesses.is_certain, first.legal_moves()), MOVES))
        valued = [outlooks(advisor, guesses.view(seed), moves) for seed in seeds]
    margins, chances = np.array([[found[move] for move in moves] for found in valued], float).T
    for_win = not np.isnan(chances).any()
    order = np.lexsort((-margins.mean(1), -np.nan_to_num(chances).mean(1).round(9)))
    rows: list[dict[str, Any]] = []
    for i in order:
        margin = _compared(margins[i], margins[order[0]], guesses.all_known, 3)
        chance = _compared(chances[i], chances[order[0]], guesses.all_known, 5)
        row = (str(moves[i]), *margin, *(chance if for_win else [None] * 3))
        rows.append(dict(zip(_KEYS, row, strict=True)))
    return rows


def _compared(values: "Floats", best: "Floats", known: bool, digits: int) -> list[float | None]:
    """Over the samples: the mean, how far it is behind the best, and the ± of that."""
    from scipy.special import stdtrit

    from ..arena.statistics.estimates import FEWEST_DECKS

    behind, count, error = best - values, len(values), 0.0 if known else None
    if count >= FEWEST_DECKS:
        error = stdtrit(count - 1, 0.975) * behind.std(ddof=1) / count**0.5
    figures = values.mean(), behind.mean(), error
    return [None if figure is None else round(float(figure), digits) for figure in figures]


def _in_words(report: dict[str, Any], one_deal: bool) -> str:
    lines = [f"Under {report['rules']}: {report['position']}"]
    if report["assumed"]:
        lines += ["", "Assumed; give the field if you know better:"]
        lines += [f"  {name + '=':<8} {words}" for name, words in report["assumed"].items()]
    rows, sampled = report["moves"], report["samples"] > 1
    width, for_win = max(len(row["move"]) for row in rows), rows[0]["chance"] is not None
    lines += ["", f"{'move':<{width}}{'  chance' * for_win}  margin  behind the best"]
    for place, row in enumerate(rows):
        prefix, form = ("chance_", ".1%") if for_win else ("", ".2f")
        behind, error = row[f"{prefix}behind"], row[f"{prefix}error"]
        gap = f"  {behind:{form}}" + (f" ± {error:{form}}" if sampled and error is not None else "")
        chance = f"  {row['chance']:6.1%}" if for_win else ""
        lines.append(f"{row['move']:<{width}}{chance}  {row['margin']:+6.2f}{gap * bool(place)}")
    won = "this deal" if one_deal else "the match"
    lines += [""] + [f"The chance is that of winning {won}, and ranks the moves."] * for_win
    lines += ["A margin is the lead in points that you can expect at the end of this deal."]
    lines += ["No pile had to be guessed, so the moves were valued once."] * (not sampled)
    return "\n".join(lines)
