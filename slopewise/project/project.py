"""A project's folder, as its stages read and write it."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from ..core.files import read_as, write_json, write_summary, write_text
from ..core.parallel import on_threads
from ..core.params import MODELS, Params, load_params
from ..core.schema import Schema
from ..core.sheets import write_csv
from ..core.table import Folder, Table
from ..dataset import Dataset, Folds, PlacedRows
from ..factors.folds import FoldFactors
from ..learning import Learned
from ..model.design import Design
from ..model.model import Fit, Status
from ..model.preprocessor import Preprocessor
from . import paths
from .stage_files import read_factors, read_fit, write_factors, write_fit

Summary = TypeVar("Summary")
# Rows are turned into text so many cells at a time, each run on a thread.
EXPORT_CELLS = 200_000


@dataclass(frozen=True)
class _DatasetFile:
    """A Dataset less its rows."""

    preprocessor: Preprocessor
    design: Design
    folds: Folds
    seed: int


class Project:
    def __init__(self, root: Path = Path()) -> None:
        self.root = root

    @cached_property
    def params(self) -> Params:
        return load_params(self.root / paths.PARAMS)

    def table_store(self) -> Folder:
        return Folder(self.root / paths.TABLE)

    def table(self) -> Table:
        return self.table_store().open()

    def save_schema(self, schema: Schema) -> None:
        write_json(self.root / paths.SCHEMA, schema)

    def schema(self) -> Schema:
        return read_as(Schema, self.root / paths.SCHEMA)

    def stores(self, side: str) -> tuple[Folder, Folder]:
        """Of the rows of `train` or `test`, and of their placement."""
        return Folder(self.root / paths.WORK / side), Folder(self.root / paths.SPLIT / side)

    def _rows(self, side: str) -> PlacedRows:
        rows, placement = self.stores(side)
        return PlacedRows(rows.open(), placement.open())

    def save_train(self, data: Dataset, factors: FoldFactors) -> None:
        saved = _DatasetFile(data.preprocessor, data.design, data.folds, data.seed)
        write_json(self.root / paths.DATASET, saved)
        write_factors(self.root / paths.FACTORS, factors)

    @cached_property
    def _dataset(self) -> _DatasetFile:
        return read_as(_DatasetFile, self.root / paths.DATASET)

    def train(self) -> Dataset:
        saved = self._dataset
        return Dataset(
            self._rows("train").fitted(), saved.preprocessor, saved.design, saved.folds, saved.seed
        )

    def test(self) -> PlacedRows:
        return self._rows("test")

    def factors(self) -> FoldFactors:
        return read_factors(self.root / paths.FACTORS)

    def save_notes(self, stage: str, summary: object) -> None:
        write_json(self.root / paths.NOTES / f"{stage}.json", summary)

    def notes(self, stage: str, kind: type[Summary]) -> Summary:
        return read_as(kind, self.root / paths.NOTES / f"{stage}.json")

    def save(self, stage: str, learned: Learned[Summary]) -> None:
        """A learner's fits, and its summary as the stage's notes."""
        for name, fit in learned.fits.items():
            write_fit(self.root / paths.FITS / f"{name}.json", fit)
        self.save_notes(stage, learned.summary)

    def fits(self, names: Sequence[str] = MODELS) -> dict[str, Fit | Status]:
        folder = self.root / paths.FITS
        return {name: read_fit(folder / f"{name}.json", self._dataset.design) for name in names}

    def model_file(self, name: str) -> Path:
        return self.root / paths.SAVED_MODELS / f"{name}.json"

    def prediction_file(self, name: str) -> Path:
        """For an entry of predict.files."""
        return self.root / paths.PREDICTIONS / f"{name}.csv"

    def report_csv(
        self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]
    ) -> None:
        """A small table in reports/, for git to hold."""
        write_csv(self.root / paths.REPORTS / name, header, rows)

    def report_json(self, name: str, content: object) -> None:
        write_summary(self.root / paths.REPORTS / name, content)

    def report_rows(self, name: str, rows: pa.Table) -> None:
        """Users' rows in reports/, which git ignores."""
        # It brings in Arrow's functions, which most stages should not wait for.
        from ..core.export import csv_bytes

        step = EXPORT_CELLS // rows.num_columns + 1
        with (self.root / paths.REPORTS / name).open("wb") as file:
            starts = range(0, len(rows), step)
            file.writelines(on_threads(lambda at: csv_bytes(rows.slice(at, step), at == 0), starts))

    def save_page(self, page: str, figures: Mapping[str, str]) -> None:
        """`figures` are SVG text by file name. They replace all earlier ones."""
        shutil.rmtree(self.root / paths.FIGURES, ignore_errors=True)
        (self.root / paths.FIGURES).mkdir(parents=True)
        for name, svg in figures.items():
            write_text(self.root / paths.FIGURES / f"{name}.svg", svg)
        write_text(self.root / paths.PAGE, page)
