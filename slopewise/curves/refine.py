"""Carry drafts made on a sample to all of their rows, in a few passes over the table."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from ..model.grids import locate_all
from .banded import fine_effect, products
from .draft import Draft
from .fitting import Scoring
from .terms import placed
from .variances import posterior_root

# Rows that are located at once. More would take memory, and save no time.
LOCATED_ROWS = 25_000
# Rows imagined in each cell, so that a step cannot overshoot where the sample is thin.
DAMPING = 2.0
# The sample's Hessian is that within the fixed effects' levels, which one pass solves only nearly.
# What is left would drive a column that hardly varies within them, so each gains this share of the
# intercept's curvature.
LEVELS_DAMPING = 0.1
# Unless one step solves the problem: passes for the dense terms, and for each fine effect.
DENSE_PASSES, FINE_PASSES = 4, 2


def _hessian(sampled: Draft, data: Dataset) -> Floats:
    damping = LEVELS_DAMPING * sampled.gram[0, 0] if data.fixed_effects else 0
    hessian = sampled.gram.copy()
    for term, at in placed(sampled.terms):
        hessian[at, at] += DAMPING * math.prod(f @ f.T for f in term.functions)
        hessian[at, at] += damping * np.eye(term.width)
    return hessian


def _stepped(draft: Draft, hessian: Floats, scoring: Scoring, sums: Floats) -> Draft:
    """A Newton step: the gradient from the `_sums` of every row, the Hessian from the sample."""
    (rows, error, mass), gradient = sums[:3], sums[3:] - draft.coef / draft.ratios
    root = posterior_root(hessian * mass / hessian[0, 0], draft.ratios)
    coef, gram = scoring.after(draft.coef, gradient, root), draft.gram * mass / draft.gram[0, 0]
    return replace(draft, coef=coef, gram=gram, mean_error=error / rows)


def _sums(draft: Draft, place: int | None, rows: Batch) -> Floats:
    """The `products` of the fine effect at `place`.

    With None: the rows, errors and working weights in all, then the gradient of each column.
    """
    located = list(locate_all([effect.axes for effect in draft.effects], rows.values))
    fit = np.full(len(rows), draft.coef[0])
    for at, effect in zip(located, draft.effects, strict=True):
        fit += at.read(effect.grid)
    residual, weight = draft.working.linearise(rows, fit)
    if place is not None:
        at = located[len(draft.terms) + place]
        return products(at, residual + at.read(draft.fine[place].grid), weight)
    gradient, error = weight * residual, rows.weight @ (rows.y - draft.working.mean(rows, fit))
    by_term = (t.moments(at.sums(gradient)) for t, at in zip(draft.terms, located, strict=False))
    return np.concatenate([[rows.weight.sum(), error, weight.sum(), gradient.sum()], *by_term])


def _batch_sums(
    jobs: list[tuple[Draft, list[int]]], place: int | None, batch: Batch
) -> list[Floats]:
    return [
        np.asarray(sum(_sums(draft, place, run) for run in batch.within(folds).runs(LOCATED_ROWS)))
        for draft, folds in jobs
    ]


def refine(data: Dataset, sampled: list[Draft], training: list[list[int]]) -> list[Draft]:
    """Each draft on the rows of its `training` folds: the dense terms, then each fine effect."""
    drafts, scorings = list(sampled), [Scoring(each.coef, 0 * each.coef) for each in sampled]
    linear = data.target.gaussian and not data.fixed_effects
    dense, fine = (1, 1) if linear else (DENSE_PASSES, FINE_PASSES)
    # None is a pass for the dense terms. The fixed effects are solved before each.
    passes = [*range(len(data.fixed_effects)), None] * dense
    for place in passes + [*range(max(len(draft.fine) for draft in drafts))] * fine:
        # A cluster sends the jobs with every part of the table, so they go without X'WX.
        jobs = {
            i: (replace(draft, gram=np.empty(0)), training[i])
            for i, draft in enumerate(drafts)
            if (not draft.limited_by_groups if place is None else place < len(draft.fine))
        }
        totals = [np.zeros(())] * len(jobs)
        for sums in data.map(partial(_batch_sums, list(jobs.values()), place), "Fitting curves"):
            totals = list(map(np.add, totals, sums))
        for i, total in zip(jobs, totals, strict=True):
            if place is None:
                drafts[i] = _stepped(drafts[i], _hessian(sampled[i], data), scorings[i], total)
            else:
                effects = list(drafts[i].fine)
                effects[place] = fine_effect(effects[place].axes, effects[place].strength, total)
                drafts[i] = replace(drafts[i], fine=effects)
    return drafts
