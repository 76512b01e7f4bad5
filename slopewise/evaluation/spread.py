"""A model's band, where the errors' variance may grow as a power of the prediction."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch
from ..families import least_dispersion
from ..model.band import Band
from ..model.target import Target
from .intervals import fit_band

# Equal spread, that of counts, and that of errors in percent.
VARIANCE_POWERS = (0, 1, 2)
# In log likelihood: what another power must gain to replace the family's own.
POWER_EVIDENCE = 3.0
# Errors beyond this quantile count as that one, so that a typo does not choose the power.
TAMED_QUANTILE = 0.98
# The standard deviation is traced at knots this factor apart, and no farther than this factor from
# the largest prediction, which no exposure will reach.
KNOT_FACTOR, FARTHEST = 1.5, 1e6
# Few rows lie past this quantile of the predictions, so a count's band there is at least Poisson's.
THIN_QUANTILE = 0.95


def _variance_power(usual: int, error: Floats, mean: Floats) -> int:
    """The likeliest, if errors follow Laplace's distribution."""

    def log_likelihood(power: int) -> float:
        deviation = mean ** (power / 2)
        size = np.abs(error) / deviation
        typical = np.minimum(size, np.quantile(size, TAMED_QUANTILE)).mean() + 1e-300
        return float(POWER_EVIDENCE * (power == usual) - np.log(typical * deviation).sum())

    return max(VARIANCE_POWERS, key=log_likelihood)


def _rate_variance(rows: Batch, mean: Floats, event: float) -> float:
    """The k of  variance = event × mean + k × mean²: how far a row's rate is from its prediction.

    By moments, and a standard error more, since short exposures hardly show it.
    """
    surplus, scale = (rows.y - mean) ** 2 - event * rows.y, rows.weight @ mean**2
    k = rows.weight @ surplus / scale
    return float(max(k, 0) + np.linalg.norm(rows.weight * (surplus - k * mean**2)) / scale)


def _least_true_mean(y: Floats, predicted: Floats) -> float:
    """A straight line may predict about 0 or less, where the target and its errors do not vanish.

    This is the mean target of the lowest rows, as far up as their predictions are under half of it.
    """
    order = np.argsort(predicted, kind="stable")
    means = np.cumsum(y[order]) / np.arange(1, len(y) + 1)
    too_low = means[predicted[order] < means / 2]
    return float(too_low[-1]) if len(too_low) else 0.0


def band_of(target: Target, rows: Batch, coverage: float, predicted: Floats) -> Band:
    """From the out-of-fold predictions of these rows."""
    if target.floor is None or not len(positive := rows.y[rows.y > 0]):
        return fit_band(predicted, rows.y, coverage, rows.sample_weight, target.floor)
    smallest = max(float(positive.min()), _least_true_mean(rows.y, predicted))
    mean = np.maximum(predicted, smallest)
    power = _variance_power(target.variance_power, rows.y - predicted, mean)
    band = fit_band(predicted, rows.y, coverage, rows.sample_weight, 0.0, mean ** (power / 2))
    counts = target.family_name == "poisson"
    if not (power or counts):
        return band

    last, thin = float(mean.max()), float(np.quantile(predicted, THIN_QUANTILE))
    first = max(min(float(mean.min()), thin), last / FARTHEST)
    logs = np.arange(np.log(first), np.log(FARTHEST * last), np.log(KNOT_FACTOR))
    at = np.union1d(band.at, np.exp(logs))
    event, beyond = least_dispersion(target.family, rows.y), np.maximum(at / last, 1)
    # Past the largest prediction the error of a rate grows in proportion, and chance with the
    # root. Only an exposure takes a prediction there with no new doubt about the rate.
    k = _rate_variance(rows, mean, event) if counts and target.exposure else 0.0
    of_chance = event / (event + k * last) if k else 0.0
    growth = np.sqrt(of_chance * beyond + (1 - of_chance) * beyond**2)
    deviation = np.clip(at, smallest, last) ** (power / 2) * growth
    below, above = (np.interp(at, band.at, side) * deviation for side in (band.below, band.above))
    if counts:
        variance = at.clip(0) * (event + k * last * (beyond - 1))
        # With half an event more, as counts are whole.
        least = NormalDist().inv_cdf((1 + coverage) / 2) * np.sqrt(variance) + event / 2
        below, above = (np.maximum(side, least * (at > thin)) for side in (below, above))
    return replace(band, at=at.tolist(), below=below.tolist(), above=above.tolist())
