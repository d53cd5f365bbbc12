"""A slow, plain implementation of docs/rules.md, to check the engine against.

It shares no code with the engine. Cards are strings such as "TD", options are a dict, and
positions and moves go in and out as text in their printed form. Positions are trusted.
"""

from collections import namedtuple
from dataclasses import dataclass
from functools import cache
from itertools import chain, combinations, product

RANKS = "A23456789TJQK"
SUITS = "SHDC"
HIGHEST_VALUE = 16
MAX_DEALS = 200

# Presets and options

CLASSIC = {
    "players": 2,
    "partnerships": False,
    "deck": 52,
    "hand_size": 4,
    "table_size": 4,
    "face_values": False,
    "ace": "low",
    "casinos": "low",
    "sums": True,
    "building": True,
    "must_capture": "never",
    "build_duty": "no_trail",
    "free_last_hand": False,
    "one_build": False,
    "raise_own": True,
    "join_opponent": True,
    "partner_builds": False,
    "stealing": False,
    "pile_top": "lowest",
    "cards_points": 3,
    "cards_tie_points": 0,
    "spades_points": 1,
    "spades_needed": 0,
    "sweep_points": 1,
    "last_capture_points": 0,
    "target": 21,
    "next_dealer": "left",
    "face_capture": "one",
    "last_hand_sweeps": True,
    "sweeps_cancel": False,
    "suits": 4,
    "count_out": False,
}
MINI = {**CLASSIC, "suits": 2, "target": 0}

PRESETS = {
    "classic": CLASSIC,
    "common": {**CLASSIC, "must_capture": "any"},
    "danish": {
        **CLASSIC,
        "face_values": True,
        "ace": "high",
        "casinos": "high",
        "building": False,
        "cards_points": 1,
        "spades_points": 2,
    },
    "royal": {**CLASSIC, "face_values": True, "ace": "either", "sweep_points": 0},
    "mzansi": {
        **CLASSIC,
        "deck": 40,
        "hand_size": 10,
        "table_size": 0,
        "build_duty": "tend",
        "free_last_hand": True,
        "one_build": True,
        "raise_own": False,
        "join_opponent": False,
        "partner_builds": True,
        "stealing": True,
        "cards_points": 2,
        "cards_tie_points": 1,
        "spades_needed": 5,
        "sweep_points": 0,
        "target": 0,
        "next_dealer": "loser",
    },
    "mini8": {**MINI, "deck": 8, "hand_size": 2, "table_size": 0},
    "mini10": {**MINI, "deck": 10, "hand_size": 2, "table_size": 2},
    "mini12": {**MINI, "deck": 12, "hand_size": 3, "table_size": 0},
}

CHOICES = {
    "players": (2, 3, 4),
    "suits": (1, 2, 3, 4),
    "ace": ("low", "high", "either"),
    "casinos": ("low", "high", "either"),
    "must_capture": ("never", "card", "any"),
    "build_duty": ("no_trail", "tend"),
    "pile_top": ("lowest", "played"),
    "next_dealer": ("left", "loser"),
    "face_capture": ("one", "one_or_three", "all"),
}
POINTS = [name for name in CLASSIC if name.endswith("_points")]


def options(preset, **overrides):
    """Every option of a preset, with overrides."""
    result = dict(PRESETS[preset])
    if preset == "mzansi":
        players = overrides.get("players", result["players"])
        result["partnerships"] = players == 4
        result["free_last_hand"] = players == 2
    return {**result, **overrides}


def is_valid(options):
    """Whether the options make a playable game. The product's upper limits are not checked."""
    if any(options[name] not in allowed for name, allowed in CHOICES.items()):
        return False
    if options["deck"] not in [ranks * options["suits"] for ranks in range(1, 14)]:
        return False
    if options["hand_size"] < 1:
        return False
    if any(options[name] < 0 for name in ["table_size", "spades_needed", "target", *POINTS]):
        return False
    hands, left_over = divmod(
        options["deck"] - options["table_size"], options["players"] * options["hand_size"]
    )
    if hands < 1 or left_over:
        return False
    if options["partnerships"] and options["players"] != 4:
        return False
    needs_sums = options["building"] or options["ace"] != "low" or options["casinos"] != "low"
    return options["sums"] or not needs_sums


def deck(options):
    """Every card in play, ascending."""
    ranks = RANKS[: options["deck"] // options["suits"]]
    return ascending(rank + suit for rank in ranks for suit in "SDHC"[: options["suits"]])


def side_of(options, seat):
    return seat % 2 if options["partnerships"] else seat


def clockwise_after(options, seat):
    """Every seat, starting at this one's left."""
    players = options["players"]
    return [(seat + step) % players for step in range(1, players + 1)]


# Notation

Build = namedtuple("Build", "owner cards")

# `verb` is "trails", "takes" or "builds"; `value` is the value captured or built, if there is one;
# `builds` holds the values of the builds touched; `cards` holds the loose and stolen cards.
Move = namedtuple("Move", "card verb value builds cards", defaults=(None, (), ()))


@dataclass
class Position:
    hands: list
    table: list
    builds: dict  # value -> Build
    piles: list  # top card first, as is the stock
    stock: list
    turn: int
    dealer: int
    last: object  # a seat, or None
    sweeps: list
    score: list


@cache
def card_order(card):
    return RANKS.index(card[0]), SUITS.index(card[1])


def ascending(cards):
    return sorted(cards, key=card_order)


def read_cards(text):
    return [] if text == "-" else text.split(",")


def write_cards(cards):
    return ",".join(cards) or "-"


def read_position(text):
    fields = dict(field.split("=") for field in text.split())
    builds = {}
    if fields["builds"] != "-":
        for build in fields["builds"].split(";"):
            head, cards = build.split(":")
            value, owner = head.split("@")
            builds[int(value)] = Build(int(owner), read_cards(cards))
    return Position(
        hands=[read_cards(hand) for hand in fields["hands"].split("/")],
        table=read_cards(fields["table"]),
        builds=builds,
        piles=[read_cards(pile) for pile in fields["piles"].split("/")],
        stock=read_cards(fields["stock"]),
        turn=int(fields["turn"]),
        dealer=int(fields["dealer"]),
        last=None if fields["last"] == "-" else int(fields["last"]),
        sweeps=[int(count) for count in fields["sweeps"].split("/")],
        score=[int(points) for points in fields["score"].split("/")],
    )


def write_position(position):
    builds = [
        f"{value}@{build.owner}:{write_cards(ascending(build.cards))}"
        for value, build in sorted(position.builds.items())
    ]
    fields = {
        "hands": "/".join(write_cards(ascending(hand)) for hand in position.hands),
        "table": write_cards(ascending(position.table)),
        "builds": ";".join(builds) or "-",
        "piles": "/".join(write_cards(pile) for pile in position.piles),
        "stock": write_cards(position.stock),
        "turn": position.turn,
        "dealer": position.dealer,
        "last": "-" if position.last is None else position.last,
        "sweeps": "/".join(map(str, position.sweeps)),
        "score": "/".join(map(str, position.score)),
    }
    return " ".join(f"{name}={value}" for name, value in fields.items())


def write_move(move):
    words = [move.card, move.verb]
    if move.verb == "builds":
        words += [str(move.value), "with"]
    words += [f"[{value}]" for value in sorted(move.builds)]
    return " ".join(words + ascending(move.cards))


# Values


def table_value(options, card):
    value = RANKS.index(card[0]) + 1
    return value if value <= 10 or options["face_values"] else None


def capture_values(options, card):
    low = table_value(options, card)
    if card[0] == "A":
        setting, high = options["ace"], 14
    elif card == "2S":
        setting, high = options["casinos"], 15
    elif card == "TD":
        setting, high = options["casinos"], 16
    else:
        return [] if low is None else [low]
    return {"low": [low], "high": [high], "either": [low, high]}[setting]


@cache
def splits_into_groups(numbers, value, missing=0):
    """Whether a sorted tuple splits into groups that each add up to `value`.

    `missing` is what a group already begun still lacks.
    """
    if not numbers:
        return missing == 0
    if missing == 0:
        # The largest number must be in some group, so begin with that one.
        largest = numbers[-1]
        return largest <= value and splits_into_groups(numbers[:-1], value, value - largest)
    return any(
        splits_into_groups(numbers[:i] + numbers[i + 1 :], value, missing - number)
        for i, number in enumerate(numbers)
        if number <= missing
    )


# Moves
#
# A move is found in two steps. A *plan* is a Move with no loose or stolen cards yet, which is all
# that limits 1 to 3 look at. Then every choice of such cards is tried on the plan.


def capture_plans(options, position, card):
    values = capture_values(options, card)
    if not values:
        yield Move(card, "takes")
    for value in values:
        # A capture never leaves the build of its value standing.
        yield Move(card, "takes", value, (value,) if value in position.builds else ())


def build_plans(options, position, card):
    own_value = table_value(options, card)
    if not options["building"] or own_value is None:
        return
    for value in range(own_value, HIGHEST_VALUE + 1):
        joined = (value,) if value in position.builds else ()
        if joined and not options["join_opponent"] and not our_build(options, position, value):
            continue
        yield Move(card, "builds", value, joined)
        if can_raise(options, position, value - own_value):
            yield Move(card, "builds", value, (value - own_value, *joined))


def our_build(options, position, value):
    """Whether a build of this value stands and the mover's side owns it."""
    if value not in position.builds:
        return False
    return side_of(options, position.builds[value].owner) == side_of(options, position.turn)


def can_raise(options, position, value):
    if value not in position.builds:
        return False
    single = sum(table_value(options, card) for card in position.builds[value].cards) == value
    return single and (options["raise_own"] or not our_build(options, position, value))


def new_owner(options, position, move):
    """Who owns the build that this move makes."""
    if options["partner_builds"] and our_build(options, position, move.value):
        return position.builds[move.value].owner
    return position.turn


def usable_cards(options, position, plan):
    """The loose cards, and any that can be stolen, that could be part of this plan."""
    if plan.verb == "trails":
        return []
    if plan.value is None:
        return [card for card in position.table if card[0] == plan.card[0]]
    cards = list(position.table)
    if plan.verb == "builds" and options["stealing"] and our_build(options, position, plan.value):
        for seat, pile in enumerate(position.piles):
            if side_of(options, seat) != side_of(options, position.turn):
                cards += pile[:1]
    return [card for card in cards if table_value(options, card) in range(1, plan.value + 1)]


def completes(options, position, plan, numbers):
    """Whether usable cards with these table values make the plan a whole move."""
    if plan.verb == "trails":
        return not numbers
    if not numbers and not plan.builds:
        return False  # a capture takes something, and a build has two cards
    if plan.value is None:
        every = len(usable_cards(options, position, plan))
        allowed = {"one": [1], "one_or_three": [1, 3], "all": [every]}
        return len(numbers) in allowed[options["face_capture"]]
    raising = any(value != plan.value for value in plan.builds)
    if plan.verb == "builds" and not raising:
        numbers = [*numbers, table_value(options, plan.card)]
    if not options["sums"]:
        return all(number == plan.value for number in numbers)
    return sum(numbers) % plan.value == 0 and splits_into_groups(tuple(sorted(numbers)), plan.value)


def moves_of(options, position, plan):
    """Every way to complete a plan. Suits do not matter, so first pick how many of each rank."""
    usable = usable_cards(options, position, plan)
    by_rank = [[card for card in usable if card[0] == rank] for rank in RANKS]
    by_rank = [cards for cards in by_rank if cards]
    choices = [
        [[table_value(options, cards[0])] * count for count in range(len(cards) + 1)]
        for cards in by_rank
    ]
    for choice in product(*choices):
        if completes(options, position, plan, list(chain(*choice))):
            counts = [len(numbers) for numbers in choice]
            for picks in product(*map(combinations, by_rank, counts)):
                yield plan._replace(cards=tuple(chain(*picks)))


# What limits a move


def holds_a_card_for_each(options, hand, values):
    if not values:
        return True
    return any(
        holds_a_card_for_each(options, [other for other in hand if other != card], values[1:])
        for card in hand
        if values[0] in capture_values(options, card)
    )


def within_limits(options, position, plan):
    """Limits 1 to 3."""
    mover = position.turn
    owned_before = [value for value, build in position.builds.items() if build.owner == mover]
    owned_after = [value for value in owned_before if value not in plan.builds]
    if plan.verb == "builds" and new_owner(options, position, plan) == mover:
        owned_after.append(plan.value)
    hand_after = [card for card in position.hands[mover] if card != plan.card]

    if not holds_a_card_for_each(options, hand_after, owned_after):
        return False
    if options["one_build"] and len(owned_after) > 1:
        return False
    if not owned_before or (options["free_last_hand"] and not position.stock):
        return True
    if options["build_duty"] == "no_trail":
        return plan.verb != "trails"
    return any(value in owned_before for value in plan.builds)


def has_legal_capture(options, position, card):
    return any(
        within_limits(options, position, plan) and any(moves_of(options, position, plan))
        for plan in capture_plans(options, position, card)
    )


def must_capture(options, position, card):
    """Limit 4: whether a legal capture bars trailing this card."""
    cards = {"never": [], "card": [card], "any": position.hands[position.turn]}
    return any(has_legal_capture(options, position, c) for c in cards[options["must_capture"]])


def legal_plans(options, position, card):
    for plan in [*capture_plans(options, position, card), *build_plans(options, position, card)]:
        if within_limits(options, position, plan):
            yield plan
    trail = Move(card, "trails")
    if within_limits(options, position, trail) and not must_capture(options, position, card):
        yield trail


def legal_moves(options, position_text):
    """The text of every legal move, in ASCII order."""
    position = read_position(position_text)
    return sorted(
        {
            write_move(move)
            for card in position.hands[position.turn]
            for plan in legal_plans(options, position, card)
            for move in moves_of(options, position, plan)
        }
    )


def find_move(options, position, move_text):
    """The legal move that prints as this text. Raises ValueError if there is none."""
    card, *words = move_text.split()
    if card in position.hands[position.turn]:
        for plan in legal_plans(options, position, card):
            cards = tuple(c for c in usable_cards(options, position, plan) if c in words)
            move = plan._replace(cards=cards)
            numbers = [table_value(options, c) for c in cards]
            if write_move(move) == move_text and completes(options, position, plan, numbers):
                return move
    raise ValueError(f"not a legal move: {move_text}")


# Playing


def can_sweep(options, position):
    return options["last_hand_sweeps"] or bool(position.stock)


def make_move(options, position, move):
    """Move the cards, changing the position in place."""
    mover = position.turn
    owner = new_owner(options, position, move)
    position.hands[mover].remove(move.card)
    gathered = list(move.cards)
    for card in move.cards:
        source = next(cards for cards in [position.table, *position.piles] if card in cards)
        source.remove(card)
    for value in move.builds:
        gathered += position.builds.pop(value).cards

    if move.verb == "trails":
        position.table.append(move.card)
    elif move.verb == "builds":
        position.builds[move.value] = Build(owner, [move.card, *gathered])
    else:
        if options["pile_top"] == "played":
            won = [move.card, *ascending(gathered)]
        else:
            won = ascending([move.card, *gathered])
        position.piles[mover] = won + position.piles[mover]
        position.last = mover
        if not position.table and not position.builds and can_sweep(options, position):
            position.sweeps[mover] += 1
    position.turn = clockwise_after(options, mover)[0]


def play(options, position_text, move_text):
    """(the position after, None), or (None, the points by side) if the move ends the deal."""
    position = read_position(position_text)
    make_move(options, position, find_move(options, position, move_text))
    if not any(position.hands):
        if not position.stock:
            if position.last is not None:
                position.piles[position.last] += position.table
            return None, score_deal(options, position)
        for seat in clockwise_after(options, position.dealer):
            position.hands[seat] = position.stock[: options["hand_size"]]
            position.stock = position.stock[options["hand_size"] :]
    return write_position(position), None


# Scoring a deal


def card_points(card):
    if card == "TD":
        return 2
    return 1 if card[0] == "A" or card == "2S" else 0


def leaders(numbers):
    """The indexes that share the highest number."""
    return [index for index, number in enumerate(numbers) if number == max(numbers)]


def counting_steps(options, position):
    """A finished deal's points by side, for each step in the order of counting out."""
    sides = range(len(position.score))
    piles = [[] for _ in sides]
    sweeps = [0 for _ in sides]
    for seat, pile in enumerate(position.piles):
        piles[side_of(options, seat)] += pile
        sweeps[side_of(options, seat)] += position.sweeps[seat]

    most_cards = leaders([len(pile) for pile in piles])
    for_cards = options["cards_points" if len(most_cards) == 1 else "cards_tie_points"]
    steps = [[for_cards * (side in most_cards) for side in sides]]

    spades = [sum(card[1] == "S" for card in pile) for pile in piles]
    if options["spades_needed"]:
        scores = [number >= options["spades_needed"] for number in spades]
    else:
        scores = [leaders(spades) == [side] for side in sides]
    steps.append([options["spades_points"] * scored for scored in scores])

    for card in ("TD", "2S", "AS", "AC", "AH", "AD"):
        steps.append([card_points(card) * (card in pile) for pile in piles])

    cancelled = min(sweeps) if options["sweeps_cancel"] else 0
    steps.append([(made - cancelled) * options["sweep_points"] for made in sweeps])

    last = None if position.last is None else side_of(options, position.last)
    steps.append([options["last_capture_points"] * (side == last) for side in sides])
    return steps


def score_deal(options, position):
    return [sum(points) for points in zip(*counting_steps(options, position), strict=True)]


# The match


def next_dealer(options, dealer, deal_points):
    """The seat that deals next, given the last deal's points by side."""
    seats = clockwise_after(options, dealer)
    if options["next_dealer"] == "left":
        return seats[0]
    return next(seat for seat in seats if deal_points[side_of(options, seat)] == min(deal_points))


def match_result(options, totals_by_side, deals_played, position_text=None):
    """None while the match goes on, else ("win", side), ("draw", None) or ("truncated", None).

    Counting out needs the position at the end of the last deal.
    """
    if deals_played == 0:
        return None
    if options["count_out"] and options["target"]:
        position = read_position(position_text)
        running = position.score
        for step in counting_steps(options, position):
            running = [total + points for total, points in zip(running, step, strict=True)]
            if len(leaders(running)) == 1 and max(running) >= options["target"]:
                return "win", leaders(running)[0]
    best = leaders(totals_by_side)
    if len(best) == 1 and max(totals_by_side) >= options["target"]:
        return "win", best[0]
    if options["target"] == 0:
        return "draw", None
    if deals_played >= MAX_DEALS:
        return "truncated", None
    return None


# The greedy agent's measure


def card_worth(card):
    """In hundredths of a point."""
    return 100 * card_points(card) + 20 + (12 if card[1] == "S" else 0)


def greedy_worth(options, position_text, move_text):
    """The worth of a capture in hundredths of a point, without the deal's leftovers."""
    position = read_position(position_text)
    move = find_move(options, position, move_text)
    if move.verb != "takes":
        raise ValueError(f"not a capture: {move_text}")
    cards = [move.card, *move.cards]
    for value in move.builds:
        cards += position.builds[value].cards
    sweep = len(move.cards) == len(position.table) and len(move.builds) == len(position.builds)
    sweep = sweep and can_sweep(options, position)
    return sum(map(card_worth, cards)) + (100 * options["sweep_points"] if sweep else 0)
