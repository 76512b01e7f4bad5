"""The training rows as one factor per fold."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import each, on_threads
from ..model.training import Batch, Training
from ..project import paths
from .factor import Factor, factor_of, merge


@dataclass(frozen=True)
class Folds:
    """By fold: factors of [1 | X | y or log y], and of [1 | y] in the target's units."""

    fitted: dict[int, Factor]
    target: dict[int, Factor]

    def for_fits(self, training: Training) -> list[Factor]:
        """What each fit may see: first all the rows, then all but each fold in turn."""
        return list(
            on_threads(lambda seen: merge(map(self.fitted.__getitem__, seen)), sights(training))
        )


def sights(training: Training) -> list[list[int]]:
    """The folds that each fit trains on: the final fit, then the one that predicts each fold."""
    return [training.trains_on(fold) for fold in (None, *range(training.folds))]


def augmented(training: Training, batch: Batch) -> Floats:
    """[1 | X | y or log y], transposed."""
    out = np.empty((training.design.width + 2, len(batch.y)))
    out[0] = 1
    training.design.matrix(batch.values, out[1:-1])
    out[-1] = np.log(batch.y) if training.log else batch.y
    return out


def blocks(training: Training, batch: Batch, cells: int = 0) -> list[Batch]:
    """Runs of `cells` or, by default, that fit the CPU's cache yet are longer than wide."""
    step = max(2048, 2 * training.design.width, cells // training.design.width)
    return [batch.take(slice(start, start + step)) for start in range(0, len(batch.y), step)]


def _factor_part(part: Path, training: Training) -> Folds:
    folds = Folds({}, {})
    for fold, batch in training.read(part).by_fold():
        some = (factor_of(augmented(training, block).T) for block in blocks(training, batch))
        folds.fitted[fold] = merge(some)
        folds.target[fold] = factor_of(np.array([np.ones(len(batch.y)), batch.y]).T)
    return folds


def factor_folds(parts: list[Path], training: Training) -> Folds:
    folds = Folds({}, {})
    for some in each(partial(_factor_part, training=training), parts, "Factoring"):
        for total, new in ((folds.fitted, some.fitted), (folds.target, some.target)):
            for fold, factor in new.items():
                total[fold] = merge([total[fold], factor]) if fold in total else factor
    return folds


def save_folds(folds: Folds) -> None:
    """Arrays one after another: an .npz would hold the time of writing."""
    paths.SPLIT.mkdir(parents=True, exist_ok=True)
    with (paths.SPLIT / "factors.npy").open("wb") as file:
        np.save(file, [[fold, folds.fitted[fold].rows] for fold in sorted(folds.fitted)])
        for fold in sorted(folds.fitted):
            np.save(file, folds.fitted[fold].r)
            np.save(file, folds.target[fold].r)


def load_folds() -> Folds:
    folds = Folds({}, {})
    with (paths.SPLIT / "factors.npy").open("rb") as file:
        for fold, rows in np.load(file).tolist():
            folds.fitted[fold] = Factor(np.load(file), rows)
            folds.target[fold] = Factor(np.load(file), rows)
    return folds
