"""How alike neighbours in time are, once the other columns have had their say."""

import numpy as np

from ..core.arrays import Floats, Ints, Labels
from ..core.statistics import commonest

# The regression has at most this many columns, and one for this many rows.
MOST_CONTROLS, ROWS_PER_CONTROL, CONTROL_LEVELS = 100, 5, 30
# Columns that leave less than this share of the variance are the target's own parts.
EXACT_SHARE = 1e-4
# A value is wild if it lies beyond these quantiles by more than the distance between them.
BULK_QUANTILES = (0.02, 0.98)


def _standardized(x: Floats) -> Floats:
    """With wild values drawn in, and missing ones at the mean."""
    if not (known := np.isfinite(x)).any():
        return np.zeros(len(x))
    low, high = np.quantile(x[known], BULK_QUANTILES, method="nearest")
    x = np.clip(x, 2 * low - high, 2 * high - low) if high > low else x
    x = np.where(known, x - x[known].mean(), 0)
    x = x / (np.abs(x).max() or 1)
    return np.asarray(x / (x.std() or 1))


def controls(cells: Floats | Labels) -> list[Floats]:
    """A column as terms of a regression."""
    if not isinstance(cells, Labels):
        return [x := _standardized(cells), x**2]
    counts = np.bincount(cells.codes + 1)
    common = commonest(counts, CONTROL_LEVELS)
    return [1.0 * (cells.codes + 1 == code) for code in common if counts[code] > 1]


def unexplained(
    y: Floats, series: Ints, columns: list[Floats | Labels], time: Floats | None
) -> Floats:
    """Residuals from each series' mean, the columns and any cubic in `time`, on one scale."""
    counts = np.bincount(series)

    def within(x: Floats) -> Floats:
        return np.asarray(x - (np.bincount(series, x) / counts)[series])

    y = within(_standardized(y))
    terms = [within(term).astype(np.float32) for cells in columns for term in controls(cells)]
    terms.sort(key=lambda term: -abs(term @ y) / (float(np.linalg.norm(term)) or 1))
    terms = terms[: min(MOST_CONTROLS, len(y) // ROWS_PER_CONTROL)]
    smooth = [] if time is None else [within(_standardized(time) ** k) for k in (1, 2, 3)]
    x = np.array([*smooth, *terms], float).reshape(-1, len(y))
    gram, moment, used = x @ x.T, x @ y, np.arange(len(x))
    residual = y
    while len(used):
        coef = np.linalg.lstsq(gram[np.ix_(used, used)], moment[used], rcond=1e-10)[0]
        residual = y - coef @ x[used]
        if residual @ residual > EXACT_SHARE * (y @ y):
            break
        # A total is no less a series for having its parts beside it.
        used, residual = np.delete(used, np.argmax(coef**2 * gram[used, used])), y
    spread = np.sqrt(np.bincount(series, residual**2) / counts)
    return _standardized(residual / (spread + 1e-12)[series])


def resemblance(residual: Floats, time: Floats, series: Ints, cycles: list[int]) -> float:
    """The highest correlation of a row with the one before it, or with that a cycle before.

    It is taken from the squared differences, as von Neumann's is, which suits a short trend.
    """
    order = np.lexsort([time, series])
    residual, time, series = residual[order], time[order], series[order]
    gaps = np.diff(time)
    step = float(np.median(gaps[gaps > 0]))
    highest = 0.0
    for lag in {1, *(round(cycle / step) for cycle in cycles)} - {0}:
        # Rows of one time may be copies, which would pass for close neighbours.
        paired = (series[lag:] == series[:-lag]) & (time[lag:] > time[:-lag])
        if residual.any() and paired.sum() >= len(time) / 3:
            highest = max(highest, 1 - np.mean((residual[lag:] - residual[:-lag])[paired] ** 2) / 2)
    return float(highest)
