"""One fit's standardized least-squares problem, in the form that every penalty can use."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..factors.factor import Factor, Scaling

# Makes redundant columns solvable, and moves nothing else by a digit that we show.
JITTER = 1e-11
# An eigenvalue below this share of the largest is rounding.
NULL = 1e-14


@dataclass(frozen=True)
class PenalisedProblem:
    """Stand-ins for standardized X and for y, over √m, once any fixed effects are out of both."""

    # Its rows are X's principal axes, so they are orthogonal. Their squared lengths are `sizes`.
    x: Floats
    sizes: Floats
    y: Floats
    # X'y / m.
    target: Floats
    # Each other column, and then y, regressed on the fixed effects: these are never penalised.
    absorbed: Floats
    scaling: Scaling
    mean: float
    weight: float

    @property
    def least_curvature(self) -> float:
        """The smallest eigenvalue of X'X / m, over the columns that vary."""
        varying = np.count_nonzero(self.scaling.stretches[len(self.absorbed) :])
        return float(self.sizes[0]) if 0 < varying == len(self.sizes) else 0.0

    def with_intercept(self, slopes: Floats) -> Floats:
        """Coefficients of [1 | X], from one row of standardized `slopes` per alpha."""
        mean = np.full((len(slopes), 1), self.mean)
        levels = self.absorbed[:, -1] - slopes @ self.absorbed[:, :-1].T
        return self.scaling.unscale(np.hstack([mean, levels, slopes]))

    def shrunk(self, towards: Floats, l2: Floats) -> Floats:
        """For each row of both: minimise  ‖y - x coef‖² + l2 ‖coef - towards‖²."""
        return np.asarray(towards + (self.y - towards @ self.x.T) / (self.sizes + l2) @ self.x)

    def violations(self, slopes: Floats, l1: Floats, l2: Floats) -> Floats:
        """How far each row of `slopes` is from the KKT conditions, as a share of its `l1`."""
        gradient = self.target - slopes @ self.x.T @ self.x - l2 * slopes
        off = np.where(slopes == 0, np.abs(gradient) - l1, np.abs(gradient - l1 * np.sign(slopes)))
        rounding = 1e-9 * np.abs(self.target).max(initial=0)
        return np.asarray(np.maximum(off.max(axis=1, initial=0) - rounding, 0) / l1[:, 0])


def _principal_axes(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Rotate the rows of both. XX' and X'X have the same eigenvalues, so the smaller serves."""
    wide = len(x) < x.shape[1]
    sizes, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    null = np.count_nonzero(sizes <= NULL * sizes.max(initial=0))
    sizes, axes = sizes[null:], axes[:, null:].T
    if wide:
        return axes @ x, sizes, axes @ y
    lengths = np.sqrt(sizes)
    return np.multiply(axes, lengths[:, None], order="C"), sizes, axes @ (y @ x) / lengths


def problem_of(factor: Factor, fixed: int = 0) -> PenalisedProblem:
    """The first `fixed` columns of X are fixed effects."""
    scaling = factor.scaling()
    # Without its first row and column, the factor is that of the centred columns.
    centred = factor.r[1:, 1:] * (np.append(scaling.stretches, 1) / factor.weight**0.5)
    levels, rest = centred[:, :fixed], centred[:, fixed:]
    gram = levels.T @ levels + JITTER * np.eye(fixed)
    absorbed = np.asarray(np.linalg.solve(gram, levels.T @ rest), float)
    if fixed:
        rest -= levels @ absorbed
    x, y = rest[:, :-1], rest[:, -1]
    mean = float(factor.means[-1])
    return PenalisedProblem(*_principal_axes(x, y), y @ x, absorbed, scaling, mean, factor.weight)
