"""A plain best response over the whole tree, by the reference implementation, and some players."""

import hashlib
import random
from collections import defaultdict
from functools import cache
from itertools import combinations

from casino_env import Rules, View
from tests.helpers import reference
from tests.helpers.games import random_options


def tiny_rules(seed):
    """Random house rules for two, with a deck that the plain best response can walk."""
    rng = random.Random(seed)
    deck, suits, hand_size, table_size = rng.choice(
        [(5, 1, 1, 1), (4, 2, 1, 0), (5, 1, 2, 1), (4, 4, 2, 0), (4, 2, 2, 0)]
    )
    sizes = {"deck": deck, "suits": suits, "hand_size": hand_size, "table_size": table_size}
    two = {"players": 2, "partnerships": False, "spades_needed": rng.randint(0, 2)}
    return Rules(**random_options(rng) | sizes | two)


class Whimsical:
    """Its chances are a hash of what `reads` makes of a view. Some moves get none."""

    def __init__(self, reads=View.to_text):
        self.reads = reads

    def move_probabilities(self, view):
        seen = self.reads(view)
        weights = {
            m: hashlib.sha256(f"{seen} {m}".encode()).digest()[0] for m in view.legal_moves()
        }
        least = max(weights.values()) / 3
        weights = {move: (weight + 1) * (weight >= least) for move, weight in weights.items()}
        return {move: weight / sum(weights.values()) for move, weight in weights.items()}


def everything(view):
    return view.to_text(), view.observe()[0].tobytes(), view.history


def plain_exploitability(player, rules):
    """`player` may be a dict of players and their shares, of which a deal has one, unseen."""
    options, members = rules.to_dict(), player if isinstance(player, dict) else {player: 1}
    play = cache(lambda text, move: reference.play(options, text, move))
    legal_moves = cache(lambda text: reference.legal_moves(options, text))

    @cache
    def chances(member, view, history):
        answer = member.move_probabilities(View.from_text(view, rules, history))
        return {str(move): chance for move, chance in answer.items() if chance}

    def deals(text):
        """Each way to fill both hands, from them and the stock."""
        position, found = reference.read_position(text), []
        cards = reference.ascending(position.stock + position.hands[0] + position.hands[1])
        for one in combinations(cards, rules.hand_size):
            for other in combinations([c for c in cards if c not in one], rules.hand_size):
                position.hands = [one, other]
                position.stock = [card for card in cards if card not in one + other]
                found.append(reference.write_position(position))
        return found

    def view_of(text, seat):
        position = reference.read_position(text)
        fields = dict(field.split("=") for field in text.split())
        hands = [hand if s == seat else "?" * len(hand) for s, hand in enumerate(position.hands)]
        fields |= {"hands": "/".join(map(reference.write_cards, hands)), "stock": "?"}
        return " ".join(f"{name}={value}" for name, value in fields.items())

    def value(worlds, history, seat):
        """`worlds` are positions, each with its player and chance, which share a history."""
        if len(history) % (2 * rules.hand_size) == 0:
            dealt = [(deals(text), who, chance) for text, who, chance in worlds]
            worlds = [(t, who, chance / len(texts)) for texts, who, chance in dealt for t in texts]
        by_view = defaultdict(list)
        for world in worlds:
            by_view[view_of(world[0], seat)].append(world)
        return sum(informed_value(same, history, seat) for same in by_view.values())

    def informed_value(worlds, history, seat):
        turn = reference.read_position(worlds[0][0]).turn
        if turn == seat:
            return max(after(worlds, m, history, seat) for m in legal_moves(worlds[0][0]))
        by_move = defaultdict(list)
        for text, who, chance in worlds:
            for move, own in chances(who, view_of(text, turn), history).items():
                by_move[move].append((text, who, chance * own))
        return sum(after(some, move, history, seat) for move, some in by_move.items())

    def after(worlds, move, history, seat):
        outcomes = [(*play(text, move), who, chance) for text, who, chance in worlds]
        if outcomes[0][0] is None:
            return sum(
                share * (points[seat] - points[1 - seat]) for _, points, _, share in outcomes
            )
        return value([(text, *rest) for text, _, *rest in outcomes], (*history, move), seat)

    deck, margins = reference.deck(options), []
    for dealer in (0, 1):
        for table in combinations(deck, rules.table_size):
            stock = [card for card in deck if card not in table]
            start = reference.Position(
                [[], []], table, {}, [[], []], stock, 1 - dealer, dealer, None, [0, 0], [0, 0]
            )
            worlds = [(reference.write_position(start), *member) for member in members.items()]
            margins += [value(worlds, (), seat) for seat in (0, 1)]
    return sum(margins) / len(margins)
