"""Apply a column's rule to its cells: the same for the training table and for new rows."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ...core.arrays import Bools, Floats
from ...core.schema import Column
from .cells import Cells
from .dates import from_numbers
from .units import unit_key


def values_of(cells: Cells, column: Column) -> Floats:
    """For each entry its number, or its date in milliseconds. NaN where the rule gives none."""
    if column.kind == "date":
        times = cells.times(column.rule.order)
        if cells.plain.any():
            return np.where(cells.plain, from_numbers(cells.numbers), times)
        return times
    numbers, units = cells.numbers_with(column.rule.decimal), column.rule.units
    if "" in units and not cells.amounts:
        return numbers
    ours = cells.plain & ("" in units)
    for _, entries, unit in cells.amounts:
        ours[entries] = unit_key(unit) in units
    return np.where(ours, numbers, np.nan)


def lost(cells: Cells, values: list[Floats]) -> Bools:
    """The entries that hold something, yet give none of their columns a value."""
    return np.asarray(cells.filled & np.isnan(values).all(axis=0))


def to_arrow(cells: Cells, values: Floats, column: Column) -> pa.Array:
    values = cells.per_row(values)
    whole = cells.clean and values is cells.numbers and not cells.raw.null_count
    gaps = None if whole else np.isnan(values)
    if column.kind == "date":
        return pa.array(np.nan_to_num(values).astype(np.int64), pa.timestamp("ms"), mask=gaps)
    return pa.array(values, mask=gaps)


def text_of(cells: Cells, spellings: Mapping[str, str]) -> pa.Array:
    """Each row's text, trimmed and respelled."""
    text = cells.spelled
    if spellings:
        text = pa.array([spellings.get(cell, cell) for cell in text.to_pylist()], pa.string())
    return text if cells.codes is None else text.take(cells.codes)
