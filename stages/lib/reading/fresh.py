"""New rows, read by the training table's rules."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels
from ..core.params import Data
from ..core.schema import Column, Schema
from ..core.text import listed
from .cells import Cells
from .convert import lost, values_of
from .glance import at_a_glance
from .header import Request
from .notes import quoted
from .opening import open_table
from .source import Source, array_of, readable

# An Arrow array, or a few Python values.
Raw: TypeAlias = pa.Array | list[object]
# The typed columns, and for each row that has a cell which gave no value, the reason.
Read = tuple[list[Floats | Labels], Labels | None]


def open_new(path: Path, schema: Schema, wanted: Sequence[str], encoding: str | None) -> Source:
    layout = schema.layout
    data = Data(
        target=layout.get("target", schema.target),
        encoding=encoding or layout.get("encoding", Data.encoding),
        separator=layout.get("separator"),
        sheet=layout.get("sheet"),
        names=tuple(layout.get("names") or ()) or None,
    )
    replaced = tuple(layout.get("replaced", ()))
    return open_table(path, Request(data, tuple(wanted), new_rows=True, replaced=replaced))


def _reasons(cells: Cells, values: list[Floats], columns: Sequence[Column]) -> Labels | None:
    entries = np.flatnonzero(lost(cells, values) & ~cells.markers)
    if not len(entries):
        return None
    units = listed(column.unit or "none" for column in columns).replace(" and ", " or ")
    numbers = ~np.isnan(cells.numbers[entries]) & (columns[0].kind == "number")
    reasons = [
        f"another unit in {quoted([cell])} (expected {units})"
        if number
        else f"unreadable cell {quoted([cell])}"
        for cell, number in zip(cells.spelled.take(entries).to_pylist(), numbers, strict=True)
    ]
    codes = np.full(len(cells.numbers), -1)
    codes[entries] = np.arange(len(entries))
    return Labels(cells.per_row(codes), reasons)


def read_new(raw: Raw, columns: Sequence[Column], schema: Schema) -> Read:
    """`columns` come from one column of the file. Dates are in seconds, as models take them."""
    missing = tuple(schema.layout.get("missing", ()))
    if isinstance(raw, list):
        if quick := at_a_glance(raw, columns, missing):
            return quick, None
        raw = array_of(raw)
    cells = Cells(readable(raw), missing)
    if columns[0].kind in ("category", "text"):
        return [cells.labels()], None
    values = [values_of(cells, column) for column in columns]
    rows = [cells.per_row(each / 1000 if columns[0].kind == "date" else each) for each in values]
    sound = cells.clean and values[0] is cells.numbers
    return [*rows], None if sound else _reasons(cells, values, columns)
