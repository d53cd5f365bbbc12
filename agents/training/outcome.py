"""What training tells its caller: after each update, and at the end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..arena.match import Margin
from ..storage.runs import METRICS, read_metrics


@dataclass(frozen=True)
class RunProgress:
    """Where a run stands after an update.

    Attributes:
        folder: The run's folder.
        decisions: How many it has learned from, over all its resumptions.
        seconds: The time that took, as the budget counts it.
        spent: The share of the budget that is used, from 0 to 1.
        scalars: What this update logged, by TensorBoard's tags.
        margins: The latest points of the margin curves, by baseline. After a resumption it is
            empty until the next.
    """

    folder: Path
    decisions: int
    seconds: float
    spent: float
    scalars: dict[str, float] = field(default_factory=dict)
    margins: dict[str, Margin] = field(default_factory=dict)


@dataclass(frozen=True)
class RunResult:
    """A run as `train` left it.

    Attributes:
        folder: The run's folder, which `load` and `evaluate` take.
        config: Every setting, as in `config.yaml`.
        finished: False if the callback stopped the run before its budget was spent.
        decisions: How many it has learned from.
        seconds: The time that took, as the budget counts it.
        margins: By baseline, points a deal on new decks: `mean`, the `half_width` of its 95%
            interval, `decks` and `deals`. Empty unless the run is finished.
        exploitability: In a game as small as `mini10`, the exact one `as_it_plays` and `sampled`.
            Otherwise, or if the run is unfinished, None.
    """

    folder: Path
    config: dict[str, Any] = field(repr=False)
    finished: bool
    decisions: int
    seconds: float
    margins: dict[str, Margin] = field(default_factory=dict)
    exploitability: dict[str, float] | None = None

    def metrics(self) -> list[dict[str, float]]:
        """The rows of `metrics.csv`, without their empty cells. `pandas.DataFrame` takes them."""
        return read_metrics(self.folder / METRICS)


Callback = Callable[[RunProgress], object]
