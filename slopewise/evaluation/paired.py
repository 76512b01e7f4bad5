"""The noise in a difference between two models' errors on the same rows."""

import numpy as np

from ..core.arrays import Floats, Ints


def paired_error(change: Floats, rows: Ints | Floats) -> float:
    """The standard error of the change in MSE, from each block's change in summed squares.

    `rows` is each block's count of rows, or their summed sample weight.
    """
    left = change - rows * change.sum() / rows.sum()
    return float(np.sqrt(left @ left * len(rows) / (len(rows) - 1)) / rows.sum())
