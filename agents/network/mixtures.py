"""Several networks, of which one plays each game."""

from collections.abc import Sequence

import numpy as np

from casino_env.core.rules.layout import SEATS
from casino_env.core.states import Records, copy_rows
from casino_env.mixture import drawn_by_lots
from casino_env.view import Previews

from .appraisers import Appraisal, Appraiser

_SALT = -1  # so that the draw owes nothing to that of a `mix:` which has this model in it


class MixedAppraiser(Appraiser):
    """Answers for each view as the member that its game has drawn."""

    def __init__(self, members: Sequence[Appraiser], shares: Sequence[float]) -> None:
        self.members, self.shares, first = members, shares, members[0]
        self.compiled, self.afterstates_version = first.compiled, first.afterstates_version
        self.reads_afterstates, self.reads_history = first.reads_afterstates, first.reads_history

    def appraise(self, states: Records, logs: Records | None = None) -> Appraisal:
        drawn = drawn_by_lots(states["lot"], self.shares, _SALT)
        values, parts = np.zeros((len(states), SEATS), np.float32), []
        for member in np.unique(drawn):
            own = np.flatnonzero(drawn == member)
            own_logs = copy_rows(logs, own) if self.reads_history and logs is not None else None
            rows, chances, values[own], _ = self.members[member].appraise(
                copy_rows(states, own), own_logs
            )
            parts.append((own[rows.games], rows.actions, chances))
        games, actions, chances = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(games, kind="stable")
        rows = Previews(games[order], actions[order], np.empty((len(games), 0), np.int8))
        return Appraisal(rows, chances[order], values)


def is_mixed(agent: object) -> bool:
    """Whether it is a model with a mixture of networks, or a search by one."""
    model = getattr(agent, "network", agent)
    return isinstance(getattr(model, "appraiser", None), MixedAppraiser)
