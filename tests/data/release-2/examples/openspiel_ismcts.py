"""OpenSpiel's ISMCTS plays a deal against a random player. Needs the `openspiel` extra."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

import casino_env.envs.openspiel  # noqa: F401 (registers the game)

game = pyspiel.load_game("python_casino", {"rules": "classic"})
rng = np.random.RandomState(0)
evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
bot = ismcts.ISMCTSBot(game, evaluator, uct_c=5.0, max_simulations=10, random_state=rng)

state = game.new_initial_state()
while not state.is_terminal():
    if state.current_player() == 0:
        state.apply_action(bot.step(state))
    else:  # the other player, or chance, whose outcomes are equally likely
        state.apply_action(rng.choice(state.legal_actions()))
print(state.information_state_string(0))
print("margins:", state.returns())
