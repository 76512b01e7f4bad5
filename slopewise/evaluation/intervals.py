"""Conformal prediction intervals from out-of-fold errors."""

import math

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..model.band import Band

# A bin's rows must show its errors' tails, and its shape follows no share further out than this.
MOST_BAND_BINS, BAND_BIN_ROWS, THINNEST_TAIL = 12, 120, 0.02
# Predictions that vary by less than this share of the errors, as a baseline's do from fold to
# fold, say nothing of a row's error.
LEAST_PREDICTED_SPREAD = 0.15
# Neither side closes up, so the interval always holds the prediction: each is at least one part in
# so many of the width, and this share of the mean error.
MOST_LOPSIDED, NARROWEST_SIDE = 20, 1e-3
# Coverage is worth a warning once it falls short by this much, and by so many standard errors.
COVERAGE_SHORTFALL, COVERAGE_Z = 0.03, 3


def _extended(at: Floats, reach: Floats, ends: Floats) -> Floats:
    """With a value at each of `ends`: a widening goes on to there, a narrowing does not."""
    if len(at) < 2:
        return np.repeat(reach, 3)
    slopes = (reach[[0, -1]] - reach[[1, -2]]) / (at[[0, -1]] - at[[1, -2]])
    growth = np.clip(slopes * (ends - at[[0, -1]]), 0, reach[[0, -1]])
    first, last = reach[[0, -1]] + growth
    return np.array([first, *reach, last])


def conformal_quantile(scores: Floats, coverage: float, weight: Floats, spare: int = 0) -> float:
    """The score that a new row stays within that often, and then `spare` rows further."""
    order = np.argsort(scores, kind="stable")
    reached = np.cumsum(weight[order] / weight.mean())
    rank = int(np.searchsorted(reached, (len(scores) + 1) * coverage - 1e-9)) + spare
    return float(scores[order[min(rank, len(scores) - 1)]])


def fit_band(
    predicted: Floats,
    actual: Floats,
    coverage: float,
    sample_weight: Floats | None = None,
    floor: float | None = None,
    deviation: Floats | float = 1.0,
) -> Band:
    """The shape is the errors' quantiles along the predictions; one factor then calibrates it.

    Errors, and so the band's reach, are measured in units of each row's `deviation`.
    """
    error, rows = (actual - predicted) / deviation, len(actual)
    count = min(max(rows // BAND_BIN_ROWS, 1), MOST_BAND_BINS)
    count = count if predicted.std() > LEAST_PREDICTED_SPREAD * np.std(actual - predicted) else 1
    edges = np.unique(np.quantile(predicted, np.arange(1, count) / count, method="lower"))
    which = np.searchsorted(edges, predicted)
    bins = [which == index for index in np.unique(which)]
    tail = max((1 - coverage) / 2, THINNEST_TAIL)
    at = np.array([np.median(predicted[own]) for own in bins])
    sides = np.array([np.quantile(error[own], [tail, 1 - tail]) for own in bins]).T * [[-1], [1]]
    least = NARROWEST_SIDE * np.abs(error).mean() + 1e-15 * np.abs(actual).max() or 1.0
    sides = np.maximum(sides, np.maximum(np.abs(sides).sum(axis=0) / MOST_LOPSIDED, least))
    ends = np.array([np.nextafter(predicted.min(), -np.inf), np.nextafter(predicted.max(), np.inf)])
    knots = np.array([ends[0], *at, ends[1]])
    below, above = (_extended(at, side, ends) for side in sides)

    scores = np.maximum(
        error / np.interp(predicted, knots, above), -error / np.interp(predicted, knots, below)
    )
    # The shape has seen these rows, which flatters it by about one row per bin.
    weight = np.ones(rows) if sample_weight is None else sample_weight
    factor = conformal_quantile(scores, coverage, weight, len(bins) - 1)
    return Band(
        coverage, knots.tolist(), (factor * below).tolist(), (factor * above).tolist(), floor
    )


def coverage_findings(
    coverage: float, calibration_rows: int, covered: float, rows: int
) -> list[Finding]:
    if math.ceil((calibration_rows + 1) * coverage) > calibration_rows:
        message = (
            f"{calibration_rows:,} out-of-fold errors are too few for {100 * coverage:g}% "
            "intervals, so these may hold the truth less often. Add rows, or lower errors.coverage."
        )
    elif covered < coverage - max(
        COVERAGE_SHORTFALL, COVERAGE_Z * math.sqrt(coverage * (1 - coverage) / rows)
    ):
        message = (
            f"The {100 * coverage:g}% intervals hold only {covered:.0%} of the test rows, "
            "which must differ from the training rows. Expect the same of new rows, or raise "
            "errors.coverage."
        )
    else:
        return []
    return [Finding("coverage", "warning", [], message)]
