"""The held-out rows that the model missed most, as a table."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints
from ..core.names import unused
from ..core.parts import FOLD, ROW, from_numpy, plain_text, to_numpy
from ..core.table import Part
from ..dataset import PlacedRows


def _rows_in(wanted: Ints, parts: tuple[Part, Part]) -> list[pa.Table]:
    row = to_numpy(parts[1].read(["row"])[0])
    inside = wanted[np.searchsorted(wanted, row[0]) : np.searchsorted(wanted, row[-1], "right")]
    places = from_numpy(np.searchsorted(row, inside))
    return [plain_text(part.read().take(places)) for part in parts]


def fetch_rows(source: PlacedRows, row: Ints) -> tuple[pa.Table, pa.Table]:
    """The cells and the placement of those rows, in that order."""
    wanted = np.sort(row)
    found = source.table.map(partial(_rows_in, wanted), source.parts, "Fetching rows")
    order = from_numpy(np.searchsorted(wanted, row))
    cells, placement = (pa.concat_tables(some).take(order) for some in zip(*found, strict=True))
    return cells, placement


def _readable(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dates without a time of day, where none has one."""
    if pa.types.is_timestamp(cells.type):
        for unit, kind in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.floor_temporal(cells, unit=unit).equals(cells):
                return cells.cast(kind)
    return cells


def errors_table(cells: pa.Table, worst: Floats) -> pa.Table:
    """`worst` is as in HeldOut, and `cells` are those rows."""
    _, actual, predicted, lower, upper = worst
    figures = {"actual": actual, "predicted": predicted, "abs_error": np.abs(actual - predicted)}
    columns = {ROW: cells[ROW]}
    for name, values in (figures | {"lower": lower, "upper": upper}).items():
        empty = np.isnan(values).all()
        columns[name] = pa.nulls(len(values), pa.float64()) if empty else from_numpy(values)
    for name in cells.column_names:
        if name not in (ROW, FOLD):
            free = unused(name, [*columns, *cells.column_names]) if name in columns else name
            columns[free] = _readable(cells[name])
    return pa.Table.from_arrays(list(columns.values()), list(columns))
