"""Single-observer information-set MCTS (Cowling, Powley and Whitehouse, 2012), over decisions.

Each simulation samples a world that fits the view, descends one shared tree by UCB among the
actions that are legal in that world, adds a node, and plays the deal out. Every side maximises its
own margin in the deal.
"""

import math

from casino_env.core.compiler.jit import inner, lean_kernel
from casino_env.core.rules.layout import COMPLETE, SEATS, STATE, Array, State, record
from casino_env.core.rules.limits import side_of
from casino_env.core.rules.playing import pass_turn, place_cards
from casino_env.core.rules.rng import random_below
from casino_env.core.rules.scoring import margin
from casino_env.core.rules.spelling import decide, finish_greedily, is_legal, nth_legal, open_move
from casino_env.core.rules.worlds import SAMPLER, prepare_sampler, sample_world

from .simulation import play_out

NODE = record(
    ("total", "f8"),  # of the margins of `side`
    ("visits", "i4"),
    ("available", "i4"),  # in how many visits to the parent this action was legal
    ("parent", "i4"),
    ("child", "i4"),  # the first one; 0 is none, since the root is nobody's child
    ("sibling", "i4"),
    ("action", "i2"),
    ("side", "i2"),
)
SEARCH = record(
    ("root", STATE),
    ("world", STATE),
    ("sampler", SAMPLER),
    ("margins", "f8", (SEATS,)),
    ("nodes", "i8"),  # how many are in use
)


@inner
def add_node(tree: Array, index: int, parent: int, action: int, side: int) -> None:
    node = tree[index]
    node.total, node.visits, node.available, node.child = 0.0, 0, 1, 0
    node.parent, node.action, node.side = parent, action, side
    node.sibling, tree[parent].child = tree[parent].child, index


@inner
def select(g: State, tree: Array, parent: int, exploration: float) -> int:
    """The child to descend to, or 0 if some legal action has no node yet."""
    best, best_score, legal = 0, -math.inf, 0
    index = tree[parent].child
    while index:
        node = tree[index]
        if is_legal(g, node.action):
            legal += 1
            node.available += 1
            bonus = exploration * math.sqrt(math.log(node.available) / node.visits)
            if node.total / node.visits + bonus > best_score:
                best, best_score = index, node.total / node.visits + bonus
        index = node.sibling
    return best if legal == g.legal_count else 0


@inner
def untried_action(g: State, tree: Array, parent: int) -> int:
    """A random legal action with no node. This removes the others from `g.legal`."""
    index = tree[parent].child
    while index:
        action = tree[index].action
        if is_legal(g, action):
            g.legal[action >> 6] ^= 1 << (action & 63)
            g.legal_count -= 1
        index = tree[index].sibling
    return nth_legal(g, random_below(g, g.legal_count))


@lean_kernel
def start(searches: Array, views: Array, row: int, tree: Array) -> bool:
    """Set `searches`, SEARCH (1,), and `tree`, NODE (M,), to `views[row]`. False if forced."""
    s = searches[0]
    s.root = views[row]
    s.nodes = 1
    tree[0].child = 0
    if s.root.legal_count == 1 and decide(s.root, nth_legal(s.root, 0)):
        return False
    prepare_sampler(s.root, s.sampler)
    return True


@lean_kernel
def simulate(searches: Array, tree: Array, simulations: int, exploration: float) -> None:
    """Add simulations to a started search. Once the tree is full, it stops growing."""
    s = searches[0]
    g = s.world
    for _ in range(simulations):
        s.world = s.root
        sample_world(g, s.sampler)
        index, in_tree = 0, True
        while in_tree and not g.deal_over:
            child = select(g, tree, index, exploration)
            if child:
                index, action = child, tree[child].action
            else:
                in_tree, action = False, untried_action(g, tree, index)
                if s.nodes < len(tree):
                    add_node(tree, s.nodes, index, action, side_of(g, g.turn))
                    index = s.nodes
                    s.nodes += 1
            if decide(g, action) or not in_tree:
                finish_greedily(g)
                place_cards(g)
                pass_turn(g)
                if in_tree and not g.deal_over:
                    open_move(g)
        play_out(g)
        s.root.noise = g.noise
        for side in range(g.rules.sides):
            s.margins[side] = margin(g, side)
        while index:
            node = tree[index]
            node.total += s.margins[node.side]
            node.visits += 1
            index = node.parent


@inner
def most_visited(tree: Array, parent: int) -> int:
    best = index = tree[parent].child
    while index:
        if (tree[index].visits, tree[index].total) > (tree[best].visits, tree[best].total):
            best = index
        index = tree[index].sibling
    return best


@lean_kernel
def finish(searches: Array, tree: Array, moves: Array, row: int) -> None:
    """Write the most visited move to `moves[row]`, finished greedily where the tree is thin."""
    g = searches[0].root
    index = 0
    while g.phase != COMPLETE:
        if index and (tree[index].visits <= g.legal_count or not tree[index].child):
            finish_greedily(g)
        else:
            index = most_visited(tree, index)
            decide(g, tree[index].action)
    moves[row] = g.move
