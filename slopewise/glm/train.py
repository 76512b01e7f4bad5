"""`glm`: minimise  Σ sample_weight × loss(y, inverse_link(x·coef + offset))  for the family."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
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
# A fit holds some eight matrices of columns². So many folds are fitted together that one such
# matrix for each comes to these cells, but no fewer than the usual five.
WAVE_CELLS, SMALLEST_WAVE = 6_000_000, 5


@dataclass(frozen=True)
class GlmEstimate:
    """The fit, and what the final model's standard errors are made from."""

    fit: Fit
    # By fit, the final one first.
    stopped_short: list[bool]
    rows: DesignRows
    whole: Factor
    least_squares: LeastSquares
    # Of [1 | X].
    coef: Floats
    separation: Separation
    # Of the residuals, for Huber and quantile regression.
    scale: float


def estimate(
    data: Dataset, fold_factors: FoldFactors, exact: bool, held_out: Sequence[int] = ()
) -> GlmEstimate | None:
    """The final fit, and one without each `held_out` fold.

    None if there are as many independent columns as rows.
    """
    training = [data.folds.trains_on(fold) for fold in (None, *held_out)]
    factors = fold_factors.for_fits(training)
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
        for folds, solution in zip(training, solutions, strict=True)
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
    short = [fit.outcome == "unconverged" for fit in fits]
    return GlmEstimate(
        Fit(final, folds), short, rows, factors[0], solutions[0], coefs[0], separation, scale
    )


def fit_glm(data: Dataset, factors: FoldFactors) -> Learned[GlmSummary]:
    if data.target.gaussian:
        return GAUSSIAN
    width, folds = data.design.width, range(data.folds.count)
    exact, step = data.rows * width**2 <= EXACT_WORK, max(SMALLEST_WAVE, WAVE_CELLS // width**2)
    by_fold: list[Model] = []
    folds_short: list[bool] = []
    # Each wave makes the final fit again, as the folds start from it. The last wave's is kept.
    for start in range(0, len(folds) or 1, step):
        if (found := estimate(data, factors, exact, folds[start : start + step])) is None:
            return Learned({"glm": "too-wide"}, GlmSummary([too_wide(data)]))
        final, final_short = found.fit.model, found.stopped_short[0]
        by_fold += found.fit.folds
        folds_short += found.stopped_short[1:]
        # The next wave needs the room.
        del found
    findings = unconverged([final_short, *folds_short])
    return Learned({"glm": Fit(final, by_fold)}, GlmSummary(findings))
