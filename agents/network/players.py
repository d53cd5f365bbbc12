"""A network as a player."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from casino_env import CasinoError, CasinoWarning, Game, Move, Rules, View, Views
from casino_env.agent import BatchAgent, DecidingAgent
from casino_env.core.rules.layout import ACTIONS
from casino_env.models import Floats
from casino_env.support.text import quoted_path, to_bool, to_float

from .evaluator import Evaluator
from .model_file import find_model, load_model
from .policy import Appraiser, Policy, first_rows, sample_slots, slots_of
from .users_model import UsersModel
from .whole_moves import best_first, look_ahead, records_of, spellings

_BEAM = 1000
_MOVES_VALUED = 100


class NetworkAgent(DecidingAgent):
    """A model: it plays its likeliest action, or samples at a `temperature` above 0."""

    values_deal_margin = True  # whether its values estimate the rest of the deal's margin

    def __init__(self, temperature: float = 0.0) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)

    def policy_for(self, rules: Rules) -> Appraiser:
        raise NotImplementedError

    def appraiser_for(self, rules: Rules) -> Appraiser:
        """What stands behind `evaluate`: the network, unless a subclass answers in its own way."""
        if type(self).evaluate is NetworkAgent.evaluate:
            return self.policy_for(rules)
        return UsersModel(self, rules)

    def decide(self, views: Views) -> np.ndarray:
        appraiser = self.appraiser_for(views.rules)
        previews, log_probs, _ = appraiser.appraise_for_play(views._states, views._logs)
        if self.temperature:
            slots = sample_slots(log_probs.astype(np.float64) / self.temperature, views.random())
        else:
            slots = log_probs.argmax(1)
        return previews.actions[first_rows(previews, len(views)) + slots]

    def evaluate(self, views: Views | Sequence[View]) -> tuple[Floats, Floats]:
        """The policy and the values at N decisions, whatever the agent's temperature.

        Args:
            views: Such as `env.views()`, or a list of the movers' views under the same rules.

        Returns:
            Probabilities, float32 (N, 305), which are 0 for illegal actions; and values, float32
                (N, players). A value is the margin that a seat has still to gain in this deal, in
                points, and seats go clockwise from the mover. A view with no legal action gets
                zeros in both.

        Raises:
            CasinoError: Those are not views, or one in a list is not the mover's.
        """
        views = views if isinstance(views, Views) else _joined(views)
        probabilities = np.zeros((len(views), ACTIONS), np.float32)
        values = np.zeros((len(views), views.rules.players), np.float32)
        if len(deciding := np.flatnonzero(views._states["legal_count"])):
            asked, policy = views[deciding], self.policy_for(views.rules)
            rows, log_probs, by_seat = policy.appraise_for_play(asked._states, asked._logs)
            own = log_probs[rows.games, slots_of(rows, len(asked))]
            probabilities[deciding[rows.games], rows.actions] = np.exp(own)
            values[deciding] = by_seat[:, : views.rules.players]
        return probabilities, values

    def move_probabilities(self, game: Game | View) -> dict[Move, float]:
        """The probability of each legal move under the policy, likeliest first.

        They add up to 1, except on a table so crowded that over 1,000 moves are being spelled at
        once. Only the likeliest of those are followed, and the probabilities then fall short.

        Args:
            game: A `Game`, or the `View` of the seat to move.

        Raises:
            CasinoError: The deal is over, or the view is another seat's.
        """
        view, found = self._own_view(game)[0], Counter[Move]()
        for record, chance in spellings(self.evaluator_for(view), view._games, _BEAM):
            found[self._as_move(record, game)] += float(chance)  # type: ignore[assignment]
        return dict(found.most_common())

    def move_values(
        self, game: Game | View, moves: Iterable[Move | str] | None = None
    ) -> dict[Move, float]:
        """The mover's expected margin at the end of the deal after each move, best first.

        Each move is played in the same 64 guesses at the hidden cards, and the model values the
        position that follows. The same view always gets the same guesses.

        Args:
            game: A `Game`, or the `View` of the seat to move.
            moves: By default all the legal ones, or the likeliest 100.

        Raises:
            IllegalMove: One of `moves` is not legal.
            CasinoError: The deal is over, the view is another seat's, or the model was not trained
                on the margins of deals.
        """
        if not self.values_deal_margin:
            raise CasinoError(
                "This model was not trained on the margins of deals, so its values are not in "
                "points. Ask for its move_probabilities."
            )
        view = self._own_view(game)[0]
        if moves is None:
            moves = islice(self.move_probabilities(view), _MOVES_VALUED)
        records = records_of(view._games, moves)
        return best_first(records, look_ahead(self.evaluator_for(view), view._games, records), game)

    def evaluator_for(self, view: View, temperature: float | None = None) -> Evaluator:
        """For the worlds of a view, and what comes of them."""
        return Evaluator(self.appraiser_for(view.rules), temperature, view._logs[0])


def _joined(views: Sequence[View]) -> Views:
    listed = isinstance(views, Sequence) and all(isinstance(view, View) for view in views)
    if not listed or len({view.rules for view in views}) != 1:
        raise CasinoError(
            "evaluate takes Views, or a list of one or more views under the same rules, such as "
            "[game.view()]."
        )
    for view in views:
        view._check_turn()
    states, logs = zip(*((view._games, view._logs) for view in views), strict=True)
    return Views(views[0].rules, np.concatenate(states), np.concatenate(logs))


class UsersModelAgent(NetworkAgent):
    """Plays by the `evaluate` of a user's bot, whatever else that can do."""

    def __init__(self, agent: BatchAgent) -> None:
        super().__init__()
        self._agent = agent

    def policy_for(self, rules: Rules) -> Appraiser:
        return UsersModel(getattr(self._agent, "bot", self._agent), rules)  # type: ignore[arg-type]

    def fresh(self) -> "UsersModelAgent":
        return UsersModelAgent(self._agent.fresh())

    def close(self) -> None:
        self._agent.close()


def as_model(agent: BatchAgent) -> NetworkAgent | None:
    """None for an agent that has no `evaluate`."""
    if isinstance(agent, NetworkAgent):
        return agent
    has_evaluate = callable(getattr(getattr(agent, "bot", agent), "evaluate", None))
    return UsersModelAgent(agent) if has_evaluate else None


class PolicyAgent(NetworkAgent):
    def __init__(self, policy: Policy, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self.policy = policy

    def policy_for(self, rules: Rules) -> Policy:
        return self.policy


class ModelAgent(PolicyAgent):
    """A trained network, from a model file or a run folder.

    Args:
        path: The file or the folder.
        rules: Given these, it warns at once if it was trained on others.
        temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy.
        trust: Whether to import the code of a custom network that the file names.
        network: Where that code is now, as `file.py:Class`, if it has moved.

    Raises:
        CasinoError: The file is missing, damaged or too new, or names code that is not trusted.
    """

    def __init__(
        self,
        path: str | Path,
        rules: Rules | None = None,
        temperature: float = 0.0,
        trust: bool = False,
        network: str | None = None,
    ) -> None:
        self.path = find_model(path)
        model = load_model(self.path, to_bool(trust, "trust"), network)
        super().__init__(model.policy, temperature)
        self.trained_on = model.rules
        aim = model.training.get("episode"), model.training.get("reward")
        self.values_deal_margin = aim == ("deal", "margin")
        self._known_rules = {model.rules, *model.other_rules}
        if rules is not None:
            self.policy_for(rules)

    def policy_for(self, rules: Rules) -> Policy:
        if rules not in self._known_rules:
            self._known_rules.add(rules)
            warnings.warn(
                f"The model {quoted_path(self.path)} was trained on {self.trained_on}, not on "
                f"{rules}. It plays legally, but perhaps badly.",
                CasinoWarning,
                stacklevel=2,
            )
        return self.policy
