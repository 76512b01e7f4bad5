"""Recognise a series: rows that follow a clock, where neighbours in time resemble each other."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import Bools, Floats, Ints, Labels, Rows
from ..core.parts import from_numpy, plain_text, to_rows
from ..core.schema import Column, Schema
from ..core.table import Part, Table
from ..model.clock import Clock
from ..model.features import DAY, YEAR
from ..model.series import Series
from .clocks import is_calendar, named
from .resemblance import resemblance, unexplained

# The fewest times in one series, and in each of several. Fewer make a panel of subjects.
LEAST_TIMES, LEAST_KEYED_TIMES = 10, 12
# The latest rows decide: at least this many, and at most this many cells.
WINDOW_ROWS, WINDOW_CELLS = 20_000, 2_000_000
# The share of rows that may have no time, and that may repeat one, in one series and in several.
UNTIMED, REPEATS, KEYED_REPEATS = 0.05, 1 / 3, 0.02
# The most columns that name a series, and the share of the times that their series must fill.
MOST_KEYS, FULL = 3, 0.2
# A clock is regular if this share of the gaps are its usual one.
REGULAR = 0.6
# A gap is the usual one if within this share of it, as months differ in length by a tenth.
GAP_SLACK = 0.15
# Resemblance must be this high, and this many standard errors: more for an irregular clock.
LEAST_RESEMBLANCE, LEAST_Z, LEAST_Z_IF_IRREGULAR = 0.15, 2.0, 3.5
# Such a date describes the row's subject, as an age does.
_LIFE_EVENT = (
    r"hired?|hiring|join\w*|birth\w*|born|dob|built|founded|.*(入职|出生|生日|建成|成立).*"
)


class Window(NamedTuple):
    """The latest rows of a table."""

    rows: Rows
    time: Floats


def _part_times(clock: Clock, part: Part) -> Floats:
    return clock.read(to_rows(part.read(clock.columns)))


def read_times(table: Table, clock: Clock) -> Floats:
    return np.concatenate([_part_times(clock, part) for part in table.parts])


def _chosen_rows(names: list[str], item: tuple[Part, Bools]) -> pa.Table:
    return plain_text(item[0].read(names).take(from_numpy(np.flatnonzero(item[1]))))


def latest_rows(table: Table, columns: list[Column], time: Floats) -> Window | None:
    """Whole times, and enough of them to judge. None if there are too few, or too full."""
    times, counts = np.unique(time[~np.isnan(time)], return_counts=True)
    rows_since = np.cumsum(counts[::-1])
    most = max(WINDOW_CELLS // len(columns), 2 * LEAST_KEYED_TIMES)
    wanted = max(int(np.searchsorted(rows_since, WINDOW_ROWS)), 2 * LEAST_KEYED_TIMES)
    taken = min(wanted, int(np.searchsorted(rows_since, most, side="right")))
    if taken < LEAST_TIMES:
        return None
    chosen = time >= times[-taken]
    parted = zip(table.parts, np.split(chosen, table.starts[1:]), strict=True)
    items = [(part, rows) for part, rows in parted if rows.any()]
    work = partial(_chosen_rows, [column.name for column in columns])
    return Window(to_rows(pa.concat_tables(table.map(work, items, "Reading times"))), time[chosen])


def _crossed(first: Ints, second: Ints) -> Ints:
    """A number for each combination."""
    return np.asarray(first.astype(np.int64) * (second.max() + 1) + second)


def _distinct(codes: Ints) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(codes))))


def _renumbered(cells: Floats | Ints | Labels) -> Ints:
    """From 0."""
    return np.unique(cells.codes if isinstance(cells, Labels) else cells, return_inverse=True)[1]


def _regular(time: Floats, series: Ints) -> bool:
    order = np.lexsort([time, series])
    gaps = np.diff(time[order])[np.diff(series[order]) == 0]
    gaps = gaps[gaps > 0]
    return bool(len(gaps) and np.mean(np.abs(gaps / np.median(gaps) - 1) < GAP_SLACK) >= REGULAR)


def find_keys(window: Window, columns: list[Column]) -> tuple[list[str], Ints] | None:
    """The fewest columns that leave one row to each time, and each row's series.

    None if there are no such columns, as where the rows are sales that merely have a date.
    """
    moment, count = _renumbered(window.time), len(window.time)
    keys: list[str] = []
    series: Ints = np.zeros(count, int)
    if (places := _distinct(moment)) >= (1 - REPEATS) * count:
        return keys, series
    # Names before numbers, so that a store is known by its name and not by its size.
    names_first = sorted(columns, key=lambda column: column.kind == "number")
    codes = {c.name: _renumbered(window.rows[c.name]) for c in names_first if c.kind != "date"}
    while places < (1 - KEYED_REPEATS) * count:
        merits = {}
        for name, code in codes.items():
            if not series.max() + 1 < (made := _distinct(new := _crossed(series, code))):
                continue
            # A key parts the rows of each time, and makes no more series than that takes.
            parted = _distinct(_crossed(new, moment))
            if made * LEAST_KEYED_TIMES <= count and parted / places > FULL * made / (
                series.max() + 1
            ):
                merits[name] = parted**2 / made**0.5
        if not merits or len(keys) == MOST_KEYS:
            return None
        keys.append(max(merits, key=merits.__getitem__))
        series = _renumbered(_crossed(series, codes[keys[-1]]))
        places = _distinct(_crossed(series, moment))
        codes = {name: codes[name] for name in merits}
    return (keys, series) if _regular(window.time, series) else None


def _follows(window: Window, series: Series, code: Ints, columns: list[Column], y: str) -> bool:
    """Whether neighbours in time resemble each other beyond what the other columns explain."""
    own = [column for column in columns if column.name in series.clock.columns]
    # Where the rows are things that have a date, a smooth effect of that date makes no series.
    things = any(named(column, _LIFE_EVENT) for column in own) or any(
        c.identifier and c.kind != "number" and c.name not in series.columns for c in columns
    )
    ticks = _regular(window.time, code) and not things
    others = [
        window.rows[column.name]
        for column in columns
        if column.name not in (y, *series.columns)
        and column.kind in ("number", "category")
        and not (column.identifier or (ticks and is_calendar(column)))
    ]
    residual = unexplained(np.asarray(window.rows[y]), code, others, None if ticks else window.time)
    cycles = [DAY, 7 * DAY, YEAR] if series.clock.dated and ticks else []
    error = len(residual) ** -0.5
    least = max(LEAST_RESEMBLANCE, (LEAST_Z if ticks else LEAST_Z_IF_IRREGULAR) * error)
    return resemblance(residual, window.time, code, cycles) > least


def key_columns(columns: list[Column], schema: Schema, clock: Clock) -> list[Column]:
    return [column for column in columns if column.name not in (schema.target, *clock.columns)]


def recognise(
    table: Table, schema: Schema, columns: list[Column], clocks: list[Clock]
) -> tuple[Series, Floats] | None:
    """By the first of `clocks` that the rows follow. With each row's time."""
    for clock in clocks:
        time = read_times(table, clock)
        if np.isnan(time).mean() > UNTIMED or not (window := latest_rows(table, columns, time)):
            continue
        if found := find_keys(window, key_columns(columns, schema, clock)):
            series = Series(clock, found[0])
            if _follows(window, series, found[1], columns, schema.target):
                return series, time
    return None
