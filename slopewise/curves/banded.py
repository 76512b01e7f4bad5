"""Penalised least squares for one fine grid. Only neighbours share rows, so it is banded."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..model.grids import Axis, Effect, Interpolation

# The pull of each knot towards zero, beside a pull of 1 towards each neighbour.
ANCHOR = 0.02


@dataclass(frozen=True, eq=False)
class FineEffect(Effect):
    # Of its penalty.
    strength: float
    # At each place, over the dispersion. A map has none.
    variance: Floats | None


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


def solve(summed: Floats, band: Floats, right: Floats | None = None) -> Floats:
    """The flat grid, from `products` and a multiple of `penalty`; or for another `right` side."""
    system = np.add(summed[:-1], band, order="F")
    if len(band) == 1:
        return np.asarray(summed[1] / system[0])
    from scipy.linalg import solveh_banded

    right = summed[-1] if right is None else right
    return np.asarray(solveh_banded(system, right, True, lower=True, check_finite=False))


def fine_effect(axes: list[Axis], strength: float, summed: Floats) -> FineEffect:
    """Solved from its `products`."""
    band, variance = strength * penalty(axes), None
    if axes[0].slots:
        variance = 1 / (summed[0] + band[0])
    elif not axes[1:]:
        variance = solve(summed, band, np.eye(axes[0].size)).diagonal().copy()
    grid = solve(summed, band).reshape([axis.size for axis in axes])
    return FineEffect(axes, grid, strength, variance)
