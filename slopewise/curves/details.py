"""Effects too fine for the dense design: thousands of levels, a jagged curve, a map."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints
from ..model.grids import Axis
from .bands import penalty, products, solve
from .cells import Cells, locate
from .sample import Lesson
from .sides import Side, knots_of

CURVE_STEPS, MAP_STEPS = 512, 80
MOST_TRIED, MOST_NUMBERS = 3, 10
STRIDE, WEAKEST, STRONGEST = 2.5, 0.01, 1e3


@dataclass(frozen=True, eq=False)
class Detail:
    sides: tuple[Side, ...]
    axes: list[Axis]
    cells: Cells
    # Of the penalty.
    strength: float
    # Each row's effect as fitted without its fold. Other terms are fitted beside this, so they
    # are never judged on rows that the detail has learned by heart.
    unseen: Floats


def _finer(axis: Axis, lesson: Lesson, steps: int) -> Axis:
    """It keeps the coarse knots, so that a coarse grid adds to it exactly."""
    if axis.slots:
        return replace(axis, slots=list(range(len(axis.slots))))
    column = lesson.values[axis.feature]
    known = np.clip(column[~np.isnan(column)], axis.knots[0], axis.knots[-1])
    fine = knots_of(np.sort(known), steps)
    fine = np.delete(fine, np.searchsorted(fine, axis.knots))
    return replace(axis, knots=np.union1d(fine, axis.knots).tolist())


def _blank(sides: tuple[Side, ...], lesson: Lesson) -> Detail:
    rows = len(lesson.y)
    steps = min(int(0.6 * rows**0.5), MAP_STEPS) if sides[1:] else min(rows // 8, CURVE_STEPS)
    axes = [_finer(side.axis, lesson, steps) for side in sides]
    return Detail(sides, axes, locate(axes, lesson.values), 4.0, np.zeros(rows))


def refit(
    detail: Detail, residual: Floats, weight: Floats, folds: list[slice], tune: bool
) -> Detail:
    """With `tune`, walk the penalty's strength up or down while the out-of-fold error falls."""
    cells, band = detail.cells, penalty(detail.axes)
    held = [products(cells.take(fold), residual[fold], weight[fold]) for fold in folds]
    total = sum(held)
    rest = [np.subtract(total, part, out=part) for part in held]

    def attempt(strength: float) -> tuple[float, Detail]:
        grids = (solve(part, strength * band) for part in rest)
        unseen = np.concatenate([cells.take(f).read(g) for f, g in zip(folds, grids, strict=True)])
        error = float(weight @ (residual - unseen) ** 2)
        return error, replace(detail, strength=strength, unseen=unseen)

    error, best = attempt(detail.strength)
    for factor in (STRIDE, 1 / STRIDE) if tune else ():
        while WEAKEST < best.strength * factor < STRONGEST:
            new_error, new = attempt(best.strength * factor)
            if new_error >= error * (1 - 1e-4):
                break
            error, best = new_error, new
        if best.strength != detail.strength:
            break
    return best


def _agreement(cell: Ints, pull: Floats, folds: list[slice]) -> float:
    """A z-score for whether rows of one cell err alike although their folds differ."""
    size = int(cell.max()) + 1
    agree, variance = (
        float(np.sum(sums.sum(axis=0) ** 2) - np.sum(sums**2))
        for amounts in (pull, pull**2)
        for sums in [np.array([np.bincount(cell[fold], amounts[fold], size) for fold in folds])]
    )
    return float(agree / np.sqrt(2 * max(variance, 0) + 1e-30))


def _promising(sides: list[Side], lesson: Lesson, pull: Floats) -> list[tuple[Side, ...]]:
    """Categories, then numbers and pairs of them, whose rows err like their neighbours."""
    levels: dict[tuple[Side, ...], Ints] = {
        (side,): lesson.values[side.axis.feature] for side in sides if side.axis.slots
    }
    numbers = [side for side in sides if side.axis.knots][:MOST_NUMBERS]
    fine: dict[tuple[Side, ...], Ints] = {
        (side,): (8 * (side.cells.index[0] + side.cells.share[1])).astype(int) for side in numbers
    }
    for a, b in itertools.combinations(numbers, 2):
        fine[a, b] = a.cells.index[0] * b.axis.size + b.cells.index[0]
    found = []
    # Numbers and their pairs are many, so they need a higher score.
    for cells, least in ((levels, 1), (fine, 4)):
        scores = {group: _agreement(cell, pull, lesson.folds) for group, cell in cells.items()}
        ranked = sorted(scores, key=lambda group: -scores[group])[:MOST_TRIED]
        found += [group for group in ranked if scores[group] > least]
    return found


def find_details(
    sides: list[Side], known: list[Detail], lesson: Lesson, residual: Floats, weight: Floats
) -> list[Detail]:
    """New ones that lower the out-of-fold error. `sides` come most important first."""
    found, taken = [], [set(detail.sides) for detail in known]
    for group in _promising([side for side in sides if side.crowded], lesson, weight * residual):
        if set(group) in taken:
            continue
        detail = refit(_blank(group, lesson), residual, weight, lesson.folds, tune=True)
        gain = weight * (residual**2 - (residual - detail.unseen) ** 2)
        doubt = max(2 * np.sqrt(gain @ gain), 0.005 * (weight @ residual**2))
        if gain.sum() > (doubt if group[0].axis.knots else doubt / 4):
            found.append(detail)
            residual = residual - detail.unseen
    return found
