"""Where a page's plots put their numbers, as percentages of their width and height."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

_SUFFIXES = {"G": 1e9, "M": 1e6, "k": 1e3}
_LEAST_ON_LOG = 1e-3


class Axis:
    """Round ticks that take in zero and some numbers, in five steps or so."""

    def __init__(self, numbers: Iterable[float | None], tight: bool = False) -> None:
        """With `tight` it ends at the largest number, and not at the tick beyond."""
        known = [0, *(number for number in numbers if number is not None)]
        least, most = (min(known), max(known)) if any(known) else (-1, 1)
        rough = (most - least) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        first, last = math.floor(least / step), (math.floor if tight else math.ceil)(most / step)
        self.ticks = [tick * step for tick in range(first, last + 1)]
        self._start, self._end = self.ticks[0], max(self.ticks[-1], most)

    def at(self, number: float) -> float:
        return round(100 * (number - self._start) / (self._end - self._start), 2)

    def labels(self) -> Iterator[tuple[str, float]]:
        for tick in self.ticks:
            short = (
                f"{tick / size:g}{end}" for end, size in _SUFFIXES.items() if abs(tick) >= size
            )
            yield next(short, f"{tick:g}"), tick


class LogAxis(Axis):
    """Ticks of 1, 2 and 5 around some numbers. What lies beyond them is drawn at the edge."""

    def __init__(self, numbers: Sequence[float]) -> None:
        least, most = max(min(numbers), _LEAST_ON_LOG), max(*numbers, _LEAST_ON_LOG)
        powers = range(math.floor(math.log10(least)) - 1, math.ceil(math.log10(most)) + 1)
        ticks = [times * 10.0**power for power in powers for times in (1, 2, 5)]
        first, last = max(t for t in ticks if t < least), min(t for t in ticks if t >= most)
        self.ticks = [tick for tick in ticks if first <= tick <= last]
        self._start, self._end = math.log(first), math.log(last)

    def at(self, number: float) -> float:
        return super().at(math.log(min(max(number, self.ticks[0]), self.ticks[-1])))


class Line(NamedTuple):
    pen: int  # picks its colour and its dashes
    at: Sequence[float]
    middle: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


class Chart(NamedTuple):
    title: str
    across: str
    lines: Sequence[Line]
    x: Axis
    y: Axis

    def points(self, at: Sequence[float], heights: Sequence[float]) -> str:
        return " ".join(f"{self.x.at(x)},{self.y.at(y)}" for x, y in zip(at, heights, strict=True))


def line_charts(title: str, panels: Mapping[str, Sequence[Line]]) -> list[Chart]:
    """A chart for each name of a horizontal axis. They share the vertical one."""
    y = Axis(n for lines in panels.values() for line in lines for n in (*line.low, *line.high))
    return [
        Chart(title, across, lines, Axis((n for line in lines for n in line.at), tight=True), y)
        for across, lines in panels.items()
    ]
