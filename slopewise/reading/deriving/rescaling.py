"""Whether a derived column only shifts or rescales its source, judged from every row."""

import numpy as np

from ...core.arrays import Floats

# Of the derived column's range, and of its size: room for rounding and no more.
_RANGE_SLACK, _SIZE_SLACK = 1e-9, 1e-14


def line_ends(points: Floats) -> Floats | None:
    """The outermost of (2, n) points that lie on one line and have gaps together; else None.

    The ends of several parts, side by side, are such points again.
    """
    gaps = np.isnan(points)
    if (gaps[0] != gaps[1]).any():
        return None
    x, y = points = points[:, ~gaps[0]] if gaps.any() else points
    if not len(x):
        return points
    ends = points[:, [x.argmin(), x.argmax()]]
    with np.errstate(all="ignore"):
        run, rise = ends[:, 1] - ends[:, 0]
        line = ends[1, 0] + (x - ends[0, 0]) * (rise / run if run else 0)
        slack = _RANGE_SLACK * abs(rise) + _SIZE_SLACK * np.abs(ends[1]).max()
        return ends if np.abs(y - line).max() <= slack else None


def is_rescaling(ends_by_part: list[Floats | None]) -> bool:
    known = [ends for ends in ends_by_part if ends is not None]
    ends = line_ends(np.hstack(known)) if known and len(known) == len(ends_by_part) else None
    return ends is not None and ends.size > 0 and bool(ends[1, 0] != ends[1, 1])
