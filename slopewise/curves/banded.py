"""Penalised least squares for one fine grid. Only neighbours share rows, so it is banded."""

import math

import numpy as np

from ..core.arrays import Floats
from ..model.grids import Axis, Interpolation

# The pull of each knot towards zero, beside a pull of 1 towards each neighbour.
ANCHOR = 0.02
# A curve of so few places is solved as a dense matrix, which spares the time to load SciPy.
FEW_PLACES = 64


def _band_shape(shape: tuple[int, ...], levels: bool) -> tuple[int, int]:
    return 1 if levels else 2 + sum(shape[1:]), math.prod(shape)


def products(located: Interpolation, residual: Floats, weight: Floats) -> Floats:
    """The lower band of X'WX, with X'Wr as one more row."""
    depth, size = _band_shape(located.shape, len(located.index) == 1)
    a, b = np.triu_indices(len(located.index))
    one, other = located.index[a], located.index[b]
    where = np.abs(other - one) * size + np.minimum(one, other)
    amounts = located.share[a] * located.share[b] * weight
    sums = np.bincount(where.ravel(), amounts.ravel(), depth * size).reshape(depth, size)
    return np.vstack([sums, located.sums(weight * residual).ravel()])


def penalty(axes: list[Axis]) -> Floats:
    """Levels and missing values shrink towards zero, and knots towards their neighbours."""
    shape = tuple(axis.size for axis in axes)
    band = np.zeros(_band_shape(shape, bool(axes[0].slots)))
    band[0] = 1
    if axes[0].knots:
        known = np.arange(band.shape[1]).reshape(shape)[(slice(-1),) * len(shape)]
        band[0, known] = ANCHOR
        for way, stride in zip((known.T, known), (1, *shape[1:]), strict=False):
            near = way[:-1].ravel()
            band[0, near] += 1
            band[0, near + stride] += 1
            band[stride, near] = -1
    return band


def _dense(band: Floats) -> Floats:
    """The matrix of a curve's two diagonals."""
    return np.asarray(np.diag(band[0]) + np.diag(band[1, :-1], 1) + np.diag(band[1, :-1], -1))


def solve(summed: Floats, band: Floats) -> Floats:
    """The flat grid, from `products` and a multiple of `penalty`."""
    system = np.add(summed[:-1], band, order="F")
    if len(band) == 1:
        return np.asarray(summed[1] / system[0])
    if len(band) == 2 and band.shape[1] <= FEW_PLACES:
        return np.asarray(np.linalg.solve(_dense(system), summed[-1]), float)
    from scipy.linalg import solveh_banded

    return np.asarray(solveh_banded(system, summed[-1], True, lower=True, check_finite=False))


def inverse_diagonal(summed: Floats, band: Floats) -> Floats:
    """Of the matrix that `solve` inverts: a curve's posterior variances over the dispersion."""
    system = summed[:-1] + band
    return np.array(np.linalg.inv(_dense(system)).diagonal() if len(band) > 1 else 1 / system[0])
