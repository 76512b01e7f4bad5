"""One pass over the training rows: every model's training and out-of-fold errors."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from hashlib import sha256
from operator import add

import numpy as np

from ..core.arrays import Floats, Ints, sampled
from ..dataset import UNJUDGED, Batch, Dataset, join
from ..learning import FoldScores
from ..model.model import Fit, predict_all
from .sums import BlockSums, ErrorSums, row_errors, summed, summed_by_block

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
    blocks: BlockSums
    # Of the row numbers, targets, folds, blocks and any weights.
    fingerprint: str
    # Some rows, and their out-of-fold predictions. Under a time split, of the later folds.
    sample: Batch
    predicted: Floats

    @property
    def rows(self) -> int:
        return int(self.blocks.rows.sum())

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
    batch = replace(batch, values={}).where(batch.fold != UNJUDGED)
    columns = [batch.row, batch.y, batch.fold, batch.block]
    columns += [] if batch.sample_weight is None else [batch.sample_weight]
    return np.stack(columns, axis=1, dtype="<f8").tobytes()


def _sample_of(data: Dataset, rows: Batch) -> Ints:
    size = min(VALIDATION_ROWS, max(FEWEST_VALIDATION_ROWS, VALIDATION_CELLS // len(data.features)))
    chosen = sampled(rows.row, size / data.rows)
    telling = rows.fold[chosen] >= data.folds.first_telling
    return chosen[telling & (rows.weight[chosen] > 0)]


def _training_errors(data: Dataset, rows: Batch, fitted: Floats) -> ErrorSums:
    seen = slice(None) if rows.fitted is None else np.flatnonzero(rows.fitted)
    trained = replace(rows, values={}).take(seen)
    return summed(trained, row_errors(data.target.family, trained, fitted[:, seen]))


def _validate_batch(data: Dataset, fits: dict[str, Fit], batch: Batch) -> tuple[Validation, bytes]:
    family, count = data.target.family, len(fits)
    # A part may lack any fold, so each sum starts from that of no rows.
    no_rows, no_predictions = batch.take(np.arange(0)), np.empty((count, 0))
    no_errors = row_errors(family, no_rows, no_predictions)
    train, blocks = summed(no_rows, no_errors), summed_by_block(no_rows, no_errors)
    by_fold, samples, sample_predicted = [train] * data.folds.count, [no_rows], [no_predictions]
    for fold, rows in batch.by_fold():
        # In one call, so that the final models and the fold's share their design.
        models = [fit.model for fit in fits.values()]
        models += [fit.folds[fold] for fit in fits.values() if fold != UNJUDGED]
        fitted, predicted = np.split(predict_all(models, rows.values, rows.offset), [count])
        train += _training_errors(data, rows, fitted)
        if fold == UNJUDGED:
            continue
        errors, chosen = row_errors(family, rows, predicted), _sample_of(data, rows)
        by_fold[fold] = summed(rows, errors)
        blocks += summed_by_block(rows, errors)
        samples.append(rows.take(chosen))
        sample_predicted.append(predicted[:, chosen])
    sample, predicted = join(samples), np.hstack(sample_predicted)
    order = np.argsort(sample.row)
    piece = Validation(
        list(fits), train, by_fold, blocks, "", sample.take(order), predicted[:, order]
    )
    return piece, _identity(batch)


def validate(data: Dataset, fits: dict[str, Fit]) -> Validation:
    digest, pieces = sha256(), []
    for piece, identity in data.map(partial(_validate_batch, data, fits), "Validating"):
        digest.update(identity)
        pieces.append(piece)
    return Validation(
        list(fits),
        reduce(add, (piece.train for piece in pieces)),
        [reduce(add, fold) for fold in zip(*(piece.by_fold for piece in pieces), strict=True)],
        reduce(add, (piece.blocks for piece in pieces)).filled(),
        digest.hexdigest(),
        join(piece.sample for piece in pieces),
        np.hstack([piece.predicted for piece in pieces]),
    )
