"""Least squares on all of a dataset's rows, refined, with its standard errors and F test."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..dataset import Dataset
from ..factors.factor import Factor
from .clusters import cluster_field, clustered_meat
from .coefficients import Coefficient, StandardErrors, coefficient_table, larger
from .residuals import ResidualSums, scores_of, sum_residuals
from .solve import LeastSquares, solve


@dataclass(frozen=True)
class FTest:
    statistic: float
    terms: int
    freedom: int
    p: float


@dataclass(frozen=True)
class Inference:
    # Of [1 | X], refined.
    coef: Floats
    solution: LeastSquares
    # By column. t, p and the interval: by the classical error, and by the larger of the two errors.
    classical: dict[int, Coefficient]
    cautious: dict[int, Coefficient]
    f_test: FTest
    variance: float
    sums: ResidualSums


def infer(data: Dataset, whole: Factor) -> Inference | None:
    """None if there are as many independent columns as rows."""
    # Stages that only read its results should not wait for SciPy.
    from scipy import special

    solution = solve(whole)
    kept, inverse = solution.kept, solution.inverse
    if (freedom := whole.rows - len(kept)) < 1:
        return None
    sums, coef = sum_residuals(data, solution), solution.coef.copy()
    coef[kept] += inverse @ (inverse.T @ sums.gradient.sum(axis=0))

    variance, spread = sums.squared_error / freedom, np.sum(inverse**2, axis=1)
    meat, robust_freedom = sums.meat, freedom
    if field := cluster_field(data):
        meat, count = clustered_meat(data, field, partial(scores_of, data, solution), inverse)
        robust_freedom = min(count - 1, freedom)
    size = np.sqrt(np.maximum(np.sum(inverse @ meat * inverse, axis=1), 0))
    # A row of leverage 1 is fitted exactly, so it cannot show how uncertain its terms are.
    size[np.sum(inverse @ sums.lone * inverse, axis=1) > 1e-8 * spread] = np.nan
    classical = StandardErrors(np.sqrt(variance * spread), freedom)
    robust = StandardErrors(size, robust_freedom)

    def table(tested: StandardErrors) -> dict[int, Coefficient]:
        errors = classical, robust, tested
        return coefficient_table(data, whole, solution, coef, errors, sums.nonzero)

    explained, slopes = max(whole.squares[-1] - sums.squared_error, 0), len(kept) - 1
    f = float(explained / (slopes * variance or np.nan))
    return Inference(
        coef,
        solution,
        table(classical),
        table(larger(classical, robust)),
        FTest(f, slopes, freedom, float(special.fdtrc(slopes, freedom, f))),
        variance,
        sums,
    )
