"""A cell so far from the rest of its column that it alone decides a straight-line fit."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.parts import ROW, to_rows
from ..core.schema import Schema
from ..core.statistics import known
from ..core.table import Part, Table
from ..core.text import listed, number
from ..core.wild import MOST_WILD, is_wild, may_be_wild
from ..expressions.writing import between, sql_name, sql_number, train_where_advice, where_line
from .profile import Profile
from .traps import missing_code


def _suspect(profile: Profile, name: str) -> bool:
    values, moments = known(profile.numbers(name)), profile.moments[name]
    return may_be_wild(values, moments.low, moments.high) and missing_code(values) is None


def _ends(points: Floats) -> Floats:
    """Of (value, row) pairs: the lowest and the highest few, in order."""
    points = points[~np.isnan(points[:, 0])]
    ordered = points[np.argsort(points[:, 0], kind="stable")]
    few = MOST_WILD + 1
    return ordered if len(ordered) <= 2 * few else np.vstack([ordered[:few], ordered[-few:]])


def _part_ends(names: list[str], item: tuple[Part, int]) -> list[Floats]:
    part, start = item
    row, rows = start + np.arange(part.rows), to_rows(part.read(names))
    return [_ends(np.column_stack([np.asarray(rows[name]), row])) for name in names]


def _cuts() -> Iterator[tuple[int, int]]:
    """How many to take off at the bottom and at the top, most first."""
    for count in range(MOST_WILD, 0, -1):
        yield from ((below, count - below) for below in range(count + 1))


def _removal(name: str, low: float, high: float, wild: Floats, schema: Schema) -> str:
    """Advice on leaving out the rows whose cell is `wild`, where the others are `low` to `high`."""
    column, span = sql_name(name), high - low
    tests = [f"{column} > {sql_number(between(low - span, low))}"] * bool(wild.min() < low)
    tests += [f"{column} < {sql_number(between(high, high + span))}"] * bool(wild.max() > high)
    # Rows chosen by their target would flatter the scores.
    if schema.with_sources([name]) & schema.with_sources([schema.target]):
        return train_where_advice("such rows", " AND ".join(tests), schema)
    condition = f"{' AND '.join(tests)} OR {column} IS NULL"
    return f"To leave such rows out of the study, {where_line(condition, schema)}."


def _finding(name: str, ends: Floats, schema: Schema) -> Finding | None:
    for below, above in _cuts():
        low, high = ends[below, 0], ends[-1 - above, 0]
        wild = np.vstack([ends[:below], ends[len(ends) - above :]])
        if is_wild(wild[:, 0], low, high).all():
            cells = listed(f"{value:.10g} in {ROW} {row:.0f}" for value, row in wild.tolist())
            message = (
                f"{name} is {cells} (counted from 0), where every other row has {number(low, 4)} "
                f"to {number(high, 4)}. Such a cell outweighs all the rest in a fit or a score. "
                "If it is a typo, correct it; if it means 'no value', list it in data.missing. "
                + _removal(name, low, high, wild[:, 0], schema)
            )
            return Finding(
                "wild-value", "serious", [name], message, rows=tuple(map(int, wild[:, 1]))
            )
    return None


def wild_values(table: Table, profile: Profile, names: list[str], schema: Schema) -> list[Finding]:
    if not (suspects := [name for name in names if _suspect(profile, name)]):
        return []
    by_part = table.map(partial(_part_ends, suspects), table.numbered_parts, "Checking extremes")
    ends = (_ends(np.vstack(some)) for some in zip(*by_part, strict=True))
    return list(filter(None, map(partial(_finding, schema=schema), suspects, ends)))
