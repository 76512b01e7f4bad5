"""Ridge, lasso and elastic net on standardized features, with scikit-learn's meaning of alpha.

ridge:             minimise  ‖y - X coef‖² + alpha ‖coef‖²
lasso, elastic net:  minimise  ‖y - X coef‖² / 2m + alpha (l1 ‖coef‖₁ + (1 - l1) ‖coef‖² / 2)
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from .admm import approach
from .problem import JITTER, PenalisedProblem

# The share of each model's penalty that is on absolute values.
L1_SHARE = {"ridge": 0.0, "lasso": 1.0, "elastic-net": 0.5}
# The KKT conditions must hold to this share of the penalty.
KKT_TOLERANCE = 1e-3
# Past this many terms an active set's solves are slow, and ADMM goes first.
MANY_TERMS = 400
# A step tries so many of the zeros on its way, ever further apart, as each try costs a loss.
TRIED_ZEROS = 6
# In case rounding makes it cycle, the active set stops after two changes a term, and so many more.
SPARE_CHANGES = 50


class Solved(NamedTuple):
    """By rising alpha: standardized slopes, and their KKT violation as a share of the penalty."""

    slopes: Floats
    violations: Floats


def ridge_path(problem: PenalisedProblem, alphas: Floats) -> Solved:
    slopes = problem.shrunk(np.zeros(len(problem.target)), alphas[:, None] / problem.weight)
    return Solved(slopes, np.zeros(len(alphas)))


def _settle(gram: Floats, target: Floats, l1: float, coef: Floats, signs: Floats) -> Floats:
    """The best coefficients with these `signs`, after zeroing those that would change theirs.

    With the signs fixed the penalty is linear, so the optimum is one linear solve.
    """

    def loss(w: Floats) -> float:
        return float(w @ (gram @ w / 2 - target) + l1 * np.abs(w).sum())

    while True:
        free = np.flatnonzero(signs)
        goal = np.zeros(len(coef))
        goal[free] = np.linalg.solve(gram[np.ix_(free, free)], target[free] - l1 * signs[free])
        crossing = goal * signs < 0
        if not crossing.any():
            return goal
        if (stuck := crossing & (coef == 0)).any():
            signs = np.where(stuck, 0, signs)
            continue
        # Walk towards the goal past as many zeros as lowers the loss; the first always does.
        zero_at = np.where(crossing, coef / np.where(crossing, coef - goal, 1), np.inf)
        stops = np.sort(zero_at[crossing])
        tries = np.append(
            stops[np.unique(np.geomspace(1, len(stops), TRIED_ZEROS).astype(int)) - 1], 1
        )
        coef = min((np.where(zero_at <= t, 0, coef + t * (goal - coef)) for t in tries), key=loss)
        signs = np.sign(coef)


def _active_set(gram: Floats, target: Floats, l1: float, coef: Floats) -> Floats:
    """From `coef` to the optimum: exact where descent only creeps, as on collinear columns."""
    signs, rounding = np.sign(coef), 1e-13 * np.abs(target).max(initial=0)
    for _ in range(SPARE_CHANGES + 2 * len(coef)):
        coef = _settle(gram, target, l1, coef, signs)
        gradient = target - gram @ coef
        entering = (coef == 0) & (np.abs(gradient) > l1 * (1 + 1e-9) + rounding)
        signs, before = np.sign(np.where(entering, gradient, coef)), signs
        if not entering.any() or np.array_equal(signs, before):
            break
    return coef


def _penalties(alphas: Floats, l1_share: float) -> Floats:
    """A column of l1 and one of l2."""
    return np.array([alphas * l1_share, alphas * (1 - l1_share)])[..., None]


def sparse_path(
    problem: PenalisedProblem,
    alphas: Floats,
    l1_share: float,
    near: Floats | None = None,
    slack: float = 0,
) -> Solved:
    """Each alpha starts from the next larger one's slopes, or else from its own in `near`.

    Those stand as they are if their violation is under `slack`.
    """
    l1, l2 = _penalties(alphas, l1_share)
    slopes = np.zeros((len(alphas), len(problem.target))) if near is None else near.copy()
    if len(unsolved := np.flatnonzero(problem.violations(slopes, l1, l2) >= slack)):
        gram = problem.x.T @ problem.x
        diagonal = gram.diagonal() + JITTER
        for k in unsolved[::-1]:
            start = slopes[min(k + 1, len(alphas) - 1) if near is None else k]
            np.fill_diagonal(gram, diagonal + l2[k])
            slopes[k] = _active_set(gram, problem.target, l1[k, 0], start)
    return Solved(slopes, problem.violations(slopes, l1, l2))


def solve_paths(
    problem: PenalisedProblem, alphas: Mapping[str, Floats], exact: bool
) -> dict[str, Solved]:
    """By model. Unless `exact`, a fit of many terms stops once it is well within the tolerance."""
    sparse = [model for model in alphas if L1_SHARE[model]]
    near: dict[str, Floats] = {}
    if sparse and len(problem.target) > MANY_TERMS:
        l1, l2 = np.hstack([_penalties(alphas[model], L1_SHARE[model]) for model in sparse])
        ends = np.cumsum([len(alphas[model]) for model in sparse])[:-1]
        rough = approach(problem, l1, l2, KKT_TOLERANCE / 2)
        near = dict(zip(sparse, np.split(rough, ends), strict=True))
    slack = KKT_TOLERANCE if near and not exact else 0
    return {
        model: sparse_path(problem, tried, L1_SHARE[model], near.get(model), slack)
        if model in sparse
        else ridge_path(problem, tried)
        for model, tried in alphas.items()
    }
