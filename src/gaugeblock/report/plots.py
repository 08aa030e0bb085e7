"""The geometry of plots. Places are percentages, so that a plot narrows and its text does not."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.audit.groups import Calibration
from gaugeblock.engine.compare.history import Stretch
from gaugeblock.report.blocks import Block, Tone, capped, figure, sentences, span

_MOST_TICKS = 5
_MOST_STRETCHES = 6
_MOST_SERIES = 6
_BREAK_WIDTH = 5


class Axis:
    """Round numbers that take in some values."""

    def __init__(self, values: Iterable[float], spec: str = "g") -> None:
        known = list(values)
        low, high = min(known), max(known)
        if math.isclose(low, high, abs_tol=1e-9):
            low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
        unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
        for step in (unit * size for size in (1, 2, 5, 10, 20)):
            first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
            if last - first <= _MOST_TICKS:
                break
        self._low, self._width = first * step, (last - first) * step
        self.ticks = [
            (self(n * step), f"{100 * n * step:g}%" if "%" in spec else figure(n * step, "g"))
            for n in range(first, last + 1)
        ]

    def __call__(self, value: float) -> float:
        return round(100 * (value - self._low) / self._width, 2)


class Dot(Struct, frozen=True):
    value: Interval | float
    tone: Tone = "plain"
    series: str = ""

    @property
    def ends(self) -> tuple[float, float, float]:
        value = self.value
        if isinstance(value, Interval):
            return value.low, value.estimate, value.high
        return value, value, value

    def words(self, spec: str) -> tuple[str, str]:
        within = span(self.value, spec) if isinstance(self.value, Interval) else ""
        return figure(self.ends[1], spec), within


class Row(Struct, frozen=True):
    name: str
    dots: Sequence[Dot]
    note: str = ""


class Forest(Block, frozen=True):
    """Estimates and their intervals, one row each, with the figures written beside them."""

    title: str
    rows: Sequence[Row]
    axis: Axis
    spec: str
    reference: float | None
    legend: dict[str, Tone]
    note: str


def forest(
    title: str, rows: Sequence[Row], spec: str, reference: float | None = None, note: str = ""
) -> Iterator[Forest]:
    """Shares with no reference run from 0 to 100%, so that a small gap does not look large."""
    kept, cut = capped(rows)
    if dots := [dot for row in kept for dot in row.dots]:
        values = [end for dot in dots for end in dot.ends]
        ends = [reference] if reference is not None else [0, 1] if "%" in spec else []
        axis = Axis([*values, *ends], spec)
        legend = {dot.series: dot.tone for dot in dots if dot.series}
        yield Forest(title, kept, axis, spec, reference, legend, sentences(note, cut))


class Line(NamedTuple):
    """From one place to another, with y rising."""

    x1: float
    y1: float
    x2: float
    y2: float
    style: str


class Point(NamedTuple):
    x: float
    y: float
    style: str
    tip: str


class Trace(NamedTuple):
    """Many strokes at little cost, as an SVG path in a square of 100."""

    path: str
    style: str


class Label(NamedTuple):
    x: float
    y: float
    text: str
    style: str


class Chart(Block, frozen=True, kw_only=True):
    title: str
    alternative: str
    """What it shows, for a reader who cannot see it."""
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    x_name: str
    y_name: str
    lines: Sequence[Line]
    points: Sequence[Point]
    traces: Sequence[Trace] = ()
    labels: Sequence[Label] = ()
    figures: Sequence[str] = ()
    """In words, where the points do not give them all."""
    is_tall: bool = False
    breaks: Sequence[tuple[float, float]] = ()
    """The middle and the width of each."""
    legend: dict[str, str]
    note: str


def calibration_chart(calibration: Calibration, note: str) -> Chart:
    bins = calibration.bins
    dots = [Dot(one.interval or one.label) for one in bins]
    axis = Axis([*(one.score for one in bins), *(end for dot in dots for end in dot.ends)])
    lines, points = [Line(0, 0, 100, 100, "reference")], []
    for one, dot in zip(bins, dots, strict=True):
        x, (low, middle, high) = axis(one.score), map(axis, dot.ends)
        tip = f"score {one.score:.2f}, label {one.label:.2f}, n = {one.labels:,}"
        lines.append(Line(x, low, x, high, "system"))
        points.append(Point(x, middle, "system", tip))
    return Chart(
        title="Calibration",
        alternative="; ".join(point.tip for point in points),
        x_ticks=axis.ticks,
        y_ticks=axis.ticks,
        x_name="The judge's score",
        y_name="Mean label",
        lines=lines,
        points=points,
        legend={},
        note=sentences("A calibrated judge lies on the dashed line", note),
    )


def history_chart(history: Sequence[Stretch]) -> Iterator[Chart]:
    """Each version has a panel of its own, and no line leaves its panel."""
    stretches = history[-_MOST_STRETCHES:]
    every = list(dict.fromkeys(name for one in reversed(stretches) for name in one.start))
    styles = {name: f"series{n}" for n, name in enumerate(every[:_MOST_SERIES])}
    scores = [
        {name: [s[name] for s in (one.start, one.end) if name in s] for name in styles}
        for one in stretches
    ]
    if not styles:
        return
    axis = Axis(value for panel in scores for values in panel.values() for value in values)
    pitch = (100 + _BREAK_WIDTH) / len(stretches)
    width, lines, points = pitch - _BREAK_WIDTH, [], []
    for n, (one, panel) in enumerate(zip(stretches, scores, strict=True)):
        left, right = (round(n * pitch + width * share, 2) for share in (0.15, 0.85))
        for name, values in panel.items():
            if values:
                said = " then ".join(dict.fromkeys(map(figure, values)))
                start, end, style = axis(values[0]), axis(values[-1]), styles[name]
                lines.append(Line(left, start, right, end, style))
                points.append(Point(left, start, style, f"{name} under {one.version}: {said}"))
    yield Chart(
        title="Scores of the stored outputs, under each version",
        alternative="; ".join(point.tip for point in points),
        x_ticks=[(round(n * pitch + width / 2, 2), s.version) for n, s in enumerate(stretches)],
        y_ticks=axis.ticks,
        x_name="Version",
        y_name="Score",
        lines=lines,
        points=points,
        breaks=[
            (round(n * pitch - _BREAK_WIDTH / 2, 2), _BREAK_WIDTH) for n in range(1, len(stretches))
        ],
        legend=styles,
        note=sentences(
            "Scores compare only within one version: a step across a break is the ruler's doing",
            f"Showing the last {len(stretches)} versions" * (len(history) > len(stretches)),
            f"Showing {len(styles)} of {len(every):,} systems" * (len(every) > len(styles)),
        ),
    )
