"""A series' past, as much of it as one fit may hold in memory."""

from functools import partial

import numpy as np

from .core.arrays import sampled
from .dataset import Batch, Dataset, join

HISTORY_ROWS, HISTORY_CELLS = 200_000, 4_000_000
# Enough to tell where the latest rows begin.
CUTOFF_ROWS = 10_000


def most_rows(data: Dataset) -> int:
    return min(HISTORY_ROWS, HISTORY_CELLS // len(data.features))


def _kept(time: str, folds: list[int], since: float, share: float, batch: Batch) -> Batch:
    kept = batch.values[time] >= since
    kept[sampled(batch.row, share)] = True
    usable = np.isin(batch.fold, folds) & (batch.weight > 0) & ~np.isnan(batch.values[time])
    return batch.where(kept & usable)


def history(data: Dataset, folds: list[int]) -> Batch:
    """The timed rows of `folds`. If they are too many: the latest, and a sample of the others."""
    assert data.preprocessor.series
    time, since, share = data.preprocessor.series.time, -np.inf, 1.0
    if data.rows > most_rows(data):
        sample = data.sample(CUTOFF_ROWS)
        times = sample.within(folds).values[time]
        share = most_rows(data) / (data.rows * len(times) / len(sample))
        since = -np.inf if share >= 1 else float(np.nanquantile(times, 1 - share / 2))
    return join(data.map(partial(_kept, time, folds, since, share / 2), "Reading the past"))
