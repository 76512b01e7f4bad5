"""Points and a fitted surface in three dimensions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from . import svg
from .plot import MOST_DOTS
from .scales import span_of


def _project(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
    """The unit cube, seen from above its corner at the origin."""
    x, y, z = np.asarray(x), np.asarray(y), np.asarray(z)
    return 195.0 + 185 * x - 125 * y, 320.0 - 45 * x - 70 * y - 170 * z


def scatter_3d(title: str, labels: Sequence[str], cloud: Floats, mesh: Floats) -> str:
    """`cloud` is (3, n); `mesh` is (3, k, k), the surface over a grid."""
    spans = [span_of(np.append(cloud[axis], mesh[axis])) for axis in range(3)]

    def seen(values: Floats) -> tuple[Floats, Floats]:
        return _project(*(span.place(v, 0, 1) for span, v in zip(spans, values, strict=True)))

    def wire(xs: Floats, ys: Floats, colour: str) -> str:
        return svg.element("polyline", points=svg.points(xs, ys), fill="none", stroke=colour)

    body = []
    for axis, span in enumerate(spans):
        for value, label in span.ticks(4):
            t = float(span.place(value, 0, 1))
            # Each tick's line crosses the floor and a back wall, from where its label stands.
            path = [
                ([t, t, t], [0.0, 1, 1], [0.0, 0, 1]),
                ([0.0, 1, 1], [t, t, t], [0.0, 0, 1]),
                ([0.0, 1, 1], [1.0, 1, 0], [t, t, t]),
            ][axis]
            xs, ys = _project(*path)
            dx, dy, anchor = [(4, 13, "start"), (-4, 13, "end"), (-5, 4, "end")][axis]
            body += [
                wire(xs, ys, svg.GRID),
                svg.text(xs[0] + dx, ys[0] + dy, label, anchor, size=11),
            ]
    body.append(wire(*_project([0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 0, 0]), svg.MUTED))
    body.append(svg.dots(*seen(cloud[:, :MOST_DOTS]), svg.BLUE, 4, "0.4"))
    xs, ys = seen(mesh)
    body += [wire(x, y, svg.RED) for x, y in zip([*xs, *xs.T], [*ys, *ys.T], strict=True)]
    body += [
        svg.text(310, 335, labels[0], "middle", 190, turn=-14, fill=svg.INK),
        svg.text(100, 318, labels[1], "middle", 150, turn=29, fill=svg.INK),
        svg.text(16, 165, labels[2], "middle", 180, turn=-90, fill=svg.INK),
    ]
    return svg.frame(title, body, 365)
