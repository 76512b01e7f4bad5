"""Lines, dots and columns on two numeric axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from . import svg
from .scales import Span, span_of

MOST_DOTS = 1200


@dataclass(frozen=True)
class Series:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: str = svg.BLUE


class Line(Series):
    """Joins its points."""


class Guide(Series):
    """A dashed line to compare with."""


class Dots(Series):
    """MOST_DOTS are drawn, evenly spread over the rows, and the few that lie furthest out."""


class Columns(Series):
    """A histogram: `x` holds the edges, one more than `y`."""


class Strip(Series):
    """Where the data lies: a low histogram along the foot, outside the y scale."""


def horizontal(y: float, label: str = "") -> Guide:
    return Guide([-np.inf, np.inf], [y, y], label, svg.MUTED)


def vertical(x: float, label: str = "", colour: str = svg.MUTED) -> Guide:
    return Guide([x, x], [-np.inf, np.inf], label, colour)


def _draw(series: Series, x: Floats, y: Floats, floor: float) -> str:
    if isinstance(series, Columns | Strip):
        heights = np.asarray(series.y, float)
        strip = isinstance(series, Strip)
        tops = floor - 22 * heights / (heights.max() or 1) if strip else y
        shade = {"opacity": "0.3" if strip else "0.85"}
        return "".join(
            svg.box(
                left, min(top, floor - 1), max(right - 0.5, left + 1), floor, series.colour, **shade
            )
            for left, right, top, height in zip(x, x[1:], tops, heights, strict=False)
            if height > 0
        )
    known = ~np.isnan(x + y)
    x, y = x[known], y[known]
    if isinstance(series, Dots):
        even = np.linspace(0, len(x) - 1, min(len(x), MOST_DOTS)).astype(int)
        ends = [
            order[cut] for order in map(np.argsort, (x, y)) for cut in (slice(5), slice(-5, None))
        ]
        shown = np.unique(np.concatenate([even, *ends]))
        size, opacity = (7, "0.9") if len(x) < 40 else (4, "0.4")
        return svg.dots(x[shown].tolist(), y[shown].tolist(), series.colour, size, opacity)
    style = {"stroke_dasharray": "5 4"} if isinstance(series, Guide) else {"stroke_width": 2}
    path = svg.points(x.tolist(), y.tolist())
    return svg.element("polyline", points=path, fill="none", stroke=series.colour, **style)


def _legend(series: Sequence[Series]) -> tuple[list[str], float]:
    """The entries, wrapped under the title, and the height where they end."""
    entries: list[str] = []
    x, y = 8.0, 22.0
    for each in series:
        if each.label:
            width = min(svg.text_width(each.label), 170) + 28
            x, y = (8.0, y + 15) if not entries or x + width > svg.WIDTH else (x, y)
            dashes = "4 3" if isinstance(each, Guide) else "none"
            style = {"stroke_width": 2, "stroke_dasharray": dashes}
            entries.append(svg.line(x, y - 4, x + 12, y - 4, each.colour, **style))
            entries.append(svg.text(x + 16, y, each.label, room=170))
            x += width
    return entries, y


def plot(
    title: str,
    x_label: str,
    y_label: str,
    series: Sequence[Series],
    log_x: bool = False,
    log_y: bool = False,
    y_span: Span | None = None,
) -> str:
    """Later series are drawn on top. Values beyond `y_span` sit on its edge."""
    across = span_of(np.concatenate([np.ravel(each.x) for each in series]), log_x)
    heights = np.concatenate([np.ravel(each.y) for each in series if not isinstance(each, Strip)])
    up = y_span or span_of(heights, log_y)
    if any(isinstance(each, Columns) for each in series):
        up = Span(0, up.high)
    body, top = _legend(series)
    top, bottom = top + 10, top + svg.HEIGHT - 62
    left = 28 + max((svg.text_width(label) for _, label in up.ticks()), default=0)
    right = svg.WIDTH - 18
    floor = bottom - 24 * any(isinstance(each, Strip) for each in series)
    for value, label in up.ticks():
        y = float(up.place(value, floor, top))
        body += [svg.line(left, y, right, y, svg.GRID), svg.text(left - 5, y + 4, label, "end")]
    crowded = any(len(label) > 6 for _, label in across.ticks())
    for value, label in across.ticks(3 if crowded else 6):
        x = float(across.place(value, left, right))
        body += [svg.line(x, top, x, bottom, svg.GRID), svg.text(x, bottom + 15, label, "middle")]
    for each in series:
        xs = np.clip(across.place(each.x, left, right), left, right)
        body.append(_draw(each, xs, np.clip(up.place(each.y, floor, top), top, floor), bottom))
    body += [
        svg.line(left, bottom, right, bottom, svg.MUTED),
        svg.text((left + right) / 2, bottom + 32, x_label, "middle", right - left, fill=svg.INK),
        svg.text(14, (top + bottom) / 2, y_label, "middle", bottom - top, turn=-90, fill=svg.INK),
    ]
    return svg.frame(title, body, bottom + 40)


def histogram(values: Floats, bins: int = 40) -> tuple[Floats, Floats]:
    """Edges and counts. Whole numbers in a short range get a bin each."""
    values = values[np.isfinite(values)]
    span = span_of(values, margin=0)
    if span.high - span.low <= bins and np.all(values == np.round(values)):
        edges = np.arange(round(span.low) - 0.5, round(span.high) + 1)
    else:
        edges = np.linspace(span.low, span.high, min(bins, 4 + round(len(values) ** 0.5)) + 1)
    return edges, np.histogram(values, edges)[0].astype(float)
