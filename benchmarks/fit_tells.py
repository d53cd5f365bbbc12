"""Fits the weights of the afterstates' tells, and says how well the shipped ones read a hand.

The weights come from a softmax over the unseen cards, fitted to the hands that a network held while
it played itself at a temperature. Other weights would need a new version of the afterstates.
"""

import argparse

import numpy as np
import torch

from casino_agents import load
from casino_env import Rules, SelfPlayEnv
from casino_env.core.compiler.jit import kernel
from casino_env.core.encoding.prospects import DOUBT
from casino_env.core.encoding.tells import READING, WEIGHTS, note_signs
from casino_env.core.rules.bits import CARDS, MAX_VALUE, has
from casino_env.core.rules.groups import card_values, holders_of_any
from casino_env.core.rules.hiding import unseen_cards

FITTED_TO = "pretrained:version=2,temperature=3"
GAMES = {"classic": 3000, "common": 1500, "royal": 1000, "danish": 700}
SHIPPED = torch.tensor(list(WEIGHTS.values())) / 10


@kernel
def describe(games, logs, readings, values, cards):
    """`values` (N, 52) are each card's. `cards` (N, 3): those unproven, held, and passed."""
    for i in range(len(games)):
        g, other = games[i], 1 - games[i].turn
        note_signs(g, logs[i], readings[i])
        unproven = unseen_cards(g, g.turn) & ~holders_of_any(g, g.holds[other])
        cards[i, 0], cards[i, 1] = unproven, g.hands[other] & unproven
        cards[i, 2] = g.passed[other]
        for card in range(CARDS):
            values[i, card] = card_values(g, card) * has(unproven, card)


def positions(rules, spec, count, seed):
    """From `count` games: those in which the other has moved in this hand, and has cards left."""
    env, agent, found = SelfPlayEnv(count, rules=rules), load(spec, Rules.load(rules), seed), []
    env.reset(seed=seed)
    batch = env._batch
    games, logs = batch.games, batch.logs
    while games["stock_size"].all():
        held = games["hand_sizes"][np.arange(count), 1 - games["turn"]]
        telling = (held > 0) & (held < games["rules"]["hand_size"])
        readings = np.zeros(count, READING)
        values, cards = np.zeros((count, CARDS), np.int32), np.zeros((count, 3), np.int64)
        describe(games, logs, readings, values, cards)
        rows = telling & (cards[:, 1] != 0)
        parts = readings["kinds"], readings["signs"].astype(np.int32), values, cards
        found.append([part[rows] for part in parts])
        batch.play_moves(batch.all_rows, agent.act(env.views()))
    return [torch.from_numpy(np.concatenate(parts)) for parts in zip(*found, strict=True)]


def members(sets, size):
    return ((sets[..., None] >> torch.arange(size, dtype=sets.dtype)) & 1).float()


def log_odds(weights, kinds, signs, values):
    by_value = torch.einsum("nmsv,nms->nv", members(signs, MAX_VALUE + 1), weights.T[kinds])
    return torch.einsum("ncv,nv->nc", members(values, MAX_VALUE + 1), by_value)


def information(odds, cards):
    """About the other hand, in nats a position, beyond an even spread of the unseen cards."""
    unproven, held, _ = members(cards, CARDS).unbind(1)
    mean = (odds.exp() * unproven).sum(1) / unproven.sum(1)
    return (odds * held).sum(1) - held.sum(1) * mean.log()


def fit(data, steps=4000):
    weights = torch.zeros_like(SHIPPED, requires_grad=True)
    optimizer = torch.optim.Adam([weights], 0.03, weight_decay=2e-5)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        rows = torch.randint(len(data[0]), (512,))
        *described, cards = (part[rows] for part in data)
        optimizer.zero_grad()
        (-information(log_odds(weights, *described), cards).mean()).backward()
        optimizer.step()
        schedule.step()
    return weights.detach()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="print new weights")
    parser.add_argument("--players", nargs="+", default=["pretrained:version=2", "mcts", "greedy"])
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--games", type=int, default=200)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    if args.fit:
        by_rules = [positions(rules, FITTED_TO, count, 1) for rules, count in GAMES.items()]
        weights = fit([torch.cat(parts) for parts in zip(*by_rules, strict=True)])
        for name, row in zip(WEIGHTS, (10 * weights).round().int().tolist(), strict=True):
            print(f'    "{name}": {tuple(row)},')
        return
    print("| the other player | positions | versions 1 and 2 | version 3 |\n|---|---|---|---|")
    for spec in args.players:
        *described, cards = positions(args.rules, spec, args.games, 2)
        passed = members(cards[:, 2], CARDS) * np.log(DOUBT)
        before, now = (information(odds, cards) for odds in (passed, log_odds(SHIPPED, *described)))
        print(f"| `{spec}` | {len(cards):,} | {before.mean():.2f} | {now.mean():.2f} |")


if __name__ == "__main__":
    main()
