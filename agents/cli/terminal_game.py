"""`casino play --terminal`: a match in plain lines of text."""

import io
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from casino_env import CasinoError, Game, IllegalMove, Move
from casino_env.core.cards import NAMES, parse_card
from casino_env.play import advice
from casino_env.play.frames import counted_out, score_sheet
from casino_env.play.lobby import Lobby, dismiss
from casino_env.play.match import Match
from casino_env.play.offers import offers
from casino_env.play.phrases import card_words, move_words, refusal, side_names
from casino_env.play.rules_page import rules_page
from casino_env.support.importing import summary
from casino_env.support.text import printable, quoted_path, to_int, to_path

MENU = 20  # moves listed at most
_LOOKED_AT = 2000  # a crowded table has billions
_HELP = """\
Type a move's number, or a move: 7H trails, 8S takes [8] 3D 5H, 3H builds 8 with 5D.
Or name your card and then table cards, as in 8S 3D 5H, to list the moves that fit.
Other commands: hint, review, rules, save FILE, help, quit."""


class _Quit(Exception):
    pass


def play_in_terminal(lobby: Lobby) -> None:
    players = lobby.rules.players
    if len(lobby.opponents) >= players:
        raise CasinoError(
            f"These rules seat {players} players. Give fewer opponents, or more players, as in "
            "--rules classic:players=4."
        )
    if isinstance(sys.stdin, io.TextIOWrapper):  # a stray byte must not end the match
        with suppress(io.UnsupportedOperation):  # it has been read from already
            sys.stdin.reconfigure(errors="surrogateescape")
    match = Match(lobby, lobby.rules, lobby.default_seats(players), lobby.seed)
    print(f"Casino ({match.rules}): {' against '.join(side_names(match.rules, match.players))}")
    print(_HELP)
    try:
        while True:
            _play_deal(match)
            _print_result(match)
            again = "a rematch" if match.game.match_over else "the next deal"
            while _ask(match, f"Enter for {again}; or review, save FILE, quit > "):
                print("That is not a command here.")
            match.deal_again()
    except (_Quit, EOFError, KeyboardInterrupt):
        print("\nThanks for playing.")
    finally:
        for bot in match.release_bots():
            dismiss(bot)


def _play_deal(match: Match) -> None:
    print(f"\nDeal {len(match.deals)}. Dealer: {match.names[match.game.dealer]}.")
    while not match.game.deal_over:
        name = match.names[match.game.turn]
        if match.players_turn:
            _players_move(match)
        else:
            try:
                match.play(match.think())
            except (Exception, SystemExit) as error:
                raise CasinoError(f"{name} failed to move: {summary(error)}") from error
        told = match.deals[-1].turns[-1].told
        print(f"{name} {told['words']}.{' A sweep!' * told['sweep']}")


def _players_move(match: Match) -> None:
    game = match.game
    _print_table(match)
    found = list(islice(game.legal_moves(), _LOOKED_AT))
    for card in game.view().hand:  # so that every card is there, even if the list was cut short
        found += (Move.from_text(offer["move"]) for offer in offers(game, card, [], [])["moves"])
    found = list(dict.fromkeys(found))
    menu = _menu(found)
    _print_menu(game, menu)
    if len(found) > len(menu):
        print("  There are more moves: type one, or name its cards.")
    while True:
        text = _ask(match, "Your move > ")
        try:
            if text.isdecimal():
                return match.play(menu[to_int(text, "The number", 1, len(menu)) - 1])
            if not text:
                print(_HELP)
            elif (picked := _picked(text)) is not None:
                menu = _fitting_moves(game, *picked) or menu
            else:
                move = Move.from_text(text)
                try:
                    return match.play(move)
                except IllegalMove as error:
                    print(refusal(game, move, error)[1])
        except CasinoError as error:
            print(error)


def _menu(moves: Sequence[Move]) -> list[Move]:
    """The largest move of each kind before the second largest of any, then ordered by verb."""
    kinds: dict[tuple[object, ...], list[Move]] = {}
    for move in sorted(moves, key=lambda move: -len(move.cards)):
        kinds.setdefault((move.card, move.verb, move.value), []).append(move)
    ranked = [(place, move) for kind in kinds.values() for place, move in enumerate(kind)]
    kept = [move for _, move in sorted(ranked, key=lambda pair: pair[0])[:MENU]]
    verbs = ("capture", "build", "trail")
    return sorted(kept, key=lambda move: (verbs.index(move.verb), NAMES.index(move.card)))


def _picked(text: str) -> tuple[str, list[str], list[int]] | None:
    """A hand card, table cards and builds, if the text is nothing else."""
    first, *words = text.replace(",", " ").split() or [text]
    try:
        builds = [to_int(word.strip("[]"), "build", 1, 16) for word in words if word[0] == "["]
        cards = [NAMES[parse_card(word)] for word in words if word[0] != "["]
        return NAMES[parse_card(first)], cards, builds
    except CasinoError:
        return None


def _fitting_moves(game: Game, card: str, cards: list[str], builds: list[int]) -> list[Move]:
    fitting = offers(game, card, cards, builds)
    moves = [Move.from_text(offer["move"]) for offer in fitting["moves"]]
    _print_menu(game, moves)
    for refused in () if moves else fitting["refusals"]:
        print(f"No {refused['verb']}: {refused['reason']}")
    return moves


def _ask(match: Match, prompt: str) -> str:
    """The next line that is not a command. Commands are carried out on the way."""
    commands = {"hint": _print_hint, "review": _print_review, "rules": _print_rules}
    while True:
        text = input(prompt).strip()
        word, _, rest = text.partition(" ")
        word = word.lower()
        try:
            if word in ("quit", "q", "exit"):
                raise _Quit
            if word in ("help", "?"):
                print(_HELP)
            elif word == "save":
                _save(match, rest.strip())
            elif word in commands:
                commands[word](match)
            else:
                return text
        except CasinoError as error:
            print(error)


def _save(match: Match, name: str) -> None:
    record, path = match.record(), to_path(name or "casino-game.jsonl")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(record)
    except OSError as error:
        raise CasinoError(
            f"Cannot save to {quoted_path(path)}: {error.strerror}. Give another name."
        ) from None
    print(f"Saved {printable(path)}. Step through it with casino replay.")


def _print_table(match: Match) -> None:
    game, names = match.game.view(0), match.names
    print(f"\nStock {game.stock_size}. Score {' to '.join(map(str, game.score))}.")
    for seat, pile in enumerate(game.piles):
        top = f", {card_words(pile[:1])} on top" if pile and game.rules.stealing else ""
        print(f"  {names[seat]}: {game.hand_sizes[seat]} in hand, {len(pile)} captured{top}")
    print(f"Table:      {card_words(game.table) or 'no loose cards'}")
    for build in game.builds:
        about = f"{'multiple, ' * build.multiple}owner: {names[build.owner]}"
        print(f"{f'Build [{build.value}]:':<12}{card_words(build.cards)} ({about})")
    print(f"Your hand:  {card_words(game.hand)}")


def _print_menu(game: Game, moves: Sequence[Move]) -> None:
    for number, move in enumerate(moves, 1):
        print(f"{number:>4}. {move_words(game, move)}")


def _print_result(match: Match) -> None:
    game, sides = match.game, side_names(match.rules, match.players)
    rows = [("", sides), *((row["name"], row["points"]) for row in score_sheet(game))]
    rows += [("This deal", game.deal_points), ("Match", game.score)]
    print()
    for name, cells in rows:
        columns = (f"{cell:>{len(side) + 3}}" for cell, side in zip(cells, sides, strict=True))
        print(f"{name:<18}{''.join(columns)}")
    if game.match_over:
        unwon = "The match was stopped unfinished." if game.rules.target else "The match is a draw."
        print(unwon if game.winner is None else f"{sides[game.winner]} won the match.")
        if how := counted_out(game, sides):
            print(how)


def _print_hint(match: Match) -> None:
    if not match.players_turn:
        raise CasinoError("The deal is over, so there is no move to hint at. Try review.")
    hints = advice.hint(match.advisor(), match.game)
    chance = "chance of winning the match, and your " * (hints[0]["chance"] is not None)
    print(f"Your {chance}expected lead at the end of this deal, in points:")
    for move in hints:
        chance = "" if move["chance"] is None else f"  {move['chance']:6.1%}"
        print(f"{chance}  {move['margin']:+5.1f}  {move['move']}")


def _print_review(match: Match) -> None:
    if not match.last_finished:
        raise CasinoError("A deal can be reviewed once it is over.")
    print("Judging your last finished deal, on what you could know then...", flush=True)
    review = advice.review(match.advisor(), match.last_finished[1], 0)
    for slip in review["mistakes"]:
        table = [card_words(slip["table"]), *(f"[{build['value']}]" for build in slip["builds"])]
        lost, better = slip["chance_lost"], slip["better"]
        what = f"{lost:.0%} in the chance of winning" if lost else f"{slip['loss']} points"
        print(f"Move {slip['number']} lost about {what}.")
        print(f"  Hand {card_words(slip['hand'])}; table {' '.join(table).strip() or 'empty'}")
        for top in slip["tops"]:
            print(f"  On the pile of {match.names[top['seat']]}: {card_words([top['card']])}")
        print(f"  Played: {slip['played']} ({_outlook(slip)})")
        print(f"  Better: {better['words']} ({_outlook(better)})")
    if not review["mistakes"]:
        print(f"None of your moves lost {review['much']}.")


def _outlook(move: dict[str, Any]) -> str:
    chance = "" if move["chance"] is None else f"{move['chance']:.0%} to win, "
    return f"{chance}margin {move['margin']:+.1f}"


def _print_rules(match: Match) -> None:
    for heading, lines in rules_page(match.rules).items():
        print(heading)
        for line in lines:
            print(textwrap.fill(line, 80, initial_indent="  - ", subsequent_indent="    "))
