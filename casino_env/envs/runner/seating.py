"""A batch in which the caller plays one seat, against agents that can change between episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...agent import BatchAgent
from ...core.rules.episodes import CALLER
from ...core.stepping import BEGIN, OBSERVE, SETTLE, Report
from ...errors import CasinoError
from ...rules import Rules, RulesLike
from ...specs import AgentLike, load
from ...support.text import quoted
from .batch import Batch, Rows

Opponents = AgentLike | Sequence[AgentLike]
ROLES = ("opponent", "partner")


class OneSeatBatch(Batch):
    """Each game has its own `opponent` and `partner`, which take their seats as an episode begins.

    While `swapping`, a step must be taken in two parts: `step`, and then `finish_step`.
    """

    def __init__(
        self,
        count: int,
        rules: RulesLike,
        opponent: Opponents,
        partner: AgentLike | None,
        seat: int | str,
        **options: Any,
    ) -> None:
        rules = Rules.load(rules)
        agents: list[BatchAgent] = []
        self._own: list[BatchAgent] = []  # made from specs, and so ours to close
        lineup = _add_lineup(agents, self._own, rules, opponent, partner)
        seat = "random" if seat is None else seat
        super().__init__(rules, count, agents=agents, lineup=lineup, seat=seat, **options)
        self.given: dict[str, list[Any]] = {
            "opponent": [opponent] * self.count,
            "partner": [partner] * self.count,
        }
        self.swapping = False
        self._next_lineups = self._lineups.copy()

    def assign(self, role: str, by_row: Mapping[int, Any]) -> None:
        """Give some games another agent in one of the `ROLES`. After an error nothing changes."""
        if role not in ROLES:
            raise CasinoError(
                f"{quoted(role)} cannot be set: only 'opponent' and 'partner' can. "
                "Make a new environment with the options that you want."
            )
        given = self.given | {role: list(self.given[role])}
        agents, lineups, made = list(self.agents), self._next_lineups.copy(), {}
        for row, value in by_row.items():
            given[role][row] = value
            opponent, partner = given["opponent"][row], given["partner"][row]
            if (key := (_identity(opponent), _identity(partner))) not in made:
                made[key] = _add_lineup(agents, self._own, self.rules, opponent, partner)
            lineups[row] = made[key]
        self.given, self.agents, self._next_lineups, self.swapping = given, agents, lineups, True
        self._drop_idle_agents()

    def begin(self, rows: Rows, shuffle: bool = True) -> None:
        if self.swapping:
            self._lineups[rows] = self._next_lineups[rows]
        super().begin(rows, shuffle)

    def finish_step(self, report: Report, restart: int) -> int:
        """What `step_into` does beyond `step`. Returns how many episodes ended."""
        if self.swapping:
            over = self.finished()
            self._lineups[over] = self._next_lineups[over]
            if np.array_equal(self._lineups, self._next_lineups):
                self.swapping = False
                self._drop_idle_agents()
        return self._play(SETTLE | BEGIN | OBSERVE | restart, self.all_rows, report)

    def close(self, but: Sequence[BatchAgent] = ()) -> None:
        """Close each agent that was made from a spec, once."""
        for agent in [agent for agent in self._own if agent not in but]:
            self._own.remove(agent)
            agent.close()

    @property
    def _lineups(self) -> Any:
        return self.episodes["lineup"][:, : self.rules.players]

    def _drop_idle_agents(self) -> None:
        """Self-play swaps thousands of times, and each agent may hold a network."""
        others = self._lineups[:, 1:], self._next_lineups[:, 1:]
        kept = np.union1d(*others)
        for numbers in others:
            numbers[:] = np.searchsorted(kept, numbers)
        self.agents = [self.agents[number] for number in kept]
        self.close(but=self.agents)
        for cached in ("_policies", "_all_compiled"):
            vars(self).pop(cached, None)


class ChangingAgents:
    """The attributes through which an environment's user swaps agents."""

    _batch: Any

    @property
    def opponent(self) -> Any:
        """The option as it was last given. Assign to it to change the next episode's opponent.

        In a batch, that sets every game's, and this is the first game's.
        """
        return self._batch.given["opponent"][0]

    @opponent.setter
    def opponent(self, agent: Opponents) -> None:
        self._batch.assign("opponent", dict.fromkeys(range(self._batch.count), agent))

    @property
    def partner(self) -> Any:
        """The option as it was last given. It can be changed as `opponent` can."""
        return self._batch.given["partner"][0]

    @partner.setter
    def partner(self, agent: AgentLike | None) -> None:
        self._batch.assign("partner", dict.fromkeys(range(self._batch.count), agent))


def _identity(spec: object) -> object:
    return spec if isinstance(spec, str | Path) else id(spec)


def _add_lineup(
    agents: list[BatchAgent],
    own: list[BatchAgent],
    rules: Rules,
    opponent: Opponents,
    partner: AgentLike | None,
) -> list[int]:
    """Load the other seats' agents into `agents`. Returns who sits where, from the caller on."""
    others = rules.players - 1
    if partner is not None and not rules.partnerships:
        raise CasinoError("There is a partner only with partnerships. Change the rules.")
    specs = list(opponent) if isinstance(opponent, list | tuple) else [opponent] * others
    if partner is not None:
        if isinstance(opponent, list | tuple):
            specs.insert(1, partner)
        else:
            specs[1] = partner
    if len(specs) != others:
        needed = others - (partner is not None)
        raise CasinoError(
            f"Give one opponent for all seats, or a list of {needed}, clockwise from your left."
        )
    loaded: dict[object, BatchAgent] = {}
    seated = []
    for spec in specs:
        key = _identity(spec)
        if key in loaded:  # a bot with a memory must not carry one seat's hand to another
            seated.append(loaded[key].fresh())
        else:
            seated.append(loaded.setdefault(key, load(spec, rules)))  # type: ignore[arg-type]
        if isinstance(spec, str | Path) and seated[-1] not in own:
            own.append(seated[-1])
    agents += [agent for agent in dict.fromkeys(seated) if agent not in agents]
    return [CALLER, *map(agents.index, seated)]
