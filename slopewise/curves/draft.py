"""A search's result as grids, without its rows: small enough to send to a pass over the table."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from . import bands
from .cells import Effect
from .evidence import solver
from .fitting import Solution
from .link import Link
from .terms import placed

# Rows imagined in each cell, so that a step cannot overshoot where the sample is thin.
BALLAST = 2.0


@dataclass(frozen=True)
class Draft:
    """The fit on the link's scale is `intercept` plus every effect."""

    link: Link
    intercept: float
    coarse: list[Effect]
    fine: list[Effect]
    # Of each fine effect's penalty.
    strengths: list[float]

    def with_fine(self, place: int, summed: Floats) -> "Draft":
        """One fine effect solved afresh, from its `bands.products`."""
        fine, old = list(self.fine), self.fine[place]
        grid = bands.solve(summed, self.strengths[place] * bands.penalty(old.axes))
        fine[place] = Effect(old.axes, grid.reshape(old.grid.shape))
        return replace(self, fine=fine)


def _grid(factors: list[Floats], weights: Floats) -> Floats:
    scaled = factors[0].T * weights
    return np.asarray(scaled @ factors[1] if factors[1:] else scaled.sum(axis=1))


def _project(factors: list[Floats], grid: Floats) -> Floats:
    """The transpose of `_grid`."""
    half = factors[0] @ grid
    return np.asarray((half * factors[1]).sum(axis=1) if factors[1:] else half)


def draft_of(solution: Solution) -> Draft:
    plan, weights = solution.plan, solution.weights
    draft = Draft(
        plan.link,
        weights[0],
        [
            Effect([side.axis for side in term.sides], _grid(term.factors, weights[where]))
            for term, where in placed(plan.terms)
        ],
        [Effect(detail.axes, np.zeros(detail.cells.shape)) for detail in plan.details],
        [detail.strength for detail in plan.details],
    )
    left = plan.target - solution.fit
    for place, detail in enumerate(plan.details):
        own = left + detail.unseen
        draft = draft.with_fine(place, bands.products(detail.cells, own, plan.weight))
        # Details that overlap must not each claim what the one before has taken.
        left = own - detail.cells.read(draft.fine[place].grid)
    return draft


class Stepper:
    """Newton steps for the coarse effects: slope from every row, curvature from a sample."""

    def __init__(self, solution: Solution) -> None:
        plan, curvature = solution.plan, solution.gram.copy()
        self.terms = [(term.factors, where) for term, where in placed(plan.terms)]
        for factors, where in self.terms:
            curvature[where, where] += BALLAST * math.prod(f @ f.T for f in factors)
        ratios = plan.ratios + 1e-30
        self.solve, self.penalties = solver(curvature, ratios), 1 / ratios
        self.weights, self.mass = solution.weights, solution.gram[0, 0]

    def step(self, draft: Draft, sums: list[Floats]) -> Draft:
        """`sums` are the rows' weights and pulls in all, then each coarse grid's pulls."""
        (mass, pull), *grids = sums
        slopes = (_project(f, grid) for (f, _), grid in zip(self.terms, grids, strict=True))
        slope = np.concatenate([[pull], *slopes]) - self.penalties * self.weights
        self.weights = self.weights + self.solve(slope) * self.mass / mass
        coarse = [
            Effect(effect.axes, _grid(factors, self.weights[where]))
            for effect, (factors, where) in zip(draft.coarse, self.terms, strict=True)
        ]
        return replace(draft, intercept=self.weights[0], coarse=coarse)
