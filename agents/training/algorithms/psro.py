"""Policy-space response oracles (Lanctot et al., 2017), with a Nash meta-solver: double oracle.

A population grows by one policy at a time. PPO learns a response to the population's mixture; the
response plays every member, which adds a row to the payoff matrix; and the matrix's equilibrium is
the next mixture. That mixture is the player. One population serves all seats.
"""

import copy

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from casino_agents import PPO, MixedNetwork, Run, nash_weights

_LAST_ROUNDS = 1.5  # with so few left in the budget, a response joins as it is


class PSRO:
    name = "psro"

    class Settings(BaseModel, allow_inf_nan=False):
        rounds: int = Field(2, ge=1)  # of PPO for a response, for each member that it must play
        decks: int = Field(200, ge=2, le=10**6)
        population: int = Field(16, ge=2, le=200)
        exploration: float = Field(0.2, ge=0, le=1)
        response: PPO.Settings = PPO.Settings.model_validate({})

    def __init__(self, run: Run, settings: Settings) -> None:
        self.settings, self.payoff = settings, run.payoffs(settings.decks)
        self.members, self.payoffs = [run.network()], torch.zeros(1, 1, dtype=torch.float64)
        self.rounds = torch.tensor(0)  # that the next response has had
        self.spent = torch.tensor(0.0)  # before the last round
        self.rival = run.rival(self.members[0])
        self.oracle = PPO(run, settings.response, self.rival)
        self.solve()

    def learn(self, spent: float) -> tuple[int, dict[str, float]]:
        """The oracle goes on from its last response, and its schedules span the whole run."""
        decisions, scalars = self.oracle.learn(spent)
        self.rounds += 1
        ending = spent + _LAST_ROUNDS * (spent - float(self.spent)) >= 1
        self.spent.fill_(spent)
        if ending or self.rounds >= self.settings.rounds * len(self.members):
            self.rounds.zero_()
            scalars["psro/gain"] = self.add(copy.deepcopy(self.oracle.player()))
            self.solve()
        sizes = {
            "psro/population": len(self.members),
            "psro/support": int(self.shares.count_nonzero()),
        }
        return decisions, scalars | sizes

    def add(self, response: nn.Module) -> float:
        """Returns its margin against the mixture, which is near 0 once no response is found."""
        row = self.payoffs.new_tensor([self.payoff(response, other) for other in self.members])
        gain = float(row @ self.shares)
        # In a full population, the oldest of those with the least share make room.
        leaving = max(len(self.members) + 1 - self.settings.population, 0)
        kept = self.shares.argsort(stable=True)[leaving:].sort().values
        self.members = [*(self.members[number] for number in kept), response]
        self.payoffs = nn.functional.pad(self.payoffs[kept][:, kept], (0, 1, 0, 1))
        self.payoffs[-1, :-1], self.payoffs[:-1, -1] = row[kept], -row[kept]
        return gain

    def solve(self) -> None:
        """The oracle also meets the members that have no share, as in the paper's exploration."""
        self.shares = torch.from_numpy(nash_weights(self.payoffs.numpy()))
        explored = self.shares.lerp(
            torch.full_like(self.shares, 1 / len(self.shares)), self.settings.exploration
        )
        self.rival.network = MixedNetwork(self.members, explored.tolist())

    def player(self) -> nn.Module:
        return MixedNetwork(self.members, self.shares.tolist())

    def state_dict(self) -> dict[str, Tensor]:
        members = nn.ModuleList(self.members).state_dict(prefix="members.")
        own = {"payoffs": self.payoffs, "rounds": self.rounds, "spent": self.spent}
        return self.oracle.state_dict() | members | own

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.oracle.load_state_dict(state)
        self.payoffs, self.rounds, self.spent = state["payoffs"], state["rounds"], state["spent"]
        self.members = [copy.deepcopy(self.members[0]) for _ in self.payoffs]
        for number, member in enumerate(self.members):
            member.load_state_dict({n: state[f"members.{number}.{n}"] for n in member.state_dict()})
        self.solve()
