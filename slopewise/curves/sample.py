"""The training sample: the bounded set of rows, in inner folds, that one search learns from."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Ints
from ..dataset import Batch
from ..model.features import Feature, is_fixed_effect
from ..model.grids import Axis

INNER_FOLDS = 5


@dataclass(frozen=True)
class TrainingSample:
    rows: Batch
    folds: list[slice]
    # Where each group of split.group starts. Without groups, each row is one.
    starts: Ints
    # Of each fixed effect, with a place for every level.
    fixed: list[Axis]

    @property
    def dependent(self) -> bool:
        """Whether folds part times, groups or stretches of the table, and so show dependence."""
        in_order = bool(np.all(np.diff(self.rows.row) > 0))
        return in_order or self.rows.time_index is not None or self.rows.group is not None


def training_sample(batch: Batch, features: list[Feature]) -> TrainingSample:
    """Inner folds are made of the split's blocks, which keep copies, groups and times whole."""
    if batch.copy_set is not None:
        # Copies would pass for proof that there is no noise: one row stands for them all.
        _, firsts, copy_set = np.unique(batch.copy_set, return_index=True, return_inverse=True)
        weight = np.bincount(copy_set, batch.weight).astype(float)[copy_set]
        batch = replace(batch, sample_weight=weight).take(np.sort(firsts))
    # The earliest rows, which only ever train, have no block.
    block = batch.block if batch.time_index is None else batch.time_index
    group = batch.row if batch.group is None else batch.group
    blocks, rank = np.unique(block, return_inverse=True)
    fold = rank * min(INNER_FOLDS, len(blocks)) // len(blocks)
    order, ends = np.lexsort([group, fold]), np.cumsum([0, *np.bincount(fold)])
    starts = np.union1d(ends[:-1], np.flatnonzero(np.diff(group[order])) + 1)
    effects = [f for f in features if is_fixed_effect(f)]
    fixed = [Axis(f.name, [], list(range(len(f.levels) + 1))) for f in effects]
    return TrainingSample(batch.take(order), list(map(slice, ends, ends[1:])), starts, fixed)
