"""Smooths too fine for the dense design: thousands of levels, a jagged curve, a map."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from ..model.grids import Axis, Interpolation, along, crossed, locate
from .banded import penalty, products, solve
from .basis import Bases, MarginalBasis, knots_of
from .sample import TrainingSample

# The finest curve, and the finest side of a map, whose banded solve grows with its fourth power.
CURVE_STEPS, MAP_STEPS = 512, 80
# Only the leading numbers are tried: their curves and a few maps, if z-scores pass AGREEMENT.
LEADING_NUMBERS, MOST_MAPS, AGREEMENT = 10, 3, 4
# A penalty's strength, in rows, starts here and walks by this factor, within these bounds.
FIRST_STRENGTH, STRIDE, WEAKEST, STRONGEST = 4.0, 2.5, 0.01, 1e3


@dataclass(frozen=True, eq=False)
class FineSmooth:
    axes: list[Axis]
    located: Interpolation
    # Of the penalty.
    strength: float
    # Each row's effect as fitted without its fold. Other terms are fitted beside this, so they
    # are never judged on rows that the smooth has learned by heart.
    out_of_fold: Floats


def _finer(axis: Axis, sample: TrainingSample, steps: int) -> Axis:
    """It keeps the coarse knots, so that a coarse grid adds to it exactly."""
    if axis.slots:
        return replace(axis, slots=list(range(len(axis.slots))))
    column = sample.rows.values[axis.feature]
    known = np.clip(column[~np.isnan(column)], axis.knots[0], axis.knots[-1])
    fine = knots_of(np.sort(known), steps, steps + 1)
    # Each coarse knot takes the place of the next fine one.
    fine = np.delete(fine, np.searchsorted(fine, axis.knots))
    return replace(axis, knots=np.union1d(fine, axis.knots).tolist())


def _blank(bases: Bases, sample: TrainingSample) -> FineSmooth:
    rows = len(sample.rows)
    steps = min(int(0.6 * rows**0.5), MAP_STEPS) if bases[1:] else min(rows // 8, CURVE_STEPS)
    axes = [_finer(basis.axis, sample, steps) for basis in bases]
    return FineSmooth(axes, locate(axes, sample.rows.values), FIRST_STRENGTH, np.zeros(rows))


def refit(smooth: FineSmooth, residual: Floats, weight: Floats, folds: list[slice]) -> FineSmooth:
    """Walk the penalty's strength up or down while the out-of-fold error falls."""
    located, band = smooth.located, penalty(smooth.axes)
    held = [products(located.take(fold), residual[fold], weight[fold]) for fold in folds]
    total = sum(held)
    rest = [np.subtract(total, part, out=part) for part in held]

    def attempt(strength: float) -> tuple[float, FineSmooth]:
        grids = zip(folds, (solve(part, strength * band) for part in rest), strict=True)
        out_of_fold = np.concatenate([located.take(fold).read(grid) for fold, grid in grids])
        error = float(weight @ (residual - out_of_fold) ** 2)
        return error, replace(smooth, strength=strength, out_of_fold=out_of_fold)

    error, best = attempt(smooth.strength)
    for factor in (STRIDE, 1 / STRIDE):
        while WEAKEST < best.strength * factor < STRONGEST:
            new_error, new = attempt(best.strength * factor)
            if new_error >= error * (1 - 1e-4):
                break
            error, best = new_error, new
        if best.strength != smooth.strength:
            break
    return best


def _agreement(located: Interpolation, gradient: Floats, folds: list[slice]) -> float:
    """A z-score for whether rows of one cell err alike although their folds differ."""

    def across_folds(amounts: Floats) -> float:
        """The sum of products of two rows of one cell and different folds."""
        cell, size = located.corner, math.prod(located.shape)
        sums = np.array([np.bincount(cell[fold], amounts[fold], size) for fold in folds])
        return float(np.sum(sums.sum(axis=0) ** 2) - np.sum(sums**2))

    return across_folds(gradient) / math.sqrt(2 * max(across_folds(gradient**2), 0) + 1e-30)


def find_fine(
    bases: list[MarginalBasis],
    known: list[FineSmooth],
    sample: TrainingSample,
    residual: Floats,
    weight: Floats,
    most_maps: int,
) -> list[FineSmooth]:
    """New ones that lower the out-of-fold error. `bases` come most important first."""
    taken = [smooth.axes[0].feature for smooth in known]
    crowded = [basis for basis in bases if basis.crowded and basis.axis.feature not in taken]
    numbers = [basis for basis in crowded if basis.axis.knots][:LEADING_NUMBERS]
    located = {basis: along(basis.axis, sample.rows.values) for basis in numbers}
    scores = {
        (a, b): _agreement(crossed(located[a], located[b]), weight * residual, sample.folds)
        for a, b in itertools.combinations(numbers, 2)
    }
    maps = [two for two in sorted(scores, key=lambda two: -scores[two]) if scores[two] > AGREEMENT]
    singles = [(basis,) for basis in crowded if basis.axis.slots or basis in numbers]
    found = []
    for group in [*maps[: min(MOST_MAPS, most_maps)], *singles]:
        smooth, curve = _blank(group, sample), len(group) == 1 and group[0].axis.knots
        if curve and _agreement(smooth.located, weight * residual, sample.folds) < AGREEMENT:
            continue
        smooth = refit(smooth, residual, weight, sample.folds)
        gain = weight * (residual**2 - (residual - smooth.out_of_fold) ** 2)
        # A map is the best of many, so it must gain two standard errors.
        if gain.sum() > (2 * np.sqrt(gain @ gain) if group[1:] else 0):
            found.append(smooth)
            residual = residual - smooth.out_of_fold
    return found
