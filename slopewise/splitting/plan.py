"""Decide which rows must stay together, and then which side each falls on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, sampled
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import Split
from ..core.parts import read_part, row_starts, to_rows, to_values
from ..core.schema import Schema
from ..core.text import counted
from .assign import assign, moments
from .copies import find_units, repeat_by_chance


class Plan(NamedTuple):
    fold: Ints
    # What later stages need to know of each row: its block, and any group or place in time.
    by_row: dict[str, Ints]
    findings: list[Finding]


def _times(parts: list[Path], schema: Schema, name: str) -> Floats:
    column = schema.find(name, "split.time")[0]
    if column.kind not in ("number", "date"):
        raise UserError(
            f"split.time: {column.name!r} holds text. Name a column of dates or numbers."
        )
    time = np.concatenate([np.asarray(to_values(read_part(p, [column.name])[0])) for p in parts])
    if missing := int(np.isnan(time).sum()):
        raise UserError(
            f"split.time: {column.name!r} is missing in {counted(missing, 'row')}, which could be "
            "past or future. Fill or remove those rows, or name another column."
        )
    return time


def _copies(parts: list[Path], rows: int, columns: list[str]) -> tuple[Ints, list[Finding]]:
    units = find_units(parts, rows, columns, None)
    if not (copies := rows - 1 - int(units.max())):
        return units, []
    some = [read_part(part, columns) for part in parts[:: len(parts) // 4 + 1]]
    table = pa.concat_tables(some)
    sample = to_rows(table.take(sampled(np.arange(len(table)), 50_000 / len(table))))
    found = f"The table has {counted(copies, 'repeated row')} among its {rows:,}"
    if repeat_by_chance(units, sample):
        message = f"{found}, as columns with so few values would by chance. Each counts by itself."
        return np.arange(rows, dtype=np.int32), [Finding("repeats", "note", [], message)]
    message = (
        f"{found}. Copies stay on one side of every split, so the scores are fair, but they weigh "
        "more in the fit and narrow the coefficients' intervals. Remove accidental ones."
    )
    return units, [Finding("duplicates", "warning" if copies > rows / 50 else "note", [], message)]


def plan_split(parts: list[Path], schema: Schema, split: Split) -> Plan:
    rows = row_starts(parts)[-1]
    # A listing scraped twice has a new number or link, and is a copy all the same.
    columns = [column.name for column in schema.columns if not column.identifier]
    units, findings = _copies(parts, rows, columns)
    noun, by_row = "distinct row", {}
    if split.group is not None:
        group = schema.find(split.group, "split.group")[0].name
        units = by_row["groups"] = find_units(parts, rows, columns, group)
        noun = "split.group value"
    if split.time is not None:
        units = by_row["moments"] = moments(_times(parts, schema, split.time), by_row.get("groups"))
        noun = "split.time value"
        if split.group is not None and units.max() <= split.folds:
            raise UserError(
                "The groups of split.group overlap in split.time, so no split both keeps them "
                "whole and trains on the past. Keep split.time to forecast known groups, or "
                "split.group to predict new ones."
            )
    fold, by_row["blocks"] = assign(units, split, noun)
    return Plan(fold, by_row, findings)
