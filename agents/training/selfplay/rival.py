"""An opponent that an algorithm chooses itself."""

from torch import nn

from casino_env import Rules

from ...network.appraisers import Appraiser
from ...network.players import NetworkAgent
from ...network.pytorch.judging import appraiser_of


class Rival(NetworkAgent):
    """What `run.rival` gives.

    Attributes:
        network: A network or a `MixedNetwork`, which plays as it is at each rollout. Assign
            another to change the opponent, in the games in progress too.
    """

    def __init__(self, network: nn.Module, temperature: float, share: float) -> None:
        super().__init__(temperature)
        self.network, self.share = network, share

    def catch_up(self) -> None:
        self._playing = appraiser_of(self.network.eval())

    def _network_for(self, rules: Rules) -> Appraiser:
        return self._playing
