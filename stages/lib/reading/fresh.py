"""New rows, read by the training table's rules."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels
from ..core.params import Data
from ..core.schema import Column, Schema
from ..core.text import listed
from .cells import Cells, trimmed
from .convert import lost, values_of
from .header import Request
from .notes import quoted
from .opening import open_table
from .plain import PLAIN
from .source import Source, array_of, readable, spell

# An Arrow array, or a few Python values, for which Arrow's fixed costs would be most of the work.
Raw: TypeAlias = pa.Array | list[object]
# The typed columns, and for each row that has a cell which gave no value, the reason.
Read = tuple[list[Floats | Labels], Labels | None]

_PLAIN = re.compile(PLAIN)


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


def _at_a_glance(values: list[object], column: Column) -> Floats | Labels | None:
    """What `Cells` would give, if the values are words for a category or plain numbers."""
    if column.kind in ("category", "text"):
        names = [trimmed(spell(value)) for value in values]
        return Labels(np.array([at if name else -1 for at, name in enumerate(names)]), names)
    if column.kind == "date" or "" not in column.rule["units"]:
        return None
    numbers = []
    for value in values:
        if isinstance(value, str) and column.rule["decimal"] == "." and _PLAIN.match(value):
            value = float(value)
        if value is None:
            numbers.append(math.nan)
        elif (isinstance(value, float) or type(value) is int) and abs(value) < 1e15:
            numbers.append(value)
        else:
            return None
    return np.array(numbers, float)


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
    missing = schema.layout.get("missing", ())
    if isinstance(raw, list):
        if len(columns) == 1 and not missing:
            quick = _at_a_glance(raw, columns[0])
            if quick is not None:
                return [quick], None
        raw = array_of(raw)
    cells = Cells(readable(raw), missing)
    if columns[0].kind in ("category", "text"):
        return [cells.labels()], None
    values = [values_of(cells, column) for column in columns]
    rows = [cells.per_row(each / 1000 if columns[0].kind == "date" else each) for each in values]
    sound = cells.clean and values[0] is cells.numbers
    return [*rows], None if sound else _reasons(cells, values, columns)
