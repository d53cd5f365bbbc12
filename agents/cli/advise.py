"""`casino advise`."""

import json
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from casino_env.play.guesses import Guesses
    from casino_env.play.lobby import Advisor

MOVES = 6
SAMPLES, MAX_SAMPLES = 32, 10_000


def advise(
    position: Annotated[
        list[str],
        typer.Argument(
            metavar="POSITION",
            help="What you know, such as 'hand=3H,8S table=5D,9C piles=AS,TD/? stock=24'.",
        ),
    ],
    rules: Annotated[str, typer.Option(metavar="R", help="A preset or a rule file.")] = "classic",
    history: Annotated[
        str,
        typer.Option(
            metavar="MOVES", help="This deal's moves so far, such as '7H trails; 7S takes 7H'."
        ),
    ] = "",
    agent: Annotated[
        str, typer.Option("--agent", metavar="AGENT", help="Who advises: a search, or a model.")
    ] = "champion",
    samples: Annotated[
        str, typer.Option(metavar="N", help="How often to guess the piles and value the moves.")
    ] = str(SAMPLES),
    seed: Annotated[str, typer.Option(metavar="S", help="Fixes the guesses.")] = "0",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Get the best moves in a real game, with their expected margins.

    Only the hand is needed. You are seat 0, and seats count clockwise. The fields are:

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
    from casino_env.play.guesses import Guesses, read_moves
    from casino_env.support.text import quoted_path, to_int

    from ..network.loading import load

    count = to_int(samples, "--samples", 2, MAX_SAMPLES)
    number = to_int(seed, "--seed", 0, 2**63 - 1)
    moves = read_moves(history)
    guesses = Guesses(" ".join(position), Rules.load(rules), moves)
    advisor: Any = load(agent, guesses.rules, number)
    if not hasattr(advisor, "move_values"):
        raise CasinoError(
            f"{quoted_path(agent)} does not value moves. Give champion, pretrained, a model, or "
            "search:model=MODEL."
        )
    report = {
        "version": 1,
        "rules": str(guesses.rules),
        "agent": agent,
        "position": guesses.to_text(),
        "history": list(map(str, moves)),
        "assumed": guesses.assumptions(),
        "samples": count,
        "moves": _best_moves(advisor, guesses, range(number * count, (number + 1) * count)),
    }
    print(json.dumps(report) if as_json else _in_words(report))


def _best_moves(advisor: "Advisor", guesses: "Guesses", seeds: range) -> list[dict[str, Any]]:
    """The advisor's choices in one guess, each valued in all the same guesses; best first."""
    import numpy as np
    from scipy.special import stdtrit

    from ..arena.statistics.estimates import FEWEST_DECKS

    first = guesses.view(seeds.stop)
    moves = list(filter(guesses.is_certain, advisor.move_values(first)))[:MOVES]
    moves = moves or list(islice(filter(guesses.is_certain, first.legal_moves()), MOVES))
    valued = (advisor.move_values(guesses.view(seed), moves) for seed in seeds)
    margins = np.array([[values[move] for move in moves] for values in valued])
    order = np.argsort(-margins.mean(0), kind="stable")
    behind, count = margins[:, order[:1]] - margins, len(seeds)
    errors = stdtrit(count - 1, 0.975) * behind.std(0, ddof=1) / count**0.5
    return [
        {
            "move": str(moves[i]),
            "margin": round(float(margins[:, i].mean()), 3),
            "behind": round(float(behind[:, i].mean()), 3),
            "error": round(float(errors[i]), 3) if count >= FEWEST_DECKS else None,
        }
        for i in order
    ]


def _in_words(report: dict[str, Any]) -> str:
    lines = [f"Under {report['rules']}: {report['position']}"]
    if report["assumed"]:
        lines += ["", "Assumed; give the field if you know better:"]
        lines += [f"  {name + '=':<8} {words}" for name, words in report["assumed"].items()]
    width = max(len(row["move"]) for row in report["moves"])
    lines += ["", f"{'move':<{width}}  margin  behind the best"]
    for place, row in enumerate(report["moves"]):
        error = "" if row["error"] is None else f" ± {row['error']:.2f}"
        behind = f"  {row['behind']:.2f}{error}" if place else ""
        lines.append(f"{row['move']:<{width}}  {row['margin']:+6.2f}{behind}")
    lines += ["", "A margin is the lead in points that you can expect at the end of this deal."]
    return "\n".join(lines)
