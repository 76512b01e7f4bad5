"""What makes a cell wild: so far from the rest of its column that it alone decides a fit."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats

# A cell is wild if it lies this many times the range of the others beyond them.
WILD_GAP = 5
# More such cells than this are a kind of row, and no slip.
MOST_WILD = 3
# With fewer distinct values, a column has no range to judge by.
FEWEST_RANGE_VALUES = 15


def is_wild(cells: ArrayLike, low: float, high: float) -> Bools:
    """Where the others are `low` to `high`."""
    beyond = np.maximum(np.subtract(low, cells), np.subtract(cells, high))
    return np.asarray(beyond > WILD_GAP * (high - low))


def may_be_wild(sample: Floats, lowest: float, highest: float) -> bool:
    """A column's ends, judged from a sample of it, whose range is no wider than the column's."""
    values = np.sort(sample)
    if np.count_nonzero(np.diff(values)) < FEWEST_RANGE_VALUES:
        return False
    return bool(is_wild([lowest, highest], values[MOST_WILD], values[-1 - MOST_WILD]).any())
