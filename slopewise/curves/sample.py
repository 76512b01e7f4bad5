"""The rows that a search learns from: a bounded sample, without copies, in inner folds."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, sampled
from ..core.parallel import each
from ..core.parts import FOLD, ROW, read_part
from ..model.features import Values, take
from ..model.training import Batch, Training, join

SEARCH_ROWS, SEARCH_CELLS, INNER_FOLDS = 20_000, 5_000_000, 5


@dataclass(frozen=True)
class Lesson:
    values: Values
    y: Floats
    folds: list[slice]
    # Where each group of split.group starts. Without groups, each row is one.
    starts: Ints


def search_rows(training: Training) -> int:
    """The most that one search holds."""
    return min(SEARCH_ROWS, SEARCH_CELLS // len(training.features))


def _draw_part(training: Training, share: float, part: Path) -> Batch:
    table = read_part(part, [*training.columns, ROW, FOLD])
    drawn = sampled(table[ROW].to_numpy() + training.seed, share)
    # A tiny fold may be all that a fold model has to learn from.
    firsts = np.unique(table[FOLD].to_numpy(), return_index=True)[1]
    return training.batch(table.take(np.union1d(drawn, firsts)))


def draw(training: Training, parts: list[Path]) -> Batch:
    """Enough that a search on half of the folds still gets its fill."""
    work = partial(_draw_part, training, 2 * search_rows(training) / training.rows)
    rows = join(list(each(work, parts, "Sampling for curves")))
    # The searches come next, and need the room.
    pa.default_memory_pool().release_unused()
    return rows


def within(batch: Batch, folds: list[int]) -> Batch:
    return batch.take(np.flatnonzero(np.isin(batch.fold, folds)))


def thinned(batch: Batch, most: int) -> Batch:
    return batch.take(np.linspace(0, len(batch.y) - 1, min(len(batch.y), most)).astype(int))


def _originals(batch: Batch, block: Ints) -> Ints:
    """Copies would pass for proof that there is no noise, so each counts once.

    The split keeps copies in one block. Equal rows that it parted are equal by chance, and stay.
    """
    cells = np.column_stack([batch.y, *batch.values.values()])
    whole = cells.view(f"V{cells.strides[0]}").ravel()
    _, first, kind = np.unique(whole, return_index=True, return_inverse=True)
    parted = np.count_nonzero(block != block[first[kind]])
    return np.arange(len(whole)) if 2 * parted > len(whole) - len(first) else np.sort(first)


def lesson_of(batch: Batch, block: Ints, group: Ints) -> Lesson:
    """Inner folds are made of the split's blocks, which keep copies, groups and times whole."""
    rows = _originals(batch, block)
    blocks, rank = np.unique(block[rows], return_inverse=True)
    fold = rank * min(INNER_FOLDS, len(blocks)) // len(blocks)
    rows = rows[np.lexsort([group[rows], fold])]
    ends = np.cumsum([0, *np.bincount(fold)])
    starts = np.union1d(ends[:-1], np.flatnonzero(np.diff(group[rows])) + 1)
    return Lesson(take(batch.values, rows), batch.y[rows], list(map(slice, ends, ends[1:])), starts)
