"""One horizontal bar for each name."""

from collections.abc import Sequence

from ..core.text import number
from . import svg
from .scales import span_of

STEP = 20


def bars(
    title: str, x_label: str, labels: Sequence[str], values: Sequence[float], reach: float = 0
) -> str:
    """From zero, in the order given, on a scale that goes at least to `reach`."""
    across = span_of([0, reach, *values])
    left = 14 + min(max(map(svg.text_width, labels), default=0), 160)
    right = svg.WIDTH - 14 - max((svg.text_width(number(value)) for value in values), default=0)
    top, bottom = 30, 30 + STEP * len(labels)
    zero = float(across.place(0, left, right))
    body = []
    for row, (label, value) in enumerate(zip(labels, values, strict=True)):
        y, end = top + STEP * row, float(across.place(value, left, right))
        body += [
            svg.box(zero, y + 3, end, y + STEP - 3, svg.BLUE if value >= 0 else svg.RED),
            svg.text(left - 6, y + 14, label, "end", 160, fill=svg.INK),
            svg.text(svg.WIDTH - 8, y + 14, number(value), "end"),
        ]
    body += [
        svg.line(zero, top, zero, bottom, svg.MUTED),
        svg.text(svg.WIDTH / 2, bottom + 18, x_label, "middle", svg.WIDTH - 20, fill=svg.INK),
    ]
    return svg.frame(title, body, bottom + 28)
