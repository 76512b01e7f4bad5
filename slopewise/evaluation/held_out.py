"""One pass over the held-out rows: the test rows or, with none, the folds in turn."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np

from ..core.arrays import Floats, sampled
from ..dataset import UNJUDGED, Batch, Dataset, join
from ..model.band import Band, bounds
from ..model.model import Fit, predict_all
from .horizon import out_of_fold_spread
from .sums import ErrorSums, row_errors, summed
from .validation import out_of_fold

# In the table of errors; and kept in memory for plots and for the area under the ROC curve.
MOST_WORST_ROWS, HELD_OUT_ROWS = 100_000, 200_000


@dataclass(frozen=True)
class HeldOut:
    sums: ErrorSums
    # Some rows, without their features, and each model's predictions for them.
    sample: Batch
    predicted: Floats
    # For the explained model: the weight of the rows inside its band, and its worst rows as
    # (5, n): row number, actual, predicted, lower and upper.
    covered: float
    worst: Floats

    @property
    def coverage(self) -> float:
        return self.covered / (self.sums.target.weight or np.nan)


def _keep_worst(points: Floats) -> Floats:
    """In row order still, so that ties fall the same way however the table is parted."""
    if points.shape[1] <= MOST_WORST_ROWS:
        return points
    error = np.abs(points[1] - points[2])
    edge = np.partition(error, -MOST_WORST_ROWS)[-MOST_WORST_ROWS]
    keep = error > edge
    keep[np.flatnonzero(error == edge)[: MOST_WORST_ROWS - keep.sum()]] = True
    return points.compress(keep, axis=1)


def _score_batch(
    data: Dataset, fits: list[Fit], shown: int, band: Band | None, test: bool, batch: Batch
) -> HeldOut | None:
    if test:
        predicted = predict_all([fit.model for fit in fits], batch.values, batch.offset)
    else:
        batch = batch.where(batch.fold != UNJUDGED)
        predicted = out_of_fold(fits, batch)
    if not len(batch):
        return None
    spread = (
        fits[shown].model.spread(batch.values, predicted[shown])
        if test
        else out_of_fold_spread(fits[shown], batch, predicted[shown])
    )
    lower, upper = bounds(band, predicted[shown], spread)
    chosen = sampled(batch.row, HELD_OUT_ROWS / data.rows)
    return HeldOut(
        summed(batch, row_errors(data.target.family, batch, predicted)),
        replace(batch, values={}).take(chosen),
        predicted[:, chosen],
        float(batch.weight @ ((lower <= batch.y) & (batch.y <= upper))),
        np.array([batch.row, batch.y, predicted[shown], lower, upper]),
    )


def score_held_out(
    data: Dataset, fits: dict[str, Fit], shown: str, band: Band | None, test: bool
) -> HeldOut:
    work = partial(_score_batch, data, list(fits.values()), list(fits).index(shown), band, test)
    pieces: list[HeldOut] = []
    candidates: list[Floats] = []
    for piece in filter(None, data.map(work, "Testing")):
        pieces.append(replace(piece, worst=np.empty(0)))
        candidates.append(piece.worst)
        if sum(some.shape[1] for some in candidates) > 3 * MOST_WORST_ROWS:
            candidates = [_keep_worst(np.hstack(candidates))]
    worst = _keep_worst(np.hstack(candidates))
    return HeldOut(
        reduce(add, (piece.sums for piece in pieces)),
        join(piece.sample for piece in pieces),
        np.hstack([piece.predicted for piece in pieces]),
        sum(piece.covered for piece in pieces),
        worst[:, np.argsort(-np.abs(worst[1] - worst[2]), kind="stable")],
    )
