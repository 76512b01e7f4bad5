"""The working model of IRLS: a family and a link, as weighted least squares about a fit."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import MAD_TO_STD
from ..dataset import Batch
from ..families import (
    Binomial,
    Family,
    Gaussian,
    Huber,
    LinkName,
    Poisson,
    Quantile,
    apply_link,
    inverse_link,
)

# Weights that undo all of the unequal spread estimate best if the model is right. Equal weights
# suit the RMSE best if it is not. This is the share that is undone.
EVENNESS = 0.6
# In standard deviations: least squares gives a larger error Huber's weight.
OUTLIER_LIMIT = 3.0
# More large errors than this are a pattern, such as rare claims, and belong in the mean.
MOST_OUTLIERS = 10
# In least squares under the log link, a row weighs as if its mean were at least this share of a
# high one.
LOW_MEAN = 0.05
# The most that one row asks of one step, in log odds. Newton's step has no bound.
LONGEST_LOGIT_STEP = 5.0
# The pinball loss is rounded within this many standard deviations of its corner, times
# (degrees of freedom / rows) ** 0.4, the usual rate for smoothed quantile regression.
BANDWIDTH = 2.0
# Of the power of the error that judges least squares: below 2, so that no one row decides.
ERROR_POWER = 1.5


@dataclass(frozen=True)
class WorkingModel:
    """The linear predictor is `origin + unit * fit`, plus the offset."""

    family: Family
    link: LinkName
    origin: float
    unit: float = 1.0
    # A row's variance is taken as its mean, clipped to `low` and `high`, to this power.
    power: float = 0.0
    low: float = 1.0
    high: float = 1.0
    # A row whose error, over its spread, passes this counts for less.
    limit: float = np.inf
    # Of the pinball loss, the expected curvature: the share of rows within its rounded corner.
    curvature: float = 1.0
    # Makes the working weights average 1.
    norm: float = 1.0

    @property
    def gaussian(self) -> bool:
        return isinstance(self.family, Gaussian)

    def mean(self, rows: Batch, fit: Floats) -> Floats:
        line = self.unit * fit
        eta = self.origin + (np.clip(line, -30, 30) if self.link == "log" else line)
        return inverse_link(self.link, eta if rows.offset is None else eta + rows.offset)

    def spread(self, mu: Floats) -> Floats:
        return np.asarray((np.clip(mu, self.low, self.high) / self.high) ** (self.power / 2))

    def _least_squares(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        spread, error = self.spread(mu), y - mu
        weight = 1 / spread**2 / np.maximum(1, np.abs(error) / spread / self.limit)
        if self.link == "identity":
            return error, weight
        # Without damping, rows that are rightly near zero lose all weight, and are forgotten.
        damping = np.minimum(mu / (LOW_MEAN * self.high), 1) ** 2
        step = np.log(np.maximum(y / mu, 0.1)) * damping
        return _shortened(error / mu, weight * (mu / self.high) ** 2, step)

    def _working(self, y: Floats, mu: Floats) -> tuple[Floats, Floats]:
        if self.gaussian:
            return self._least_squares(y, mu)
        if isinstance(self.family, Quantile):
            # Fisher scoring: the family's own weights overstate the curvature severalfold.
            spread = self.spread(mu)
            residual, weight = self.family.working(y / spread, mu / spread)
            return residual * weight * spread / self.curvature, 1 / spread
        residual, weight = self.family.working(y, mu)
        if self.link == "log":
            # A secant in place of Newton's tangent, which overshoots upwards.
            step = np.where(residual > 0, np.log1p(np.abs(residual)), residual)
            return _shortened(residual, weight, step)
        if self.link == "logit":
            step = np.clip(residual, -LONGEST_LOGIT_STEP, LONGEST_LOGIT_STEP)
            return _shortened(residual, weight, step)
        return residual, weight

    def linearise(self, rows: Batch, fit: Floats) -> tuple[Floats, Floats]:
        """Each row's working residual, on the scale of `fit`, and its working weight."""
        residual, weight = self._working(rows.y, self.mean(rows, fit))
        return residual / self.unit, self.norm * weight * rows.weight

    def loss(self, rows: Batch, fit: Floats) -> float:
        """What inner cross-validation compares."""
        y, mu = rows.y, self.mean(rows, fit)
        losses = np.abs(y - mu) ** ERROR_POWER if self.gaussian else self.family.loss(y, mu)
        return float(rows.weight @ losses)


def _shortened(residual: Floats, weight: Floats, step: Floats) -> tuple[Floats, Floats]:
    """Damping: a shorter step at a greater weight keeps the gradient, and so the optimum."""
    ratio = np.divide(residual, step, out=np.ones(len(step)), where=step != 0)
    return step, weight * np.where(ratio > 0, ratio, 1)


def start(family: Family, link: LinkName, rows: Batch) -> tuple[WorkingModel, Floats, Floats]:
    """A working model, and the working response and weights of the first fit."""
    y, weight = rows.y, rows.weight / rows.weight.mean()
    offset = np.zeros(len(y)) if rows.offset is None else rows.offset
    if isinstance(family, Poisson | Binomial):
        # With half an event more, which keeps the rate finite in rows that are all alike.
        mean, flat = (weight @ y + 0.5) / (len(y) + 1), np.zeros(len(y))
        at_offset = weight @ inverse_link(link, offset) / len(y)
        origin = float(apply_link(link, mean) - apply_link(link, at_offset))
        model = adapt(WorkingModel(family, link, origin), rows, flat)
        return model, *model.linearise(rows, flat)
    # The others start from least squares on the link's scale, with wild values drawn in.
    line = (np.log(np.maximum(y, np.quantile(y[y > 0], 0.01) / 2)) if link == "log" else y) - offset
    low, high = np.quantile(line, [0.01, 0.99])
    if high > low:
        line = np.clip(line, 2 * low - high, 2 * high - low)
    model = WorkingModel(family, link, float(line.mean()), float(line.std()) or 1.0)
    return model, (line - model.origin) / model.unit, weight


def _with_variance_function(model: WorkingModel, y: Floats, mu: Floats) -> WorkingModel:
    """How the errors grow with the mean, by regressing one's logarithm on the other's."""
    low, high = np.quantile(mu, [0.05, 0.99]).tolist()
    if y.min() < 0 or high <= 0:
        return model
    low, error = max(low, high / 100), np.abs(y - mu)
    size = np.log(np.clip(mu, low, high))
    size -= size.mean()
    slope = size @ np.log(error + 0.1 * error.mean() + 1e-300) / (size @ size + 1)
    return replace(model, power=EVENNESS * float(np.clip(2 * slope, 0, 2)), low=low, high=high)


def adapt(model: WorkingModel, rows: Batch, fit: Floats, edf: float = 1.0) -> WorkingModel:
    """Learn from a fit what the family leaves open: the errors' scale, spread and outliers."""
    family, y, mu = model.family, rows.y, model.mean(rows, fit)
    model = WorkingModel(family, model.link, model.origin, model.unit)
    if isinstance(family, Gaussian | Quantile):
        model = _with_variance_function(model, y, mu)
    signed = (y - mu) / model.spread(mu)
    error, deviation = np.abs(signed), np.abs(signed - np.median(signed))
    scale = max(MAD_TO_STD * float(np.median(deviation) or deviation.mean()), 1e-6 * model.unit)
    if isinstance(family, Gaussian):
        typical = np.sqrt(np.mean(np.minimum(error, 3 * np.quantile(error, 0.95)) ** 2))
        usual = np.sort(error)[-min(MOST_OUTLIERS, len(y) // 10) - 1]
        model = replace(model, limit=float(max(OUTLIER_LIMIT * typical, usual)) or np.inf)
    elif isinstance(family, Huber):
        model = replace(model, family=Huber(scale))
    elif isinstance(family, Quantile):
        width = BANDWIDTH * scale * min(edf / len(y), 1) ** 0.4
        tail = min(family.quantile, 1 - family.quantile)
        # A fit far from every row has no curvature, and would take an endless step.
        curvature = max(float(np.mean(error < width)), tail / 5)
        model = replace(model, family=replace(family, scale=width), curvature=curvature)
    return replace(model, norm=1 / float(model.linearise(rows, fit)[1].mean()))


def dispersion_of(residual: Floats, weight: Floats) -> float:
    """The gradient's variance over the curvature, as in a sandwich estimate.

    It is right for weights that are no inverse variances too, such as the counts of copies.
    """
    return float(np.sum((weight * residual) ** 2) / weight.sum()) + 1e-12
