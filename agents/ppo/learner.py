"""The state of training, and one round of it: rollout, advantages, update."""

import copy
import dataclasses
import warnings
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import torch

from casino_env import CasinoError, CasinoWarning, Game
from casino_env.agent import BatchAgent
from casino_env.errors import SettingError
from casino_env.importing import summary
from casino_env.specs import load
from casino_env.text import quoted, to_float, to_int

from ..threads import usable_cores
from .agent import NetworkAgent
from .config import LEAGUE, SELF, Config
from .critic import Critic
from .league import League
from .model_file import Model
from .network import Policy
from .rollout import collect
from .tables import Tables
from .update import Networks, update


@dataclass
class Progress:
    decisions: int = 0
    updates: int = 0
    seconds: float = 0.0


class Learner:
    """Making one checks everything that the config names, and writes nothing."""

    def __init__(self, config: Config, checkpoint: Model | None = None) -> None:
        device = _device(config.device)
        torch.set_num_threads(config.threads or _default_threads())
        self.baselines = {
            spec: _load(spec, config, "evaluation", "baselines", i)
            for i, spec in enumerate(config.evaluation.baselines)
        }
        torch.manual_seed(config.seed)
        self.policy = (checkpoint.policy if checkpoint else _first_policy(config)).to(device)
        self.config = config.model_copy(update={"network": self.policy.settings})
        self.networks = Networks(
            self.policy,
            Critic().to(device) if config.ppo.critic == "all_hands" else None,
            copy.deepcopy(self.policy).eval() if config.ppo.magnet else None,
        )
        self.optimizer = torch.optim.Adam(self._parameters().values(), eps=1e-5, fused=True)
        self.progress = Progress()
        if checkpoint:
            self._restore(checkpoint)
        self.league: League | None = None
        opponents: dict[BatchAgent | None, float] = {}
        for spec, share in config.opponents.items():
            if share:
                agent = self._opponent(spec)
                opponents[agent] = opponents.get(agent, 0) + share
        # A resumed run deals new decks, and none of them are the small seeds of tournaments.
        self.rng = np.random.default_rng([config.seed, self.progress.updates])
        seed = 2**160 + int.from_bytes(self.rng.bytes(16))
        self._try_network()
        self.tables = Tables(
            config.training_rules, opponents, config.ppo.games, seed, config.episode, config.reward
        )

    @property
    def spent(self) -> float:
        """The share of the budget that is used; training ends at 1."""
        budget, progress = self.config.budget, self.progress
        by_decisions = progress.decisions / budget.decisions if budget.decisions else 0.0
        return max(by_decisions, progress.seconds / budget.seconds if budget.seconds else 0.0)

    def learn(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns the scalars to log."""
        ppo, spent = self.config.ppo, min(self.spent, 1.0)
        learning_rate = ppo.learning_rate + spent * (ppo.final_learning_rate - ppo.learning_rate)
        entropy = ppo.entropy + spent * (ppo.final_entropy - ppo.entropy)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        if self.league:
            self.league.take_turns(self.progress.updates, self.rng)
        rollout = collect(self.policy, self.networks.critic, self.tables, ppo.steps, self.rng)
        self.policy.train()
        scalars = update(self.networks, self.optimizer, rollout, ppo, entropy, self.rng)
        self.policy.eval()
        self.progress.decisions += rollout.slots.size
        self.progress.updates += 1
        scalars |= {f"play/{name}": rate for name, rate in self.tables.style_of_play().items()}
        return scalars | {"schedule/learning_rate": learning_rate, "schedule/entropy": entropy}

    def model(self) -> Model:
        config = self.config
        training = dataclasses.asdict(self.progress)
        training |= {"seed": config.seed, "episode": config.episode, "reward": config.reward}
        tables = list(config.training_rules)
        main = config.rules if config.rules in tables else tables[0]
        return Model(self.policy, main, training, {}, tuple(t for t in tables if t != main))

    def checkpoint(self) -> Model:
        """The model, with the other networks and the optimizer's state, all by name."""
        extra = self._helpers().state_dict() | {
            f"adam.{key}.{name}": value
            for name, parameter in self._parameters().items()
            for key, value in self.optimizer.state.get(parameter, {}).items()
        }
        return dataclasses.replace(self.model(), extra=extra)

    def _helpers(self) -> torch.nn.Module:
        named = self.networks._asdict().items()
        return torch.nn.ModuleDict({k: n for k, n in named if n is not None and k != "policy"})

    def _parameters(self) -> dict[str, torch.nn.Parameter]:
        critic = self.networks.critic.named_parameters("critic") if self.networks.critic else ()
        return dict(self.policy.named_parameters()) | dict(critic)

    def _opponent(self, spec: str) -> BatchAgent | None:
        word = spec.strip().lower()
        if word == LEAGUE:
            self.league = self.league or League(self.config.league, self.config.rules, self.policy)
            return self.league
        return None if word == SELF else _load(spec, self.config, "opponents", spec)

    def _restore(self, checkpoint: Model) -> None:
        done = checkpoint.training
        self.progress = Progress(
            to_int(done.get("decisions"), "The checkpoint's decisions"),
            to_int(done.get("updates"), "The checkpoint's updates"),
            to_float(done.get("seconds"), "The checkpoint's seconds"),
        )
        self._helpers().load_state_dict(checkpoint.extra, strict=False)  # one may be new, or gone
        for name, parameter in self._parameters().items():
            shapes = {"step": (), "exp_avg": parameter.shape, "exp_avg_sq": parameter.shape}
            state = {key: checkpoint.extra.get(f"adam.{key}.{name}") for key in shapes}
            if all(
                value is not None and value.shape == shapes[key] for key, value in state.items()
            ):
                self.optimizer.state[parameter] = {
                    key: torch.as_tensor(value).to(parameter.device, copy=True)
                    for key, value in state.items()
                }

    def _try_network(self) -> None:
        """Play a little, so that a custom network fails, and kernels compile, before the run."""
        tables = Tables({self.config.rules: 1}, {None: 1}, 8, 0)
        try:
            collect(self.policy.eval(), self.networks.critic, tables, 1, np.random.default_rng(0))
        except Exception as error:
            if not self.config.network.custom:
                raise
            message = str(error) if isinstance(error, CasinoError) else summary(error)
            raise SettingError(
                f"The custom network failed. {message}", ("network", "custom")
            ) from error


def _load(spec: str, config: Config, *keys: str | int) -> BatchAgent:
    try:
        agent = load(spec, config.rules)
        # One move finds a broken bot, and compiles kernels, before the run starts.
        agent.fresh().choose(Game(config.rules, seed=0))
    except CasinoError as error:
        near = get_close_matches(spec, (SELF, LEAGUE)) if keys[0] == "opponents" else []
        hint = f"Unknown opponent {quoted(spec)}. Did you mean '{near[0]}'?" if near else None
        raise SettingError(hint or str(error), keys) from None
    except Exception as error:
        raise SettingError(f"{quoted(spec)} failed to play. {summary(error)}", keys) from error
    return agent


def _first_policy(config: Config) -> Policy:
    if config.start_from is not None:
        with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # of other rules
            agent = _load(config.start_from, config, "start_from")
        if not isinstance(agent, NetworkAgent):
            raise SettingError("start_from must be a model file or a run folder.", ("start_from",))
        return copy.deepcopy(agent.policy_for(config.rules))
    try:
        return Policy(config.network)
    except CasinoError as error:
        raise SettingError(str(error), ("network", "custom")) from None


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and int(name.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise SettingError(f"PyTorch finds no device {name} here. Use auto or cpu.", ("device",))
    return torch.device(name)


def _default_threads() -> int:
    """Half of the cores, up to four.

    Small networks gain little from more, and torch crawls when its threads must share a core.
    """
    return min(max(usable_cores() // 2, 1), 4)
