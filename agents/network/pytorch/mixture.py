"""Several networks as one player."""

import math
from collections.abc import Iterable

from torch import nn

from casino_env import CasinoError

from ...storage.models import check_shares
from .making import settings_of


class MixedNetwork(nn.Module):
    """A player that draws one of several networks for each game, and plays all of it by that one.

    An algorithm's `player` may be one, and `save_model` takes one. Its file loads like any model.

    Args:
        networks: All of one kind and size.
        shares: For each, how often it is drawn. Those with a share of 0 are left out.

    Attributes:
        members: The networks that have a share. They are not copied.
        shares: Theirs, which add up to 1.

    Raises:
        CasinoError: The networks differ in kind, or the shares do not fit them.
    """

    def __init__(self, networks: Iterable[nn.Module], shares: Iterable[float]) -> None:
        super().__init__()
        networks, shares = list(networks), check_shares(list(shares))
        if len(networks) != len(shares):
            raise CasinoError(f"{len(networks)} networks need as many shares, not {len(shares)}.")
        if any(isinstance(network, MixedNetwork) for network in networks) or any(
            type(network) is not type(networks[0])
            or settings_of(network) != settings_of(networks[0])
            for network in networks
        ):
            raise CasinoError("A mixture's networks must be single ones, of one kind and size.")
        total = math.fsum(shares)
        self.members = nn.ModuleList(n for n, share in zip(networks, shares, strict=True) if share)
        self.shares = tuple(share / total for share in shares if share)


def members_of(player: nn.Module) -> list[nn.Module]:
    """A single network is its own one member."""
    return list(player.members) if isinstance(player, MixedNetwork) else [player]
