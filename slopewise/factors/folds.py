"""The training rows as one factor per fold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads
from ..core.statistics import Moments, moments_of, pooled
from ..dataset import Batch, Dataset
from .columns import chunks, weighted
from .factor import Factor, PackedFactor, factor_of, merge
from .products import cross_products, factor_from_products, rough_centres

Output = TypeVar("Output")

# This many fits merge their own folds, each on a thread. More share their merging.
FEW_FITS = 6
# Cross-products are tried from this many rows in a fold, and rows to a column.
PRODUCT_ROWS, PRODUCT_ROWS_PER_COLUMN = 1000, 5
# With fewer rows to a column than this, rewriting a square matrix costs more than the rows' work.
WORTH_A_SQUARE = 0.2
# What one part gives may take 40 MB, since several parts' results wait their turn.
PART_FACTOR_CELLS = 5_000_000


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


def _of_each_fold(
    work: Callable[[Batch], Output], folds: list[int], batch: Batch
) -> list[tuple[int, Output, int, Moments]]:
    return [
        (fold, work(rows), len(rows), moments_of(rows.y, rows.sample_weight))
        for fold, rows in batch.within(folds).by_fold()
    ]


def _by_part_and_fold(
    data: Dataset, work: Callable[[Batch], Output], folds: list[int]
) -> Iterator[tuple[int, Output, int, Moments]]:
    """One pass: each fold, the `work` on its rows in a part, their number and their target."""
    return chain.from_iterable(data.map(partial(_of_each_fold, work, folds), "Factoring"))


def _by_products(data: Dataset, centres: Floats, folds: list[int]) -> FoldFactors:
    """Of those of the `folds` that are well conditioned."""
    products: dict[int, Floats] = {}
    counts, targets = Counter[int](), defaultdict[int, Moments](Moments)
    work = partial(cross_products, data, centres)
    for fold, some, rows, target in _by_part_and_fold(data, work, folds):
        products[fold] = np.add(some, products.get(fold, 0), out=some)
        counts[fold] += rows
        targets[fold] += target

    def factored(fold: int) -> Factor | None:
        return factor_from_products(products.pop(fold), centres, counts[fold])

    factors = zip(counts, on_threads(factored, counts), strict=True)
    packed = {fold: PackedFactor.of(factor) for fold, factor in factors if factor}
    return FoldFactors(packed, {fold: targets[fold] for fold in packed})


def _householder(data: Dataset, rows: Batch) -> Factor:
    return merge(factor_of(weighted(data, chunk).T) for chunk in chunks(data.design, rows))


def _by_qr(data: Dataset, folds: list[int]) -> FoldFactors:
    total = FoldFactors({}, {})
    waiting: dict[int, list[Factor]] = defaultdict(list)

    def take_in(fold: int) -> None:
        known = [total.of(fold)] if fold in total.packed else []
        total.packed[fold] = PackedFactor.of(merge([*known, merge(waiting.pop(fold))]))

    for fold, factor, _, target in _by_part_and_fold(data, partial(_householder, data), folds):
        total.targets[fold] = total.targets.get(fold, Moments()) + target
        waiting[fold].append(factor)
        if sum(len(each.r) for each in waiting[fold]) > WORTH_A_SQUARE * data.design.width:
            take_in(fold)
    for fold in list(waiting):
        take_in(fold)
    return total


def _passes(folds: list[int], cells: int) -> list[list[int]]:
    """The folds of each pass: all in one, unless a part's `cells` for each would be too many."""
    step = max(1, PART_FACTOR_CELLS // cells)
    return [folds[start : start + step] for start in range(0, len(folds), step)]


def factor_folds(data: Dataset) -> FoldFactors:
    """From cross-products where those are quicker and lose no digits, and else by QR."""
    folds, width = data.folds.trains_on(None), data.design.width
    in_a_part = max(part.rows for part in data.source.table.parts) // len(folds) + 1
    many = data.rows / len(folds) >= max(PRODUCT_ROWS, PRODUCT_ROWS_PER_COLUMN * width)
    found = []
    if many and in_a_part >= WORTH_A_SQUARE * width:
        centres = rough_centres(data)
        found += [_by_products(data, centres, some) for some in _passes(folds, width**2)]
    left = [fold for fold in folds if not any(fold in each.packed for each in found)]
    found += [_by_qr(data, some) for some in _passes(left, width * min(width, in_a_part))]
    return FoldFactors(
        {fold: factor for each in found for fold, factor in each.packed.items()},
        {fold: target for each in found for fold, target in each.targets.items()},
    )
