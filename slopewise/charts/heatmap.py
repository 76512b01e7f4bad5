"""A grid of signed values as colours."""

import math
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats
from ..core.text import number
from . import svg

LABEL_ROOM, SIZE = 96, 11


def _colour(share: float) -> str:
    """Red at -1, white at 0, blue at 1."""
    full = bytes.fromhex((svg.BLUE if share > 0 else svg.RED)[1:])
    return "#" + bytes(round(255 + (part - 255) * min(abs(share), 1)) for part in full).hex()


def heatmap(
    title: str,
    xs: Sequence[str],
    ys: Sequence[str],
    values: Floats,
    x_label: str = "",
    y_label: str = "",
    legend: str = "",
) -> str:
    """`values` is (len(ys), len(xs)), first row on top. NaN is grey; labels thin out to fit."""
    reach = float(np.abs(np.nan_to_num(values)).max()) or 1.0
    widest_x, widest_y = (
        min(max(svg.text_width(label, SIZE) for label in labels), LABEL_ROOM) for labels in (xs, ys)
    )
    left, top = widest_y + (30 if y_label else 14), 56
    width, height = (svg.WIDTH - 14 - left) / len(xs), min(28, 290 / len(ys))
    bottom = top + height * len(ys)
    cells = "".join(
        f'<path fill="{svg.GRID if math.isnan(value) else _colour(value / reach)}" '
        f'd="M{column} {row}h1v1h-1"/>'
        for row, line in enumerate(values.tolist())
        for column, value in enumerate(line)
    )
    stretch = f"translate({left:.1f} {top}) scale({width:.3f} {height:.3f})"
    body = [svg.element("g", cells, transform=stretch, shape_rendering="crispEdges")]
    for row in range(0, len(ys), math.ceil(13 / height)):
        y = top + height * (row + 0.5) + 4
        body.append(svg.text(left - 5, y, ys[row], "end", LABEL_ROOM, SIZE))
    upright = widest_x > width - 4
    for column in range(0, len(xs), math.ceil(13 / width)):
        x = left + width * (column + 0.5)
        if upright:
            body.append(svg.text(x + 4, bottom + 5, xs[column], "end", LABEL_ROOM, SIZE, -90))
        else:
            body.append(svg.text(x, bottom + 15, xs[column], "middle", LABEL_ROOM, SIZE))
    foot = bottom + (widest_x + 10 if upright else 22) + 16 * bool(x_label)
    key = 14 + svg.text_width(number(-reach, 2))
    body += [svg.box(key + 8 * n, 31, key + 8 * n + 8, 43, _colour(n / 5 - 1)) for n in range(11)]
    body += [
        svg.text(key - 4, 41, number(-reach, 2), "end"),
        svg.text(key + 92, 41, f"{number(reach, 2, '+')} {legend}", room=svg.WIDTH - key - 100),
        svg.text((left + svg.WIDTH) / 2, foot - 6, x_label, "middle", 280, fill=svg.INK),
        svg.text(
            14, (top + bottom) / 2, y_label, "middle", bottom - top + 20, turn=-90, fill=svg.INK
        ),
    ]
    return svg.frame(title, body, foot + 4)
