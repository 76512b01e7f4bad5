"""Least squares on all of a dataset's rows, refined, with its standard errors and F test."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..dataset import Dataset
from ..factors.factor import Factor
from .coefficients import Coefficient, references, rows_behind
from .residuals import ResidualSums, clustered_meat, sum_residuals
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
    # t, p and the interval: by the classical error, and by the larger of the two errors.
    classical: list[Coefficient]
    cautious: list[Coefficient]
    f_test: FTest
    clustered: bool
    variance: float
    sums: ResidualSums


def t_tests(estimate: Floats, error: Floats, freedom: Floats | int) -> list[Floats]:
    """t, its two-sided p, and the ends of the 95% interval."""
    t, reach = (
        estimate / np.where(error > 0, error, np.nan),
        special.stdtrit(freedom, 0.975) * error,
    )
    return [t, 2 * special.stdtr(freedom, -np.abs(t)), estimate - reach, estimate + reach]


def infer(data: Dataset, whole: Factor) -> Inference | None:
    """None if there are as many independent columns as rows. split.group clusters the errors."""
    solution = solve(whole)
    kept, inverse = solution.kept, solution.inverse
    if (freedom := whole.rows - len(kept)) < 1:
        return None
    sums, coef = sum_residuals(data, solution), solution.coef.copy()
    coef[kept] += inverse @ (inverse.T @ sums.gradient.sum(axis=0))

    variance, spread = sums.squared_error / freedom, np.sum(inverse**2, axis=1)
    meat, robust_freedom = sums.meat, freedom
    if clustered := "group" in data.source.placed:
        meat, count = clustered_meat(data, solution)
        robust_freedom = min(count - 1, freedom)
    robust = np.sqrt(np.maximum(np.sum(inverse @ meat * inverse, axis=1), 0))
    # A row of leverage 1 is fitted exactly, so it cannot show how uncertain its terms are.
    robust[np.sum(inverse @ sums.lone * inverse, axis=1) > 1e-8 * spread] = np.nan

    estimate, error = coef[kept], np.sqrt(variance * spread)
    slopes = np.array(kept[1:], int) - 1
    names = ["intercept", *(data.design.columns[j] for j in slopes)]
    standardized = np.array([whole.means[-1], *estimate[1:] * whole.scales[slopes]])
    vif = np.array([np.nan, *spread[1:] * whole.squares[slopes]])
    about = rows_behind(data, kept, sums.nonzero), references(data.design, kept)

    def table(tests: list[Floats]) -> list[Coefficient]:
        figures = np.array([estimate, error, robust, *tests, standardized, vif]).tolist()
        return list(map(Coefficient._make, zip(names, *figures, *about, strict=True)))

    larger = np.fmax(error, robust), np.where(robust > error, robust_freedom, freedom)
    explained = max(whole.squares[-1] - sums.squared_error, 0)
    f = float(explained / (len(slopes) * variance or np.nan))
    return Inference(
        coef,
        solution,
        table(t_tests(estimate, error, freedom)),
        table(t_tests(estimate, *larger)),
        FTest(f, len(slopes), freedom, float(special.fdtrc(len(slopes), freedom, f))),
        clustered,
        variance,
        sums,
    )
