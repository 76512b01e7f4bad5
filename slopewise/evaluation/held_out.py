"""One pass over the held-out rows: the test rows or, with none, the folds in turn."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..core.arrays import Floats, sampled
from ..core.parallel import each
from ..core.parts import ROW, read_part, row_starts
from ..factors.factor import Factor, factor_of, merge
from ..model.band import Band
from ..model.model import predict_all
from ..model.saved import Fit
from ..model.training import Training
from .validation import judged, out_of_fold

MOST_ROWS, PLOTTED = 100_000, 2000


@dataclass(frozen=True)
class HeldOut:
    # Of [1 | y], and each model's summed errors.
    target: Factor
    squared: Floats
    absolute: Floats
    # The rest is for the explained model. Rows inside its band:
    covered: int
    # (3, n): row number, actual and predicted, of the worst rows and of a sample.
    worst: Floats
    sample: Floats


def _keep_worst(points: Floats) -> Floats:
    """In row order still, so that ties fall the same way however the table is parted."""
    if points.shape[1] <= MOST_ROWS:
        return points
    error = np.abs(points[1] - points[2])
    edge = np.partition(error, -MOST_ROWS)[-MOST_ROWS]
    keep = error > edge
    keep[np.flatnonzero(error == edge)[: MOST_ROWS - keep.sum()]] = True
    return points[:, keep]


def _judge_part(
    part: Path,
    training: Training,
    fits: list[Fit],
    shown: int,
    band: Band,
    test: bool,
    share: float,
) -> HeldOut | None:
    if test:
        batch = training.batch(read_part(part, [*training.columns, ROW]))
        predicted = predict_all([fit.model for fit in fits], batch.values)
    else:
        batch = judged(training.read(part))
        predicted = out_of_fold(fits, batch)
    if not len(batch.y):
        return None
    errors, (lower, upper) = predicted - batch.y, band.around(predicted[shown])
    points = np.array([batch.row, batch.y, predicted[shown]])
    return HeldOut(
        factor_of(np.array([np.ones(len(batch.y)), batch.y]).T),
        np.sum(errors**2, axis=1),
        np.abs(errors).sum(axis=1),
        int(np.sum((lower <= batch.y) & (batch.y <= upper))),
        points,
        points[:, sampled(batch.row, share)],
    )


def judge_held_out(
    parts: list[Path], training: Training, fits: dict[str, Fit], shown: str, band: Band, test: bool
) -> HeldOut:
    work = partial(
        _judge_part,
        training=training,
        fits=list(fits.values()),
        shown=list(fits).index(shown),
        band=band,
        test=test,
        share=PLOTTED / row_starts(parts)[-1],
    )
    pieces = filter(None, each(work, parts, "Testing"))
    total = next(pieces)
    for piece in pieces:
        total = HeldOut(
            merge([total.target, piece.target]),
            total.squared + piece.squared,
            total.absolute + piece.absolute,
            total.covered + piece.covered,
            np.hstack([_keep_worst(total.worst), piece.worst]),
            np.hstack([total.sample, piece.sample]),
        )
    worst = _keep_worst(total.worst)
    order = np.argsort(-np.abs(worst[1] - worst[2]), kind="stable")
    return replace(total, worst=worst[:, order])
