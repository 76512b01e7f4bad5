"""An estimate as grids, without its rows: what is refined, and becomes a model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch
from ..model.grids import Effect, along
from .banded import FineEffect, fine_effect, products
from .fine import FineSmooth
from .fitting import Estimate, NormalEquations
from .terms import Smooth, placed, prior_variances
from .variances import posterior_root
from .working import WorkingModel


@dataclass(frozen=True)
class Draft:
    """The working model's fit is the intercept, `coef[0]`, plus every effect."""

    working: WorkingModel
    terms: list[Smooth]
    coef: Floats
    # X'WX, scaled up to the rows that `coef` has learned from.
    gram: Floats
    dispersion: float
    # Where groups' own errors limit what is known, more of their rows would only teach those.
    limited_by_groups: bool
    # The fixed effects come first.
    fine: list[FineEffect]
    # Over all of its rows, before the latest Newton step, if it has taken one.
    mean_error: float | None = None

    @property
    def ratios(self) -> Floats:
        return prior_variances(self.terms) / self.dispersion

    @cached_property
    def effects(self) -> list[Effect]:
        return [*(term.effect(self.coef[at]) for term, at in placed(self.terms)), *self.fine]

    def fit(self, rows: Batch) -> Floats:
        parts = (effect.of(rows.values) for effect in self.effects)
        return sum(parts, np.full(len(rows), self.coef[0]))

    def predict(self, rows: Batch) -> Floats:
        return self.working.mean(rows, self.fit(rows))

    @property
    def variances(self) -> list[Effect]:
        """The posterior variances of the one-feature effects.

        As with mgcv's `seWithMean`, a curve's includes that of the overall mean, without which
        a band would shrink to nothing around a curve that is penalised away.
        """
        root, of_mean = posterior_root(self.gram, self.ratios), 1 / self.gram[0, 0]
        found = [
            (term.axes, np.sum((root[:, at] @ term.functions[0]) ** 2, axis=0) + of_mean)
            for term, at in placed(self.terms)
            if not term.bases[1:]
        ]
        found += [(fine.axes, fine.variance) for fine in self.fine if fine.variance is not None]
        scale = self.dispersion * self.working.unit**2
        return [Effect(axes, scale * variance) for axes, variance in found]


def draft_of(estimate: Estimate, equations: NormalEquations) -> Draft:
    problem, sample, fixed = estimate.problem, equations.sample, equations.fixed
    coef, gram, fine, levels = estimate.coef.copy(), estimate.gram, [], []
    limited = gram[0, 0] < problem.weight.sum() / 2
    dense = Draft(problem.working, problem.terms, coef, gram, problem.dispersion, limited, [])
    parts = fixed.parts(problem.partial - dense.fit(sample.rows)) if sample.fixed else []
    for axis, part in zip(sample.fixed, parts, strict=True):
        # Centred, so that a new level gets the average intercept.
        coef[0] += part.mean()
        located = along(axis, sample.rows.values)
        levels.append(FineSmooth([axis], located, fixed.penalty, part - part.mean()))
    left = problem.response - estimate.fit
    for smooth in levels + problem.fine:
        partial = left + smooth.out_of_fold
        summed = products(smooth.located, partial, problem.weight)
        fine.append(fine_effect(smooth.axes, smooth.strength, summed))
        # Smooths that overlap must not each claim what the one before has taken.
        left = partial - smooth.located.read(fine[-1].grid)
    return replace(dense, fine=fine)
