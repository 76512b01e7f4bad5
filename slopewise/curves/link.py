"""Turn a fit under the raw or the log link into weighted least squares."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats

# Weights that undo all of the unequal spread estimate best if the model is right. Equal weights
# suit the RMSE best if it is not. This is the share that is undone.
EVENNESS = 0.6
# In standard deviations: Huber's limit.
OUTLIER = 3.0
# More large errors than this are a pattern, such as rare claims, and belong in the mean.
MOST_OUTLIERS = 10
# Under the log link, a row weighs at least as if its mean were this share of a high one.
FLOOR = 0.05


@dataclass(frozen=True)
class Link:
    """The mean is `origin + unit * fit`, or under `log`, `exp(origin + unit * fit)`."""

    log: bool
    origin: float
    unit: float
    # A row's variance is taken as its mean, clipped to `low` and `high`, to this power.
    power: float = 0.0
    low: float = 1.0
    high: float = 1.0
    # A row whose error, over its spread, passes this counts for less.
    limit: float = np.inf
    # Makes the weights average 1.
    norm: float = 1.0

    def mean(self, fit: Floats) -> Floats:
        line = self.unit * fit
        return np.exp(self.origin + np.clip(line, -30, 30)) if self.log else self.origin + line

    def spread(self, mean: Floats) -> Floats:
        return np.asarray((np.clip(mean, self.low, self.high) / self.high) ** (self.power / 2))

    def linearise(self, y: Floats, fit: Floats) -> tuple[Floats, Floats]:
        """Each row's residual on the scale of `fit`, and its weight."""
        mean = self.mean(fit)
        spread, error = self.spread(mean), y - mean
        weight = self.norm / spread**2 / np.maximum(1, np.abs(error) / spread / self.limit)
        if not self.log:
            return error / self.unit, weight
        # A secant in place of Newton's tangent: the same optimum, with no overshoot.
        step = np.log(np.maximum(y / mean, 0.1))
        slope = np.divide(error / mean, step, out=np.ones(len(y)), where=np.abs(step) > 1e-6)
        # A shorter step at a greater weight pulls as hard. Without it, rows that are rightly near
        # zero lose all weight, and the next round forgets them.
        damping = np.minimum(mean / (FLOOR * self.high), 1) ** 2
        return step * damping / self.unit, weight * slope * (mean / self.high) ** 2 / damping


def start(y: Floats, log: bool) -> tuple[Link, Floats]:
    """A link, and the target on its scale, with wild values drawn in for the first fit."""
    line = np.log(np.maximum(y, np.quantile(y[y > 0], 0.01) / 2)) if log else y
    low, high = np.quantile(line, [0.01, 0.99])
    if high > low:
        line = np.clip(line, 2 * low - high, 2 * high - low)
    link = Link(log, float(line.mean()), float(line.std()) or 1.0)
    return link, (line - link.origin) / link.unit


def adapt(link: Link, y: Floats, fit: Floats) -> Link:
    """Learn from a fit how the errors grow with the mean, and which are outliers."""
    link, mean = Link(link.log, link.origin, link.unit), link.mean(fit)
    error = np.abs(y - mean)
    low, high = np.quantile(mean, [0.05, 0.99]).tolist()
    if y.min() >= 0 and high > 0:
        low = max(low, high / 100)
        size = np.log(np.clip(mean, low, high))
        size -= size.mean()
        slope = size @ np.log(error + 0.1 * error.mean() + 1e-300) / (size @ size + 1)
        link = replace(link, power=EVENNESS * float(np.clip(2 * slope, 0, 2)), low=low, high=high)
    scaled = error / link.spread(mean)
    typical = np.sqrt(np.mean(np.minimum(scaled, 3 * np.quantile(scaled, 0.95)) ** 2))
    usual = np.sort(scaled)[-min(MOST_OUTLIERS, len(y) // 10) - 1]
    link = replace(link, limit=float(max(OUTLIER * typical, usual)) or np.inf)
    return replace(link, norm=1 / float(link.linearise(y, fit)[1].mean()))
