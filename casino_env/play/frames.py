"""A table as plain data to draw. Everything that a browser learns of a game is chosen here."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.rules.one_game import last_step_counted
from ..core.rules.scoring import STEPS
from ..game import Game
from ..notation.table import Table
from .match import Deal, Match, Turn
from .phrases import CATEGORY_NAMES, STEP_NAMES, is_scored, places, seat_names, side_names
from .running_points import running_points
from .short_names import short_names

_SHORT, _LONG = 18, 48  # the characters of a name that fit in the score, and on a seat's plate


def match_frame(match: Match) -> dict[str, Any]:
    """The match as seat 0 knows it."""
    return deal_frame(match, len(match.deals), match.deals[-1]) | {
        "version": match.version,
        "wins": match.wins,
        "watching": match.seats[0] is not None,
        "your_turn": match.players_turn,
        "can_save": bool(match.finished_deals),
        "can_review": match.last_finished is not None,
    }


def deal_frame(match: Match, number: int, deal: Deal) -> dict[str, Any]:
    """One of its deals, as seat 0 knows it."""
    hands = {0: deal.game.view(0).hand}
    return _frame(deal.game, deal.turns, match.players, hands) | {"deal": number}


def replay_frames(deal: Deal, players: Sequence[str], number: int) -> list[dict[str, Any]]:
    """A recorded deal before its first move and after each, with every hand."""
    games = [*(turn.before for turn in deal.turns), deal.game]
    return [
        _frame(game, deal.turns[:played], players, dict(enumerate(game.hands)))
        | {"deal": number, "position": game.to_text()}
        | {"command": None if game.deal_over else advise_command(game, deal.moves[:played])}
        for played, game in enumerate(games)
    ]


def advise_command(game: Game, moves: Sequence[str]) -> str:
    """Asks about all that the mover knows.

    The engine writes every word, with nothing that a shell reads inside double quotes. Those work
    on Windows too, which the browser may run on when the server does not.
    """
    view = game.view()
    position = f"seat={game.turn} {view.to_text()}"
    history = f' --history "{"; ".join(moves)}"' * bool(moves)
    alone = " --one-deal" if game.rules.target and not view.in_match else ""
    return f'casino advise "{position}" --rules "{game.rules}"{history}{alone}'


def builds_of(table: Table) -> list[dict[str, Any]]:
    return [build._asdict() for build in table.builds]


def score_sheet(game: Game) -> list[dict[str, Any]]:
    """A finished deal's rows, without the categories that these rules do not score."""
    rules, sides = game.rules, range(game.rules.sides)
    piles = [sum(game.piles[side :: rules.sides], ()) for side in sides]
    counts = {
        "cards": [len(pile) for pile in piles],
        "spades": [sum(card[1] == "S" for card in pile) for pile in piles],
    }
    spades = f"{rules.spades_needed} or more spades" if rules.spades_needed else "Most spades"
    names = CATEGORY_NAMES | {"spades": spades}
    return [
        {"name": names[category], "points": points, "counts": counts.get(category)}
        for category, points in (game.score_sheet or {}).items()
        if is_scored(rules, category)
    ]


def counted_out(game: Game, sides: Sequence[str]) -> str | None:
    """How a match was won, if by counting out."""
    rules = game.rules
    if game.winner is None or not (rules.count_out and rules.target):
        return None
    step = STEP_NAMES[STEPS[last_step_counted(game._games)]]
    return (
        f"{sides[game.winner]} counted out on {step}: the first to lead with {rules.target} or "
        "more, as the points were counted."
    )


def _frame(
    game: Game, turns: Sequence[Turn], players: Sequence[str], hands: Mapping[int, Sequence[str]]
) -> dict[str, Any]:
    rules, names = game.rules, seat_names(players)
    short, plates = short_names(players, _SHORT), short_names(players, _LONG)
    seats = [
        {
            "name": names[seat],
            "player": players[seat],
            "short": seat_names(short)[seat],
            "plate": plates[seat],
            "place": places(players)[seat],
            "side": seat % rules.sides,
            "hand": hands.get(seat),
            "hand_size": game.hand_sizes[seat],
            "pile_size": len(pile),
            "pile_top": pile[0] if pile and rules.stealing else None,
            "sweeps": game.sweeps[seat] if rules.sweep_points else 0,
        }
        for seat, pile in enumerate(game.piles)
    ]
    result = {
        "sheet": score_sheet(game),
        "points": game.deal_points,
        "last_capture": game.last_capture,
        "match_over": game.match_over,
        "winner": game.winner,
        "counted_out": counted_out(game, side_names(rules, short)),
    }
    return {
        "rules": rules.to_dict(),
        "seats": seats,
        "sides": side_names(rules, players),
        "short_sides": side_names(rules, short),
        "turn": None if game.deal_over else game.turn,
        "dealer": game.dealer,
        "table": game.table,
        "builds": builds_of(game),
        "stock": game.stock_size,
        "score": game.score,
        "points": running_points(game),
        "log": [turn.told for turn in turns],
        "result": result if game.deal_over else None,
    }
