"""Ordinary least squares, with its coefficient table and F test."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..factors.factor import Factor
from ..model.features import Number
from ..model.training import Training
from .residuals import Sums, clustered_meat, sum_residuals
from .solve import Solution, solve


class Coefficient(NamedTuple):
    """In original units. t, p and the interval use the classical error. NaN is undefined."""

    term: str
    estimate: float
    std_error: float
    robust_std_error: float
    t: float
    p: float
    ci_low: float
    ci_high: float
    standardized: float
    vif: float
    rows: int


@dataclass(frozen=True)
class FTest:
    statistic: float
    terms: int
    freedom: int
    p: float


@dataclass(frozen=True)
class Exact:
    # (fits, 1 + p): the final fit, refined, then each fold's.
    weights: Floats
    solution: Solution
    table: list[Coefficient]
    f_test: FTest
    # Robust standard errors from an estimate to the ends of its 95% interval.
    robust_critical: float
    variance: float
    sums: Sums


def _support(training: Training, kept: list[int], nonzero: Floats) -> list[int]:
    """The rows behind each term: where an indicator is on, or where a number is known."""
    design, support = training.design, [training.rows]
    known = {f.name: training.rows - f.missing for f in training.features if isinstance(f, Number)}
    for column, count in zip(kept[1:], nonzero[1:], strict=True):
        bases = design.bases_of(column - 1)
        numeric = all(basis.kind == "value" for basis in bases)
        support.append(min(known[basis.feature] for basis in bases) if numeric else int(count))
    return support


def fit_exact(
    parts: list[Path], training: Training, fits: list[Factor], groups: Path | None
) -> Exact | None:
    """None if there are as many independent columns as rows. `groups` clusters the errors."""
    whole = fits[0]
    solutions = [solve(fit) for fit in fits]
    solution, kept = solutions[0], solutions[0].kept
    if (freedom := whole.rows - len(kept)) < 1:
        return None
    inverse = solution.inverse
    sums = sum_residuals(parts, training, solution)
    weights = np.array([each.weights for each in solutions])
    weights[0, kept] += inverse @ (inverse.T @ sums.gradient.sum(axis=0))

    variance = sums.squared_error / freedom
    spread = np.sum(inverse**2, axis=1)
    meat, robust_freedom = sums.meat, freedom
    if groups:
        meat, count = clustered_meat(parts, training, solution, groups)
        robust_freedom = min(count - 1, freedom)
    robust = np.sqrt(np.maximum(np.sum(inverse @ meat * inverse, axis=1), 0))
    # A row of leverage 1 is fitted exactly, so it cannot show how uncertain its terms are.
    robust[np.sum(inverse @ sums.lone * inverse, axis=1) > 1e-8 * spread] = np.nan
    estimate, error = weights[0, kept], np.sqrt(variance * spread)
    critical, robust_critical = special.stdtrit([freedom, robust_freedom], 0.975)
    t = estimate / np.where(error > 0, error, np.nan)
    slopes = np.array(kept[1:], int) - 1
    figures = [
        estimate,
        error,
        robust,
        t,
        2 * special.stdtr(freedom, -np.abs(t)),
        estimate - critical * error,
        estimate + critical * error,
        np.array([whole.means[-1], *estimate[1:] * whole.scales[slopes]]),
        np.array([np.nan, *spread[1:] * whole.squares[slopes]]),
    ]
    names = ["intercept", *(training.design.columns[j] for j in slopes)]
    lines = zip(
        names, *(f.tolist() for f in figures), _support(training, kept, sums.nonzero), strict=True
    )

    explained = max(whole.squares[-1] - sums.squared_error, 0)
    f = float(explained / (len(slopes) * variance or np.nan))
    f_test = FTest(f, len(slopes), freedom, float(special.fdtrc(len(slopes), freedom, f)))
    table = list(map(Coefficient._make, lines))
    return Exact(weights, solution, table, f_test, robust_critical, variance, sums)


def quotable(training: Training) -> dict[str, str | None]:
    """The terms whose coefficient is their feature's whole effect, with a level's reference."""
    design = training.design
    entangled = {basis for term in design.terms if term[1:] for basis in term}
    return {
        name: basis.labels[0] if basis.labels else None
        for index, basis in enumerate(design.bases)
        if index not in entangled and basis.kind != "gap"
        for name in basis.names(1)
    }
