"""Plots with no script. Positions are percentages and labels are text, so they fit any screen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...arena.reports.markup import escaped, tick_step
from ...arena.reports.wording import Interval

_COLOURS = 7  # comparison.css has them; further lines repeat them with dashes
_DASHES = ("none", "7 4", "2 3", "9 3 2 3")


class Line(NamedTuple):
    number: int  # picks its colour
    at: Sequence[float]
    middle: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


class Axis:
    """Round ticks that take in some numbers."""

    def __init__(self, numbers: Iterable[float], tight: bool = False) -> None:
        """With `tight` it ends at the largest number, and not at the tick beyond."""
        least, *_, most = sorted([*numbers] * 2)
        most = most if most > least else least + 1
        step = tick_step(most - least)
        first, last = math.floor(least / step), (math.floor if tight else math.ceil)(most / step)
        self.ticks = [tick * step for tick in range(first, last + 1)]
        self._start, self._end = self.ticks[0], max(self.ticks[-1], most)

    def at(self, number: float) -> float:
        return round(100 * (number - self._start) / (self._end - self._start), 2)

    def labels(self, side: str) -> str:
        return "".join(f'<span style="{side}:{self.at(t)}%">{_short(t)}</span>' for t in self.ticks)


def line_charts(title: str, panels: Mapping[str, Sequence[Line]]) -> str:
    """A chart for each name of a horizontal axis. They share the vertical one."""
    y = Axis(n for lines in panels.values() for line in lines for n in (*line.low, *line.high))
    return "".join(_line_chart(title, across, lines, y) for across, lines in panels.items())


def _line_chart(title: str, across: str, lines: Sequence[Line], y: Axis) -> str:
    x = Axis((0, *(number for line in lines for number in line.at)), tight=True)

    def points(at: Sequence[float], heights: Sequence[float]) -> list[str]:
        return [f"{x.at(a)},{100 - y.at(b):.2f}" for a, b in zip(at, heights, strict=True)]

    shapes = [f'<path class="grid" d="M{x.at(tick)} 0V100"/>' for tick in x.ticks]
    for tick in y.ticks:
        shapes.append(
            f'<path class="{"grid" if tick else "zero"}" d="M0 {100 - y.at(tick):.2f}H100"/>'
        )
    for line in lines:
        outline = " ".join(points(line.at, line.low) + points(line.at, line.high)[::-1])
        shapes.append(f'<polygon {_pen(line.number)} points="{outline}"/>')
    for line in lines:
        middle = " ".join(points(line.at, line.middle))
        shapes.append(f'<polyline {_pen(line.number)} points="{middle}"/>')
    return (
        f'<figure><figcaption>{escaped(title)}</figcaption><div class="chart">'
        f'<svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" '
        f'aria-label="{escaped(f"{title}, by {across}")}">{"".join(shapes)}</svg>'
        f'<div class="up">{y.labels("bottom")}</div><div class="across">{x.labels("left")}</div>'
        f"</div><small>{escaped(across)}</small></figure>"
    )


def legend(names: Iterable[str]) -> str:
    items = (
        f'<li><svg aria-hidden="true"><polyline {_pen(number)} points="0,6 28,6"/></svg>'
        f"<bdi>{escaped(name)}</bdi></li>"
        for number, name in enumerate(names)
    )
    return f'<ul class="lines">{"".join(items)}</ul>'


def interval_plot(axis: Axis, margin: Interval, by_seed: Sequence[float]) -> str:
    """A margin with its interval, and a ring for each seed's."""
    marks = [
        f'<i class="{"tick" if tick else "tick zero"}" style="left:{axis.at(tick)}%"></i>'
        for tick in axis.ticks
    ]
    if margin["low"] is not None:
        low, high = axis.at(margin["low"]), axis.at(margin["high"])
        marks.append(f'<i class="span" style="left:{low}%;width:{high - low:.2f}%"></i>')
    marks += [f'<i class="seed" style="left:{axis.at(seed)}%"></i>' for seed in by_seed]
    marks.append(f'<i class="dot" style="left:{axis.at(margin["value"])}%"></i>')
    return (
        f'<div class="interval" aria-hidden="true">{"".join(marks)}'
        f'<div class="across">{axis.labels("left")}</div></div>'
    )


def _pen(number: int) -> str:
    dashes = _DASHES[number // _COLOURS % len(_DASHES)]
    return f'class="pen{number % _COLOURS}" stroke-dasharray="{dashes}"'


def _short(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"
