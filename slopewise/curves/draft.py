"""An estimate as grids, without its rows: small enough to send to a pass over the table."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from ..model.grids import Axis, Effect
from . import banded
from .fitting import Estimate
from .terms import placed
from .variances import cholesky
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


@dataclass(frozen=True)
class Draft:
    """The working model's fit is `intercept` plus every effect."""

    working: WorkingModel
    intercept: float
    coarse: list[Effect]
    fine: list[FineEffect]


class Coefficients:
    """What an estimate knows of its dense terms, less the rows."""

    def __init__(self, estimate: Estimate) -> None:
        problem = estimate.problem
        self.terms = [
            ([basis.axis for basis in term.bases], term.functions, where)
            for term, where in placed(problem.terms)
        ]
        self.coef, self.gram = estimate.coef, estimate.gram
        self.ratios, self.dispersion = problem.ratios, problem.dispersion
        # Where groups' own errors limit what is known, more of their rows would only teach those.
        self.limited_by_groups = self.gram[0, 0] < problem.weight.sum() / 2
        # The information in all rows over that in the sample, once they have been read.
        self.growth = 1.0

    def put(self, coef: Floats, draft: Draft) -> Draft:
        coarse = []
        for axes, functions, where in self.terms:
            scaled = functions[0].T * coef[where]
            coarse.append(Effect(axes, scaled @ functions[1] if axes[1:] else scaled.sum(axis=1)))
        return replace(draft, intercept=coef[0], coarse=coarse)

    def variances(self, draft: Draft) -> list[Effect]:
        """The posterior variances of the one-feature effects.

        As with mgcv's `seWithMean`, a curve's includes that of the overall mean, without which
        a band would shrink to nothing around a curve that is penalised away.
        """
        solve = cholesky(gram := self.growth * self.gram, self.ratios)
        root, of_mean = solve.inverse_factor() * solve.scales, 1 / gram[0, 0]
        found = [
            (axes, np.sum((root[:, where] @ functions[0]) ** 2, axis=0) + of_mean)
            for axes, functions, where in self.terms
            if not axes[1:]
        ]
        found += [(fine.axes, fine.variance) for fine in draft.fine if fine.variance is not None]
        scale = self.dispersion * draft.working.unit**2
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
    return Coefficients(estimate).put(estimate.coef, Draft(problem.working, 0.0, [], fine))
