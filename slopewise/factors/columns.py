"""A batch as columns of the design, in chunks that are quick to work on."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from ..dataset import Batch, Dataset
from ..model.design import Design

# Runs of this many cells keep Python's share of a pass small, and so its threads busy.
RUN_CELLS = 400_000
# With this many dummies of one category, sorting the rows costs less than multiplying zeros.
MANY_DUMMIES = 50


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


def by_level(design: Design, batch: Batch) -> Batch:
    """The rows in an order in which a chunk holds few of a category's many levels."""
    widest = max(design.bases, key=lambda basis: len(basis.fill))
    if len(widest.fill) < MANY_DUMMIES:
        return batch
    return batch.take(np.argsort(batch.values[widest.feature], kind="stable"))


def few_in_use(columns: Floats) -> Ints | None:
    """Of a transposed chunk: the columns that are not all zero, unless that is most of them."""
    if len(columns) < MANY_DUMMIES:
        return None
    used = np.flatnonzero((columns != 0).any(axis=1))
    return used if 2 * len(used) < len(columns) else None
