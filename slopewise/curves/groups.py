"""Under split.group, rows of one group share an error that says nothing about a new group.

Left alone, a curve along any feature that is constant within groups would learn those errors.
"""

import numpy as np

from ..core.arrays import Floats, Ints
from .basis import Singles


def whiten(
    scaled: Singles, root_weight: Floats, starts: Ints, ratio: float, power: float = -0.5
) -> Singles:
    """Rows already scaled by `root_weight`, times that power of their covariance.

    Each run of rows from `starts` has a random intercept, with `ratio` times a row's variance.
    """
    if not ratio:
        return scaled
    mass = np.add.reduceat(root_weight**2, starts)
    means = np.add.reduceat(scaled * root_weight, starts, axis=-1) / mass
    change = means * ((1 + ratio * mass) ** power - 1)
    by_row = np.repeat(change, np.diff(starts, append=len(root_weight)), axis=-1)
    return np.asarray(scaled + by_row * root_weight, np.float32)


def group_ratio(starts: Ints, response: Floats, residual: Floats, weight: Floats) -> float:
    """The variance between groups over that within them.

    The first is the response's, not the residuals': curves can hide a group's error from those.
    """
    count, rows = len(starts), len(response)
    if not 1 < count < rows:
        return 0.0
    mass = np.add.reduceat(weight, starts) + 1e-30

    def squares(x: Floats) -> tuple[float, float]:
        x = x - np.average(x, weights=weight)
        between = float(np.sum(np.add.reduceat(weight * x, starts) ** 2 / mass))
        return between, (float(weight @ x**2) - between) / (rows - count)

    (between, spread), (_, noise) = squares(response), squares(residual)
    return max(between - count * spread, 0) / float(mass.sum()) / max(noise, 1e-4)
