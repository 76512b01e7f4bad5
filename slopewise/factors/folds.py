"""The training rows as one factor per fold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads
from ..core.statistics import Moments, moments_of, pooled
from ..dataset import Batch, Dataset, Folds
from ..model.design import Design
from .factor import Factor, factor_of, merge


@dataclass(frozen=True)
class FoldFactors:
    """By fold: the factor of [1 | X | y or log y], and the target's moments in its own units."""

    factors: dict[int, Factor] = field(default_factory=dict)
    targets: dict[int, Moments] = field(default_factory=dict)

    def for_fits(self, folds: Folds) -> list[Factor]:
        """What each fit may see: first all the rows, then all but each fold in turn."""
        return list(on_threads(self._merged, folds.training_folds))

    def _merged(self, folds: list[int]) -> Factor:
        return merge(self.factors[fold] for fold in folds)

    def target_in(self, folds: list[int]) -> Moments:
        return pooled(self.targets[fold] for fold in folds)

    def add(self, other: "FoldFactors") -> None:
        for fold, factor in other.factors.items():
            known = self.factors.get(fold)
            self.factors[fold] = merge([known, factor]) if known else factor
            self.targets[fold] = self.targets.get(fold, Moments()) + other.targets[fold]


def augmented(data: Dataset, batch: Batch) -> Floats:
    """[1 | X | y or log y], transposed and unweighted."""
    out = np.empty((data.design.width + 2, len(batch)))
    out[0] = 1
    data.design.matrix(batch.values, out[1:-1])
    out[-1] = np.log(batch.y) if data.target.log_transform else batch.y
    return out


def weighted(data: Dataset, batch: Batch) -> Floats:
    """`augmented`, with each row times the root of its weight: least squares on it is weighted."""
    rows = augmented(data, batch)
    if batch.sample_weight is not None:
        rows *= np.sqrt(batch.sample_weight)
    return rows


def chunks(design: Design, batch: Batch, cells: int = 0) -> Iterator[Batch]:
    """Runs of `cells` or, by default, that fit the CPU's cache yet are longer than wide."""
    return batch.runs(max(2048, 2 * design.width, cells // design.width))


def _factor_batch(data: Dataset, batch: Batch) -> FoldFactors:
    found = FoldFactors()
    for fold, rows in batch.by_fold():
        some = (factor_of(weighted(data, chunk).T) for chunk in chunks(data.design, rows))
        found.factors[fold] = merge(some)
        found.targets[fold] = moments_of(rows.y, rows.sample_weight)
    return found


def factor_folds(data: Dataset) -> FoldFactors:
    total = FoldFactors()
    for some in data.map(partial(_factor_batch, data), "Factoring"):
        total.add(some)
    return total
