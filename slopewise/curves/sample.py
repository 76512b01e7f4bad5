"""The training sample: the bounded set of rows, in inner folds, that one search learns from."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..dataset import Batch, Dataset

# A search holds its design in memory, so rows and rows × features are both bounded.
SEARCH_ROWS, SEARCH_CELLS = 20_000, 5_000_000
INNER_FOLDS = 5
# Where events may be rare, this many times a search's rows are drawn to find them.
RARE_EVENT_DRAW = 10


@dataclass(frozen=True)
class TrainingSample:
    rows: Batch
    folds: list[slice]
    # Where each group of split.group starts. Without groups, each row is one.
    starts: Ints

    @property
    def dependent(self) -> bool:
        """Whether folds part times, groups or stretches of the table, and so show dependence."""
        in_order = bool(np.all(np.diff(self.rows.row) > 0))
        return in_order or self.rows.time_index is not None or self.rows.group is not None


def search_rows(data: Dataset) -> int:
    return min(SEARCH_ROWS, SEARCH_CELLS // len(data.features))


def counts_events(data: Dataset) -> bool:
    return data.target.family_name in ("poisson", "binomial")


def draw(data: Dataset) -> Batch:
    """Enough that a search on half of the folds still gets its fill."""
    times = RARE_EVENT_DRAW if counts_events(data) else 2
    rows = data.sample(min(times * SEARCH_ROWS, 2 * SEARCH_CELLS // len(data.features)))
    # The searches come next, and need the room.
    pa.default_memory_pool().release_unused()
    return rows


def counted_rows(batch: Batch) -> Batch:
    """Without rows of no weight. If none has any, they count alike."""
    weighed = batch.weight > 0
    return batch.where(weighed) if weighed.any() else replace(batch, sample_weight=None)


def _evenly(rows: Ints, count: int) -> Ints:
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), count)).astype(int)])


def thinned(batch: Batch, most: int, events: bool = False) -> Batch:
    """With `events`, a case-control sample: the rows that differ from the median hold most of the
    information, so they get up to half of the room, and the others weigh more to make up for it.
    """
    rare = batch.y != np.median(batch.y)
    if not events or len(batch) <= most or not 0 < rare.mean() < 0.5:
        return batch.take(_evenly(np.arange(len(batch)), most))
    cases = _evenly(np.flatnonzero(rare), most // 2)
    controls = _evenly(np.flatnonzero(~rare), most - len(cases))
    boost = np.where(rare, 1, len(cases) / rare.sum() * (~rare).sum() / len(controls))
    return replace(batch, sample_weight=batch.weight * boost).take(np.union1d(cases, controls))


def training_sample(batch: Batch) -> TrainingSample:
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
    return TrainingSample(batch.take(order), list(map(slice, ends, ends[1:])), starts)
