"""Seats the caller against agents: the part that the single and the vector environment share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...agent import BatchAgent
from ...core.rules.episodes import CALLER
from ...errors import CasinoError
from ...rules import Rules, RulesLike
from ...specs import AgentLike, load
from ...support.text import to_choice
from .batch import Batch

Opponents = AgentLike | Sequence[AgentLike]
RENDER_MODES = ["ansi", "rgb_array"]


def seat_against(
    count: int,
    rules: RulesLike,
    opponent: Opponents,
    partner: AgentLike | None,
    seat: int | str,
    **options: Any,
) -> Batch:
    """A batch in which the caller plays one seat of every game."""
    rules = Rules.load(rules)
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
        key = spec if isinstance(spec, str | Path) else id(spec)
        if key in loaded:  # a bot with a memory must not carry one seat's hand to another
            seated.append(loaded[key].fresh())
        else:
            seated.append(loaded.setdefault(key, load(spec, rules)))  # type: ignore[arg-type]
    agents = list(dict.fromkeys(seated))
    lineup = [CALLER, *map(agents.index, seated)]
    seat = "random" if seat is None else seat
    return Batch(rules, count, agents=agents, lineup=lineup, seat=seat, **options)


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else to_choice(mode, "render_mode", RENDER_MODES)


def render(batch: Batch, row: int, mode: str | None) -> Any:
    """One game, as the caller's seat sees it."""
    if mode is None:
        return None
    seat = int(batch.seats[row])
    view = batch.game(row).view(seat if seat >= 0 else None)
    if mode == "ansi":
        return str(view)
    from ...rendering.picture import draw_table

    return np.array(draw_table(view, {view.seat: view.hand}, view.seat))
