"""Loads what a config names for the games, and deals them: other players and the reward."""

import warnings
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from torch import nn

from casino_env import CasinoError, CasinoWarning, Game
from casino_env.agent import BatchAgent
from casino_env.errors import SettingError
from casino_env.specs import load
from casino_env.support.importing import summary
from casino_env.support.text import quoted

from ...storage.runs import Progress
from ..selfplay.league import League
from ..selfplay.rewards import CustomReward
from ..selfplay.rival import Rival
from ..selfplay.saved_games import SavedGames
from ..selfplay.tables import Shares, Tables
from ..selfplay.team import Team
from .config import BUILT_IN_REWARDS, LEAGUE, SELF, Config

DECKS, DRAWS, MEASURES = range(3)  # the random streams that are spawned from the seed


def stream(config: Config, progress: Progress, *key: int) -> np.random.SeedSequence:
    """Every update has its own, so no generator has to be saved."""
    return np.random.SeedSequence(config.seed, spawn_key=(progress.updates, *key))


class Company:
    """Making it tries each player and the reward, so that a broken one fails before the run."""

    def __init__(
        self,
        config: Config,
        team: Team,
        progress: Progress,
        seating: dict[str, Any] | None,
        games: SavedGames,
    ) -> None:
        """`games` are a checkpoint's, and `seating` the settings that they depend on."""
        self._config, self._team, self._progress = config, team, progress
        self.seating, self._games, self._reward = seating, games, _load_reward(config)
        self.league: League | None = None
        self._rival: Rival | None = None
        if config.has_league:
            self.league = League(config.league.size, config.rules, config.league.decks)
        self._opponents = self._loaded("opponents", config.seated)
        self._partners = self._loaded("partners", config.partnered)

    def seat(self, rival: Rival) -> None:
        """The algorithm's own opponent takes the place of the config's."""
        shares = {None: 1 - rival.share, rival: rival.share}
        self._rival, self._opponents = rival, {one: share for one, share in shares.items() if share}

    def tables(self, games: int, **options: Any) -> Tables:
        """The checkpoint's games, if they had these settings; or else new ones."""
        config, before = self._config, self.seating
        self.seating = config.model_dump(include={"seed", "episode", "reward"}) | {
            "games": games,
            "rules": [[str(rules), share] for rules, share in config.training_rules.items()],
            "opponents": [[agent is None, share] for agent, share in self._opponents.items()],
        }
        if [*config.partnered] != [SELF]:
            self.seating["partners"] = [[s == SELF, share] for s, share in config.partnered.items()]
        tables = self._deal(games, options)
        if before == self.seating and not tables.restore(self._games):
            message = (
                "The checkpoint's games in progress cannot be replayed, so new ones are dealt."
            )
            warnings.warn(message, CasinoWarning, stacklevel=2)
            return self._deal(games, options)
        return tables

    def before_play(self, learner: nn.Module) -> None:
        if self._rival:
            self._rival.catch_up()
        if self.league:
            self.league.take_turns(learner, self._progress.updates, self._config.seed)

    def margins(self, tables: Tables) -> dict[str, float]:
        """The learner's, by whom it played, in the episodes that ended since it was last asked."""
        if self._rival:
            return {}
        kinds = {"margin_against": self._config.seated, "margin_with": self._config.partnered}
        return {
            f"{tag}/{spec}": float(total / count)
            for (tag, specs), found in zip(kinds.items(), tables.take_margins(), strict=True)
            for spec, total, count in zip(specs, *found, strict=True)
            if count and [*specs] != [SELF]
        }

    def _loaded(self, key: str, shares: Mapping[str, float]) -> Shares:
        own = {SELF: None, LEAGUE: self.league}
        return {
            own[spec] if spec in own else load_tried(spec, self._config, key, spec): share
            for spec, share in shares.items()
        }

    def _deal(self, games: int, options: Mapping[str, Any]) -> Tables:
        """None has an earlier update's decks, or the small seeds of tournaments."""
        config = self._config
        rng = np.random.default_rng(stream(config, self._progress, DECKS))
        seed, paying = 2**160 + int.from_bytes(rng.bytes(16)), (config.episode, self._reward)
        rules, options = config.training_rules, {"partners": self._partners, **options}
        return Tables(rules, self._opponents, games, seed, *paying, self._team, **options)


def load_tried(spec: str, config: Config, *keys: str | int) -> BatchAgent:
    """One move finds a broken bot, and compiles kernels. An error is blamed on `keys`."""
    try:
        agent = load(spec, config.rules)
        agent.fresh().choose(Game(config.rules, seed=0))
    except CasinoError as error:
        role = {"opponents": "opponent", "partners": "partner"}.get(str(keys[0]))
        near = get_close_matches(spec, (SELF, LEAGUE)) if role else []
        hint = f"Unknown {role} {quoted(spec)}. Did you mean '{near[0]}'?" if near else None
        raise SettingError(hint or str(error), keys) from None
    except Exception as error:
        raise SettingError(f"{quoted(spec)} failed to play. {summary(error)}", keys) from error
    return agent


def _load_reward(config: Config) -> str | CustomReward:
    if config.reward in BUILT_IN_REWARDS:
        return config.reward
    try:
        reward = CustomReward(config.reward)
        for rules in config.training_rules:
            table = Tables({rules: 1}, {None: 1}, 8, 0, config.episode, reward).all[0]
            table.step(table.batch.observe()[1].argmax(1))
    except CasinoError as error:
        raise SettingError(str(error), ("reward",)) from error.__cause__
    return reward
