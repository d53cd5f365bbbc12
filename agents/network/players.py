"""A network as a player."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from casino_env import CasinoError, CasinoWarning, Game, Move, Rules, View, Views
from casino_env.agent import BatchAgent, DecidingAgent
from casino_env.core.rules.layout import ACTIONS, SEATS
from casino_env.core.states import Records, copy_rows
from casino_env.models import Floats
from casino_env.support.text import quoted, quoted_path, to_bool, to_float
from casino_env.view import Previews

from ..objective import Objective
from ..storage.models import VALUES_BY_DEAL, ModelFile, read_model
from ..support.sampling import sample, tempered
from .appraisers import Appraisal, Appraiser, CompiledAppraiser, UsersAppraiser
from .evaluator import Evaluator
from .likeliest import likeliest_moves
from .mixtures import MixedAppraiser
from .whole_moves import Advising, look_ahead, records_of, spellings

_BEAM = 1000
_MOVES_VALUED = 100


class NetworkAgent(DecidingAgent, Advising):
    """A model: it plays its likeliest action, or samples at a `temperature` above 0.

    To value a move, it plays it in 64 guesses at the hidden cards, and values the positions that
    follow. The same view always gets the same guesses.
    """

    path: Path | None = None  # of its model file
    code: str | None = None  # of a custom network
    _other_values = ""  # why its values are not the rest of the deal's margin, if they are not
    _weighs_score = False  # if so, its values are margins only where nobody has scored

    def __init__(self, temperature: float = 0.0) -> None:
        self.temperature = to_float(temperature, "temperature", 0, 1000)

    def _network_for(self, rules: Rules) -> Appraiser:
        raise NotImplementedError

    def appraiser_for(self, rules: Rules) -> Appraiser:
        """What stands behind `evaluate`: the network, unless a subclass answers in its own way."""
        if type(self).evaluate is NetworkAgent.evaluate:
            return self._network_for(rules)
        return UsersAppraiser(self, rules)

    def _needs_history(self, rules: Rules) -> bool:
        """A subclass that plays in its own way may read it, whatever the network does."""
        return _plays_its_own_way(type(self)) or self.appraiser_for(rules).reads_history

    def _spell(self, views: Views) -> Records:
        appraiser, states = self.appraiser_for(views.rules), views._states
        usual = not self.temperature and not _plays_its_own_way(type(self))
        deciding = np.count_nonzero(states["legal_count"]) == len(states)
        if usual and deciding and isinstance(appraiser, CompiledAppraiser):
            return likeliest_moves(appraiser, states, _logs_for(appraiser, views))
        return super()._spell(views)

    def action_chances(self, views: Views) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chance of each legal action as the agent plays, at its temperature.

        Args:
            views: N views, with L legal actions in all.

        Returns:
            `games` and `actions`, int64 (L,), as in `views.afterstates()`; and the chances, float64
                (L,). At temperature 0, each view's likeliest action has 1.
        """
        rows, chances, _, _ = _appraise(self.appraiser_for(views.rules), views)
        return rows.games, rows.actions, tempered(rows.games, chances, self.temperature)

    def decide(self, views: Views) -> np.ndarray:
        """An action for each of N `views`, int64 (N,). A view with no legal action gets 0."""
        games, actions, chances = self.action_chances(views)
        rows = sample(games, chances, views.random() if self.temperature else np.zeros(len(views)))
        chosen = np.zeros(len(views), np.int64)
        chosen[games[rows]] = actions[rows]
        return chosen

    @np.errstate(under="ignore")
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
        rows, chances, values, _ = _appraise(self._network_for(views.rules), views)
        probabilities = np.zeros((len(views), ACTIONS), np.float32)
        probabilities[rows.games, rows.actions] = chances
        return probabilities, values[:, : views.rules.players].copy()

    @np.errstate(under="ignore")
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
        evaluator = Evaluator(self.appraiser_for(view.rules), log=view._logs[0])
        for record, chance in spellings(evaluator, view._games, _BEAM):
            found[self._as_move(record, game)] += float(chance)  # type: ignore[assignment]
        return dict(found.most_common())

    def _outlooks(
        self, view: View, objective: Objective, moves: Records | None
    ) -> tuple[Records, np.ndarray, bool]:
        self.require_margins("Valuing moves")
        if moves is None:
            moves = records_of(view._games, islice(self.move_probabilities(view), _MOVES_VALUED))
        return moves, look_ahead(self.evaluator_for(view), objective, view._games, moves), False

    def evaluator_for(self, view: View, temperature: float | None = None) -> Evaluator:
        """For the worlds of a view, and what comes of them. Its values are margins."""
        appraiser = self.appraiser_for(view.rules)
        appraiser = _WithoutScore(appraiser) if self._weighs_score else appraiser
        return Evaluator(appraiser, temperature, view._logs[0])

    def require_margins(self, user: str) -> None:
        """Refuse a `user` of the values, unless they are margins in points."""
        if self._other_values:
            raise CasinoError(
                f"{user} needs a model that was trained on the margins of deals, and the values of "
                f"{quoted_path(self.path)} {self._other_values}. It still plays by itself, and "
                "has move_probabilities."
            )


class _WithoutScore(Appraiser):
    """Shows a network every deal as a match's first, since the objective minds the score."""

    def __init__(self, appraiser: Appraiser) -> None:
        self._appraiser, self.reads_history = appraiser, appraiser.reads_history
        self.reads_afterstates = appraiser.reads_afterstates
        self.afterstates_version = appraiser.afterstates_version

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        states = copy_rows(states, slice(None))
        states["score"] = 0
        return self._appraiser.appraise(states, logs)


def _plays_its_own_way(kind: type[NetworkAgent]) -> bool:
    usual = NetworkAgent.act, NetworkAgent.decide, NetworkAgent.action_chances
    return (kind.act, kind.decide, kind.action_chances) != usual


def _logs_for(appraiser: Appraiser, views: Views) -> Records | None:
    """Only if they count: exact tools watch who reads a view's history."""
    return views._logs if appraiser.reads_history else None


def _appraise(appraiser: Appraiser, views: Views) -> Appraisal:
    """Views with no legal action are not shown to the network. They get no rows, and zeros."""
    if len(views) and views._states["legal_count"].all():
        return appraiser.appraise(views._states, _logs_for(appraiser, views))
    deciding = np.flatnonzero(views._states["legal_count"])
    values = np.zeros((len(views), SEATS), np.float32)
    if not len(deciding):
        return Appraisal(
            Previews(deciding, deciding, np.zeros((0, 0), np.int8)), np.zeros(0), values
        )
    rows, chances, values[deciding], _ = _appraise(appraiser, views[deciding])
    return Appraisal(rows._replace(games=deciding[rows.games]), chances, values)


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

    def _network_for(self, rules: Rules) -> Appraiser:
        return UsersAppraiser(getattr(self._agent, "bot", self._agent), rules)  # type: ignore[arg-type]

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


class AppraiserAgent(NetworkAgent):
    def __init__(self, appraiser: Appraiser, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self.appraiser = appraiser

    def _network_for(self, rules: Rules) -> Appraiser:
        return self.appraiser


def load_appraiser(model: ModelFile, trust: bool = False, code: str | None = None) -> Appraiser:
    """A custom network's code runs only with `trust`, or if `code` names it."""
    if model.shares:
        members = [load_appraiser(one, trust, code) for one in model.members()]
        return MixedAppraiser(members, model.shares)
    if (settings := model.allowed(trust, code)).kind != "afterstates":
        from .pytorch.judging import appraiser_of
        from .pytorch.saving import load_network

        return appraiser_of(load_network(model, trust, code))
    try:
        return CompiledAppraiser(settings.widths, model.arrays())
    except CasinoError as error:
        raise model.refusal(error) from None


class ModelAgent(AppraiserAgent):
    """A trained network, from a model file or a run folder.

    Args:
        path: The file or the folder.
        rules: Given these, it warns at once if it was trained on others.
        temperature: At 0 it plays its likeliest action, and at 1 it samples from its policy. By
            default as its file says: 1 if its method relies on mixing, and otherwise 0.
        trust: Whether to import the code of a custom network that the file names.
        network: Where that code is now, as `file.py:Class`, if it has moved.

    Raises:
        CasinoError: The file is missing, damaged or too new, or names code that is not trusted.
    """

    def __init__(
        self,
        path: str | Path,
        rules: Rules | None = None,
        temperature: float | None = None,
        trust: bool = False,
        network: str | None = None,
    ) -> None:
        model = read_model(path)
        temperature = model.temperature if temperature is None else temperature
        super().__init__(load_appraiser(model, to_bool(trust, "trust"), network), temperature)
        self.path, self.code = model.path, model.settings.with_code(network).custom
        self.trained_on, self._other_values = model.rules, _other_values(model.training)
        self._weighs_score = model.training.get("values") == VALUES_BY_DEAL
        self._known_rules = {model.rules, *model.other_rules}
        if rules is not None:
            self._network_for(rules)

    def _network_for(self, rules: Rules) -> Appraiser:
        if rules not in self._known_rules:
            self._known_rules.add(rules)
            warnings.warn(
                f"The model {quoted_path(self.path)} was trained on {self.trained_on}, not on "
                f"{rules}. It plays legally, but perhaps badly.",
                CasinoWarning,
                stacklevel=2,
            )
        return self.appraiser


def _other_values(training: Mapping[str, Any]) -> str:
    episode, reward = training.get("episode"), training.get("reward")
    if not reward:
        return "were not trained"
    if training.get("values") == VALUES_BY_DEAL:
        return ""
    if reward != "margin":
        return f"are of the reward {quoted(reward)}"
    return "" if episode == "deal" else "are of whole matches"
