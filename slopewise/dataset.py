"""Rows as learners take them: an ordered map over batches, wherever the rows lie."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .core.arrays import Bools, Floats, Ints, Rows, sampled
from .core.parts import from_numpy, to_numpy, to_rows
from .core.table import MemoryPart, Part, Table
from .model.design import Design
from .model.features import Feature, Values, is_fixed_effect, take
from .model.preprocessor import Preprocessor
from .model.target import Target

Output = TypeVar("Output")

# The fold of rows that are trained on and never held out, such as the earliest in time.
UNJUDGED = -1


@dataclass(frozen=True)
class Batch:
    """Some rows. Each optional array is None where the table has no such thing."""

    values: Values
    y: Floats
    # The row's number in the typed table.
    row: Ints
    fold: Ints
    # Blocks keep copies, groups and times whole, so their errors count as independent.
    block: Ints
    sample_weight: Floats | None = None
    # The logarithm of the exposure.
    offset: Floats | None = None
    # Numbers that rows share: with their copies, their split.group, and rows of the same time.
    copy_set: Ints | None = None
    group: Ints | None = None
    time_index: Ints | None = None
    # 0 for a row that split.train_where keeps out of the fits. Only evaluation meets such rows.
    fitted: Ints | None = None
    # Shared by the rows of one value of features.cluster or, with none, by near-copies.
    cluster: Ints | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def weight(self) -> Floats:
        """`sample_weight`, or ones."""
        return np.ones(len(self)) if self.sample_weight is None else self.sample_weight

    @property
    def exposure(self) -> Floats:
        """exp(offset), or ones."""
        return np.ones(len(self)) if self.offset is None else np.exp(self.offset)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def take(self, which: slice | Ints) -> "Batch":
        return Batch(take(self.values, which), **take(self._arrays(), which))

    def where(self, chosen: Bools) -> "Batch":
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def within(self, folds: Sequence[int]) -> "Batch":
        return self.where(np.isin(self.fold, folds))

    def by_fold(self) -> Iterator[tuple[int, "Batch"]]:
        """The folds that have rows here, each with its rows in their order."""
        counts = np.bincount(self.fold - UNJUDGED)
        present, ends = np.flatnonzero(counts), np.cumsum(counts)
        ordered = self.take(np.argsort(self.fold, kind="stable")) if len(present) > 1 else self
        for at in present.tolist():
            yield at + UNJUDGED, ordered.take(slice(ends[at] - counts[at], ends[at]))

    def runs(self, length: int) -> Iterator["Batch"]:
        return (self.take(slice(start, start + length)) for start in range(0, len(self), length))


def join(batches: Iterable[Batch]) -> Batch:
    def joined(columns: list[Values]) -> Values:
        return {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}

    batches = list(batches)
    return Batch(joined([b.values for b in batches]), **joined([b._arrays() for b in batches]))


@dataclass(frozen=True)
class PlacedRows:
    """Typed rows and, part for part, where the split put each: a Batch's columns of integers."""

    table: Table
    placement: Table
    # If these are only the fitted rows: all of them.
    whole: "PlacedRows | None" = None

    @property
    def parts(self) -> list[tuple[Part, Part]]:
        return list(zip(self.table.parts, self.placement.parts, strict=True))

    @cached_property
    def placed(self) -> list[str]:
        """The names of those columns."""
        return list(self.placement.parts[0].read().column_names)

    @property
    def scored(self) -> "PlacedRows":
        return self.whole or self

    def fitted(self) -> "PlacedRows":
        """Without the rows that split.train_where keeps out. All learning starts from these."""
        if self.whole or not self.table.parts or "fitted" not in self.placed:
            return self
        cells, placement = [], []
        for parts in self.parts:
            if (chosen := to_numpy(parts[1].read(["fitted"])[0]) > 0).any():
                cells.append(parts[0] if chosen.all() else parts[0].where(chosen))
                placement.append(parts[1] if chosen.all() else parts[1].where(chosen))
        return PlacedRows(Table(cells), Table(placement), self)

    def placed_by(self, name: str, values: Ints) -> "PlacedRows":
        """With this column of the placement set, in memory. `values` has one for each row."""
        parts: list[Part] = []
        for part, start in self.placement.numbered_parts:
            cells = part.read()
            columns = dict(zip(cells.column_names, cells.columns, strict=True))
            columns[name] = from_numpy(values[start : start + part.rows])
            parts.append(MemoryPart(pa.Table.from_arrays(list(columns.values()), list(columns))))
        return PlacedRows(self.table, Table(parts))

    def __add__(self, other: "PlacedRows") -> "PlacedRows":
        return PlacedRows(
            Table(self.scored.table.parts + other.scored.table.parts),
            Table(self.scored.placement.parts + other.scored.placement.parts),
        )


@dataclass(frozen=True)
class Folds:
    """With a `count` of 0 there is no validation: every row is UNJUDGED."""

    count: int
    # Under a split in time, a fold is predicted from earlier folds only.
    forward: bool = False

    @property
    def first_telling(self) -> int:
        """The first folds in time are predicted from so little past that their errors mislead."""
        return self.count // 2 if self.forward else 0

    def trains_on(self, held_out: int | None) -> list[int]:
        """The folds that a model may see if it is to predict `held_out`; None: all of them."""
        folds = range(UNJUDGED if self.forward or not self.count else 0, self.count)
        if held_out is None:
            return list(folds)
        return [f for f in folds if (f < held_out if self.forward else f != held_out)]

    @property
    def training_folds(self) -> list[list[int]]:
        """What each fit sees: first the final fit, then the one that predicts each fold."""
        return [self.trains_on(fold) for fold in (None, *range(self.count))]


@dataclass(frozen=True)
class Dataset:
    source: PlacedRows
    preprocessor: Preprocessor
    # The terms of the straight-line models.
    design: Design
    folds: Folds
    seed: int

    @property
    def rows(self) -> int:
        return self.source.table.rows

    @property
    def features(self) -> list[Feature]:
        return self.preprocessor.features

    @property
    def target(self) -> Target:
        return self.preprocessor.target

    def on(self, source: PlacedRows) -> "Dataset":
        """Other rows, such as the test rows, prepared as these are."""
        return replace(self, source=source)

    def batch(self, cells: pa.Table, placement: pa.Table) -> Batch:
        rows = to_rows(cells.select(self.preprocessor.columns))
        return self._batch(self.preprocessor.encode(rows), rows, placement)

    def _batch(self, values: Values, rows: Rows, placement: pa.Table) -> Batch:
        target = self.target
        placed = {name: to_numpy(placement[name]) for name in placement.column_names}
        if not self.folds.count:
            placed["fold"] = np.full(len(placement), UNJUDGED, np.int8)
        weights = np.asarray(rows[target.weights]) / target.mean_weight if target.weights else None
        return Batch(
            values,
            np.asarray(rows[target.name]),
            sample_weight=weights,
            offset=self.preprocessor.offset(rows),
            **placed,
        )

    def _read(self, parts: tuple[Part, Part]) -> Batch:
        return self.batch(parts[0].read(self.preprocessor.columns), parts[1].read())

    def _on_part(self, work: Callable[[Batch], Output], parts: tuple[Part, Part]) -> Output:
        return work(self._read(parts))

    def batches(self) -> Iterator[Batch]:
        """In order, in this process."""
        return map(self._read, self.source.parts)

    def map(self, work: Callable[[Batch], Output], label: str) -> Iterator[Output]:
        """A pass over the rows, in order. `work` must pickle: a cluster may run it."""
        return self.source.table.map(partial(self._on_part, work), self.source.parts, label)

    def sample(self, size: int) -> Batch:
        """About `size` rows, the same however the table is parted, with one of every fold."""
        return join(self.map(partial(_draw, size / self.rows, self.seed), "Sampling"))

    def targets(self) -> Batch:
        """Every row, without its features."""
        return join(
            self._batch({}, to_rows(cells.read(self.target.columns)), placement.read())
            for cells, placement in self.source.parts
        )

    @cached_property
    def fixed_effects(self) -> list[str]:
        """By feature name."""
        return [f.name for f in self.features if is_fixed_effect(f)]

    @property
    def rows_per_level(self) -> float:
        """The rows that each intercept of the fixed effects is learned from, on average."""
        levels = sum(len(f.levels) for f in self.features if is_fixed_effect(f))
        return self.rows / levels if levels else np.inf

    @cached_property
    def public_terms(self) -> Bools:
        """The columns of the design that files in git may list: all but fixed effects' levels.

        In a product with another feature, a level is named by its number.
        """
        bases = map(self.design.bases_of, range(self.design.width))
        return np.array([any(b.feature not in self.fixed_effects for b in each) for each in bases])

    def term_names(self, terms: Iterable[int]) -> list[str]:
        """Of these columns of the design, for a finding: fixed effects are named as a whole."""
        names = (
            self.design.columns[term]
            if self.public_terms[term]
            else f"levels of {':'.join(b.feature for b in self.design.bases_of(term))}"
            for term in terms
        )
        return list(dict.fromkeys(names))

    def columns_behind(self, terms: Iterable[int]) -> list[str]:
        """The table's columns that make these columns of the design."""
        column_of = {feature.name: feature.column for feature in self.features}
        bases = (basis for term in terms for basis in self.design.bases_of(term))
        return list(dict.fromkeys(column_of[basis.feature] for basis in bases))


def _draw(share: float, seed: int, batch: Batch) -> Batch:
    # A tiny fold may be all that a fold model has to learn from.
    firsts = np.unique(batch.fold, return_index=True)[1]
    return batch.take(np.union1d(sampled(batch.row + seed, share), firsts))
