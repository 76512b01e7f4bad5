"""`glm`: minimise  Σ sample_weight × loss(y, inverse_link(x·coef + offset))  for the family."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..dataset import Dataset
from ..factors.factor import Factor
from ..factors.folds import FoldFactors
from ..learning import Learned
from ..linear.solve import LeastSquares, solve
from ..model.model import Fit, Model
from .findings import too_wide, unconverged
from .likelihood import Separation, maximise_likelihood
from .newton import Iterate
from .robust import fit_robustly
from .rows import DesignRows, coordinates_of, design_rows
from .summary import GAUSSIAN, GlmSummary

# Up to this many rows × columns², every digit comes cheap. Past it, fits that are only scored
# stop once they are far inside their standard errors.
EXACT_WORK = 5e7


@dataclass(frozen=True)
class GlmEstimate:
    """The fit, and what the final model's standard errors are made from."""

    fit: Fit
    findings: list[Finding]
    rows: DesignRows
    whole: Factor
    least_squares: LeastSquares
    # Of [1 | X].
    coef: Floats
    separation: Separation
    # Of the residuals, for Huber and quantile regression.
    scale: float


def estimate(data: Dataset, fold_factors: FoldFactors, exact: bool) -> GlmEstimate | None:
    """None if there are as many independent columns as rows."""
    factors = fold_factors.for_fits(data.folds)
    # Each fit leaves out the columns that least squares does.
    solutions = list(map(solve, factors))
    if factors[0].rows <= len(solutions[0].kept):
        return None
    coordinates = coordinates_of(data.design, factors[0], solutions[0])
    rows, link = design_rows(data, coordinates), data.target.family.link
    fits = [
        Iterate(
            folds,
            coordinates.to_theta[:, solution.kept] @ solution.inverse,
            coordinates.to_theta @ solution.coef,
        )
        for folds, solution in zip(data.folds.training_folds, solutions, strict=True)
    ]
    if link == "identity":
        spread = solutions[0].residual_length / factors[0].weight ** 0.5
        scale, separation = fit_robustly(rows, fits, spread, exact), Separation(fits[0].theta)
    else:
        scale, separation = 1.0, maximise_likelihood(rows, fits, factors, exact)

    cap = data.target.log_ceiling if link == "log" else None
    means = np.array([1, *data.design.means])
    coefs = [coordinates.to_coef @ fit.theta for fit in fits]
    final, *folds = (
        Model(data.design, coef[1:], float(coef @ means), link, 1, cap, bool(data.target.exposure))
        for coef in coefs
    )
    findings = unconverged([fit.outcome == "unconverged" for fit in fits])
    return GlmEstimate(
        Fit(final, folds), findings, rows, factors[0], solutions[0], coefs[0], separation, scale
    )


def fit_glm(data: Dataset, factors: FoldFactors) -> Learned[GlmSummary]:
    if data.target.gaussian:
        return GAUSSIAN
    found = estimate(data, factors, data.rows * data.design.width**2 <= EXACT_WORK)
    if found is None:
        return Learned({"glm": "too-wide"}, GlmSummary([too_wide(data)]))
    return Learned({"glm": found.fit}, GlmSummary(found.findings))
