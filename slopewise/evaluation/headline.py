"""The one error that a report leads with, and how sure that figure is."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch
from ..model.target import Target
from .metrics import ROUNDING
from .paired import paired_error
from .sums import row_errors

# Under a bell curve, the worst eighth of the rows make half of the squared error.
FEW_SHARE = 0.03
# Of the target's spread: a quantile's fit comes this near to a value that many rows share.
TIED = 1e-3


@dataclass(frozen=True)
class Headline:
    # The metric's name, after `test_` or `cv_`, and its 95% interval.
    measure: str
    low: float
    high: float
    # The shares of the rows whose target is under its prediction, and equal to it.
    below: float
    tied: float
    # If a few rows make half of the squared error: how many, and their share of it.
    few: tuple[int, float] | None


def _few(squared: Floats) -> tuple[int, float] | None:
    """Copies have equal errors, and are taken together."""
    sizes, copies = (each[::-1] for each in np.unique(squared, return_counts=True))
    shares = np.cumsum(sizes * copies) / (squared.sum() or np.inf)
    count = int(np.searchsorted(shares, 0.5)) + 1
    if count > FEW_SHARE * len(sizes):
        return None
    return int(copies[:count].sum()), float(shares[count - 1])


def headline(target: Target, rows: Batch, predicted: Floats, scores: dict[str, float]) -> Headline:
    """Of held-out `rows`. Copies, groups and neighbours in time share a block, and count as one.

    The interval is symmetric in the logarithm, as a mean of skewed errors is itself skewed.
    """
    # The absolute error would favour a model that always says "none", or the median.
    measure = "loss" if target.family_name in ("poisson", "binomial", "quantile") else "mae"
    errors = row_errors(target.family, rows, predicted[None])
    sizes = (errors.loss if measure == "loss" else errors.absolute)[0]
    block = np.unique(rows.block, return_inverse=True)[1]
    reach = np.nan
    if (freedom := block.max()) and sizes.any():
        error = paired_error(*(np.bincount(block, x).astype(float) for x in (sizes, rows.weight)))
        # Student's t, by its series in 1 / freedom.
        t = 1.96 + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3
        relative = error * rows.weight.sum() / sizes.sum()
        # Errors that are all alike do not show how much the next ones could differ.
        reach = np.exp(t * relative) if relative > ROUNDING else np.nan
    value = scores.get(f"test_{measure}", scores.get(f"cv_{measure}", np.nan))
    tied = np.abs(rows.y - predicted) <= TIED * target.spread
    shares = np.average([(rows.y < predicted) & ~tied, tied], 1, rows.weight + 1e-300)
    few = _few(errors.squared[0]) if target.gaussian else None
    return Headline(measure, value / reach, value * reach, shares[0], shares[1], few)
