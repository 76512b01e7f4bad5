"""Carry drafts made on a sample to all of their rows, in a few passes over the table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from ..model.features import Category
from ..model.grids import Effect, locate_all
from . import banded
from .basis import every_level
from .draft import Draft, FineEffect, fine_effect
from .fine import WEAKEST
from .fitting import overshoots
from .variances import posterior_root
from .working import WorkingModel

# Rows that are located at once. More would take memory, and save no time.
LOCATED_ROWS = 25_000
# Rows imagined in each cell, so that a step cannot overshoot where the sample is thin.
DAMPING = 2.0
# Outside least squares: passes for the dense terms, and for each fine effect.
DENSE_PASSES, FINE_PASSES = 4, 2


class Newton:
    """Newton steps for the dense terms: the gradient from every row, the Hessian from a sample."""

    def __init__(self, sampled: Draft) -> None:
        self.sampled, self.hessian = sampled, sampled.gram.copy()
        for _, functions, at in sampled.terms:
            self.hessian[at, at] += DAMPING * math.prod(f @ f.T for f in functions)
        self.start, self.gradient, self.length = sampled.coef, np.zeros(len(sampled.coef)), 1.0

    def stepped(self, draft: Draft, sums: Floats) -> Draft:
        """From the `_sums` at the draft. If the last step overshot, half of it is taken instead."""
        ends = np.cumsum([4, *(math.prod(a.size for a in term.axes) for term in draft.terms)])
        (rows, error, mass, *gradient), *grids = np.split(sums, ends[:-1])
        for (axes, functions, _), grid in zip(draft.terms, grids, strict=True):
            half = functions[0] @ grid.reshape([axis.size for axis in axes])
            gradient.extend((half * functions[1]).sum(axis=1) if axes[1:] else half)
        ahead = gradient - draft.coef / draft.ratios
        if overshoots(draft.coef - self.start, self.gradient, ahead):
            self.length /= 2
        else:
            self.start, self.gradient = draft.coef, ahead
        growth = mass / self.hessian[0, 0]
        root = posterior_root(growth * self.hessian, draft.ratios)
        coef = self.start + self.length * self.gradient @ root.T @ root
        return replace(draft, coef=coef, gram=growth * self.sampled.gram, mean_error=error / rows)


class _Drafted(NamedTuple):
    """As much of a draft as a pass needs, and the rows that it may see."""

    working: WorkingModel
    intercept: float
    effects: list[Effect]
    dense: int
    folds: list[int]


def _sums(job: _Drafted, place: int | None, rows: Batch) -> Floats:
    """The `banded.products` of the fine effect at `place`.

    With None: the rows, errors, working weights and gradient in all, then the gradient by grid.
    """
    located = list(locate_all([effect.axes for effect in job.effects], rows.values))
    fit = np.full(len(rows), job.intercept)
    for at, effect in zip(located, job.effects, strict=True):
        fit += at.read(effect.grid)
    residual, weight = job.working.linearise(rows, fit)
    if place is not None:
        at, own = located[job.dense + place], job.effects[job.dense + place]
        return banded.products(at, residual + at.read(own.grid), weight)
    gradient = weight * residual
    grids = (at.sums(gradient).ravel() for at in located[: job.dense])
    error = rows.weight @ (rows.y - job.working.mean(rows, fit))
    return np.concatenate([[rows.weight.sum(), error, weight.sum(), gradient.sum()], *grids])


def _batch_sums(jobs: list[_Drafted], place: int | None, batch: Batch) -> list[Floats]:
    def summed(job: _Drafted) -> Floats:
        runs = batch.within(job.folds).runs(LOCATED_ROWS)
        return np.asarray(sum(_sums(job, place, run) for run in runs))

    return list(map(summed, jobs))


def refine(data: Dataset, sampled: Sequence[Draft], training: list[list[int]]) -> list[Draft]:
    """Each draft on the rows of its `training` folds: the dense terms, then each fine effect."""
    # A sample has too few rows of each fixed effect's level, so the last passes solve for those.
    axes = (every_level(f) for f in data.features if isinstance(f, Category) and f.fixed_effect)
    levels = [FineEffect([axis], np.zeros(axis.size), WEAKEST, None) for axis in axes]
    drafts = [replace(draft, fine=draft.fine + levels) for draft in sampled]
    newtons = list(map(Newton, sampled))
    dense, fine = (1, 1) if data.target.gaussian else (DENSE_PASSES, FINE_PASSES)
    for place in [None] * dense + [*range(max(len(draft.fine) for draft in drafts))] * fine:
        jobs = {
            i: _Drafted(draft.working, draft.coef[0], draft.effects, len(draft.terms), training[i])
            for i, draft in enumerate(drafts)
            if (not draft.limited_by_groups if place is None else place < len(draft.fine))
        }
        totals = [np.zeros(())] * len(jobs)
        for sums in data.map(partial(_batch_sums, list(jobs.values()), place), "Fitting curves"):
            totals = list(map(np.add, totals, sums))
        for i, total in zip(jobs, totals, strict=True):
            if place is None:
                drafts[i] = newtons[i].stepped(drafts[i], total)
            else:
                effects = list(drafts[i].fine)
                effects[place] = fine_effect(effects[place].axes, effects[place].strength, total)
                drafts[i] = replace(drafts[i], fine=effects)
    return drafts
