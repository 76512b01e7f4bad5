"""The rows that a search learns from: a bounded sample, without copies, in inner folds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints
from ..dataset import Batch, Dataset
from ..model.features import Values, take

SEARCH_ROWS, SEARCH_CELLS, INNER_FOLDS = 20_000, 5_000_000, 5


@dataclass(frozen=True)
class Lesson:
    values: Values
    y: Floats
    folds: list[slice]
    # Where each group of split.group starts. Without groups, each row is one.
    starts: Ints


def search_rows(data: Dataset) -> int:
    """The most that one search holds."""
    return min(SEARCH_ROWS, SEARCH_CELLS // len(data.features))


def draw(data: Dataset) -> Batch:
    """Enough that a search on half of the folds still gets its fill."""
    rows = data.sample(2 * search_rows(data))
    # The searches come next, and need the room.
    pa.default_memory_pool().release_unused()
    return rows


def thinned(batch: Batch, most: int) -> Batch:
    return batch.take(np.linspace(0, len(batch.y) - 1, min(len(batch.y), most)).astype(int))


def lesson_of(batch: Batch) -> Lesson:
    """Inner folds are made of the split's blocks, which keep copies, groups and times whole."""
    rows = np.arange(len(batch))
    if batch.copy_set is not None:
        # Copies would pass for proof that there is no noise, so each counts once.
        rows = np.sort(np.unique(batch.copy_set, return_index=True)[1])
    # The earliest rows, which only ever train, have no block.
    block = batch.block if batch.time_index is None else batch.time_index
    group = batch.row if batch.group is None else batch.group
    blocks, rank = np.unique(block[rows], return_inverse=True)
    fold = rank * min(INNER_FOLDS, len(blocks)) // len(blocks)
    rows = rows[np.lexsort([group[rows], fold])]
    ends = np.cumsum([0, *np.bincount(fold)])
    starts = np.union1d(ends[:-1], np.flatnonzero(np.diff(group[rows])) + 1)
    return Lesson(take(batch.values, rows), batch.y[rows], list(map(slice, ends, ends[1:])), starts)
