"""Plays random matches under random rules, and checks every invariant after every move."""

import argparse
import contextlib
import random
import sys
import time

from invariants import Broken, broken_at_end, broken_in_position, has_action

from casino_env import CasinoError, Rules
from casino_env.core.compiler.jit import inner, kernel
from casino_env.core.compiler.memory import copy_record
from casino_env.core.rules.bits import CARDS, MAX_VALUE, RANKS, has, table_value
from casino_env.core.rules.checking import move_fault
from casino_env.core.rules.dealing import start_next_deal
from casino_env.core.rules.episodes import begin_episode, take_action
from casino_env.core.rules.groups import capture_values, quick_group, reachable_sums
from casino_env.core.rules.layout import (
    BUILD,
    CAPTURE,
    FIRST_OPENING,
    OPEN_HIGH,
    OPEN_LOW,
    OPEN_TRAIL,
    OPENINGS,
    PLAYING,
    TRAIL,
    Array,
    State,
    local_state,
)
from casino_env.core.rules.limits import Fault, build_pool
from casino_env.core.rules.rng import random_below, random_member
from casino_env.core.rules.spelling import is_legal, nth_legal, set_move
from casino_env.envs.runner.batch import Batch
from casino_env.rules import CHOICES

DEALS_A_TABLE = 500  # under one set of rules
MAX_DECISIONS = CARDS + 4  # of one move: the opening, the suit, `raise`, the cards and `done`


def random_rules(rng: random.Random) -> Rules:
    """Any valid rules. Most have a small table, as real ones do, and half have a small deck."""
    while True:
        options = {
            name: rng.random() < 0.5 if isinstance(usual, bool) else rng.choice([0, 1, 2, 3, 100])
            for name, usual in Rules().to_dict().items()
        }
        options |= {name: rng.choice(choices) for name, choices in CHOICES.items()}
        options |= {"sums": True, "building": rng.random() < 0.9}
        if rng.random() < 0.05:
            options |= {"sums": False, "building": False, "ace": "low", "casinos": "low"}
        players, suits, deck = rng.randint(2, 4), 4, rng.choice([40, 52])
        if rng.random() < 0.5:
            suits = rng.randint(1, 4)
            deck = suits * rng.randint(-(-players // suits), RANKS)
        hand_size = rng.randint(1, deck // players)
        most = deck // (players * hand_size)
        hands = most if rng.random() < 0.9 else rng.randint(1, most)
        options |= {
            "players": players,
            "partnerships": players == 4 and rng.random() < 0.6,
            "deck": deck,
            "suits": suits,
            "hand_size": hand_size,
            "table_size": deck - hands * players * hand_size,
            "spades_needed": rng.choice([0, rng.randint(1, 13)]),
            "target": rng.choice([0, 11, 21, 10_000]),
        }
        with contextlib.suppress(CasinoError):
            return Rules(**options)


@inner
def random_action(g: State) -> int:
    """Uniform, except that every other deal leans away from trails, to reach more builds."""
    action = nth_legal(g, random_below(g, g.legal_count))
    trails = action >= FIRST_OPENING and (action - FIRST_OPENING) % OPENINGS == OPEN_TRAIL
    if trails and (g.deal + g.match) % 2:
        return nth_legal(g, random_below(g, g.legal_count))
    return action


@inner
def guess_move(g: State) -> int:
    """Set `g.move` to a likely move, with no regard to the limits. Returns its first action."""
    card, verb = random_member(g, g.hands[g.turn]), random_below(g, BUILD + 1)
    first = FIRST_OPENING + card // 4 * OPENINGS
    if verb == TRAIL:
        set_move(g, card, TRAIL, 0, 0)
        return first + OPEN_TRAIL
    cards = 1 << card if verb == CAPTURE else g.hands[g.turn]
    value = random_member(g, capture_values(g, cards) | g.standing * (verb == BUILD))
    pool = g.table if verb == CAPTURE else build_pool(g, value)
    rest = value - table_value(card) * (verb == BUILD)
    raised = verb == BUILD and rest > 0 and has(g.standing, rest) and random_below(g, 2) == 0
    fits = not raised and 0 < rest <= MAX_VALUE and has(reachable_sums(pool), rest)
    set_move(g, card, verb, value, quick_group(pool, rest) if fits else 0)
    g.move.raised = raised
    if verb == BUILD:
        return first + OPEN_HIGH + value
    return first + (OPEN_HIGH if value > RANKS else OPEN_LOW)


@kernel
def play(games: Array, logs: Array, episodes: Array, deals: int, moves: int) -> tuple[int, int]:
    """Play on in `games[0]` for some deals, or moves. Returns what broke, and the moves played."""
    g, log, e, before = games[0], logs[0], episodes[0], local_state()
    for played in range(moves):
        broken = broken_in_position(g)
        if broken == Broken.NOTHING and g.deal_over:
            broken = broken_at_end(g, log, e)
        if broken != Broken.NOTHING:
            return broken.value, played
        if g.deal_over:
            deals -= 1
            if not deals:
                return Broken.NOTHING.value, played
            match_over = g.result != PLAYING
            if not match_over:
                start_next_deal(g)
            begin_episode(g, log, e, match_over)

        if not has_action(g):
            return Broken.ACTIONS.value, played
        copy_record(before, g)
        opening = guess_move(before)
        g.noise = before.noise
        if not is_legal(g, opening) and move_fault(before, before.move) == Fault.NONE:
            return Broken.MASK_LACKS.value, played
        for _ in range(MAX_DECISIONS):
            if g.moves == before.moves and has_action(g):
                take_action(g, log, e, random_action(g))
            else:
                break
        if g.moves != before.moves + 1:
            return Broken.ACTIONS.value, played
        if move_fault(before, log[before.moves]) != Fault.NONE:
            return Broken.MASK_ALLOWS.value, played
    return Broken.NOTHING.value, moves


def table(seed: int, rules: Rules | None = None) -> Batch:
    """One game that stops at every move, under the seed's own rules unless others are given."""
    batch = Batch(rules or random_rules(random.Random(seed)), 1, ask_forced=True)
    batch.reset(seed)
    batch.games["noise"] = seed
    return batch


def soak(batch: Batch, deals: int, moves: int = 2**62) -> tuple[Broken, int]:
    broken, played = play(batch.games, batch.logs, batch.episodes, deals, moves)
    return Broken(broken), played


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first set of rules")
    args = parser.parse_args()
    started, moves, firsts = time.process_time(), 0, range(0, args.deals, DEALS_A_TABLE)
    for seed, first in enumerate(firsts, args.seed):
        batch = table(seed)
        broken, played = soak(batch, min(DEALS_A_TABLE, args.deals - first))
        if broken:
            sys.exit(f"{broken.name} broke after {played} moves of --seed {seed}: {batch.rules}")
        moves += played
    print(
        f"No invariant broke in {args.deals:,} deals and {moves:,} moves, under {len(firsts):,} "
        f"random sets of rules, in {time.process_time() - started:.0f} CPU seconds."
    )


if __name__ == "__main__":
    main()
