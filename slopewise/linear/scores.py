"""Score many linear fits at once, in the target's units, and turn the chosen one into a Fit."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import each
from ..factors.factor import merge
from ..factors.folds import Folds, augmented, blocks, sights
from ..model.model import Model, exp
from ..model.saved import Fit
from ..model.training import Training


@dataclass(frozen=True)
class Scores:
    """The first axis is the final fit, then each fold's; the second is the candidate."""

    # Of [1 | X], along a third axis.
    weights: Floats
    scale: Floats
    train_r2: Floats
    # These two lack the final fit. R² is NaN where a fold's target is constant.
    valid_r2: Floats
    valid_mse: Floats

    def fit(self, training: Training, candidate: int = 0) -> Fit:
        design = training.design
        model, *folds = (
            Model(design, w[1:], float(w[0] + w[1:] @ design.means), training.log, float(scale))
            for w, scale in zip(self.weights[:, candidate], self.scale[:, candidate], strict=True)
        )
        return Fit(model, folds)


def _exp_sums(part: Path, training: Training, weights: Floats) -> Floats:
    """Σp, Σp² and Σpy for p = exp(fit), by fold (-1 last)."""
    flat = weights.reshape(-1, weights.shape[-1])
    sums = np.zeros((training.folds + 1, 3, len(flat)))
    for fold, batch in training.read(part).by_fold():
        for block in blocks(training, batch):
            p = exp(flat @ augmented(training, block)[:-1])
            sums[fold] += [p.sum(axis=1), np.einsum("ij,ij->i", p, p), p @ block.y]
    return sums.reshape(-1, 3, *weights.shape[:-1])


def _errors_under_log(
    parts: list[Path], training: Training, folds: Folds, weights: Floats
) -> tuple[Floats, dict[int, Floats]]:
    work = partial(_exp_sums, training=training, weights=weights)
    sums = np.asarray(sum(each(work, parts, "Scoring")))
    cross = {fold: factor.r.T @ factor.r[:, 1] for fold, factor in folds.target.items()}
    scale = np.array(
        [
            sum(cross[fold][0] for fold in seen) / sums[seen, 0, fit].sum(axis=0)
            for fit, seen in enumerate(sights(training))
        ]
    )
    return scale, {
        fold: np.maximum(yy - 2 * scale * sums[fold, 2] + scale**2 * sums[fold, 1], 0)
        for fold, (_, yy) in cross.items()
    }


def score(parts: list[Path], training: Training, folds: Folds, weights: Floats) -> Scores:
    """`weights` is (fits, candidates, 1 + p). Only a log target needs the rows in `parts`."""
    if training.log:
        scale, errors = _errors_under_log(parts, training, folds, weights)
    else:
        scale = np.ones(weights.shape[:-1])
        errors = {fold: factor.squared_error(weights) for fold, factor in folds.fitted.items()}

    def r2(fit: int, on: list[int]) -> Floats:
        return merge(folds.target[fold] for fold in on).r2(sum(errors[fold][fit] for fold in on))

    held = range(training.folds)
    return Scores(
        weights,
        scale,
        np.array([r2(fit, seen) for fit, seen in enumerate(sights(training))]),
        np.array([r2(fold + 1, [fold]) for fold in held]),
        np.array([errors[fold][fold + 1] / folds.target[fold].rows for fold in held]),
    )
