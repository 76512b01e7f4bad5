"""One pass over the training rows: every model's training and out-of-fold errors."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from hashlib import sha256
from operator import add

import numpy as np

from ..core.arrays import Floats, Ints, sampled
from ..core.statistics import Moments
from ..dataset import UNJUDGED, Batch, Dataset, join
from ..learning import FoldScores
from ..model.model import Fit, predict_all
from ..splitting.assign import BLOCKS
from .sums import ErrorSums, row_errors, summed

# Bounds on the sample from which intervals and checks come: enough for a dozen bins' tails.
VALIDATION_ROWS, VALIDATION_CELLS, FEWEST_VALIDATION_ROWS = 40_000, 1_500_000, 3000


@dataclass(frozen=True)
class Validation:
    """Arrays have one row per model. UNJUDGED rows count in `train` only, and unfitted rows in
    all but `train`.
    """

    models: list[str]
    train: ErrorSums
    by_fold: list[ErrorSums]
    # Summed within each block.
    block_squared: Floats
    block_loss: Floats
    block_rows: Ints
    block_weight: Floats
    # Of the row numbers, targets, folds, blocks and any weights.
    fingerprint: str
    # Some rows, and their out-of-fold predictions. Under a time split, of the later folds.
    sample: Batch
    predicted: Floats

    @property
    def rows(self) -> int:
        return int(self.block_rows.sum())

    @property
    def total(self) -> ErrorSums:
        return reduce(add, self.by_fold)

    @property
    def scores(self) -> FoldScores:
        return FoldScores(
            np.array([f.squared for f in self.by_fold]), [f.target for f in self.by_fold]
        )


def out_of_fold(fits: list[Fit], batch: Batch) -> Floats:
    """(fits, rows): each row as predicted by the model that did not see its fold."""
    predicted = np.empty((len(fits), len(batch)))
    for fold, rows in batch.by_fold():
        models = [fit.folds[fold] for fit in fits]
        predicted[:, np.flatnonzero(batch.fold == fold)] = predict_all(
            models, rows.values, rows.offset
        )
    return predicted


def _identity(batch: Batch) -> bytes:
    columns = [batch.row, batch.y, batch.fold, batch.block]
    columns += [] if batch.sample_weight is None else [batch.sample_weight]
    return np.stack(columns, axis=1, dtype="<f8").tobytes()


def _sample_of(data: Dataset, rows: Batch) -> Ints:
    size = min(VALIDATION_ROWS, max(FEWEST_VALIDATION_ROWS, VALIDATION_CELLS // len(data.features)))
    chosen = sampled(rows.row, size / data.rows)
    telling = rows.fold[chosen] >= data.folds.first_telling
    return chosen[telling & (rows.weight[chosen] > 0)]


def _validate_batch(data: Dataset, fits: dict[str, Fit], batch: Batch) -> tuple[Validation, bytes]:
    family, count = data.target.family, len(fits)
    train = nothing = ErrorSums(Moments(), *np.zeros((3, count)))
    by_fold, (squared, loss) = [nothing] * data.folds.count, np.zeros((2, count, BLOCKS))
    samples, sample_predicted = [batch.take(np.arange(0))], [np.empty((count, 0))]
    for fold, rows in batch.by_fold():
        # In one call, so that the final models and the fold's share their design.
        models = [fit.model for fit in fits.values()]
        models += [fit.folds[fold] for fit in fits.values() if fold != UNJUDGED]
        fitted, predicted = np.split(predict_all(models, rows.values, rows.offset), [count])
        seen = slice(None) if rows.fitted is None else np.flatnonzero(rows.fitted)
        trained = replace(rows, values={}).take(seen)
        train += summed(trained, row_errors(family, trained, fitted[:, seen]))
        if fold == UNJUDGED:
            continue
        errors = row_errors(family, rows, predicted)
        by_fold[fold], block = summed(rows, errors), rows.block.astype(np.intp)
        squared += [np.bincount(block, each, BLOCKS) for each in errors.squared]
        loss += [np.bincount(block, each, BLOCKS) for each in errors.loss]
        samples.append(rows.take(chosen := _sample_of(data, rows)))
        sample_predicted.append(predicted[:, chosen])

    judged, sample = replace(batch, values={}).where(batch.fold != UNJUDGED), join(samples)
    order = np.argsort(sample.row)
    return Validation(
        list(fits),
        train,
        by_fold,
        squared,
        loss,
        np.bincount(judged.block, minlength=BLOCKS),
        np.bincount(judged.block, judged.weight, BLOCKS).astype(float),
        "",
        sample.take(order),
        np.hstack(sample_predicted)[:, order],
    ), _identity(judged)


def validate(data: Dataset, fits: dict[str, Fit]) -> Validation:
    digest, pieces = sha256(), []
    for piece, identity in data.map(partial(_validate_batch, data, fits), "Validating"):
        digest.update(identity)
        pieces.append(piece)
    block_rows = np.sum([piece.block_rows for piece in pieces], axis=0)
    return Validation(
        list(fits),
        reduce(add, (piece.train for piece in pieces)),
        [reduce(add, fold) for fold in zip(*(piece.by_fold for piece in pieces), strict=True)],
        np.sum([piece.block_squared for piece in pieces], axis=0)[:, block_rows > 0],
        np.sum([piece.block_loss for piece in pieces], axis=0)[:, block_rows > 0],
        block_rows[block_rows > 0],
        np.sum([piece.block_weight for piece in pieces], axis=0)[block_rows > 0],
        digest.hexdigest(),
        join(piece.sample for piece in pieces),
        np.hstack([piece.predicted for piece in pieces]),
    )
