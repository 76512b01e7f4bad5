"""An estimate as grids, without its rows: what is refined, and becomes a model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch
from ..model.grids import Axis, Effect
from . import banded
from .fitting import Estimate
from .terms import placed
from .variances import posterior_root
from .working import WorkingModel


@dataclass(frozen=True, eq=False)
class FineEffect(Effect):
    # Of its penalty.
    strength: float
    # At each place, over the dispersion. A map has none.
    variance: Floats | None


def fine_effect(axes: list[Axis], strength: float, summed: Floats) -> FineEffect:
    """Solved from its `banded.products`."""
    penalty = strength * banded.penalty(axes)
    grid = banded.solve(summed, penalty).reshape([axis.size for axis in axes])
    variance = None if axes[1:] else banded.inverse_diagonal(summed, penalty)
    return FineEffect(axes, grid, strength, variance)


class DenseTerm(NamedTuple):
    axes: list[Axis]
    # For each axis, (columns, places).
    functions: list[Floats]
    columns: slice

    def effect(self, coef: Floats) -> Effect:
        scaled = self.functions[0].T * coef[self.columns]
        return Effect(self.axes, scaled @ self.functions[1] if self.axes[1:] else scaled.sum(1))


@dataclass(frozen=True)
class Draft:
    """The working model's fit is the intercept, `coef[0]`, plus every effect."""

    working: WorkingModel
    terms: list[DenseTerm]
    fine: list[FineEffect]
    coef: Floats
    # X'WX, scaled up to the rows that `coef` has learned from.
    gram: Floats
    ratios: Floats
    dispersion: float
    # Where groups' own errors limit what is known, more of their rows would only teach those.
    limited_by_groups: bool
    # Over all of its rows, before the latest Newton step, if it has taken one.
    mean_error: float | None = None

    def predict(self, rows: Batch) -> Floats:
        fit = sum((each.of(rows.values) for each in self.effects), np.full(len(rows), self.coef[0]))
        return self.working.mean(rows, fit)

    @property
    def effects(self) -> list[Effect]:
        return [*(term.effect(self.coef) for term in self.terms), *self.fine]

    @property
    def variances(self) -> list[Effect]:
        """The posterior variances of the one-feature effects.

        As with mgcv's `seWithMean`, a curve's includes that of the overall mean, without which
        a band would shrink to nothing around a curve that is penalised away.
        """
        root, of_mean = posterior_root(self.gram, self.ratios), 1 / self.gram[0, 0]
        found = [
            (axes, np.sum((root[:, columns] @ functions[0]) ** 2, axis=0) + of_mean)
            for axes, functions, columns in self.terms
            if not axes[1:]
        ]
        found += [(fine.axes, fine.variance) for fine in self.fine if fine.variance is not None]
        scale = self.dispersion * self.working.unit**2
        return [Effect(axes, scale * variance) for axes, variance in found]


def draft_of(estimate: Estimate) -> Draft:
    problem, fine = estimate.problem, []
    left = problem.response - estimate.fit
    for smooth in problem.fine:
        partial = left + smooth.out_of_fold
        summed = banded.products(smooth.located, partial, problem.weight)
        fine.append(fine_effect(smooth.axes, smooth.strength, summed))
        # Smooths that overlap must not each claim what the one before has taken.
        left = partial - smooth.located.read(fine[-1].grid)
    terms = [
        DenseTerm([basis.axis for basis in term.bases], term.functions, columns)
        for term, columns in placed(problem.terms)
    ]
    coef, gram = estimate.coef, estimate.gram
    limited = gram[0, 0] < problem.weight.sum() / 2
    return Draft(
        problem.working, terms, fine, coef, gram, problem.ratios, problem.dispersion, limited
    )
