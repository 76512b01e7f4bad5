"""Carry drafts made on a sample to all of their rows, in a few passes over the table."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from ..model.grids import along, crossed
from . import banded
from .draft import Coefficients, Draft, fine_effect
from .fitting import overshoots
from .variances import cholesky

# Rows times effects that are located at once, which stay in the CPU's cache.
LOCATED_CELLS = 250_000
# Rows imagined in each cell, so that a step cannot overshoot where the sample is thin.
DAMPING = 2.0
# Outside least squares: passes for the dense terms, and for each fine effect.
DENSE_PASSES, FINE_PASSES = 4, 2


class Newton:
    """Newton steps for the dense terms: the gradient from every row, the Hessian from a sample."""

    def __init__(self, sampled: Coefficients) -> None:
        self.sampled, self.coef, self.length = sampled, sampled.coef, 1.0
        self.step = self.gradient = np.zeros(len(self.coef))

    def stepped(self, draft: Draft, sums: list[Floats]) -> Draft:
        """`sums` are the working weights and the gradient in all, then the gradient by grid."""
        (mass, *gradient), *grids = sums
        sampled, hessian = self.sampled, self.sampled.gram.copy()
        for (_, functions, where), grid in zip(sampled.terms, grids, strict=True):
            half = functions[0] @ grid
            gradient.extend((half * functions[1]).sum(axis=1) if functions[1:] else half)
            hessian[where, where] += DAMPING * math.prod(f @ f.T for f in functions)
        ahead = gradient - (self.coef + self.step) / sampled.ratios
        if overshoots(self.step, self.gradient, ahead):
            self.length /= 2
        else:
            self.coef, self.gradient = self.coef + self.step, ahead
        sampled.growth = mass / hessian[0, 0]
        self.step = self.length * cholesky(sampled.growth * hessian, sampled.ratios)(self.gradient)
        return sampled.put(self.coef + self.step, draft)


def _sums(draft: Draft, place: int | None, batch: Batch) -> list[Floats]:
    """What it takes to update the fine effect at `place`, or with None, the coarse ones."""
    effects = [*draft.coarse, *draft.fine]
    axes = {id(axis): axis for effect in effects for axis in effect.axes}
    margins = {key: along(axis, batch.values) for key, axis in axes.items()}
    located = [crossed(*(margins[id(axis)] for axis in effect.axes)) for effect in effects]
    parts = [at.read(effect.grid) for at, effect in zip(located, effects, strict=True)]
    fit = sum(parts, np.full(len(batch), draft.intercept))
    residual, weight = draft.working.linearise(batch, fit)
    if place is not None:
        own = len(draft.coarse) + place
        return [banded.products(located[own], residual + parts[own], weight)]
    gradient = weight * residual
    totals = np.array([weight.sum(), gradient.sum()])
    return [totals, *(at.sums(gradient) for at in located[: len(draft.coarse)])]


def _added(each: Iterable[list[Floats]]) -> list[Floats]:
    """An empty list stands for no rows."""
    total: list[Floats] = []
    for more in filter(None, each):
        total = list(map(np.add, total, more)) if total else more
    return total


def _batch_sums(
    jobs: list[tuple[Draft, list[int]]], place: int | None, batch: Batch
) -> list[list[Floats]]:
    def summed(draft: Draft, folds: list[int]) -> list[Floats]:
        if place is not None and place >= len(draft.fine):
            return []
        runs = batch.within(folds).runs(LOCATED_CELLS // (len(draft.coarse) + 10))
        return _added(_sums(draft, place, run) for run in runs)

    return [summed(*job) for job in jobs]


def refine(
    data: Dataset, drafts: list[Draft], sampled: list[Coefficients], training: list[list[int]]
) -> list[Draft]:
    """Each draft on the rows of its `training` folds: the coarse effects, then each fine one."""
    drafts, steps = list(drafts), list(map(Newton, sampled))
    dense, fine = (1, 1) if data.target.gaussian else (DENSE_PASSES, FINE_PASSES)
    for place in [None] * dense + [*range(max(len(draft.fine) for draft in drafts))] * fine:
        work = partial(_batch_sums, list(zip(drafts, training, strict=True)), place)
        totals: list[list[Floats]] = [[] for _ in drafts]
        for results in data.map(work, "Fitting curves"):
            totals = [_added(both) for both in zip(totals, results, strict=True)]
        for i, (draft, sums) in enumerate(zip(drafts, totals, strict=True)):
            if sums and place is None and not sampled[i].limited_by_groups:
                drafts[i] = steps[i].stepped(draft, sums)
            elif sums and place is not None:
                effects = list(draft.fine)
                effects[place] = fine_effect(effects[place].axes, effects[place].strength, sums[0])
                drafts[i] = replace(draft, fine=effects)
    return drafts
