"""New rows, read by the training table's rules."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels
from ..core.params import Data
from ..core.schema import Column, Schema
from .columns.cells import Cells
from .columns.convert import lost, values_of
from .columns.notes import quoted
from .files.header import Request
from .files.opening import open_table
from .files.source import Source, readable

Raw: TypeAlias = pa.Array
# The typed columns, and for each row whose cell gave no value or a doubtful one, the reason.
Read = tuple[list[Floats | Labels], Labels | None]


def open_new(path: Path, schema: Schema, wanted: Sequence[str], encoding: str | None) -> Source:
    layout = schema.layout
    data = Data(
        target=layout.target or schema.target,
        encoding=encoding or layout.encoding,
        separator=layout.separator,
        sheet=layout.sheet,
        names=layout.names,
    )
    return open_table(path, Request(data, tuple(wanted), new_rows=True, replaced=layout.replaced))


def _reasons(cells: Cells, values: list[Floats], columns: Sequence[Column]) -> Labels | None:
    rule, gone = columns[0].rule, np.zeros(len(cells.numbers), bool)
    if not (cells.clean and values[0] is cells.numbers):
        gone = lost(cells, values) & ~cells.markers
    entries = np.flatnonzero(gone | cells.doubtful(rule.decimal) if rule.thousands else gone)
    if not len(entries):
        return None
    units = " or ".join(column.unit or "none" for column in columns)

    def reason(entry: int, cell: str) -> str:
        if not gone[entry]:
            return f"{quoted([cell])} read as a decimal, not as thousands"
        if columns[0].kind == "number" and not np.isnan(cells.numbers[entry]):
            return f"another unit in {quoted([cell])} (expected {units})"
        return f"unreadable cell {quoted([cell])}"

    codes = np.full(len(cells.numbers), -1)
    codes[entries] = np.arange(len(entries))
    spelled = cells.spelled.take(entries).to_pylist()
    return Labels(cells.per_row(codes), list(map(reason, entries.tolist(), spelled)))


def read_new(raw: Raw, columns: Sequence[Column], schema: Schema) -> Read:
    """`columns` come from one column of the file. Dates are in seconds, as models take them."""
    cells = Cells(readable(raw), schema.layout.missing, columns[0].rule.outcomes)
    if columns[0].kind in ("category", "text"):
        return [cells.labels()], None
    values = [values_of(cells, column) for column in columns]
    rows = [cells.per_row(each / 1000 if columns[0].kind == "date" else each) for each in values]
    return [*rows], _reasons(cells, values, columns)
