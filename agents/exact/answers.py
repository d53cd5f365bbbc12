"""The ways in which agents answer, each turned into moves and their chances."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from casino_env import CasinoError, IllegalMove, View, Views
from casino_env.actions import action_array, illegal_action_message
from casino_env.agent import BatchAgent, DecidingAgent, ModelBot, PlainBot, as_agent
from casino_env.core.rules.hiding import decide_views
from casino_env.core.rules.layout import COMPLETE, MOVE
from casino_env.core.states import Records, copy_rows
from casino_env.move import as_move
from casino_env.notation.legality import legal_record
from casino_env.support.text import quoted

from ..greedy import GreedyAgent
from .equilibrium import Equilibrium
from .paths import joined, picked

Answer = tuple[np.ndarray, Records, np.ndarray]  # for each move: its view, itself, and its chance
Show = Callable[[Views], Views]  # what every batch goes through, on its way to the agent


class Way(NamedTuple):
    """How to ask one agent."""

    answer: Callable[[Views, Show], Answer]
    exact: bool = True  # if not, an answer is one sample of its moves
    pure: bool = False  # whether it is known to have one move in each position
    slow: bool = False  # whether it is asked a view or a sample at a time


def way_of(agent: Any, bot: Any) -> Way:
    """`bot` is the user's object that `agent` wraps, or else the agent."""
    if type(agent) is GreedyAgent:
        return Way(_moves_of(agent), pure=True)
    if type(agent) is Equilibrium:
        return Way(lambda views, _: agent._chances(views), pure=agent.temperature == 0)
    if type(agent) is ModelBot:
        return Way(_moves_of(agent), pure=True)
    if plays_by(bot, "action_chances"):
        return Way(_spelling(bot.action_chances), pure=getattr(bot, "temperature", None) == 0)
    # A model's `move_probabilities` are its policy's, whatever its subclass makes of them.
    if plays_by(bot, "move_probabilities") and not hasattr(bot, "action_chances"):
        return Way(_one_by_one(bot.move_probabilities, type(bot).__name__), slow=True)
    return sampling(agent)


def sampling(agent: Any) -> Way:
    return Way(_moves_of(as_agent(agent)), exact=False, slow=True)


def plays_by(agent: object, method: str) -> bool:
    """Whether it has a method, and no subclass since has changed how it plays."""
    for names in (getattr(agent, "__dict__", {}), *map(vars, type(agent).__mro__)):
        if method in names or {"act", "decide", "choose"} & names.keys():
            return method in names
    return False


def _moves_of(agent: BatchAgent) -> Callable[[Views, Show], Answer]:
    """One move for each view. The `act` of a wrapper would copy the logs, and so read them."""

    def certain(chosen: np.ndarray) -> Answer:
        return np.arange(len(chosen)), chosen, np.ones(len(chosen))

    if isinstance(agent, PlainBot):
        return _one_by_one(lambda view: {as_move(agent.bot.choose(view)): 1}, "")
    if isinstance(agent, DecidingAgent) and type(agent).act is DecidingAgent.act:
        return _spelling(lambda views: certain(action_array(agent.decide(views), len(views))))
    return lambda views, show: certain(agent.act(show(views)))


def _spelling(action_chances: Callable[[Views], Any]) -> Callable[[Views, Show], Answer]:
    def answer(views: Views, show: Show) -> Answer:
        """Follows each action that has a chance, until all moves are whole."""
        rows, reach, found = np.arange(len(views)), np.ones(len(views)), []
        while len(rows):
            games, actions, chances = map(np.asarray, action_chances(show(views)))
            kept = ~(chances <= 0)  # NaN stays, to be refused
            games, actions = games[kept], actions[kept]
            rows, reach = rows[games], reach[games] * chances[kept]
            states = copy_rows(views._states, games)
            if (i := decide_views(states, actions)) < len(states):
                raise IllegalMove(illegal_action_message(states[i], actions[i]))
            whole = states["phase"] == COMPLETE
            found.append((rows[whole], picked(states["move"], whole), reach[whole]))
            logs = picked(views._logs, games[~whole])
            views = Views(views.rules, copy_rows(states, ~whole), logs)
            rows, reach = rows[~whole], reach[~whole]
        all_rows, moves, all_chances = zip(*found, strict=True)
        return np.concatenate(all_rows), joined(moves), np.concatenate(all_chances)

    return answer


def _one_by_one(probabilities: Callable[[View], Any], name: str) -> Callable[[Views, Show], Answer]:
    records: dict[tuple[Any, int], bytes] = {}  # by move, and the values of the builds that stand

    def answer(views: Views, show: Show) -> Answer:
        rows, moves, chances = [], bytearray(), []
        for row, view in enumerate(show(views)):
            if not isinstance(stated := probabilities(view), Mapping):
                raise CasinoError(
                    f"{name}.move_probabilities must return a dict of moves and their chances, "
                    f"not {quoted(stated)}."
                )
            standing = int(view._games["standing"][0])
            for move, chance in stated.items():
                if not 0 <= (chance := float(chance)) < math.inf:
                    raise CasinoError(f"{name} gives {quoted(str(move))} a chance of {chance}.")
                if chance:
                    if (move, standing) not in records:
                        records[move, standing] = legal_record(view._games, as_move(move)).tobytes()
                    rows.append(row)
                    moves += records[move, standing]
                    chances.append(chance)
        return np.array(rows, np.int64), np.frombuffer(moves, MOVE), np.array(chances, float)

    return answer
