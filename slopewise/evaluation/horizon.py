"""Intervals that widen with the distance from the last time that a model saw."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from ..model.band import Band
from ..model.grids import Axis, Grids
from ..model.model import Fit, Model
from ..model.series import REACH, Series
from .intervals import fit_band

# Enough rows to tell where each fold ends.
FOLD_END_ROWS = 5000
# For a model that does not know its own uncertainty, the variance doubles over this share of
# the past.
DOUBLING = 0.1
# A model's own intervals ignore the doubt about its variances, which this factor stands for.
UNDERSTATED = 1.3
# They count for as much as this many independent out-of-fold errors.
MODEL_WORTH = 40
# In standard deviations. A fold that errs by more had a flat past, and says nothing of the scale.
WILDEST = 10.0
# Fewer zeros than this are no pattern.
FEWEST_ZEROS = 3


def widened(fit: Fit, data: Dataset) -> Fit:
    """With a variance that grows in time, unless it has one or the table is no series."""
    if not (series := data.preprocessor.series) or fit.model.variance:
        return fit
    rows = data.sample(FOLD_END_ROWS)
    span = float(np.nanmax(rows.values[series.time]) - np.nanmin(rows.values[series.time]))

    def with_variance(model: Model, folds: list[int]) -> Model:
        last = float(np.nanmax(rows.within(folds).values[series.time]))
        axis, far = Axis(series.time, [last, last + REACH * span], []), REACH / DOUBLING
        return replace(model, variance=Model(Grids([axis], [[0]]), np.array([0, far, far]), 1.0))

    model, *folds = map(with_variance, [fit.model, *fit.folds], data.folds.training_folds)
    return Fit(model, folds)


def out_of_fold_spread(fit: Fit, rows: Batch, predicted: Floats) -> Floats:
    spread = np.ones(len(rows))
    for fold, some in rows.by_fold():
        own = rows.fold == fold
        spread[own] = fit.folds[fold].spread(some.values, predicted[own])
    return spread


def _effective_rows(series: Series, rows: Batch, error: Floats) -> float:
    """How many independent errors these are worth, given how alike neighbours in time are."""
    order = np.lexsort([rows.values[name] for name in (series.time, series.key) if name])
    signs = np.sign(error[order])
    alike = max(float(np.mean(signs[1:] * signs[:-1])), 0) if len(signs) > 1 else 1
    return len(signs) * (1 - alike) / (1 + alike)


def _down_to_zero(band: Band, predicted: Floats, y: Floats) -> Band:
    """Reaching 0 at the low predictions where more rows were 0 than an interval may miss.

    No multiple of the spread would: under the log link it shrinks with the prediction.
    """
    levels, level = np.unique(predicted, return_inverse=True)
    # Where this peaks, an isotonic regression of the share of zeros falls below what may be missed.
    surplus = np.cumsum(np.bincount(level, (y == 0) - (1 - band.coverage)))
    last = int(np.argmax(surplus))
    if band.floor != 0 or surplus[last] <= 0 or np.sum(y[level <= last] == 0) < FEWEST_ZEROS:
        return band
    # Halfway to the next prediction; with none, at every prediction.
    edge = levels[last : last + 2].mean() if last + 1 < len(levels) else np.finfo(float).max
    return replace(band, floored_up_to=float(edge))


def forecast_band(
    data: Dataset, fit: Fit, rows: Batch, predicted: Floats, coverage: float, own: bool
) -> Band:
    """In units of the model's spread, which is its `own` if it estimated that itself.

    A fold's errors share one starting point, so a few folds say little about which side errs
    more, and unless they are long, less about the errors' size than the model does.
    """
    assert data.preprocessor.series
    error = (rows.y - predicted) / out_of_fold_spread(fit, rows, predicted)
    size = np.minimum(np.abs(error), WILDEST if own else np.inf)
    # Back in the target's units for the fit, or a large prediction would swallow them.
    unit = float(np.abs(rows.y - predicted).mean() / (size.mean() or 1)) or 1.0
    either_way = unit * size * (-1.0) ** np.arange(len(rows))
    floor = data.target.floor
    band = fit_band(predicted, predicted + either_way, coverage, rows.sample_weight, floor)
    reach = (np.array(band.below) + band.above) / 2 / unit
    if own:
        expected = UNDERSTATED * NormalDist().inv_cdf((1 + coverage) / 2)
        trust = MODEL_WORTH / (MODEL_WORTH + _effective_rows(data.preprocessor.series, rows, error))
        reach += 1e-6 * expected
        reach *= (expected / np.interp(predicted, band.at, reach).mean()) ** trust
    band = replace(band, below=reach.tolist(), above=reach.tolist())
    return _down_to_zero(band, predicted, rows.y)
