"""Kernel ridge with a length scale for each input.

The coefficients minimise  Σ w (z - k(x, centres) coef)² + penalty × coef' K coef.
"""

import math

import numpy as np
from scipy import linalg

from ..core.arrays import Floats
from ..model.remainder import RUN, Kernel, matern
from .length_scales import tuned

# The rows of a patch, and the patches, that choose the length scales. Larger ones gain nothing.
TUNING_ROWS, TUNING_PATCHES = 300, 10
# Time grows with the rows times the square of the centres.
MOST_CENTRES, MOST_KERNEL_ROWS = 3000, 16_000
# Centres × inputs, which then take 5 MB of the file. A wide table loses less by having fewer
# centres than by having fewer inputs.
MOST_CENTRE_CELLS, CENTRE_DECIMALS = 750_000, 3


def _exact(x: Floats, z: Floats, weight: Floats, penalty: float) -> Floats:
    covariance = matern(x, x) + np.diag(penalty / weight)
    return np.asarray(linalg.cho_solve(linalg.cho_factor(covariance), z))


def _nystroem(x: Floats, z: Floats, weight: Floats, penalty: float, centres: Floats) -> Floats:
    gram, moment = penalty * matern(centres, centres), np.zeros(len(centres))
    for start in range(0, len(x), RUN):
        run = slice(start, start + RUN)
        root = np.sqrt(weight[run])
        columns = matern(x[run], centres)
        columns *= root[:, None]
        # SciPy's dsyrk would keep other threads waiting.
        gram += np.dot(columns.T, columns)
        moment += (root * z[run]) @ columns
    # Centres that coincide make the system singular.
    gram[np.diag_indices_from(gram)] += 1e-11 * gram.diagonal().max()
    return np.asarray(linalg.cho_solve(linalg.cho_factor(gram), moment))


def fit_kernel(x: Floats, z: Floats, weight: Floats, effort: float) -> tuple[Kernel, Floats]:
    """With its centres: the first of the rows, which come in a random order."""
    x, z, weight = (each[: int(effort * MOST_KERNEL_ROWS)] for each in (x, z, weight))
    count = min(int(math.sqrt(effort) * MOST_CENTRES), MOST_CENTRE_CELLS // x.shape[1])
    centres = x[:count].round(CENTRE_DECIMALS)
    scales, penalty = tuned(x, z, TUNING_ROWS, math.ceil(effort * TUNING_PATCHES))
    if len(centres) == len(x):
        return Kernel(scales, _exact(centres * scales, z, weight, penalty)), centres
    # Few centres must each reach further. A Matérn 3/2 process keeps its fine detail if its
    # variance grows with the cube of its length scales.
    reach = math.sqrt(len(x) / len(centres))
    scales, penalty = scales / reach, penalty / reach**3
    return Kernel(scales, _nystroem(x * scales, z, weight, penalty, centres * scales)), centres
