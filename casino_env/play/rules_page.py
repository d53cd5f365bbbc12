"""A short account of one set of rules, for somebody about to play them."""

from ..core.cards import NAMES, deck_of
from ..core.rules.scoring import STEPS
from ..notation.position import deck_in_words
from ..rules import Rules
from .phrases import STEP_NAMES, is_scored

# Examples, under the highest card that each needs.
_SUMS = {
    "8S": ". An 8 takes an 8, a 5 and a 3, or all of them",
    "4S": ". A 4 takes a 4, a 3 and an ace, or all of them",
}
_BUILDS = {
    "8S": "A 3 on a 5 builds 8, and you must keep an 8 in your hand. "
    "Anybody with an 8 can take it.",
    "4S": "A 3 on an ace builds 4, and you must keep a 4 in your hand. "
    "Anybody with a 4 can take it.",
    "AS": "You must keep a card of the build's value, and anybody who has one can take it.",
}


def rules_page(rules: Rules) -> dict[str, list[str]]:
    """Sentences under headings."""
    page = {
        "The deal": _deal(rules),
        "Your turn": _turn(rules),
        "Builds": _builds(rules) if rules.building else [],
        "Scoring": _scoring(rules),
    }
    return {heading: list(filter(None, lines)) for heading, lines in page.items() if lines}


def marks(rules: Rules) -> dict[str, list[str]]:
    """What the browser's table draws, as one more part of the page."""
    builds = (
        "A build's tag gives its value and its owner. One marked 8 is a single build of 8. One "
        "marked 8s is a multiple build, of several eights, and cannot be raised."
    )
    takes = "When you pick a card from your hand, a tick marks all that it can take."
    return {"On the table": [builds] * rules.building + [takes]}


def _has(r: Rules, card: str) -> bool:
    return NAMES.index(card) in deck_of(r)


def _deal(r: Rules) -> list[str]:
    deck = f"{r.deck} cards" + f", {deck_in_words(r)}" * (r.deck < len(NAMES))
    again = r.deck - r.table_size > r.players * r.hand_size
    return [
        f"{r.players} players, with {deck}."
        + " Partners sit opposite, and score together." * r.partnerships,
        f"Each player gets {r.hand_size}, and the table gets {r.table_size or 'none'}."
        + " When the hands are empty new ones are dealt, until the deck runs out." * again,
        "The player at the dealer's left begins, and play goes clockwise.",
        "At the end, the last player to capture takes what is left on the table.",
        "The first dealer is drawn at random. After that, "
        + {
            "left": "the deal passes to the left.",
            "loser": "whoever scored lowest in the last deal deals; of several, the first from the "
            "old dealer's left.",
        }[r.next_dealer],
    ]


def _turn(r: Rules) -> list[str]:
    taken = {"one": "one card", "one_or_three": "one or three cards", "all": "all the cards"}
    faces = f"A jack, queen or king has no value: it takes {taken[r.face_capture]} of its own rank."
    if r.face_values:
        faces = "A jack counts 11, a queen 12 and a king 13."
    casinos = [
        f"the {shown} captures as {f'{low} or ' * (r.casinos == 'either')}{high}"
        for card, shown, low, high in (("2S", "2♠", 2, 15), ("TD", "10♦", 10, 16))
        if _has(r, card)
    ]
    return [
        f"Play one card: to capture{', to build' * r.building} or to trail.",
        "Capture: take table cards of your card's value"
        + ", and groups that add up to it" * r.sums
        + next((example for card, example in _SUMS.items() if r.sums and _has(r, card)), "")
        + ".",
        "Trail: leave your card on the table.",
        {
            "never": "You never have to capture.",
            "card": "You may not trail a card that could capture.",
            "any": "You may not trail while any of your cards could capture.",
        }[r.must_capture],
        faces * _has(r, "JS"),
        {
            "low": "An ace counts 1.",
            "high": "An ace counts 1 on the table, and captures as 14.",
            "either": "An ace counts 1 on the table, and captures as 1 or 14.",
        }[r.ace],
        f"From your hand, {' and '.join(casinos)}." * bool(casinos and r.casinos != "low"),
    ]


def _builds(r: Rules) -> list[str]:
    duty = "may not trail" if r.build_duty == "no_trail" else "must take it or build on it"
    whose = "any" if r.raise_own else "an opponent's"
    return [
        "Build: put your card on table cards, to take them later. "
        + next(example for card, example in _BUILDS.items() if _has(r, card)),
        f"Raise: one card from your hand raises {whose} single build to a value that you hold, "
        "and makes it yours.",
        "More groups of the same value make a multiple build, which cannot be raised. There is "
        "only one build of each value."
        + " You cannot add to an opponent's build."
        * (not r.join_opponent),
        f"While you own a build you {duty}{', except in the last hand' * r.free_last_hand}.",
        "You can own only one build at a time." * r.one_build,
        "You can add to your partner's build without holding its value."
        * (r.partner_builds and r.partnerships),
        (
            "Steal: when you add to your side's build, you can use the top card of each opponent's "
            f"pile. A capture leaves {'its lowest' if r.pile_top == 'lowest' else 'the played'} "
            "card on top."
        )
        * r.stealing,
    ]


def _scoring(r: Rules) -> list[str]:
    spades = f"{r.spades_needed} or more spades" if r.spades_needed else "Most spades"
    tie = f", or {r.cards_tie_points} each on a tie" * bool(r.cards_tie_points)
    return [
        "Each ace: 1."
        + " The 2♠, little casino: 1." * _has(r, "2S")
        + " The 10♦, big casino: 2." * _has(r, "TD"),
        f"Most cards: {r.cards_points}{tie}." * bool(r.cards_points or tie),
        f"{spades}: {r.spades_points}." * bool(r.spades_points),
        f"Each sweep, a capture that clears the table: {r.sweep_points}." * bool(r.sweep_points),
        "There are no sweeps in the last hand." * bool(r.sweep_points and not r.last_hand_sweeps),
        "Sweeps cancel: only those beyond the fewest that any side made score."
        * bool(r.sweep_points and r.sweeps_cancel),
        f"The last capture: {r.last_capture_points}." * bool(r.last_capture_points),
        *_winning(r),
    ]


def _winning(r: Rules) -> list[str]:
    if not r.target:
        return ["A match is one deal, and the highest score wins."]
    if not r.count_out:
        reached = f"Once a deal ends with a score of {r.target} or more"
        return [f"{reached}, the highest wins. A tie plays on."]
    return [
        "Counting out: once a deal is over, its points are counted in this order: "
        f"{', '.join(STEP_NAMES[step] for step in STEPS if is_scored(r, step))}.",
        f"The first side to be alone in the lead with {r.target} or more, after any step of that "
        "count, wins, even if another ends with more points.",
    ]
