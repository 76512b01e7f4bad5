"""One pass over the training rows: every model's training and out-of-fold errors."""

from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from ..core.arrays import Floats, Ints, sampled
from ..core.parallel import each
from ..model.model import predict_all
from ..model.saved import Fit
from ..model.training import Batch, Training, join, look_up

SAMPLE_ROWS, SAMPLE_CELLS = 40_000, 1_500_000
# More than split-scale ever makes.
_BLOCKS = 128


@dataclass(frozen=True)
class Validation:
    """Arrays have one row per model. Rows of fold -1 count in `train` only."""

    models: list[str]
    # Summed errors: squared but for `absolute`.
    train: Floats
    by_fold: Floats
    by_block: Floats
    absolute: Floats
    block_rows: Ints
    # Of the row numbers, targets, folds and blocks.
    fingerprint: str
    # Some rows, and their out-of-fold predictions. Under a time split, of the later folds.
    sample: Batch
    predicted: Floats

    @property
    def rows(self) -> int:
        return int(self.block_rows.sum())


def out_of_fold(fits: list[Fit], batch: Batch) -> Floats:
    """(fits, rows): each row as predicted by the model that did not see its fold."""
    predicted = np.empty((len(fits), len(batch.y)))
    for fold in np.flatnonzero(np.bincount(batch.fold)):
        rows = np.flatnonzero(batch.fold == fold)
        models = [fit.folds[fold] for fit in fits]
        predicted[:, rows] = predict_all(models, batch.take(rows).values)
    return predicted


def judged(batch: Batch) -> Batch:
    """Without the first block of a time split, which has no past to be predicted from."""
    return batch if batch.fold.min() >= 0 else batch.take(np.flatnonzero(batch.fold >= 0))


def _validate_part(
    part: Path, training: Training, fits: dict[str, Fit], blocks: Path
) -> tuple[Validation, bytes]:
    batch = training.read(part)
    fitted = predict_all([fit.model for fit in fits.values()], batch.values) - batch.y
    batch = judged(batch)
    predicted, block = out_of_fold(list(fits.values()), batch), look_up(blocks, batch.row)
    errors = predicted - batch.y
    size = min(SAMPLE_ROWS, max(3000, SAMPLE_CELLS // len(training.features)))
    chosen = sampled(batch.row, size / training.rows)
    if training.forward:
        # The first folds are predicted from so little past that their errors mislead.
        chosen = chosen[batch.fold[chosen] >= training.folds // 2]
    identity = np.column_stack([batch.row, batch.y, batch.fold, block]).astype("<f8").tobytes()
    return Validation(
        list(fits),
        np.einsum("ij,ij->i", fitted, fitted),
        np.array([np.bincount(batch.fold, error**2, training.folds) for error in errors]),
        np.array([np.bincount(block, error**2, _BLOCKS) for error in errors]),
        np.abs(errors).sum(axis=1),
        np.bincount(block, minlength=_BLOCKS),
        "",
        batch.take(chosen),
        predicted[:, chosen],
    ), identity


def validate(
    parts: list[Path], training: Training, fits: dict[str, Fit], blocks: Path
) -> Validation:
    work = partial(_validate_part, training=training, fits=fits, blocks=blocks)
    digest, pieces = sha256(), []
    for piece, identity in each(work, parts, "Validating"):
        digest.update(identity)
        pieces.append(piece)
    block_rows = np.sum([piece.block_rows for piece in pieces], axis=0)
    return Validation(
        list(fits),
        np.sum([piece.train for piece in pieces], axis=0),
        np.sum([piece.by_fold for piece in pieces], axis=0),
        np.sum([piece.by_block for piece in pieces], axis=0)[:, block_rows > 0],
        np.sum([piece.absolute for piece in pieces], axis=0),
        block_rows[block_rows > 0],
        digest.hexdigest(),
        join([piece.sample for piece in pieces]),
        np.hstack([piece.predicted for piece in pieces]),
    )
