"""The training rows as one factor per fold."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.parallel import on_threads
from ..core.statistics import Moments, moments_of, pooled
from ..dataset import Batch, Dataset
from ..model.design import Design
from .factor import Factor, PackedFactor, factor_from_products, factor_of, merge

Output = TypeVar("Output")

# This many fits merge their own folds, each on a thread. More share their merging.
FEW_FITS = 6
# Cross-products take a third of QR's time, and checking them costs as much as a few rows to a
# column. They are tried from this many rows, and rows to a column.
PRODUCT_ROWS, PRODUCT_ROWS_PER_COLUMN = 1000, 5
# Runs of this many cells keep Python's share of a pass small, and so its threads busy.
RUN_CELLS = 400_000
# Centres need only be near the means, which so many rows tell.
CENTRING_ROWS = 200
# One part's factors may take 40 MB, since several parts' wait their turn.
PART_FACTOR_CELLS = 5_000_000
# With this many dummies of one category, sorting the rows costs less than multiplying zeros.
MANY_DUMMIES = 50


@dataclass(frozen=True)
class FoldFactors:
    """By fold: the factor of [1 | X | y or log y], and the target's moments in its own units."""

    packed: dict[int, PackedFactor]
    targets: dict[int, Moments]

    def of(self, fold: int) -> Factor:
        return self.packed[fold].unpacked()

    @property
    def means(self) -> Floats:
        """Of X's columns and then y, over all the folds. A factor's first row holds its sums."""
        tops = np.array([factor.cells[: factor.shape[1]] for factor in self.packed.values()])
        sums = tops[:, 0] @ tops
        return np.asarray(sums[1:] / sums[0])

    def merged(self, folds: list[int], known: Factor | None = None) -> Factor:
        return merge(chain([known] if known else [], map(self.of, folds)))

    def _shared(
        self, fits: list[list[int]], known: Factor | None
    ) -> Iterator[tuple[list[int], Factor | None]]:
        """For each fit, the folds that it still lacks and the factor of its others.

        Each half of the fits merges once the folds that all of that half see, and so on down.
        """
        if len(fits) <= FEW_FITS:
            yield from ((folds, known) for folds in fits)
            return
        for half in (fits[: len(fits) // 2], fits[len(fits) // 2 :]):
            common = set(half[0]).intersection(*half)
            rest = [[fold for fold in folds if fold not in common] for folds in half]
            yield from self._shared(rest, self.merged(sorted(common), known) if common else known)

    def map(self, work: Callable[[Factor], Output], fits: list[list[int]]) -> Iterator[Output]:
        """Work on the factor of each fit's folds, holding only a few such factors at a time."""
        return on_threads(lambda parts: work(self.merged(*parts)), self._shared(fits, None))

    def for_fits(self, fits: list[list[int]]) -> list[Factor]:
        """The factor of each fit's folds."""
        return list(self.map(lambda factor: factor, fits))

    def squared_errors(self, coef: Floats) -> dict[int, Floats]:
        """By fold, for coefficients of [1 | X] along the last axis."""
        return {fold: self.of(fold).squared_error(coef) for fold in self.packed}

    def target_in(self, folds: list[int]) -> Moments:
        return pooled(self.targets[fold] for fold in folds)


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


def _by_products(data: Dataset, rows: Batch) -> Factor | None:
    products, centres = np.zeros((data.design.width + 2,) * 2), None
    for chunk in chunks(data.design, by_level(data.design, rows), RUN_CELLS):
        columns = augmented(data, chunk)
        if centres is None:
            # A column of mostly zeros is near enough to centred, and keeps its zeros.
            some = columns[1:, :: len(chunk) // CENTRING_ROWS + 1]
            centres = np.append(0, some.mean(axis=1) * (np.mean(some != 0, axis=1) > 0.5))
        columns -= centres[:, None]
        if chunk.sample_weight is not None:
            columns *= np.sqrt(chunk.sample_weight)
        if (used := few_in_use(columns)) is not None:
            columns = columns[used]
        # Unlike `@`, np.dot lets other threads run however small its result is.
        products[... if used is None else np.ix_(used, used)] += np.dot(columns, columns.T)
    assert centres is not None
    return factor_from_products(products, centres, len(rows))


def _factor_rows(data: Dataset, rows: Batch) -> Factor:
    many = len(rows) >= max(PRODUCT_ROWS, PRODUCT_ROWS_PER_COLUMN * data.design.width)
    if many and (factor := _by_products(data, rows)):
        return factor
    return merge(factor_of(weighted(data, chunk).T) for chunk in chunks(data.design, rows))


def _factor_batch(
    data: Dataset, folds: list[int], batch: Batch
) -> list[tuple[int, Factor, Moments]]:
    return [
        (fold, _factor_rows(data, rows), moments_of(rows.y, rows.sample_weight))
        for fold, rows in batch.within(folds).by_fold()
    ]


def _passes(data: Dataset) -> list[list[int]]:
    """The folds of each pass over the rows: all in one, unless a part's factors would be large."""
    folds, width = data.folds.trains_on(None), data.design.width
    rows_per_fold = max(part.rows for part in data.source.table.parts) // len(folds) + 1
    step = max(1, PART_FACTOR_CELLS // (width * min(width, rows_per_fold)))
    return [folds[start : start + step] for start in range(0, len(folds), step)]


def factor_folds(data: Dataset) -> FoldFactors:
    total = FoldFactors({}, {})
    waiting: dict[int, list[Factor]] = defaultdict(list)

    def take_in(fold: int) -> None:
        known = [total.of(fold)] if fold in total.packed else []
        total.packed[fold] = PackedFactor.of(merge([*known, merge(waiting.pop(fold))]))

    for folds in _passes(data):
        by_part = data.map(partial(_factor_batch, data, folds), "Factoring")
        for fold, factor, target in chain.from_iterable(by_part):
            total.targets[fold] = total.targets.get(fold, Moments()) + target
            waiting[fold].append(factor)
            # A wide table's part has few rows of each fold: too few to rewrite its factor for.
            if sum(len(each.r) for each in waiting[fold]) > data.design.width // 5:
                take_in(fold)
        for fold in list(waiting):
            take_in(fold)
    return total
