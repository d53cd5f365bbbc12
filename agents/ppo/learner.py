"""The state of training, and one round of it: rollout, advantages, update."""

import dataclasses
import os
from dataclasses import dataclass

import numpy as np
import torch

from casino_env import CasinoError
from casino_env.agent import BatchAgent
from casino_env.errors import SettingError
from casino_env.importing import summary
from casino_env.specs import load
from casino_env.text import to_float, to_int
from casino_env.view import previews_of

from .agent import ModelAgent
from .config import SELF, Config
from .model_file import Model
from .network import Policy
from .rollout import collect, style_of_play, training_games
from .update import update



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
        opponents = {
            None if spec.strip().lower() == SELF else _load(spec, config, "opponents", spec): share
            for spec, share in config.opponents.items()
            if share > 0
        }
        torch.manual_seed(config.seed)
        self.policy = (checkpoint.policy if checkpoint else _first_policy(config)).to(device)
        self.config = config.model_copy(update={"network": self.policy.settings})
        self.optimizer = torch.optim.Adam(self.policy.parameters(), eps=1e-5, fused=True)
        self.progress = Progress()
        if checkpoint:
            self._restore(checkpoint)
        # A resumed run deals new decks, and none of them are the small seeds of tournaments.
        self.rng = np.random.default_rng([config.seed, self.progress.updates])
        self.games = training_games(config.rules, config.ppo.games, opponents)
        self.games.reset(2**160 + int.from_bytes(self.rng.bytes(16)))
        self._try_network()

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
        rollout = collect(self.policy, self.games, ppo.steps, self.rng)
        self.policy.train()
        scalars = update(
            self.policy, self.optimizer, rollout, self.config.rules, ppo, entropy, self.rng
        )
        self.policy.eval()
        self.progress.decisions += rollout.slots.size
        self.progress.updates += 1
        scalars |= {f"play/{name}": rate for name, rate in style_of_play(self.games).items()}
        return scalars | {"schedule/learning_rate": learning_rate, "schedule/entropy": entropy}

    def model(self) -> Model:
        training = dataclasses.asdict(self.progress) | {"seed": self.config.seed}
        return Model(self.policy, self.config.rules, training, {})

    def checkpoint(self) -> Model:
        """The model, with the optimizer's state under each parameter's name."""
        extra = {
            f"adam.{key}.{name}": value
            for name, parameter in self.policy.named_parameters()
            for key, value in self.optimizer.state.get(parameter, {}).items()
        }
        return dataclasses.replace(self.model(), extra=extra)

    def _restore(self, checkpoint: Model) -> None:
        done = checkpoint.training
        self.progress = Progress(
            to_int(done.get("decisions"), "The checkpoint's decisions"),
            to_int(done.get("updates"), "The checkpoint's updates"),
            to_float(done.get("seconds"), "The checkpoint's seconds"),
        )
        parameters = dict(self.policy.named_parameters())
        for label, value in checkpoint.extra.items():
            _, key, name = label.split(".", 2)
            self.optimizer.state[parameters[name]][key] = value.to(self.policy.device, copy=True)

    def _try_network(self) -> None:
        observations, previews = self.games.observe()[0], previews_of(self.games.games)
        try:
            with torch.inference_mode():
                self.policy.eval()(observations, previews, self.config.rules)
        except Exception as error:
            if not self.config.network.custom:
                raise
            message = str(error) if isinstance(error, CasinoError) else summary(error)
            raise SettingError(
                f"The custom network failed. {message}", ("network", "custom")
            ) from error


def _load(spec: str, config: Config, *keys: str | int) -> BatchAgent:
    try:
        return load(spec, config.rules)
    except CasinoError as error:
        raise SettingError(str(error), keys) from None


def _first_policy(config: Config) -> Policy:
    if config.start_from is not None:
        agent = _load(config.start_from, config, "start_from")
        if not isinstance(agent, ModelAgent):
            raise SettingError("start_from must be a model file or a run folder.", ("start_from",))
        return agent.policy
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
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(max(cores // 2, 1), 4)
