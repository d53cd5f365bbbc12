"""What a run offers its algorithm."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from casino_env import CasinoError, Rules
from casino_env.errors import SettingError
from casino_env.support.importing import summary
from casino_env.support.text import to_float, to_int

from ...arena.match import play_match
from ...network.players import AppraiserAgent
from ...network.pytorch.judging import appraiser_of
from ...network.pytorch.kinds import AfterstateNetwork
from ...network.pytorch.making import has_compiled_pass, inputs_of, make_network
from ...storage.models import check_temperature
from ..selfplay.critic import Critic
from ..selfplay.games import SelfPlay, is_compiled
from ..selfplay.optimizer import Optimizer
from ..selfplay.reservoir import Reservoir
from ..selfplay.rival import Rival
from ..selfplay.tables import Tables
from ..selfplay.team import Team
from . import hardware
from .company import Company
from .config import Config

MAX_ROLLOUT = 4_000_000  # decisions held at once: 3 to 15 GB, by the network and the rules

# The settings that take effect only through one of a run's offers.
_HEEDED_BY = {
    "network": ("start_from", "network", "precision"),
    "self_play": ("opponents", "partners", "rules_mix", "episode", "reward"),
}
# The settings that an offer rules out, and why.
_RULED_OUT_BY = {
    "rival": (("opponents", "partners", "league"), "it chooses who plays"),
    "payoffs": (("episode", "reward"), "its payoffs are the margins of deals"),
}
_PAYOFF_SEED = 2**71  # apart from the decks of training and of evaluation


class Run:
    """What an algorithm is made with. Ask it for what you need in the algorithm's `__init__`.

    A config that sets what only an unused offer would heed is refused.

    Attributes:
        rules: The config's `Rules`.
        seed: The config's seed.
        device: The `torch.device` that networks are on.
    """

    def __init__(
        self,
        config: Config,
        device: torch.device,
        team: Team,
        company: Company,
        start: nn.Module | None,
    ) -> None:
        self.rules: Rules = config.rules
        self.seed, self.device = config.seed, device
        self._config, self._team, self._company, self._start = config, team, company, start
        self._threads = hardware.plan_threads(config, team, device)
        self._used: set[str] = set()
        self._games: SelfPlay | None = None

    def network(self) -> nn.Module:
        """A new network as the config's `network` says, or a copy of its `start_from`.

        By default that is an `AfterstateNetwork`, which plays in compiled code and needs no trust.
        """
        self._used.add("network")
        try:
            network = copy.deepcopy(self._start) or make_network(self._config.network)
        except CasinoError as error:
            raise SettingError(str(error), ("network", "custom")) from None
        if isinstance(network, AfterstateNetwork):
            network.precision = hardware.precision(self._config, self.device)
        return network.to(self.device).eval()

    def critic(self) -> nn.Module:
        """A new network that sees all hands: `critic(decisions, values)` corrects the values."""
        return Critic().to(self.device)

    def rival(self, network: nn.Module, *, temperature: float = 0.0, share: float = 1.0) -> Rival:
        """An opponent of the algorithm's own, for `self_play`, in place of the config's.

        Args:
            network: A network, or a `MixedNetwork`. It plays all sides but one.
            temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy.
            share: Of the games. In the others the learner plays every seat.
        """
        self._used.add("rival")
        return Rival(network, temperature, to_float(share, "share", 0, 1))

    def payoffs(
        self, decks: int, *, temperature: float = 0.0
    ) -> Callable[[nn.Module, nn.Module], float]:
        """A function that gives one network's margin a deal against another, as a tournament would.

        Args:
            decks: Paired decks under each of the training's rules, the same for every call.
            temperature: At which both play.
        """
        self._used.add("payoffs")
        decks, temperature = to_int(decks, "decks", 2), check_temperature(temperature)
        mix, seed = self._config.training_rules, _PAYOFF_SEED + self.seed

        def payoff(network: nn.Module, other: nn.Module) -> float:
            a, b = (AppraiserAgent(appraiser_of(n.eval()), temperature) for n in (network, other))
            margins = [play_match(a, b, rules, decks, seed).margin.mean for rules in mix]
            return float(np.average(margins, weights=list(mix.values())))

        return payoff

    def reservoir(self, capacity: int) -> Reservoir:
        """A memory that keeps a sample of all that it is given.

        Args:
            capacity: In decisions. One takes about a kilobyte, in every checkpoint too.
        """
        return Reservoir(to_int(capacity, "capacity", 1), self.device)

    def self_play(
        self, network: nn.Module, games: int, steps: int, rival: Rival | None = None
    ) -> SelfPlay:
        """Games under the config's rules, company and reward. A run has one such set.

        Args:
            network: It plays the learner's seats.
            games: How many go side by side, over all ranks.
            steps: Decisions in each game for one rollout. A deal of `classic` has about 60.
            rival: From `run.rival()`.
        """
        config, team = self._config, self._team
        games, steps = to_int(games, "games", 1), to_int(steps, "steps", 1)
        if self._games:
            raise CasinoError("A run has one self_play. To change who plays, set its network.")
        if games * steps > MAX_ROLLOUT:
            message = f"games times steps must be at most {MAX_ROLLOUT:,}. Lower one of them."
            raise SettingError(message, ("games",))
        opponents = 1 + (0 < rival.share < 1) if rival else len(config.seated)
        lineups = opponents * len(config.partnered) * len(config.training_rules)
        if games < (least := max(team.size, lineups)):
            message = f"games must be at least {least}, for each rank, lineup and set of rules."
            raise SettingError(message, ("games",))
        self._used.add("self_play")
        self._try(network)
        if rival:
            self._company.seat(rival)
        self._company.before_play(network)  # an opponent may have the first move
        tables = self._company.tables(
            games,
            ask_forced="afterstates" in inputs_of(network),
            least_tables=max(self._threads.stepping, 1) if is_compiled(network) else 1,
        )
        threads, before_play = self._threads.stepping, self._company.before_play
        self._games = SelfPlay(network, tables, steps, threads, team, before_play)
        return self._games

    def optimizer(
        self,
        module: nn.Module,
        *,
        matrix_rate: float = 5.0,
        weight_decay: float = 0.0,
        max_grad_norm: float = np.inf,
    ) -> Optimizer:
        """Adam, but for the default network's matrices, which take whitened steps.

        Args:
            module: A network, or several in a `torch.nn.ModuleDict`.
            matrix_rate: The matrices' rate, as a multiple of the learning rate. 0 leaves them to
                Adam.
            weight_decay: Of those matrices.
            max_grad_norm: A longer gradient is cut to this.
        """
        self._used.add("optimizer")
        ours = [part for part in module.modules() if has_compiled_pass(part)]
        matrices = [m for part in ours for m in part.matrices()] if matrix_rate else []
        threads = self._threads.update if ours else 1
        rates = matrix_rate, weight_decay, max_grad_norm
        return Optimizer(module, matrices, *rates, self._team, threads)

    def _try(self, network: nn.Module) -> None:
        """Play a little, so that a custom network fails, and kernels compile, before the run."""
        try:
            SelfPlay(network, Tables({self.rules: 1}, {None: 1}, 8, 0), 1).rollout()
        except Exception as error:
            message = str(error) if isinstance(error, CasinoError) else summary(error)
            keys = ("network", "custom") if self._config.network.custom else ("algorithm",)
            raise SettingError(f"The custom network failed. {message}", keys) from error

    def _check_heeded(self, name: str) -> None:
        config, usual = self._config, Config()
        for offer, keys in _HEEDED_BY.items():
            for key in () if offer in self._used else keys:
                if getattr(config, key) != getattr(usual, key):
                    message = (
                        f"The algorithm {name} cannot heed {key}, as its __init__ does not call "
                        f"run.{offer}(). Leave that key out."
                    )
                    raise SettingError(message, (key,))
        for offer, (keys, why) in _RULED_OUT_BY.items():
            for key in keys if offer in self._used else ():
                if getattr(config, key) != getattr(usual, key):
                    message = f"The algorithm {name} cannot heed {key}: {why}. Leave that key out."
                    raise SettingError(message, (key,))
        if self._team.size > 1 and "optimizer" not in self._used:
            raise CasinoError(
                f"Ranks share gradients through run.optimizer(), which {name} does not call. Run "
                "it without torchrun."
            )
