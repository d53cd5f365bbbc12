"""Completes what somebody at a real table knows, with guesses at the rest of the piles."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..core.cards import NAMES
from ..errors import NotationError
from ..game import Game
from ..move import Move
from ..notation.typed import Cards, Typed, read_typed
from ..notation.view_text import Round, in_other_hands, make_view, possible_rounds, stock_sizes
from ..rules import Rules
from ..view import View

_SMALLEST_PILE = 2  # a capture takes the played card and another; only a steal leaves fewer


class Fit(NamedTuple):
    """One way to account for every card that is not named."""

    now: Round
    stock_size: int
    guessed: list[int]  # how many cards of each pile


class Guesses:
    """The mover's position as it was typed, at the earliest point of a deal that fits.

    Raises:
        NotationError: The text is no position, is impossible, or another seat is to move.
    """

    def __init__(self, text: str, rules: Rules) -> None:
        self.rules, self._typed = rules, read_typed(text, rules)
        self._fits = _fits(self._typed, rules)
        self._fit = min(self._fits, key=lambda fit: sum(fit.guessed))
        self._unsorted = self._view(self._typed, 0)  # its stock holds the cards to guess too

    def view(self, seed: int) -> View:
        """A view whose piles are filled at random, uniformly among the ways that fit."""
        world = Game.from_view(self._unsorted, seed)._games[0]
        stock = iter(world["stock"].tolist())
        piles = [
            Cards([*pile.named, *islice(stock, count)])
            for pile, count in zip(self._typed.piles, self._fit.guessed, strict=True)
        ]
        unnamed = sorted(set(self._typed.unnamed).difference(*(pile.named for pile in piles)))
        return self._view(self._typed._replace(piles=piles, unnamed=unnamed), seed)

    def is_certain(self, move: Move) -> bool:
        """Whether a move is legal in every guess, as it is unless it steals a guessed card."""
        return not set(move.cards) & set(self._unsorted.unseen)

    def to_text(self) -> str:
        """The position with all that was assumed, and a count for each pile's unnamed cards."""
        piles = "/".join(map(_pile_text, self._typed.piles, self._fit.guessed))
        known = f"piles={piles} stock={self._fit.stock_size}"
        return re.sub(r"piles=\S+ stock=\S+", known, self.view(0).to_text())

    def assumptions(self) -> dict[str, str]:
        """For each field that the text left open, a sentence with what is assumed."""
        typed, fit, view, assumed = self._typed, self._fit, self.view(0), {}
        if len({other.now.dealer for other in self._fits}) > 1:
            assumed["dealer"] = f"Seat {fit.now.dealer} dealt."
        if len({other.stock_size for other in self._fits}) > 1:
            dealt_at_once = self.rules.players * self.rules.hand_size
            hands = (self.rules.deck - self.rules.table_size) // dealt_at_once
            assumed["stock"] = (
                f"This is hand {hands - fit.stock_size // dealt_at_once} of {hands}, the earliest "
                f"that fits, with {fit.stock_size} cards in the stock."
            )
        if any(fit.guessed):
            assumed["piles"] = " ".join(self._pile_assumptions())
        if any(view.piles) and typed.last is None:
            assumed["last"] = f"Seat {view.last_capture} captured last."
        if any(view.piles) and typed.sweeps is None and self.rules.sweep_points:
            assumed["sweeps"] = "Nobody has made a sweep."
        if typed.score is None and self.rules.target:
            assumed["score"] = "Nobody has scored in the match."
        return assumed

    def _pile_assumptions(self) -> Iterator[str]:
        guessed = self._fit.guessed
        counts = ", ".join(f"{n} in seat {seat}'s" for seat, n in enumerate(guessed) if n)
        yield f"The piles' other cards are drawn at random from those not named: {counts}."
        for seat, (pile, count) in enumerate(zip(self._typed.piles, guessed, strict=True)):
            opposed = (seat - self._typed.seat) % self.rules.sides
            if self.rules.stealing and opposed and count and not pile.named:
                yield f"Seat {seat}'s top card is not named, so no move here steals it."

    def _view(self, typed: Typed, seed: int) -> View:
        return View(self.rules, *make_view(typed, self._fit.now, self.rules, None, seed))


def _pile_text(pile: Cards, guessed: int) -> str:
    named = ",".join(NAMES[card] for card in pile.named)
    return f"{named}+{guessed}".removeprefix("+") if guessed else named or "-"


def _fits(typed: Typed, rules: Rules) -> list[Fit]:
    """Every way in which the unnamed cards could fill the other hands, the stock and the piles."""
    if not typed.hand:
        raise NotationError("The hand is empty, so there is no move to choose. Name its cards.")
    rounds = possible_rounds(typed, rules)
    if rounds[0].turn != typed.seat:
        raise NotationError(
            f"This is seat {typed.seat}'s hand, and seat {rounds[0].turn} is to move. "
            "Give the position at your own turn."
        )
    fits, piles = [], list(typed.piles)
    for seat, pile in enumerate(piles):
        has_captured = seat == typed.last or (typed.sweeps and typed.sweeps[seat])
        if has_captured and not (pile.size or pile.counted):
            piles[seat] = pile._replace(unnamed=1)
    have_moved = {seat for seat, pile in enumerate(piles) if pile.size}
    have_moved |= {owner for _, owner, _ in typed.builds}
    for now in (now for now in rounds if now.turn == typed.seat):
        for stock in stock_sizes(typed, now, rules):
            played = rules.deck - rules.table_size - stock - sum(now.hand_sizes)
            movers = [(now.turn - 1 - i) % rules.players for i in range(min(played, rules.players))]
            missing = len(typed.unnamed) - in_other_hands(typed, now) - stock
            guessed = _share_out(missing, piles, movers, rules)
            if guessed is not None and have_moved <= set(movers):
                fits.append(Fit(now, stock, guessed))
    if not fits:
        raise NotationError(
            "No point of a deal fits: the other hands, the stock and the piles must hold the "
            f"{len(typed.unnamed)} cards that are not named. Check the table and the counts, or "
            "write ? for a count that you are not sure of."
        )
    return fits


def _share_out(
    missing: int, piles: list[Cards], movers: list[int], rules: Rules
) -> list[int] | None:
    """How many of the missing cards each pile gets, or None if they cannot take them.

    They go to the smallest piles that were not counted, among those of `movers`.
    """
    uncounted = [seat for seat in movers if not piles[seat].counted]
    sizes, least = [pile.size for pile in piles], 1 if rules.stealing else _SMALLEST_PILE
    for seat in uncounted:
        sizes[seat] = sizes[seat] and max(sizes[seat], least)
    total = missing + sum(len(pile.named) for pile in piles)
    while (spare := total - sum(sizes)) > 0:
        takers = [seat for seat in uncounted if sizes[seat] or spare >= least]
        if not takers:
            break
        seat = min(takers, key=sizes.__getitem__)
        sizes[seat] = max(sizes[seat] + 1, least)
    if spare:
        return None
    return [size - len(pile.named) for size, pile in zip(sizes, piles, strict=True)]
