"""ADMM for many lasso and elastic-net penalties at once: a ridge step, then a soft threshold.

One step costs two matrix products for all of them, where an active set solves a system for each.
"""

import numpy as np

from ..core.arrays import Floats
from .problem import PenalisedProblem

# Progress is checked every few steps. After this many checks, an active set finishes sooner.
STEPS, MOST_CHECKS = 10, 300
# Boyd and others (2011) advise overshooting each step by 1.5 to 1.8.
RELAXATION = 1.8
# Steps are fewest when the threshold, l1 / rho, is about this share of a usual nonzero slope.
THRESHOLD_SHARE = 0.4


def _steps(
    problem: PenalisedProblem, l1: Floats, l2: Floats, slopes: Floats, dual: Floats, rho: Floats
) -> tuple[Floats, Floats, Floats]:
    for _ in range(STEPS):
        smooth = problem.shrunk((rho * slopes - dual) / (rho + l2), rho + l2)
        shifted = dual + rho * (slopes + RELAXATION * (smooth - slopes))
        dual = np.clip(shifted, -l1, l1)
        slopes = (shifted - dual) / rho
    nonzero = np.count_nonzero(slopes, axis=1, keepdims=True)
    usual = np.abs(slopes).sum(axis=1, keepdims=True) / np.maximum(nonzero, 1)
    # Within the loss's curvatures, of which a standardized column's own is 1.
    wanted = np.maximum(l1 / np.maximum(THRESHOLD_SHARE * usual, l1), problem.least_curvature)
    # Going half way there keeps rho steady.
    return slopes, dual, np.sqrt(rho * wanted)


def approach(problem: PenalisedProblem, l1: Floats, l2: Floats, tolerance: float) -> Floats:
    """Slopes for each row of `l1` and `l2`, within `tolerance` of the KKT conditions if it can."""
    slopes = np.zeros((len(l1), len(problem.target)))
    dual, rho = np.clip(problem.target, -l1, l1), np.ones_like(l1)
    left = np.arange(len(l1))
    for _ in range(MOST_CHECKS):
        left = left[problem.violations(slopes[left], l1[left], l2[left]) > tolerance]
        if not len(left):
            break
        state = slopes[left], dual[left], rho[left]
        slopes[left], dual[left], rho[left] = _steps(problem, l1[left], l2[left], *state)
    return slopes
