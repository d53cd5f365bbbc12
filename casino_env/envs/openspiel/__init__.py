"""Casino as an OpenSpiel game. Importing this registers it as `python_casino`.

A game is one deal, and its returns are the margins. The one parameter, `rules`, is any text that
`Rules.load` takes. OpenSpiel's game strings reserve `=` and `,`, so in those it is written as in
`python_casino(rules=mzansi;players:4;target:11)`.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...actions import action_name
from ...core.cards import NAMES, deck_of
from ...core.rules.layout import ACTIONS
from ...core.rules.scoring import most_points
from ...core.states import new_games
from ...errors import CasinoError
from ...game import Game
from ...move import Move
from ...rules import Rules
from ...support.importing import require
from ...support.text import to_int
from ...view import Views, open_views_of
from .deal import CHANCE, TERMINAL, Deal
from .observer import Observer
from .resampling import replay_resampled

if TYPE_CHECKING:
    import pyspiel
else:
    pyspiel = require("pyspiel", "openspiel")

__all__: list[str] = []  # the way in is `pyspiel.load_game`

_GAME_TYPE = pyspiel.GameType(
    short_name="python_casino",
    long_name="Python Casino",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=4,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "classic"},
)


def _game_info(rules: Rules) -> Any:
    moves = rules.deck - rules.table_size
    games, _ = new_games(rules, 1)
    most = most_points(games[0], rules.deck // 2)  # a sweep takes two cards, with the played one
    return pyspiel.GameInfo(
        num_distinct_actions=ACTIONS,
        max_chance_outcomes=max(deck_of(rules)[-1] + 1, rules.players),  # a card, or a dealer
        num_players=rules.players,
        min_utility=-most,
        max_utility=most,
        utility_sum=0.0,
        # A move has an opening, a suit, `raise`, `done` and three steals at most, and each card is
        # picked up loose at most once.
        max_game_length=7 * moves + rules.deck,
    )


class CasinoGame(pyspiel.Game):
    """One deal of Casino, as `pyspiel.load_game("python_casino")` returns it.

    Args:
        params: May hold `rules`, as any text that `Rules.load` takes. The default is `classic`.

    Attributes:
        rules: The `Rules` that it is played under.

    Raises:
        CasinoError: The rules cannot be used.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        source = (params or {}).get("rules", "classic")
        if isinstance(source, str) and re.fullmatch(r"\w+(;\w+:\w+)+", source):
            source = source.replace(":", "=").replace(";", ":", 1).replace(";", ",")
        rules = Rules.load(source)
        parameter = str(rules).translate(str.maketrans(":,=", ";;:"))
        super().__init__(_GAME_TYPE, _game_info(rules), {"rules": parameter})
        self.rules = rules
        self._undealt = Deal.undealt(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickling would leave out the attributes.
        return CasinoGame, (self.get_parameters(),)

    def new_initial_state(self) -> "CasinoState":
        """The state before the deal: a chance node that draws the dealer."""
        return CasinoState(self, self._undealt.__deepcopy__())

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """An observer of the public cards and one player's hand.

        Args:
            iig_obs_type: With perfect recall it gives the information state. Without, which is the
                default, it gives the environments' observation, float32 (433,).
            params: Must be empty.

        Returns:
            None for a type that shows other cards, as OpenSpiel asks of one that is not offered.

        Raises:
            CasinoError: There are parameters.
        """
        if isinstance(iig_obs_type, dict):  # OpenSpiel leaves out a missing type
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        one_player = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params:
            raise CasinoError("Casino's observers have no parameters. Leave them out.")
        return Observer(kind.perfect_recall) if kind.public_info and one_player else None


class CasinoState(pyspiel.State):
    """A deal in progress. Players take the environments' actions, and chance deals card by card.

    Get one from `CasinoGame.new_initial_state`.

    Args:
        game: The game that it belongs to.
        deal: The cards and what has happened so far.
    """

    def __init__(self, game: CasinoGame, deal: Deal) -> None:
        super().__init__(game)
        self._deal = deal  # the only attribute, since OpenSpiel clones a state by deep-copying each

    def current_player(self) -> int:
        """The seat to act, or `pyspiel.PlayerId.CHANCE` or `TERMINAL`."""
        return self._deal.player

    def is_terminal(self) -> bool:
        """Whether the deal is over."""
        return self._deal.player == TERMINAL

    def returns(self) -> list[float]:
        """Each seat's margin: its side's points less the others' mean. Zeros until the end."""
        return self._deal.margins()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each dealer or card that chance can draw, with its probability; none at other nodes."""
        outcomes = self._deal.legal() if self._deal.player == CHANCE else []
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "CasinoState":
        """A state that a player cannot tell from this one, with a history that leads to it.

        Args:
            player: The seat whose knowledge is kept.
            sampler: Returns a random number in [0, 1).

        Raises:
            CasinoError: There is no such seat.
        """
        seat = to_int(player, "player", 0, self._deal.rules.players - 1)
        new = self.get_game().new_initial_state()
        seed = int(sampler() * 2**53)
        replay_resampled(self._deal, self.history(), seat, seed, new._deal, new.apply_action)
        return new

    def game(self) -> Game:
        """A copy of the game with every card in it, as at the start of the move.

        Raises:
            CasinoError: This is a chance node.
        """
        if self._deal.player == CHANCE:
            raise CasinoError("Cards are being dealt. Apply chance outcomes until a player moves.")
        return self._deal.game()

    def views(self) -> Views:
        """The mover's view, as a batch of one, at the open decision: what a model is asked about.

        Raises:
            CasinoError: No player is to move.
        """
        deal = self._moving_deal()
        return open_views_of(deal.rules, deal.games, deal.logs, np.array([deal.player], np.int64))

    def move_to_actions(self, move: Move | str) -> list[int]:
        """The actions that play a move from here, one for each `apply_action`.

        Args:
            move: A `Move`, or its text.

        Raises:
            CasinoError: No player is to move.
            NotationError: It is not a well-formed move.
            IllegalMove: It breaks a rule, or does not go on from the actions already taken.
        """
        return self._moving_deal().spell(move)

    def _moving_deal(self) -> Deal:
        if self._deal.player < 0:
            raise CasinoError("No player is to move: this is a chance node, or the deal is over.")
        return self._deal

    def _legal_actions(self, player: int) -> list[int]:
        return self._deal.legal()

    def _apply_action(self, action: int) -> None:
        self._deal.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != CHANCE:
            return action_name(action)
        return f"deal {NAMES[action]}" if self._deal.dealer_drawn else f"dealer {action}"

    def __str__(self) -> str:
        return self._deal.describe()


pyspiel.register_game(_GAME_TYPE, CasinoGame)
