"""Predict the rows of a file, a block at a time."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from ..core.errors import UserError
from ..core.export import csv_bytes
from ..core.parallel import on_threads, with_progress
from ..core.text import key, printable
from ..model.saved import SavedModel, load_model
from ..reading.files.header import tidy
from ..reading.files.source import Block, Source, readable
from ..reading.fresh import open_new
from ..reading.orders import Orders, check_orders
from .inputs import known_names, needed
from .outcomes import Outcomes, beside_the_claims
from .predictor import RESULTS, Predictor, clear_of

_NOT_CSV = {
    *(".xlsx", ".xls", ".ods", ".parquet", ".dta", ".jsonl", ".gz", ".zip", ".bz2", ".xz"),
    *(".yaml", ".lock", ".dvc", ".json", ".py"),
}


def _writable(cells: pa.Array) -> pa.Array:
    """As the file has them, unless they are lists, bytes or the like, which CSV cannot hold."""
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        return cells
    return readable(cells)


def _lines(saved: SavedModel, source: Source, file: str, scores: list[Outcomes]) -> Iterator[bytes]:
    """Each block's outcomes are added to `scores` as its lines are taken."""
    written = [tidy(cell) or n for cell, n in zip(source.header.cells, source.names, strict=True)]
    predictor = Predictor(saved, known_names(saved.schema, written), file, scored=True)
    names = [*clear_of(RESULTS, written), *RESULTS]

    def work(item: tuple[int, Callable[[], Block]]) -> tuple[bytes, Outcomes, dict[str, Orders]]:
        columns, outcomes, orders = item[1]().columns, Outcomes(), dict[str, Orders]()
        results = [pa.array([], pa.string())] * len(RESULTS)
        if len(columns[0]):
            figures, warnings, outcomes, orders = predictor.predict(
                [columns[at] for at in predictor.places]
            )
            results = [*(pa.array(each, from_pandas=True) for each in figures), warnings]
        table = pa.table([*map(_writable, columns), *results], names)
        return csv_bytes(table, item[0] == 0), outcomes, orders

    def lines() -> Iterator[bytes]:
        # The last block is held back, so that a short file that is refused prints nothing.
        held, counts = b"", []
        for some, outcomes, orders in on_threads(work, enumerate(source.blocks())):
            scores.append(outcomes)
            counts.append(orders)
            yield held
            held = some
        check_orders(counts, file)
        yield held

    return with_progress(lines(), "Predicting", None)


def _holds_the_target(file: Path, saved: SavedModel) -> bool:
    """Whether `file` reads as the model's training table did, and not as predictions."""
    if not file.is_file():
        return False
    target = saved.schema.layout.target or saved.schema.target
    try:
        table = open_new(file, saved.schema, [target], saved.schema.layout.encoding)
    except UserError:
        return False
    names = [key(name) for name in table.names]
    return key(target) in names and tuple(names[-len(RESULTS) :]) != RESULTS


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


def predict_file(
    model: Path,
    source: Path,
    out: Path | None,
    encoding: str | None = None,
    tables: Iterable[Path] = (),
) -> None:
    """Write every row of `source` with its prediction, as CSV, to `out` or to standard output.

    `tables` are files and folders that `out` must not change.
    """
    saved = load_model(model)
    if out is not None:
        _check_output(out, [source, model, *tables])
        # A model that was copied away does not know where its table lies.
        if _holds_the_target(out, saved):
            raise UserError(
                f"Writing {out.as_posix()} would change the input: it holds the model's target, "
                "so it may be the training table. Choose another place for the predictions."
            )
    table = open_new(source, saved.schema, [*needed(saved)], encoding)
    scores: list[Outcomes] = []
    lines = _lines(saved, table, source.name, scores)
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
    # Such as lines above the header, which were left out.
    for finding in table.findings:
        print(f"slopewise: {printable(finding.text)}", file=sys.stderr)
    if (outcomes := sum(scores, Outcomes())).rows:
        print(f"slopewise: {printable(beside_the_claims(outcomes, saved))}", file=sys.stderr)
