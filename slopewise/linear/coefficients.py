"""A straight-line model's table of coefficients."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..dataset import Dataset
from ..factors.factor import Factor
from ..model.design import Design
from ..model.features import Number
from .solve import LeastSquares


class Coefficient(NamedTuple):
    """In original units. NaN is undefined."""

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
    # The level that this one is measured against.
    reference: str


def is_clear(line: Coefficient) -> bool:
    """Whether its interval settles its sign."""
    return line.ci_low > 0 or line.ci_high < 0


class StandardErrors(NamedTuple):
    """Standard errors by kept column, and the degrees of freedom of their t."""

    size: Floats
    freedom: Floats | float


def larger(classical: StandardErrors, robust: StandardErrors) -> StandardErrors:
    freedom = np.where(robust.size > classical.size, robust.freedom, classical.freedom)
    return StandardErrors(np.fmax(classical.size, robust.size), freedom)


def t_tests(estimate: Floats, errors: StandardErrors) -> list[Floats]:
    """t, its two-sided p, and the ends of the 95% interval."""
    # Stages that only read a table of coefficients should not wait for SciPy.
    from scipy import special

    t = estimate / np.where(errors.size > 0, errors.size, np.nan)
    reach = special.stdtrit(errors.freedom, 0.975) * errors.size
    return [t, 2 * special.stdtr(errors.freedom, -np.abs(t)), estimate - reach, estimate + reach]


def rows_behind(data: Dataset, kept: list[int], nonzero: Floats) -> list[int]:
    """For each kept column of [1 | X]: the rows where an indicator is on, or a number is known."""
    support = [data.rows]
    known = {f.name: data.rows - f.missing for f in data.features if isinstance(f, Number)}
    for column, count in zip(kept[1:], nonzero[1:], strict=True):
        bases = data.design.bases_of(column - 1)
        numeric = all(basis.kind == "value" for basis in bases)
        support.append(min(known[basis.feature] for basis in bases) if numeric else int(count))
    return support


def references(design: Design, kept: list[int]) -> list[str]:
    """For each kept column of [1 | X]: the reference level of each category in it."""
    levels = ([b.labels[0] for b in design.bases_of(column - 1) if b.labels] for column in kept[1:])
    return ["", *map(":".join, levels)]


def coefficient_table(
    data: Dataset,
    whole: Factor,
    solution: LeastSquares,
    coef: Floats,
    errors: tuple[StandardErrors, StandardErrors, StandardErrors],
    nonzero: Floats,
) -> dict[int, Coefficient]:
    """By column of [1 | X], without fixed effects' levels.

    `errors` are the classical, the robust and those that t is to use.
    """
    (classical, robust, tested), kept = errors, solution.kept
    estimate, slopes = coef[kept], np.array(kept[1:], int) - 1
    names = ["intercept", *(data.design.columns[j] for j in slopes)]
    standardized = [coef[0] + coef[1:] @ whole.means[:-1], *estimate[1:] * whole.scales[slopes]]
    vif = [np.nan, *np.sum(solution.inverse[1:] ** 2, axis=1) * whole.squares[slopes]]
    tests = t_tests(estimate, tested)
    figures = np.array([estimate, classical.size, robust.size, *tests, standardized, vif]).tolist()
    about = rows_behind(data, kept, nonzero), references(data.design, kept)
    lines = map(Coefficient._make, zip(names, *figures, *about, strict=True))
    public = [True, *data.public_terms]
    return {column: line for column, line in zip(kept, lines, strict=True) if public[column]}


def quotable(data: Dataset) -> list[str]:
    """The terms whose coefficient is their feature's whole effect."""
    design = data.design
    entangled = {basis for term in design.terms if term[1:] for basis in term}
    return [
        name
        for term, start, end in zip(design.terms, design.offsets, design.offsets[1:], strict=False)
        if term[0] not in entangled and design.bases[term[0]].kind != "gap"
        if data.public_terms[start]
        for name in design.columns[start:end]
    ]
