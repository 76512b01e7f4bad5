"""New rows, read by the training table's rules."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Labels
from ..core.params import DataParams
from ..core.schema import Column, Schema
from ..model.clock import hours_behind
from .columns.cells import Cells
from .columns.convert import lost, values_of
from .columns.notes import quoted
from .files.header import Request
from .files.opening import open_table
from .files.source import Source, readable
from .orders import Orders, orders_of

# The typed columns, and for each row whose cell gave no value or a doubtful one, the reason.
# Last, what any dates say of their order.
Read = tuple[list[Floats | Labels], Labels | None, Orders | None]

# For so few rows the fixed cost of reading a column is most of the work.
_FEW_ROWS = 64
_REASONS = (
    "{0} read as a decimal, not as thousands",
    "{0} read as a percentage, not as a fraction",
    "unreadable cell {0}",
    "another unit in {0} (expected {1})",
    "{0} may be January or October",
    "{0} is in another time zone, and may be read an hour late",
)
_DECIMAL, _PERCENTAGE, _UNREADABLE, _UNIT, _MONTH, _ZONE = range(len(_REASONS))


def _fractions(schema: Schema) -> tuple[str, ...]:
    """The columns in which a workbook's cell that shows 14% is the 0.14 that it holds."""
    percents = {column.source for column in schema.columns if "%" in column.rule.units}
    others = [column for column in schema.columns if "%" not in column.rule.units]
    if schema.layout.shown_percents:
        others = [c for c in others if c.kind == "number" and c.source not in percents]
    return tuple(column.source for column in others)


def open_new(path: Path, schema: Schema, wanted: Sequence[str], encoding: str | None) -> Source:
    layout = schema.layout
    data = DataParams(
        target=layout.target or schema.target,
        encoding=encoding or layout.encoding,
        separator=layout.separator,
        sheet=layout.sheet,
        names=layout.names,
    )
    request = Request(
        data,
        tuple(wanted),
        new_rows=True,
        replaced=layout.replaced,
        fractions=_fractions(schema),
        decoded=layout.decoded,
        assumed_encoding=not encoding,
    )
    return open_table(path, request)


class _NewCells:
    """Some columns of one type, end to end, so that their cells are recognised at once."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        # Like columns share their results.
        self._converted: dict[object, tuple[list[Floats], Ints]] = {}

    @cached_property
    def _labels(self) -> Labels:
        return self._cells.labels()

    def _convert(self, columns: Sequence[Column]) -> tuple[list[Floats], Ints]:
        """For each row, the columns' values, and its place in _REASONS or -1."""
        cells, rule = self._cells, columns[0].rule
        values = [values_of(cells, column) for column in columns]
        reasons = np.full(len(cells.numbers), -1, np.int8)
        if rule.thousands:
            reasons[cells.doubtful(rule.decimal)] = _DECIMAL
        if "%" in rule.units and rule.bare == 1 and not rule.small_percents:
            reasons[cells.plain & (values[0] != 0) & (np.abs(values[0]) < 1)] = _PERCENTAGE
        if columns[0].kind == "date" and rule.offsets[0] < rule.offsets[1]:
            reasons[hours_behind(cells.offsets(rule), rule.offsets) != 0] = _ZONE
        if not (cells.clean and values[0] is cells.numbers):
            gone = lost(cells, values) & ~cells.markers
            reasons[gone] = _UNREADABLE
            if columns[0].kind == "number" and not rule.outcomes:
                reasons[gone & ~np.isnan(cells.numbers) & ~cells.bounded] = _UNIT
            if rule.months:
                reasons[gone & ((cells.numbers % 1).round(2) == 0.1)] = _MONTH
        if columns[0].kind == "date":
            values = [each / 1000 for each in values]
        return [cells.per_row(each) for each in values], reasons

    def _worded(self, reasons: Ints, rows: slice, columns: Sequence[Column]) -> Labels | None:
        doubted = self._cells.per_row(reasons)[rows] >= 0
        if not np.count_nonzero(doubted):
            return None
        entries = self._cells.per_row(np.arange(len(reasons)))[rows][doubted]
        codes = np.full(len(doubted), -1)
        entries, codes[doubted] = np.unique(entries, return_inverse=True)
        units = " or ".join(column.unit or "none" for column in columns)
        cells = zip(reasons[entries], self._cells.spelled.take(entries).to_pylist(), strict=True)
        return Labels(codes, [_REASONS[why].format(quoted([cell]), units) for why, cell in cells])

    def read(self, rows: slice, columns: Sequence[Column]) -> Read:
        if columns[0].kind in ("category", "text"):
            labels = self._labels
            if len(codes := labels.codes[rows]) == len(labels.codes):
                return [labels], None, None
            # Without the other columns' names.
            names = [labels.names[code] if code >= 0 else "" for code in codes.tolist()]
            return [Labels(np.where(codes < 0, -1, np.arange(len(codes))), names)], None, None
        like = tuple((column.kind, column.rule) for column in columns)
        if like not in self._converted:
            self._converted[like] = self._convert(columns)
        values, reasons = self._converted[like]
        orders = orders_of(self._cells, columns[0].rule, rows)
        return [each[rows] for each in values], self._worded(reasons, rows, columns), orders


def read_all(
    raw: Sequence[pa.Array], columns: Sequence[Sequence[Column]], schema: Schema
) -> list[Read]:
    """Each of the table's columns as its typed `columns`. Dates are in seconds, for models."""
    batches: dict[object, list[int]] = {}
    for place, (cells, typed) in enumerate(zip(raw, columns, strict=True)):
        like = (cells.type, typed[0].rule.outcomes, typed[0].rule.normalised)
        batches.setdefault(like if len(cells) <= _FEW_ROWS else place, []).append(place)
    found: dict[int, Read] = {}
    for places in batches.values():
        rows, rule = len(raw[places[0]]), columns[places[0]][0].rule
        joined = pa.concat_arrays([raw[at] for at in places]) if places[1:] else raw[places[0]]
        missing = schema.layout.missing
        batch = _NewCells(Cells(readable(joined), missing, rule.outcomes, rule.normalised))
        for index, place in enumerate(places):
            found[place] = batch.read(slice(index * rows, (index + 1) * rows), columns[place])
    return [found[place] for place in range(len(raw))]
