"""IRLS, which is Newton's method, for several fits at once: they share each pass over the rows.

Each minimises  Σ sample_weight × loss(y, x·theta + offset) + theta' prior theta / 2.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from ..core.arrays import Floats
from .objectives import Objective
from .rows import DesignChunk, DesignRows

MOST_PASSES = 100
# Of the mean curvature: keeps a step finite in a direction that no row has any weight in.
HESSIAN_DAMPING = 1e-13
# A step that raised the loss is cut to this share.
BACKTRACK = 0.3
# Near the minimum, the change of loss is lost in rounding. A step then stands if the loss rises,
# at its end, by less than this share of how it fell at its start.
OVERSHOOT = 0.1


@dataclass(frozen=True)
class Stopping:
    """A fit ends with a step that is within both limits."""

    # On Newton's decrement, twice the fall of loss that the step promises; and on Σ (Δ eta)².
    decrement: float = np.inf
    movement: float = np.inf
    # A step over rows of less curvature than this, on average, leads off to infinity.
    flat: float = 0.0
    # The first passes make one cross-product for each fold, at the fits' mean weights. Each fit's
    # gradient is its own, so this changes the way there and not the end.
    shared_passes: int = 3


@dataclass(eq=False)
class Iterate:
    """One fit on its way."""

    folds: list[int]
    # The directions in which theta may move, orthonormal over the fit's rows.
    basis: Floats
    theta: Floats
    prior: Floats | None = None
    outcome: Literal["converged", "separated", "unconverged"] = "unconverged"
    # The last step, the fall of loss that it promised at its start, and the loss there.
    step: Floats = field(default_factory=lambda: np.empty(0))
    slope: float = 0.0
    loss: float = np.inf
    # Along `basis`.
    hessian: Floats = field(default_factory=lambda: np.empty((0, 0)))


@dataclass
class NewtonSums:
    """The first axis is the fit."""

    loss: Floats
    # Of minus the loss.
    gradient: Floats
    hessian: Floats


def cross_product(x: Floats, weight: Floats) -> Floats:
    """X'WX, for a transposed x."""
    root = x * np.sqrt(weight)
    return np.asarray(root @ root.T)


def _sum_chunks(
    objective: Objective,
    theta: Floats,
    folds: list[list[int]],
    share: bool,
    some: Iterable[DesignChunk],
) -> NewtonSums:
    fits, rank = theta.shape
    sums = NewtonSums(np.zeros(fits), np.zeros((fits, rank)), np.zeros((fits, rank, rank)))
    for chunk in some:
        if not (seeing := [fit for fit in range(fits) if chunk.fold in folds[fit]]):
            continue
        loss, score, curvature = objective(chunk.rows.y, chunk.eta(theta[seeing]))
        if (weight := chunk.rows.sample_weight) is not None:
            loss, score, curvature = loss * weight, score * weight, curvature * weight
        sums.loss[seeing] += loss.sum(axis=1)
        sums.gradient[seeing] += score @ chunk.x.T
        shared = cross_product(chunk.x, curvature.mean(axis=0)) if share else None
        for fit, own in zip(seeing, curvature, strict=True):
            sums.hessian[fit] += cross_product(chunk.x, own) if shared is None else shared
    return sums


def _one_pass(
    rows: DesignRows, objective: Objective, fits: list[Iterate], share: bool
) -> NewtonSums:
    theta, folds = np.array([fit.theta for fit in fits]), [fit.folds for fit in fits]
    results = rows.map(partial(_sum_chunks, objective, theta, folds, share))
    total = next(results)
    for sums in results:
        total.loss += sums.loss
        total.gradient += sums.gradient
        total.hessian += sums.hessian
    return total


def damped(hessian: Floats) -> Floats:
    least = HESSIAN_DAMPING * np.trace(hessian) / len(hessian) + np.finfo(float).tiny
    return np.asarray(hessian + least * np.eye(len(hessian)))


def _advance(fit: Iterate, loss: float, gradient: Floats, hessian: Floats, stop: Stopping) -> bool:
    """Take a step, or take back part of the last. False if it overshot."""
    if fit.prior is not None:
        of_prior = fit.prior @ fit.theta
        loss += float(of_prior @ fit.theta) / 2
        gradient, hessian = gradient - of_prior, hessian + fit.prior
    if loss > fit.loss and gradient @ fit.step < -OVERSHOOT * fit.slope:
        fit.theta = fit.theta - (1 - BACKTRACK) * fit.step
        fit.step, fit.slope = BACKTRACK * fit.step, BACKTRACK * fit.slope
        return False
    fit.hessian = damped(fit.basis.T @ hessian @ fit.basis)
    along = np.linalg.solve(fit.hessian, gradient @ fit.basis)
    fit.step = fit.basis @ along
    fit.theta, fit.slope, fit.loss = fit.theta + fit.step, float(gradient @ fit.step), loss
    movement = along @ along
    if fit.slope <= stop.decrement and movement <= stop.movement:
        fit.outcome = "converged"
    elif fit.slope < stop.flat * movement:
        fit.outcome = "separated"
    return True


def minimise(rows: DesignRows, objective: Objective, fits: list[Iterate], stop: Stopping) -> None:
    """Move each fit's `theta` to its minimum, and set its `outcome`."""
    for fit in fits:
        fit.outcome, fit.loss = "unconverged", np.inf
    share = True
    for done in range(MOST_PASSES):
        share = share and done < stop.shared_passes
        sums = _one_pass(rows, objective, fits, share)
        by_fit = zip(fits, sums.loss, sums.gradient, sums.hessian, strict=True)
        stepped = [_advance(*each, stop) for each in by_fit]
        # The weights of a fit that overshot would swamp the others'.
        share &= all(stepped)
        if not (fits := [fit for fit in fits if fit.outcome == "unconverged"]):
            return
    for fit in fits:
        # No pass has shown that the last step is good.
        fit.theta = fit.theta - fit.step
