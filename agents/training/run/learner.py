"""The state of training, and one round of it: rollout, advantages, update."""

import copy
import dataclasses
import math
import warnings
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import torch

from casino_env import CasinoError, CasinoWarning, Game
from casino_env.agent import BatchAgent
from casino_env.errors import SettingError
from casino_env.rules import check_version
from casino_env.specs import load
from casino_env.support.importing import summary
from casino_env.support.text import quoted, to_float, to_int

from ...network.afterstate_policy import AfterstatePolicy
from ...network.model_file import Model, make_policy
from ...network.players import NetworkAgent
from ...network.policy import Policy
from ...storage.shipped import resolved
from ..algorithms.ppo.critic import Critic
from ..algorithms.ppo.update import Networks, update
from ..selfplay.compiled_rollout import collect_compiled
from ..selfplay.league import League
from ..selfplay.optimizer import Optimizer
from ..selfplay.rewards import CustomReward, RewardError
from ..selfplay.rollout import Rollout, collect
from ..selfplay.saved_games import GAMES_VERSION
from ..selfplay.tables import Opponents, Tables
from ..selfplay.team import ALONE, Team
from . import hardware
from .config import BUILT_IN_REWARDS, LEAGUE, SELF, Config

_GAMES = "games."  # the prefix of a checkpoint's tensors that hold the games in progress
_DECKS, _DRAWS = range(2)  # the random streams that are spawned from the seed


@dataclass
class Progress:
    decisions: int = 0
    updates: int = 0
    seconds: float = 0.0


class Learner:
    """One rank's share of training.

    Making one checks everything that the config names. It writes nothing, and needs no other rank.
    """

    def __init__(self, config: Config, checkpoint: Model | None = None, team: Team = ALONE) -> None:
        self.team, device = team, hardware.claim_device(config, team)
        hardware.reuse_memory()
        self.baselines = {
            spec: _load(spec, config, "evaluation", "baselines", i)
            for i, spec in enumerate(config.evaluation.baselines)
        }
        torch.manual_seed(config.seed)
        self.policy = (checkpoint.policy if checkpoint else _first_policy(config)).to(device)
        self.policy.eval()
        ppo, matrices = config.ppo, []
        if isinstance(self.policy, AfterstatePolicy):
            self.policy.precision = hardware.precision(config, device)
            matrices = self.policy.network.matrices() if ppo.matrix_rate else []
        else:
            ppo = ppo.for_previews()
        config = config.model_copy(update={"network": self.policy.settings, "ppo": ppo})
        self.config = config
        if ppo.games < (least := max(team.size, config.least_games)):
            message = f"games must be at least {least}, for each rank, opponent and set of rules."
            raise SettingError(message, ("ppo", "games"))
        self.threads = hardware.plan_threads(config, team, self.policy)
        torch.set_num_threads(self.threads.torch)
        self.networks = Networks(
            self.policy,
            Critic().to(device) if config.ppo.critic == "all_hands" else None,
            copy.deepcopy(self.policy) if config.ppo.magnet else None,
        )
        on_cpu = self.policy.has_compiled_rollout and device.type == "cpu"
        self._compiled = on_cpu and self.networks.critic is None  # whether the rollout is
        self._try_network()
        self._reward = _load_reward(config)
        self.optimizer = Optimizer(self._parameters(), matrices, ppo.matrix_rate, ppo.weight_decay)
        self.progress = Progress()
        if checkpoint:
            self._restore(checkpoint)
        self.league: League | None = None
        opponents: dict[BatchAgent | None, float] = {}
        for spec, share in config.opponents.items():
            if share:
                agent = self._opponent(spec)
                opponents[agent] = opponents.get(agent, 0) + share
        self.tables = self._deal(opponents)
        if checkpoint and not self._restore_games(checkpoint):
            warnings.warn(
                "The checkpoint's games in progress cannot be replayed, so new ones are dealt.",
                CasinoWarning,
                stacklevel=2,
            )
            self.tables = self._deal(opponents)

    def line_up(self) -> None:
        """Check that all ranks are about to do the same, and give them the leader's weights."""
        shared = {"ppo", "budget", "snapshot_every", "checkpoint_seconds", "seed"}
        own = self.config.model_dump(include=shared)
        shapes = [tensor.shape for tensor in self.optimizer.parameters]
        plans = self.team.gather(
            (own, self._seating(), shapes, self.progress, self.policy.device.type)
        )
        if any(plan != plans[0] for plan in plans):
            raise self.team.failure(
                "The ranks differ in their settings, checkpoint or kind of device. Give them all "
                "the same command and files."
            )
        for network in filter(None, self.networks):
            self.team.copy_from_leader([*network.parameters(), *network.buffers()])
        self.policy.eval()

    @property
    def spent(self) -> float:
        """The share of the budget that is used; training ends at 1."""
        budget, progress = self.config.budget, self.progress
        by_decisions = progress.decisions / budget.decisions if budget.decisions else 0.0
        return max(by_decisions, progress.seconds / budget.seconds if budget.seconds else 0.0)

    def learn(self) -> dict[str, float]:
        """Play one rollout and learn from it. Returns the scalars to log."""
        ppo = self.config.ppo
        learning_rate, entropy = ppo.rates(min(self.spent, 1.0))
        self.optimizer.learning_rate = learning_rate
        # Every update seeds its own draws, dropout included, so no generator has to be saved.
        torch.manual_seed(int(self._seeds(_DRAWS, self.team.rank).generate_state(1, np.uint64)[0]))
        if self.league:
            self.league.take_turns(self.progress.updates, self.config.seed)
        with self.team.together():
            try:
                rollout = self._collect(self.tables, ppo.steps)
            except RewardError as error:
                raise CasinoError(
                    f"{error} Training stopped, and the last checkpoint is kept: mend the "
                    "function, and add --resume."
                ) from error.__cause__
        self.policy.train()
        scalars = update(
            self.networks, self.optimizer, rollout, ppo, entropy, self.team, self.threads.update
        )
        buffers = self._stored_buffers()
        # Unlike Adam's, whitened steps round differently on different processors.
        self.team.copy_from_leader([*buffers, *self.optimizer.matrices])
        self.policy.eval()
        if not math.isfinite(sum(scalars.values())) or not all(b.isfinite().all() for b in buffers):
            raise self.team.failure(
                "The loss is no longer a number, so training stopped. The last checkpoint is "
                "kept: resume it with a lower ppo.learning_rate."
            )
        self.progress.decisions += ppo.games * ppo.steps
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
        """The model, with the other networks, the optimizer's state and every rank's games."""
        games = self.tables.save(self.team)
        extra = self._helpers().state_dict() | self.optimizer.state
        extra |= {_GAMES + key: torch.from_numpy(array) for key, array in games.items()}
        model = self.model()
        training = model.training | {"games_version": GAMES_VERSION, "seating": self._seating()}
        return dataclasses.replace(model, training=training, extra=extra)

    def _collect(self, tables: Tables, steps: int) -> Rollout:
        policy, critic, threads = self.policy, self.networks.critic, self.threads.stepping
        if self._compiled:
            return collect_compiled(
                policy, tables, steps, self.config.ppo.least_chance, max(threads, 1)
            )
        return collect(policy, critic, tables, steps, threads)

    def _seeds(self, *key: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.config.seed, spawn_key=(self.progress.updates, *key))

    def _deal(self, opponents: Opponents) -> Tables:
        """New games. None has an earlier update's decks, or the small seeds of tournaments."""
        config = self.config
        seed = 2**160 + int.from_bytes(np.random.default_rng(self._seeds(_DECKS)).bytes(16))
        rules, games = config.training_rules, config.ppo.games
        return Tables(
            rules,
            opponents,
            games,
            seed,
            config.episode,
            self._reward,
            self.team,
            ask_forced=self.policy.reads_afterstates,
            least_tables=max(self.threads.stepping, 1) if self._compiled else 1,
        )

    def _seating(self) -> dict[str, Any]:
        """The settings that games in progress depend on, as JSON would give them back."""
        config = self.config
        return config.model_dump(include={"seed", "episode", "reward"}) | {
            "games": config.ppo.games,
            "rules": [[str(rules), share] for rules, share in config.training_rules.items()],
            "opponents": [[spec, share] for spec, share in config.opponents.items() if share],
        }

    def _restore_games(self, checkpoint: Model) -> bool:
        """False if they are damaged. With other settings, or none stored, the new games stay."""
        check_version(checkpoint.training.get("games_version", 1), GAMES_VERSION, "checkpoint")
        if checkpoint.training.get("seating") != self._seating():
            return True
        stored = {key: t for key, t in checkpoint.extra.items() if key.startswith(_GAMES)}
        return self.tables.restore({k.removeprefix(_GAMES): t.numpy() for k, t in stored.items()})

    def _stored_buffers(self) -> list[torch.Tensor]:
        """What a custom network learns without gradients, such as running means."""
        stored = self.policy.network.state_dict()
        return [buffer for name, buffer in self.policy.network.named_buffers() if name in stored]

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
        self.optimizer.restore(checkpoint.extra)

    def _try_network(self) -> None:
        """Play a little, so that a custom network fails, and kernels compile, before the run."""
        tables = Tables({self.config.rules: 1}, {None: 1}, 8, 0)
        try:
            self._collect(tables, 1)
        except Exception as error:
            if not self.config.network.custom:
                raise
            message = str(error) if isinstance(error, CasinoError) else summary(error)
            raise SettingError(
                f"The custom network failed. {message}", ("network", "custom")
            ) from error


def _load(spec: str, config: Config, *keys: str | int) -> BatchAgent:
    try:
        agent = load(resolved(spec, config.shipped_version), config.rules)
        # One move finds a broken bot, and compiles kernels, before the run starts.
        agent.fresh().choose(Game(config.rules, seed=0))
    except CasinoError as error:
        near = get_close_matches(spec, (SELF, LEAGUE)) if keys[0] == "opponents" else []
        hint = f"Unknown opponent {quoted(spec)}. Did you mean '{near[0]}'?" if near else None
        raise SettingError(hint or str(error), keys) from None
    except Exception as error:
        raise SettingError(f"{quoted(spec)} failed to play. {summary(error)}", keys) from error
    return agent


def _load_reward(config: Config) -> str | CustomReward:
    if config.reward in BUILT_IN_REWARDS:
        return config.reward
    try:
        reward = CustomReward(config.reward)
        for rules in config.training_rules:  # one step finds a broken one before the run starts
            table = Tables({rules: 1}, {None: 1}, 8, 0, config.episode, reward).all[0]
            table.step(table.batch.observe()[1].argmax(1))
    except CasinoError as error:
        raise SettingError(str(error), ("reward",)) from error.__cause__
    return reward


def _first_policy(config: Config) -> Policy:
    if config.start_from is not None:
        with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # of other rules
            agent = _load(config.start_from, config, "start_from")
        policy = agent.policy_for(config.rules) if isinstance(agent, NetworkAgent) else None
        if not isinstance(policy, Policy):
            raise SettingError("start_from must be a model file or a run folder.", ("start_from",))
        return copy.deepcopy(policy)
    try:
        return make_policy(config.network)
    except CasinoError as error:
        raise SettingError(str(error), ("network", "custom")) from None
