"""Ridge, lasso and elastic net on standardized features, with scikit-learn's meaning of alpha.

ridge:             minimise  ‖y - X coef‖² + alpha ‖coef‖²
lasso, elastic net:  minimise  ‖y - X coef‖² / 2m + alpha (l1 ‖coef‖₁ + (1 - l1) ‖coef‖² / 2)
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..factors.factor import Factor

# The share of each model's penalty that is on absolute values.
L1_SHARE = {"ridge": 0.0, "lasso": 1.0, "elastic-net": 0.5}
# Makes redundant columns solvable, and moves nothing else by a digit that we show.
JITTER = 1e-11


@dataclass(frozen=True)
class Problem:
    """X'X / m and X'y / m, for standardized X, once any fixed effects are taken out of both."""

    factor: Factor
    gram: Floats
    target: Floats
    # Each other column, and then y, regressed on the fixed effects: these are never penalised.
    absorbed: Floats

    def with_intercept(self, slopes: Floats) -> Floats:
        """Coefficients of [1 | X], from one row of standardized `slopes` per alpha."""
        mean = np.full((len(slopes), 1), self.factor.means[-1])
        levels = self.absorbed[:, -1] - slopes @ self.absorbed[:, :-1].T
        return self.factor.scaling().unscale(np.hstack([mean, levels, slopes]))


def problem_of(factor: Factor, fixed: int = 0) -> Problem:
    """The first `fixed` columns of X are fixed effects."""
    x, y = factor.scaled()
    levels, rest = x[:, 1 : 1 + fixed], np.column_stack([x[:, 1 + fixed :], y])
    gram = levels.T @ levels + JITTER * factor.weight * np.eye(fixed)
    absorbed = np.asarray(np.linalg.solve(gram, levels.T @ rest), float)
    rest = rest - levels @ absorbed
    x, y = rest[:, :-1], rest[:, -1]
    return Problem(factor, x.T @ x / factor.weight, x.T @ y / factor.weight, absorbed)


def ridge_path(problem: Problem, alphas: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(problem.gram)
    along = np.where(sizes > 1e-14 * sizes.max(initial=0), problem.target @ directions, 0)
    return np.asarray(
        along / (np.abs(sizes) + alphas[:, None] / problem.factor.weight) @ directions.T
    )


def _settle(gram: Floats, target: Floats, l1: float, coef: Floats, signs: Floats) -> Floats:
    """The best coefficients with these `signs`, after zeroing those that would change theirs.

    With the signs fixed the penalty is linear, so the optimum is one linear solve.
    """

    def loss(w: Floats) -> float:
        return float(w @ (gram @ w / 2 - target) + l1 * np.abs(w).sum())

    while True:
        free = np.flatnonzero(signs)
        goal = np.zeros(len(coef))
        goal[free] = np.linalg.solve(gram[free][:, free], target[free] - l1 * signs[free])
        crossing = goal * signs < 0
        if not crossing.any():
            return goal
        if (stuck := crossing & (coef == 0)).any():
            signs = np.where(stuck, 0, signs)
            continue
        # Walk towards the goal past as many zeros as lowers the loss; the first always does.
        zero_at = np.where(crossing, coef / np.where(crossing, coef - goal, 1), np.inf)
        stops = np.sort(zero_at[crossing])
        tries = np.append(stops[np.unique(np.geomspace(1, len(stops), 6).astype(int)) - 1], 1)
        coef = min((np.where(zero_at <= t, 0, coef + t * (goal - coef)) for t in tries), key=loss)
        signs = np.sign(coef)


def sparse_path(problem: Problem, alphas: Floats, l1_share: float) -> tuple[Floats, Floats]:
    """Slopes for rising `alphas`, and each one's KKT violation, as a share of its penalty.

    An active-set method: exact where coordinate descent only creeps, as on collinear columns.
    """
    width = len(problem.target)
    coef, path, faults = np.zeros(width), [], []
    rounding = 1e-9 * np.abs(problem.target).max(initial=0)
    for alpha in alphas[::-1]:
        l1 = alpha * l1_share
        gram = problem.gram + (alpha - l1 + JITTER) * np.eye(width)
        signs = np.sign(coef)
        for _ in range(50 + 2 * width):
            coef = _settle(gram, problem.target, l1, coef, signs)
            gradient = problem.target - gram @ coef
            entering = (coef == 0) & (np.abs(gradient) > l1 * (1 + 1e-9) + 1e-4 * rounding)
            signs, before = np.sign(np.where(entering, gradient, coef)), signs
            if not entering.any() or np.array_equal(signs, before):
                break
        gradient += JITTER * coef
        off = np.where(coef == 0, np.abs(gradient) - l1, np.abs(gradient - l1 * np.sign(coef)))
        path.append(coef)
        faults.append(max(off.max(initial=0) - rounding, 0) / l1)
    return np.array(path[::-1]), np.array(faults[::-1])
