"""The training rows as the stages after split-scale see them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints
from ..core.files import read_json, write_json
from ..core.parts import FOLD, ROW, read_part, to_rows
from ..project import paths
from .design import Design, design_from
from .features import Feature, Values, encode, feature_from, take


@dataclass(frozen=True)
class Batch:
    values: Values
    y: Floats
    row: Ints
    fold: Ints

    def take(self, which: slice | Ints) -> "Batch":
        return Batch(take(self.values, which), self.y[which], self.row[which], self.fold[which])

    def by_fold(self) -> list[tuple[int, "Batch"]]:
        counts = np.bincount(self.fold + 1)
        return [
            (fold - 1, self.take(np.flatnonzero(self.fold == fold - 1)))
            for fold in np.flatnonzero(counts).tolist()
        ]


def join(batches: list[Batch]) -> Batch:
    return Batch(
        {name: np.concatenate([b.values[name] for b in batches]) for name in batches[0].values},
        np.concatenate([batch.y for batch in batches]),
        np.concatenate([batch.row for batch in batches]),
        np.concatenate([batch.fold for batch in batches]),
    )


@dataclass(frozen=True)
class Training:
    """What split-scale learned from the training rows."""

    target: str
    features: list[Feature]
    design: Design
    log: bool
    rows: int
    folds: int
    # Under split.time, a fold is predicted from earlier folds only; fold -1 comes first.
    forward: bool
    seed: int
    # The target's least value.
    lowest: float

    def trains_on(self, held_out: int | None) -> list[int]:
        """The folds that a model may see if it is to predict `held_out`; None: all of them."""
        folds = range(-1 if self.forward else 0, self.folds)
        if held_out is None:
            return list(folds)
        return [f for f in folds if (f < held_out if self.forward else f != held_out)]

    def batch(self, table: pa.Table) -> Batch:
        """Test rows have fold -1."""
        rows = to_rows(table.select(self.columns))
        row = table[ROW].to_numpy()
        fold = table[FOLD].to_numpy() if FOLD in table.column_names else np.full(len(row), -1)
        return Batch(encode(self.features, rows), np.asarray(rows[self.target]), row, fold)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.target, *(feature.column for feature in self.features)]))

    def columns_behind(self, terms: Iterable[int]) -> list[str]:
        """The table's columns that make these columns of the design."""
        column_of = {feature.name: feature.column for feature in self.features}
        bases = (basis for term in terms for basis in self.design.bases_of(term))
        return list(dict.fromkeys(column_of[basis.feature] for basis in bases))

    def read(self, part: Path) -> Batch:
        """One part of the training rows."""
        return self.batch(read_part(part, [*self.columns, ROW, FOLD]))


def save_training(training: Training) -> None:
    write_json(paths.SPLIT / "training.json", training)


def load_training() -> Training:
    saved = read_json(paths.SPLIT / "training.json")
    saved["features"] = [feature_from(feature) for feature in saved["features"]]
    saved["design"] = design_from(saved["design"])
    return Training(**saved)


def save_by_row(name: str, numbers: Ints) -> None:
    """A number for each row of the typed table: its `blocks`, `groups` or `moments`."""
    np.save(paths.SPLIT / f"{name}.npy", numbers)


def by_row(name: str) -> Path:
    return (paths.SPLIT / f"{name}.npy").absolute()


def look_up(file: Path, row: Ints) -> Ints:
    """Reads only the pages that hold those rows."""
    return np.asarray(np.load(file, mmap_mode="r")[row], np.intp)
