"""Whether the table is split in time, and by what."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import SplitParams
from ..core.schema import Column, Schema
from ..core.table import Table
from ..core.text import counted, listed
from ..expressions.writing import sql_name, where_line
from ..model.clock import Clock
from ..model.series import Series
from .clocks import find_clocks
from .series import find_keys, key_columns, latest_rows, read_times, recognise


class Timing(NamedTuple):
    # Of each row: what the split orders it by.
    time: Floats
    series: Series
    findings: list[Finding]


def _asked(table: Table, schema: Schema, name: str) -> Timing:
    """The split follows the named column alone. The models also read a month or hour beside it."""
    column = schema.find(name, "split.time")[0]
    columns = list(dict.fromkeys([*_own_columns(schema), column]))
    clocks = [c for c in find_clocks(table, schema, columns) if c.columns[0] == column.name]
    if column.kind not in ("number", "date") and not clocks:
        raise UserError(
            f"split.time: {column.name!r} holds text. Name a column of dates or numbers."
        )
    if column.name == schema.target:
        raise UserError(f"split.time names the target, {column.name!r}. Name another column.")
    clocks = clocks or [Clock({"number": column.name})]
    time = read_times(table, clocks[-1])
    if missing := int(np.isnan(time).sum()):
        dated = " AND ".join(f"{sql_name(each)} IS NOT NULL" for each in clocks[-1].columns)
        raise UserError(
            f"split.time: {column.name!r} is missing in {counted(missing, 'row')}, which could be "
            f"past or future. Fill them, name another column, or {where_line(dated, schema)}."
        )
    for clock in clocks:
        finer = read_times(table, clock)
        window = None if np.isnan(finer).any() else latest_rows(table, columns, finer)
        if window and (found := find_keys(window, key_columns(columns, schema, clock))):
            return Timing(time, Series(clock, found[0]), [])
    return Timing(time, Series(clocks[-1]), [])


def _finding(series: Series, target: str, untimed: int) -> Finding:
    each = f", with one series for each {listed(series.keys)}" if series.keys else ""
    message = (
        f"{target} is a series in {listed(series.clock.columns)}{each}: neighbours in time "
        "resemble each other beyond what the other columns explain. So the latest rows are held "
        "out, and every score is that of a forecast. split.time: false splits at random."
    )
    if untimed:
        message += f" The {counted(untimed, 'row')} with no time are never held out."
    return Finding("time-split", "note", series.columns, message)


def _own_columns(schema: Schema) -> list[Column]:
    """The file's own, so that branches which derive other columns keep one split.

    A derived target stands in for the columns behind it, which would explain it away.
    """
    behind = schema.with_sources([schema.target]) - {schema.target}
    kept = {column.name for column in schema.own_columns} - behind | {schema.target}
    return [column for column in schema.columns if column.name in kept]


def split_in_time(table: Table, schema: Schema, split: SplitParams) -> Timing | None:
    if split.time:
        return _asked(table, schema, split.time)
    if split.time is False or split.group or not split.shuffle:
        return None
    columns = _own_columns(schema)
    if not (found := recognise(table, schema, columns, find_clocks(table, schema, columns))):
        return None
    series, time = found
    untimed = np.isnan(time)
    # A split that nobody asked for must not fail for want of rows.
    if len(np.unique(time)) * (1 - split.test_size) < split.folds + 3:
        return None
    findings = [_finding(series, schema.target, int(untimed.sum()))]
    return Timing(np.where(untimed, np.nanmin(time), time), series, findings)
