"""Score many linear fits at once, in the target's units, and turn the chosen one into a Fit."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from ..factors.columns import augmented, chunks
from ..factors.folds import FoldFactors
from ..families import inverse_link
from ..learning import FoldScores
from ..model.model import Fit, Model


@dataclass(frozen=True)
class Candidates:
    """The first axis is the final fit, then each fold's; the second is the candidate."""

    # Of [1 | X], along a third axis.
    coef: Floats
    scale: Floats
    train_r2: Floats
    validation: FoldScores

    def fit(self, data: Dataset, candidate: int = 0) -> Fit:
        def model(coef: Floats, scale: float) -> Model:
            base = float(coef[0] + coef[1:] @ data.design.means)
            if not data.target.log_transform:
                return Model(data.design, coef[1:], base)
            return Model(data.design, coef[1:], base, "log", float(scale), data.target.log_ceiling)

        final, *folds = map(model, self.coef[:, candidate], self.scale[:, candidate])
        return Fit(final, folds)


def _exp_sums(data: Dataset, coef: Floats, batch: Batch) -> Floats:
    """Σwp, Σwp² and Σwpy for p = exp(fit), by fold, with UNJUDGED last."""
    flat = coef.reshape(-1, coef.shape[-1])
    sums = np.zeros((data.folds.count + 1, 3, len(flat)))
    for fold, rows in batch.by_fold():
        for chunk in chunks(data.design, rows):
            p = inverse_link(
                "log", np.minimum(flat @ augmented(data, chunk)[:-1], data.target.log_ceiling)
            )
            sums[fold] += [p @ chunk.weight, p**2 @ chunk.weight, p @ (chunk.weight * chunk.y)]
    return sums.reshape(-1, 3, *coef.shape[:-1])


def _retransformed(
    data: Dataset, factors: FoldFactors, coef: Floats
) -> tuple[Floats, dict[int, Floats]]:
    """For a log target: each fit's scale, and its squared errors in the target's units by fold."""
    sums = np.asarray(sum(data.map(partial(_exp_sums, data, coef), "Scoring")))
    scales = []
    for fit, folds in enumerate(data.folds.training_folds):
        y = factors.target_in(folds)
        scales.append(y.weight * y.mean / sums[folds, 0, fit].sum(axis=0))
    scale, errors = np.array(scales), {}
    for fold, y in factors.targets.items():
        squares = y.squares + y.weight * y.mean**2
        errors[fold] = np.maximum(squares - 2 * scale * sums[fold, 2] + scale**2 * sums[fold, 1], 0)
    return scale, errors


def score(data: Dataset, factors: FoldFactors, coef: Floats) -> Candidates:
    """`coef` is (fits, candidates, 1 + p). Only a log target takes a pass over the rows."""
    if data.target.log_transform:
        scale, errors = _retransformed(data, factors, coef)
    else:
        scale = np.ones(coef.shape[:-1])
        errors = factors.squared_errors(coef)
    train_r2 = [
        factors.target_in(folds).r2(sum(errors[fold][fit] for fold in folds))
        for fit, folds in enumerate(data.folds.training_folds)
    ]
    held = range(data.folds.count)
    held_out = np.array([errors[fold][fold + 1] for fold in held]).reshape(-1, coef.shape[1])
    validation = FoldScores(held_out, [factors.targets[fold] for fold in held])
    return Candidates(coef, scale, np.array(train_r2), validation)
