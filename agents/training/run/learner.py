"""One rank's share of a run: its algorithm, how far that has come, and what is saved of it."""

import dataclasses
import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic_core import to_jsonable_python
from torch import Tensor, nn

from casino_env import CasinoError, CasinoWarning, Rules
from casino_env.errors import SettingError
from casino_env.support.importing import summary

from ...network.players import NetworkAgent
from ...network.pytorch.kinds import AfterstateNetwork
from ...network.pytorch.making import settings_of, with_features
from ...network.pytorch.mixture import members_of
from ...network.pytorch.saving import (
    check_storable,
    load_network,
    remade,
    weights_of,
    write_network,
)
from ...storage.models import VALUES_BY_DEAL, ModelFile, read_model
from ...storage.networks import NetworkSettings
from ...storage.runs import GAMES, STATE, Checkpoint, Progress, checkpoint_facts
from ..selfplay.rewards import pays_each_deal
from ..selfplay.team import ALONE, Team
from . import hardware
from .algorithm import Checked, temperature_of
from .company import DRAWS, MEASURES, Company, load_tried, stream
from .config import Config
from .context import Run
from .process import own_process
from .sections import own_section


class Learner:
    """Making one checks everything that the config names. It writes nothing, and needs no rank."""

    def __init__(
        self, config: Config, checkpoint: Checkpoint | None = None, team: Team = ALONE
    ) -> None:
        self.team = team
        self.progress = dataclasses.replace(checkpoint.progress) if checkpoint else Progress()
        hardware.reuse_memory()
        with own_process(config.seed, torch.device("cpu"), 1):
            kind, settings, config = own_section(config)
            self.baselines = {
                name: load_tried(spec, config, "evaluation", "baselines", place)
                for place, (name, spec) in enumerate(config.evaluation.baselines.items())
            }
            start = None if checkpoint else _start(config)
            if start is not None:
                config = config.model_copy(update={"network": settings_of(start)})
            state, stored = checkpoint.tensors(safetensors.torch.load) if checkpoint else ({}, {})
            games = {name: tensor.numpy() for name, tensor in stored.items()}
            seating = checkpoint.seating if checkpoint else None
            self._company = Company(config, team, self.progress, seating, games)
        self.name, self.config, self.league = kind.name, config, self._company.league
        self.temperature = temperature_of(kind)
        self.settings = config.model_dump(mode="json")
        self._trained_with = checkpoint.config if checkpoint else self.settings
        self.device = hardware.claim_device(config, team)
        self.threads = hardware.plan_threads(config, team, self.device)
        with own_process(config.seed, self.device, self.threads.torch):
            self._run = Run(config, self.device, team, self._company, start)
            self.algorithm = Checked(kind, self._run, settings)
            self._run._check_heeded(self.name)
            if checkpoint:
                self._restore(state, checkpoint.model)
            self.algorithm.state_dict()
            player = self.algorithm.player()
            with self._storing():  # before any training is lost
                check_storable(player, _settings(player), config.rules)
                self._constants = _not_finite(player)  # such as a mask of -inf
            if not checkpoint or checkpoint.config.get("precision") != config.precision:
                self._check_precision()

    def line_up(self) -> None:
        """Check that all ranks are about to do the same, and give them the leader's state."""
        if self.team.size == 1:
            return
        shared = {"sections", "budget", "snapshot_every", "checkpoint_seconds", "seed"}
        own, state = self.config.model_dump(include=shared), self.algorithm.state_dict()
        shapes = [tensor.shape for tensor in state.values()]
        plan = own, self._company.seating, shapes, self.progress, self.device.type
        if any(other != plan for other in self.team.gather(plan)):
            raise self.team.failure(
                "The ranks differ in their settings, checkpoint or kind of device. Give them all "
                "the same command and files."
            )
        self.team.copy_from_leader(state.values())

    def restore_league(self, snapshots: dict[int, Path]) -> None:
        """A snapshot is the player as it was, so it runs the player's code, and none of its own."""
        for decisions, path in list(snapshots.items())[-self.config.league.size :]:
            if self.league:
                network = load_network(read_model(path), code=_settings(self.player()).custom)
                self.league.add(decisions, network.to(self.device))

    @property
    def spent(self) -> float:
        return self.config.budget.spent(self.progress.decisions, self.progress.seconds)

    @property
    def rules(self) -> list[Rules]:
        """Those that it trains under, with the config's own first if they are among them."""
        return sorted(self.config.training_rules, key=lambda rules: rules != self.config.rules)

    def learn(self) -> dict[str, float]:
        """One round of the algorithm. Returns the scalars to log."""
        try:
            with self._turn(DRAWS, self.team.rank):
                decisions, scalars = self.algorithm.learn(min(self.spent, 1.0))
                if _not_finite(self.algorithm.player()) - self._constants:
                    raise CasinoError("A weight is no longer a number. Try a lower learning rate.")
        except CasinoError as error:
            message = f"{error}\nTraining stopped, and the last checkpoint is kept for --resume."
            raise self.team.failure(message) from error.__cause__
        self.progress.decisions += decisions
        self.progress.updates += 1
        self._trained_with = self.settings
        games = self._run._games
        style = games.tables.style_of_play() if games else {}
        scalars |= self._company.margins(games.tables) if games else {}
        return scalars | {f"play/{name}": rate for name, rate in style.items()}

    def between_rounds(self) -> AbstractContextManager[None]:
        """For measuring and saving, so that those repeat too."""
        return self._turn(MEASURES)

    def player(self) -> nn.Module:
        """A copy, so that playing and saving it leave the algorithm's own as it is."""
        player = self.algorithm.player()
        with self._storing():
            return remade(player, _settings(player)).to(self.device)

    def facts(self) -> dict[str, object]:
        """What a model file says of its training."""
        settings = self.config.model_dump(include={"seed", "episode", "reward"})
        if all(pays_each_deal(self.config.episode, self.config.reward, r) for r in self.rules):
            settings["values"] = VALUES_BY_DEAL
        return dataclasses.asdict(self.progress) | settings | {"algorithm": self.name}

    def write_model(self, path: Path) -> None:
        write_network(path, self.player(), self.rules, self.facts(), temperature=self.temperature)

    def gather_games(self) -> dict[str, Tensor]:
        """Those in progress, of all ranks. Every rank calls this."""
        saved = self._run._games.tables.save(self.team) if self._run._games else {}
        return {GAMES + key: torch.from_numpy(array) for key, array in saved.items()}

    def write_checkpoint(self, path: Path, games: dict[str, Tensor]) -> None:
        seating, code = self._company.seating, self.config.code().values()
        facts = self.facts() | checkpoint_facts(path, self._trained_with, seating, code)
        state = {STATE + name: tensor for name, tensor in self.algorithm.state_dict().items()}
        extra = state | games
        write_network(path, self.player(), self.rules, facts, extra, temperature=self.temperature)

    def _turn(self, *key: int) -> AbstractContextManager[None]:
        seed = int(stream(self.config, self.progress, *key).generate_state(1, np.uint64)[0])
        return own_process(seed, self.device, self.threads.torch)

    def _restore(self, state: dict[str, Tensor], model: ModelFile) -> None:
        """A player that stayed new would start over unnoticed, and replace the trained model."""
        new = self.player().state_dict()
        self.algorithm.load_state_dict(state)
        stays_new = _same(new, self.player().state_dict())
        if stays_new and self.progress.updates and not _same(new, weights_of(model)):
            raise SettingError(
                f"The player of {self.name} did not get its weights back. state_dict must hold "
                "them, and load_state_dict restore them. If the checkpoint lacks them, train on in "
                "a new run, with --set start_from=FOLDER.",
                ("algorithm",),
            )

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_ours = isinstance(error, CasinoError)
            why, cause = (error, error.__cause__) if is_ours else (f"{summary(error)}.", error)
            if self.config.network.custom:
                raise SettingError(str(why), ("network", "custom")) from cause
            message = (
                f"The player of {self.name} cannot be stored. {why} A class that takes arguments "
                "goes in the config, as network.custom and network.options, for run.network()."
            )
            raise SettingError(message, ("algorithm",)) from cause

    def _check_precision(self) -> None:
        is_ours = isinstance(members_of(self.algorithm.player())[0], AfterstateNetwork)
        if self.config.precision == "bf16" and not is_ours:
            message = "Only the default kind of network trains in bf16. Set precision to auto."
            raise SettingError(message, ("precision",))


def _settings(player: nn.Module) -> NetworkSettings:
    return settings_of(members_of(player)[0])


def _same(weights: Mapping[str, Tensor], others: Mapping[str, Tensor]) -> bool:
    return weights.keys() == others.keys() and all(
        weights[name].cpu().equal(others[name].cpu()) for name in weights
    )


def _not_finite(network: nn.Module) -> set[str]:
    """A sum is quicker to look at, but may overflow."""
    named = (item for member in members_of(network) for item in member.state_dict().items())
    return {name for name, t in named if not (math.isfinite(t.sum()) or t.isfinite().all())}


def _start(config: Config) -> nn.Module | None:
    """The network of `start_from`, which the config's `network` must not contradict."""
    if config.start_from is None:
        return None
    with warnings.catch_warnings(action="ignore", category=CasinoWarning):  # of other rules
        agent = load_tried(config.start_from, config, "start_from")
    if not isinstance(agent, NetworkAgent) or agent.path is None:
        raise SettingError("start_from must be a model file or a run folder.", ("start_from",))
    if (model := read_model(agent.path)).shares:
        message = "start_from must be one network, and this model is a mixture of them."
        raise SettingError(message, ("start_from",))
    network = load_network(model, code=agent.code)
    network = with_features(network, config.network.afterstates_version)
    own, asked = (to_jsonable_python(dict(s)) for s in (settings_of(network), config.network))
    differing = [key for key in own if key != "unnamed_inputs" and own[key] != asked[key]]
    if differing and "network" in config.model_fields_set:
        key = differing[0]
        message = (
            f"start_from brings its own network, with {key} {own[key]!r} and not {asked[key]!r}. "
            f"Give network.{key} the same, or leave network out, as with --set network=null."
        )
        raise SettingError(message, ("network",))
    return network
