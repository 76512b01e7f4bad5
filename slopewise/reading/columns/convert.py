"""Apply a column's rule to its cells: the same for the training table and for new rows."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ...core.arrays import Bools, Floats
from ...core.schema import Column, Rule
from ...model.clock import hours_behind
from .cells import Cells
from .dates import HOUR_MS, from_numbers
from .durations import CLOCK, ELAPSED, SECONDS, TWO_FIELDS
from .months import month_starts
from .units import is_scale, multiplier_of, unflagged, unit_key


def factor_of(unit: str, rule: Rule) -> float | None:
    """What a number in `unit` is multiplied by. None if the unit is not the column's."""
    if rule.flags and unit_key(unit) not in rule.units:
        unit = unflagged(unit)
    if not unit:
        return rule.bare if "" in rule.units else None
    if rule.seconds:
        two_fields = {"m:ss": 1, "h:mm": 60, None: 0}[rule.two_fields]
        sizes = SECONDS | {CLOCK: 1, ELAPSED: 1, TWO_FIELDS: two_fields}
        return sizes.get(unit_key(unit), 0) / rule.seconds or None
    if rule.multiplier:
        size, rest = multiplier_of(unit)
        # An m or an L is a multiplier only where the rule lists it.
        sure = size == 1 or is_scale(unit) or unit_key(unit) in rule.units
        if rest not in rule.units or not sure:
            return None
        return size / rule.multiplier if size > 1 or rule.bare else None
    return 1 if unit_key(unit) in rule.units else None


def _plain_factor(cells: Cells, rule: Rule) -> float | None:
    # A column with no unit takes typed durations as seconds.
    seconds = not rule.seconds and set(rule.units) <= {"", "s", "sec", "秒"}
    return factor_of("" if seconds else cells.plain_unit, rule)


def values_of(cells: Cells, column: Column) -> Floats:
    """For each entry its number, or its date in milliseconds. NaN where the rule gives none."""
    rule = column.rule
    if column.kind == "date":
        behind = hours_behind(cells.offsets(rule), rule.offsets)
        times = cells.times(rule) + np.rint(behind * HOUR_MS)
        if cells.plain.any():
            times = np.where(cells.plain, from_numbers(cells.numbers), times)
        return np.fmin(times, month_starts(cells, rule)) if rule.months else times
    if rule.outcomes:
        return np.where(cells.plain & np.isin(cells.numbers, (0, 1)), cells.numbers, np.nan)
    numbers, plain = cells.numbers_with(rule.decimal), _plain_factor(cells, rule)
    if plain == 1 and not cells.amounts and not cells.durations:
        return numbers
    factors = np.where(cells.plain, plain or np.nan, np.nan)
    for form, entries, unit in cells.amounts:
        if (rule.bounds or not form.bounded) and (rule.flags or not form.marked):
            factors[entries] = factor_of(unit, rule) or np.nan
    for duration, entries in cells.durations:
        factors[entries] = factor_of(duration.unit, rule) or np.nan
    with np.errstate(over="ignore"):
        values = numbers * factors
    # Dividing by 1000 is exact where multiplying by 0.001 is not.
    if (small := factors < 1).any():
        values[small] = numbers[small] / np.rint(1 / factors[small])
    values[np.isinf(values)] = np.nan
    return values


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
