"""Grids too fine for the dense design: many levels, a fine curve, a map.

Each is a banded system of its own, with a penalty chosen by cross-validation.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solveh_banded

from ..core.arrays import Floats
from ..model.features import Values
from ..model.grids import Axis
from .cells import Cells, locate
from .sides import Side, knots_of

MOST_STEPS = {1: 512, 2: 80}
STEP = 2.5
KAP = 0.02
FS = 0.6


@dataclass(frozen=True, eq=False)
class Detail:
    sides: tuple[Side, ...]
    axes: list[Axis]
    cells: Cells
    strength: float
    # Each row's effect as fitted without its fold.
    unseen: Floats


def detail_of(sides: tuple[Side, ...], values: Values) -> Detail:
    """Its axes keep the sides' knots, so that a coarse grid adds to it exactly."""
    axes = []
    for side in sides:
        axis, column = side.axis, values[side.axis.feature]
        if axis.slots:
            axes.append(replace(axis, slots=list(range(len(axis.slots)))))
            continue
        steps = min(
            int(FS * len(column) ** 0.5 if sides[1:] else len(column) / 8), MOST_STEPS[len(sides)]
        )
        fine = knots_of(np.sort(column[~np.isnan(column)]), steps)
        # Each coarse knot takes the place of a fine one.
        fine = np.delete(fine, np.searchsorted(fine, axis.knots))
        axes.append(replace(axis, knots=np.union1d(fine, axis.knots).tolist()))
    return Detail(sides, axes, locate(axes, values), 4.0, np.zeros(len(column)))


def _band(shape: tuple[int, ...], levels: bool) -> tuple[int, int]:
    return 1 if levels else 2 + sum(shape[1:]), math.prod(shape)


def products(cells: Cells, residual: Floats, weight: Floats) -> Floats:
    """The lower band of X'WX, with X'Wr as one more row."""
    depth, size = _band(cells.shape, len(cells.index) == 1)
    a, b = np.triu_indices(len(cells.index))
    low = np.minimum(cells.index[a], cells.index[b])
    where = np.abs(cells.index[b] - cells.index[a]) * size + low
    amounts = cells.share[a] * cells.share[b] * weight
    out = np.bincount(where.ravel(), amounts.ravel(), (depth + 1) * size).reshape(-1, size)
    out[-1] = cells.sums(weight * residual).ravel()
    return out


def penalty(axes: list[Axis]) -> Floats:
    """Banded. Levels shrink towards zero, and knots mostly towards their neighbours."""
    shape = tuple(axis.size for axis in axes)
    band = np.zeros(_band(shape, bool(axes[0].slots)))
    if axes[0].slots:
        return band + 1
    band[0] = KAP
    known = np.arange(band.shape[1]).reshape(shape)[(slice(-1),) * len(shape)]
    for way, stride in zip((known.T, known), (1, *shape[1:]), strict=False):
        near = way[:-1].ravel()
        band[0, near] += 1
        band[0, near + stride] += 1
        band[stride, near] = -1
    band[0, band[0] == KAP] = 1
    return band


def solve(summed: Floats, band: Floats) -> Floats:
    if len(band) == 1:
        return np.asarray(summed[1] / (summed[0] + band[0]))
    system = np.add(summed[:-1], band, order="F")
    return np.asarray(solveh_banded(system, summed[-1], True, lower=True, check_finite=False))


def tune(
    detail: Detail, residual: Floats, weight: Floats, folds: list[slice], search: bool = True
) -> Detail:
    """Walk the penalty's strength up or down while the out-of-fold error falls."""
    cells, band = detail.cells, penalty(detail.axes)
    held = [products(cells.take(fold), residual[fold], weight[fold]) for fold in folds]
    total = sum(held)
    rest = [np.subtract(total, part, out=part) for part in held]

    def attempt(strength: float) -> tuple[float, Detail]:
        grids = (solve(part, strength * band) for part in rest)
        unseen = np.concatenate([cells.take(f).read(g) for f, g in zip(folds, grids, strict=True)])
        return weight @ (residual - unseen) ** 2, replace(detail, strength=strength, unseen=unseen)

    error, best = attempt(detail.strength)
    for factor in (STEP, 1 / STEP) if search else ():
        while 0.01 < best.strength * factor < 1e4:
            new_error, new = attempt(best.strength * factor)
            if new_error > error * (1 - 1e-4):
                break
            error, best = new_error, new
        if best.strength != detail.strength:
            break
    return best


def candidates(
    sides: list[Side], pull: Floats, folds: list[slice]
) -> list[tuple[float, tuple[Side, ...]]]:
    """Curves and pairs where rows of different folds that lie close together err alike."""
    fold = np.repeat(np.arange(len(folds)), [each.stop - each.start for each in folds])
    places = {s: s.cells.index[0] + s.cells.share[1] for s in sides}
    scored = []
    for group in [*itertools.combinations(sides, 1), *itertools.combinations(sides, 2)]:
        if group[1:]:
            cell = places[group[0]].astype(int) * group[1].axis.size + places[group[1]].astype(int)
        else:
            cell = (8 * places[group[0]]).astype(int)
        size = (cell.max() + 1) * len(folds)
        sums, squares = (
            np.bincount(cell * len(folds) + fold, amounts, size).reshape(-1, len(folds))
            for amounts in (pull, pull**2)
        )
        agree, variance = ((x.sum(axis=1) ** 2).sum() - (x**2).sum() for x in (sums, squares))
        scored.append((agree / np.sqrt(2 * max(variance, 0) + 1e-30), group))
    return sorted(scored, key=lambda each: -each[0])
