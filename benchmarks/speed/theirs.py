"""Trials of the peers. Where a peer can be driven in several ways, each has a trial."""

import random
from typing import Any

import jax
import numpy as np
import pgx
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation
from pgx.experimental import auto_reset

from .ours import GAMES, SIMULATIONS, random_actions
from .timing import Trial


def openspiel_steps(name: str, observer: bool, steps: int = 5000) -> Trial:
    """Random decisions, each with the legal actions and an observation. Chance is not counted.

    The observation comes from `observation_tensor`, or from an `observer`, which fills one array
    again and again.
    """
    game, choice = pyspiel.load_game(name), random.Random(0).choice
    observation = make_observation(game)

    def run() -> int:
        state = game.new_initial_state()
        for _ in range(steps):
            while (player := state.current_player()) < 0:
                if state.is_terminal():
                    state = game.new_initial_state()
                else:
                    state.apply_action(choice(state.legal_actions()))  # cards are equally likely
            if observer:
                observation.set_from(state, player)
            else:
                state.observation_tensor(player)
            state.apply_action(choice(state.legal_actions()))
        return steps

    return Trial(run, size=observation.tensor.nbytes)


def openspiel_ismcts(name: str, openings: int = 5) -> Trial:
    """Simulations of the C++ bot, each with one random rollout, from a deal's first decision."""
    game, choice, states = pyspiel.load_game(name), random.Random(0).choice, []
    while len(states) < openings:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(choice(state.legal_actions()))
        if len(state.legal_actions()) > 1:  # or the bot would answer without a search
            states.append(state)
    rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
    policy = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    bot = pyspiel.ISMCTSBot(0, rollouts, 2.0, SIMULATIONS, -1, policy, False, False)
    return Trial(lambda: SIMULATIONS * len([bot.step(state) for state in states]))


def rlcard_steps(name: str, steps: int) -> Trial:
    """Random steps through `step` itself, with no agents or trajectories. Every seat's count."""
    env, choice = rlcard.make(name, config={"seed": 0}), random.Random(0).choice

    def run() -> int:
        state, _ = env.reset()
        for _ in range(steps):
            state, _ = env.step(choice(list(state["legal_actions"])))
            if env.is_over():
                state, _ = env.reset()
        return steps

    return Trial(run, size=env.reset()[0]["obs"].nbytes)


def pgx_auto_reset(name: str, steps: int) -> Trial:
    """Compiled steps under Pgx's `auto_reset`, replaying recorded random actions."""
    env, rng = pgx.make(name), np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first, *keys = jax.random.split(jax.random.PRNGKey(0), (1 + steps, GAMES))
    state = start = jax.jit(jax.vmap(env.init))(first)
    actions = []
    for key in keys:
        actions.append(_pgx_actions(state, rng))
        state = step(state, actions[-1], key)

    def run() -> int:
        state = start
        for action, key in zip(actions, keys, strict=True):
            state = step(state, action, key)
        jax.block_until_ready(state)
        return GAMES * steps

    return Trial(run, size=start.observation[0].nbytes)


def pgx_rounds(name: str, rounds: int) -> Trial:
    """The same, but dealing only once all games are over. Steps of finished games do not count."""
    env, rng = pgx.make(name), np.random.default_rng(0)
    init, step = jax.jit(jax.vmap(env.init)), jax.jit(jax.vmap(env.step))
    keys = list(jax.random.split(jax.random.PRNGKey(0), (rounds, GAMES)))
    recorded, decisions = [], 0
    for key in keys:
        state, actions = init(key), []
        while playing := int(np.sum(~np.asarray(state.terminated))):
            actions.append(_pgx_actions(state, rng))
            state, decisions = step(state, actions[-1]), decisions + playing
        recorded.append(actions)

    def run() -> int:
        for key, actions in zip(keys, recorded, strict=True):
            state = init(key)
            for action in actions:
                state = step(state, action)
            jax.block_until_ready(state)
        return decisions

    return Trial(run, size=state.observation[0].nbytes)


def _pgx_actions(state: Any, rng: np.random.Generator) -> Any:
    return jax.numpy.asarray(random_actions(np.asarray(state.legal_action_mask), rng), "int32")
