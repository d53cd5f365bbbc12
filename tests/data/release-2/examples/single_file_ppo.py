"""A whole learner in one file, to copy and change: self-play PPO on afterstates, for two players.

python examples/single_file_ppo.py --decisions 1500000 --test-deals 4000
"""

import argparse
from typing import NamedTuple

import torch
from torch import Tensor, nn

from casino_agents import evaluate, save_model
from casino_env import AFTERSTATE_SCALES, AFTERSTATE_SLICES, SelfPlayEnv

GAMES, STEPS = 512, 8  # games side by side, and decisions in each between updates
LEARNING_RATE, CLIP, LAMBDA = 3e-3, 0.2, 0.4
ENTROPY, FINAL_ENTROPY = 0.2, 0.05  # in points, as the advantages are
UNIT = 4  # a model file's network gives its values in units of this many points


class Network(nn.Module):
    """Gives each legal action a logit and a value, from the position that it leaves."""

    inputs = ("afterstates",)

    def __init__(self):
        super().__init__()
        self.register_buffer("scales", torch.tensor(AFTERSTATE_SCALES))
        hidden = nn.Linear(len(AFTERSTATE_SCALES), 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(64, 2))

    def forward(self, afterstates: Tensor, games: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        features = afterstates * self.scales
        logits, values = self.layers(features).unbind(1)
        won = features[:, AFTERSTATE_SLICES["won"].start]  # the move's points need no learning
        return UNIT * logits + 2 * won, values + won / UNIT


class Step(NamedTuple):
    """One decision in every game."""

    legal: list[Tensor]  # `env.afterstates()`: the games, actions and features of the legal actions
    seats: Tensor  # (GAMES,): who is to move
    values: Tensor  # (GAMES,): the margin that the mover expects to gain from here on
    actions: Tensor  # (GAMES, 1)
    log_probs: Tensor  # (GAMES, 1)


def judge(network: Network, legal: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Log-probabilities, and values in points, with a row a game and a column an action."""
    games, actions, features = legal
    logits, values = network(features, games, actions)
    logits = torch.full((GAMES, 305), -1e9).index_put((games, actions), logits)
    return logits.log_softmax(1), torch.zeros(GAMES, 305).index_put((games, actions), UNIT * values)


@torch.no_grad()
def decide(network: Network, env: SelfPlayEnv, seats: Tensor) -> Step:
    legal = list(map(torch.from_numpy, env.afterstates()))
    log_probs, values = judge(network, legal)
    actions = torch.multinomial(log_probs.exp(), 1)
    mean = (log_probs.exp() * values).sum(1)
    return Step(legal, seats, mean, actions, log_probs.gather(1, actions))


def lambda_returns(steps: list[Step], rewards: list[Tensor], ended: list[Tensor]) -> Tensor:
    """Each mover's, (STEPS, GAMES). A seat bootstraps only from its own later decisions."""
    games, returns, last = torch.arange(GAMES), torch.empty(STEPS, GAMES), steps[-1]
    ahead = torch.where(last.seats[:, None] == torch.arange(2), 1, -1) * last.values[:, None]
    for t in reversed(range(STEPS)):
        ahead = rewards[t] + ahead * ~ended[t][:, None]  # a column for each seat
        returns[t] = ahead[games, steps[t].seats]
        ahead[games, steps[t].seats] = LAMBDA * returns[t] + (1 - LAMBDA) * steps[t].values
    return returns


def ppo_loss(network: Network, step: Step, returns: Tensor, entropy_weight: float) -> Tensor:
    log_probs, values = judge(network, step.legal)
    ratio = (log_probs.gather(1, step.actions) - step.log_probs).exp()[:, 0]
    advantages = returns - step.values
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    error = values.gather(1, step.actions)[:, 0] - returns
    entropy = -(log_probs.exp() * log_probs).sum(1)
    return (error.square() - gain - entropy_weight * entropy).mean()


def learn(rules: str, decisions: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network, env = Network(), SelfPlayEnv(GAMES, rules=rules, strict=True)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))
    _, info = env.reset(seed=GAMES * seed)
    updates = max(decisions // (GAMES * STEPS), 1)
    for update in range(updates):
        steps, rewards, ended = [], [], []
        for t in range(STEPS + 1):  # the last is not played: it says what the rest is worth
            steps.append(decide(network, env, torch.from_numpy(info["seat"])))
            if t < STEPS:
                _, paid, terminated, truncated, info = env.step(steps[t].actions[:, 0].numpy())
                rewards.append(torch.from_numpy(paid))
                ended.append(torch.from_numpy(terminated | truncated))
        returns = lambda_returns(steps, rewards, ended)

        left = 1 - update / updates
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        entropy_weight = FINAL_ENTROPY + (ENTROPY - FINAL_ENTROPY) * left
        for t in torch.randperm(STEPS):  # a minibatch is one step of all the games
            loss = ppo_loss(network, steps[t], returns[t], entropy_weight)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        if update % 50 == 0:
            print(f"update {update} of {updates}: loss {loss.item():.3f}")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="classic")
    parser.add_argument("--decisions", type=int, default=10_000)
    parser.add_argument("--test-deals", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    settings = parser.parse_args()

    torch.set_num_threads(1)
    network = learn(settings.rules, settings.decisions, settings.seed)
    save_model(network, "ppo.safetensors", rules=settings.rules)
    players = ["ppo.safetensors:trust=true", "greedy"]
    evaluate(players, rules=settings.rules, deals=settings.test_deals, seed=1, verbose=True)
