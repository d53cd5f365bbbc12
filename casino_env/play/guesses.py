"""Completes what somebody at a real table knows, with guesses at the rest of the piles."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from ..core.cards import NAMES, NUMBERS
from ..core.rules.layout import NOBODY
from ..errors import NotationError
from ..game import Game
from ..move import Move
from ..notation.arising import Captures, Past, Round
from ..notation.typed import Cards, Typed, field_pairs, read_typed
from ..notation.view_text import (
    cannot_arise,
    in_other_hands,
    make_view,
    possible_rounds,
    stock_sizes,
)
from ..rules import Rules
from ..view import View
from .following import follow


class Fit(NamedTuple):
    """One way to account for every card that is not named."""

    now: Round
    stock_size: int
    captures: Captures


class Guesses:
    """The mover's position as it was typed, at the earliest point of a deal that fits.

    `history` has this deal's moves, as `follow` takes them. Unless `in_match`, the deal is played
    alone, whatever the rules' target.

    Raises:
        NotationError: The text is no position, is impossible, does not follow from the history, or
            another seat is to move.
    """

    def __init__(
        self, text: str, rules: Rules, history: Sequence[Move] = (), *, in_match: bool = True
    ) -> None:
        self._names_dealer = "dealer" in dict(field_pairs(text))
        text, history = follow(text, history, rules)
        self.rules, self.history, self._in_match = rules, history, in_match
        self._typed = _with_captures(read_typed(text, rules), history)
        self._fits = _fits(self._typed, rules)
        self._fit = min(self._fits, key=lambda fit: sum(fit.captures.pile_sizes))
        piles = zip(self._fit.captures.pile_sizes, self._typed.piles, strict=True)
        self._guessed = [size - len(pile.named) for size, pile in piles]
        if history and any(self._guessed):
            raise NotationError(
                f"The position and the history do not say where {sum(self._guessed)} of the cards "
                "went. Give all of this deal's moves, or name every captured card in piles=."
            )
        if history:
            self._fits = [fit for fit in self._fits if fit.captures == self._fit.captures]
        self._unsorted = self._view(self._typed, 0)  # its stock holds the cards to guess too

    def view(self, seed: int) -> View:
        """A view whose piles are filled at random, uniformly among the ways that fit."""
        world = Game.from_view(self._unsorted, seed)._games[0]
        stock = iter(world["stock"].tolist())
        piles = [
            Cards([*pile.named, *islice(stock, count)])
            for pile, count in zip(self._typed.piles, self._guessed, strict=True)
        ]
        unnamed = sorted(set(self._typed.unnamed).difference(*(pile.named for pile in piles)))
        return self._view(self._typed._replace(piles=piles, unnamed=unnamed), seed)

    @property
    def piles_known(self) -> bool:
        """Whether there is nothing to guess, so that all views differ only in their seeds."""
        return not any(self._guessed)

    @property
    def all_known(self) -> bool:
        """Whether counting places every card: the unseen ones are all in one other hand."""
        view = self._unsorted
        return self.piles_known and not view.stock_size and sum(map(bool, view.hand_sizes)) <= 2

    def is_certain(self, move: Move) -> bool:
        """Whether a move is legal in every guess, as it is unless it steals a guessed card."""
        return not set(move.cards) & set(self._unsorted.unseen)

    def to_text(self) -> str:
        """The position with all that was assumed, and a count for each pile's unnamed cards."""
        named = [[NAMES[card] for card in pile.named] for pile in self._typed.piles]
        ordered = self._unsorted.piles if self.history else named
        piles = "/".join(map(_pile_text, ordered, self._guessed))
        known = f"piles={piles} stock={self._fit.stock_size}"
        return re.sub(r"piles=\S+ stock=\S+", known, self.view(0).to_text())

    def assumptions(self) -> dict[str, str]:
        """For each field that the text left open, a sentence with what is assumed."""
        typed, fit, rules, assumed = self._typed, self._fit, self.rules, {}
        _, last, sweeps = fit.captures
        face_up = rules.deck - len(self._unsorted.unseen) - len(typed.hand)
        whole = len(self.history) == face_up - rules.table_size
        captured = any(move.verb == "capture" for move in self.history)
        if "table" not in typed.given:
            assumed["table"] = "No loose card is on the table."
        could_own = any(0 < size < rules.hand_size for size in fit.now.hand_sizes)
        if "builds" not in typed.given and rules.building and could_own:
            assumed["builds"] = "No build is on the table."
        if len({other.now.dealer for other in self._fits}) > 1:
            assumed["dealer"] = f"Seat {fit.now.dealer} dealt."
        elif typed.dealer is not None and not self._names_dealer:
            # Counting the moves gave it, so a missing one may have put them all in other seats.
            own = [f", and you last played '{m}'" for m in self.history[-rules.players :: -1]]
            assumed["dealer"] = (
                f"Seat {typed.dealer} dealt, if no move is missing: the first was "
                f"'{self.history[0]}'{''.join(own[:1])}."
            )
        if len({other.stock_size for other in self._fits}) > 1:
            dealt_at_once = self.rules.players * self.rules.hand_size
            hands = (self.rules.deck - self.rules.table_size) // dealt_at_once
            assumed["stock"] = (
                f"This is hand {hands - fit.stock_size // dealt_at_once} of {hands}, the earliest "
                f"that fits, with {fit.stock_size} cards in the stock."
            )
        if any(self._guessed):
            assumed["piles"] = " ".join(self._pile_assumptions())
        if last != NOBODY and typed.last is None and not captured:
            assumed["last"] = f"Seat {last} captured last."
        if last != NOBODY and typed.sweeps is None and rules.sweep_points and not whole:
            only = f"Seat {last} has just made the only sweep, as the table is empty."
            assumed["sweeps"] = only if any(sweeps) else "Nobody has made a sweep."
            if self.history:
                assumed["sweeps"] = "Nobody made a sweep before the moves given."
        if typed.score is None and self.rules.target and self._in_match:
            assumed["score"] = "Nobody has scored in the match."
        return assumed

    def _pile_assumptions(self) -> Iterator[str]:
        guessed = self._guessed
        counts = ", ".join(f"{n} in seat {seat}'s" for seat, n in enumerate(guessed) if n)
        yield f"The piles' other cards are drawn at random from those not named: {counts}."
        for seat, (pile, count) in enumerate(zip(self._typed.piles, guessed, strict=True)):
            opposed = (seat - self._typed.seat) % self.rules.sides
            if self.rules.stealing and opposed and count and not pile.named:
                yield f"Seat {seat}'s top card is not named, so no move here steals it."

    def _view(self, typed: Typed, seed: int) -> View:
        now, _, captures = self._fit
        views, logs = make_view(typed, now, captures, self.rules, self.history, seed)
        views["lone_deal"] = not self._in_match
        return View(self.rules, views, logs)


def _with_captures(typed: Typed, history: Sequence[Move]) -> Typed:
    """Puts the cards that these moves captured, and that the text does not name, in their piles."""
    builds: dict[int, list[str]] = {}
    taker: dict[int, int] = {}
    for ago, move in enumerate(history, -len(history)):
        cards = [move.card, *move.cards, *(c for old in move.builds for c in builds.pop(old, []))]
        if move.value:
            builds[move.value] = cards
        elif move.verb == "capture":
            taker |= {NUMBERS[card]: (typed.seat + ago) % len(typed.piles) for card in cards}
    piles = []
    for seat, pile in enumerate(typed.piles):
        found = [card for card in typed.unnamed if taker.get(card) == seat]
        piles.append(Cards(pile.named + found, max(pile.unnamed - len(found), 0), pile.counted))
    return typed._replace(piles=piles, unnamed=[c for c in typed.unnamed if c not in taker])


def _pile_text(cards: Sequence[str], guessed: int) -> str:
    named = ",".join(cards)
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
    rounds, reason = [now for now in rounds if now.turn == typed.seat], None
    # An empty table that is only assumed is no reason to refuse the rest.
    for table_known in dict.fromkeys((True, "table" in typed.given)):
        fits = []
        for now in rounds:
            for stock in stock_sizes(typed, now, rules):
                past, first_reason = Past(typed, now, stock, rules, table_known), None
                missing = len(typed.unnamed) - in_other_hands(typed, now) - stock
                for sizes in _share_out(missing, past):
                    captures, why_not = past.explain(sizes)
                    if why_not is None:
                        fits.append(Fit(now, stock, captures))
                        break
                    first_reason = first_reason or why_not
                reason = reason or first_reason
        if fits:
            return fits
    if reason:
        raise cannot_arise(reason)
    raise NotationError(
        "No point of a deal fits: the other hands, the stock and the piles must hold the "
        f"{len(typed.unnamed)} cards that are not named. Check the table and the counts, or "
        "write ? for a count that you are not sure of."
    )


def _share_out(missing: int, past: Past) -> Iterator[list[int]]:
    """Sizes with which the piles hold the missing cards too, the most even first.

    They go to the smallest of some piles that were not counted, once each has its least.
    """
    piles, sweeps = past.typed.piles, past.typed.sweeps
    total = missing + sum(len(pile.named) for pile in piles)
    least = {}
    for seat in (seat for seat in past.movers if not piles[seat].counted):
        named = len(piles[seat].named) + (not past.is_whole_pile(piles[seat].named))
        least[seat] = max(named, past.smallest_pile(seat, max(sweeps[seat] if sweeps else 0, 1)))
    choices = (chosen for n in range(len(least), -1, -1) for chosen in combinations(least, n))
    shares = [{seat: least[seat] for seat in chosen} for chosen in choices]
    for takers in (*shares, dict.fromkeys(least, 0)):  # the last is there to be told why not
        sizes = [max(pile.size, takers.get(seat, 0)) for seat, pile in enumerate(piles)]
        for _ in range(total - sum(sizes) if takers else 0):
            sizes[min(takers, key=sizes.__getitem__)] += 1
        if sum(sizes) == total:
            yield sizes
