"""Predict the rows of a file, a block at a time."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from ..core.errors import UserError
from ..core.export import csv_bytes
from ..core.names import nearest
from ..core.parallel import on_threads, with_progress
from ..core.params import MODELS, Errors, load_params
from ..model.saved import Saved, load_model
from ..project import paths
from ..reading.files.header import tidy
from ..reading.files.source import Block, Source, readable
from ..reading.fresh import open_new
from .inputs import needed
from .predictor import RESULTS, Predictor, clear_of

_NOT_CSV = (".xlsx", ".xls", ".parquet", ".gz", ".yaml", ".lock", ".json")


def find_model(path: Path, name: str | None) -> Path:
    """`path` is a model's file or a project's folder, where errors.model is the default."""
    if name is not None and name not in (known := ("best", *MODELS)):
        raise UserError(f"There is no model {name!r}. {nearest(name, known)}")
    if path.is_dir():
        params = path / paths.PARAMS
        name = name or (load_params(params).errors if params.is_file() else Errors()).model
        path = path / paths.MODELS / f"{name}.json"
    elif name is not None and path.is_file():
        path = path.with_name(f"{name}.json")
    if not path.is_file():
        raise UserError(
            f"There is no model at {path.as_posix()}. Run the pipeline first (slopewise run), "
            "or give the path of a project or of a model's file."
        )
    return path


def _writable(cells: pa.Array) -> pa.Array:
    """As the file has them, unless they are lists, bytes or the like, which CSV cannot hold."""
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        return cells
    return readable(cells)


def _lines(saved: Saved, source: Source, file: str) -> Iterator[bytes]:
    written = [tidy(cell) or n for cell, n in zip(source.header.cells, source.names, strict=True)]
    # A repeated name is in doubt, unless the training table had it twice too.
    trained = {column.source for column in saved.schema.columns}
    known = [n if n in trained else w for n, w in zip(source.names, written, strict=True)]
    predictor = Predictor(saved, known, file)
    names = [*clear_of(RESULTS, written), *RESULTS]

    def work(item: tuple[int, Callable[[], Block]]) -> bytes:
        columns = item[1]().columns
        results = [pa.array([], pa.string())] * len(RESULTS)
        if len(columns[0]):
            figures, warnings = predictor.predict([columns[at] for at in predictor.places])
            results = [*(pa.array(each, from_pandas=True) for each in figures), warnings]
        return csv_bytes(pa.table([*map(_writable, columns), *results], names), item[0] == 0)

    return with_progress(on_threads(work, enumerate(source.blocks())), "Predicting", None)


def _training_tables(model: Path) -> Iterator[Path]:
    """Of the project that the model lies in. Git ignores the table, so it may be the only copy."""
    for root in model.absolute().parents[len(paths.MODELS.parts) :][:1]:
        if (root / paths.PARAMS).is_file():
            yield root / load_params(root / paths.PARAMS).data.path


def _check_output(out: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        same = out.exists() and path.exists() and out.samefile(path)
        if same or path.resolve() in out.resolve().parents:
            raise UserError(
                f"Writing {out.as_posix()} would change the input {path.as_posix()}. "
                "Choose another place for the predictions."
            )
    if out.is_dir() or out.suffix.lower() in _NOT_CSV:
        raise UserError(f"Predictions are written as CSV, not {out.as_posix()}. Name a .csv file.")


def _replace(out: Path, lines: Iterable[bytes]) -> None:
    """`out` appears whole or not at all."""
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".slopewise-{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(lines)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def predict_file(model: Path, source: Path, out: Path | None, encoding: str | None = None) -> None:
    """Write every row of `source` with its prediction, as CSV, to `out` or to standard output."""
    if out is not None:
        _check_output(out, [source, model, *_training_tables(model)])
    saved = load_model(model)
    lines = _lines(saved, open_new(source, saved.schema, [*needed(saved)], encoding), source.name)
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    elif out.exists() and not out.is_file():
        # A pipe or a device is written to, never replaced.
        with out.open("wb") as file:
            file.writelines(lines)
    else:
        _replace(out.resolve(), lines)
