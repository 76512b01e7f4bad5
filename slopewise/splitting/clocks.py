"""The columns of a table that could tell the time, by their headers and their first rows."""

import re

import numpy as np

from ..core.arrays import Floats, Labels
from ..core.parts import to_rows
from ..core.schema import Column, Schema
from ..core.table import Table
from ..core.text import key
from ..core.years import FIRST_YEAR, LAST_YEAR
from ..model.clock import Clock, Role, read_role
from ..model.features import DAY

# What a header calls each role, as one of its words, and the values that the role can take.
CLOCK_ROLES: dict[Role, tuple[str, float, float]] = {
    "year": (r"years?|yr|yyyy|fy|a[nñ]o|anno|ann[eé]e|jahr|.*年[份度]?", FIRST_YEAR, LAST_YEAR),
    "month": (r"months?|mo|mon|mn?th|mm|mes|mois|monat|.*月份?", 1, 12),
    "quarter": (r"quarter|qtr|q|trimestre|quartal|.*季度?", 1, 4),
    "week": (r"week|wk|weekofyear|周次?", 1, 53),
    "day": (r"day|dd|dia|jour|tag|日", 1, 31),
    "hour": (r"hours?|hr|hh|hora|heure|stunde|小?时", 0, 24),
    "minute": (r"minutes?|mi|分钟?", 0, 59),
}
_PERIOD = r"date|time|period|ym|yyyymm(dd)?|yearmonth|ds|.*(日期|时间|时期|期间|时刻)"
# Enough rows to see what a column holds, and the share of them that must fit a role.
PEEK, FITTING = 500, 0.9


def named(column: Column, words: str) -> bool:
    """Whether the header has one of these words, or the cells have it as their unit."""
    spaced = key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name) + " " + column.unit)
    return any(re.fullmatch(words, word) for word in re.findall(r"[^\W\d_]+", spaced))


def is_calendar(column: Column) -> bool:
    return any(
        named(column, words) for words in (_PERIOD, *(w for w, _, _ in CLOCK_ROLES.values()))
    )


def _plays(role: Role, column: Column, cells: Floats | Labels, first: bool) -> bool:
    """Years and periods often lead a table under any header."""
    if column.kind == "date":
        return False
    if role == "period":
        whole_years = not isinstance(cells, Labels) and _plays("year", column, cells, True)
        likely = (first or is_calendar(column)) and not whole_years
        return likely and bool(np.isfinite(read_role(role, cells)).mean() >= FITTING)
    words, low, high = CLOCK_ROLES[role]
    if not (named(column, words) or (role == "year" and (first or named(column, _PERIOD)))):
        return False
    values = read_role(role, cells)
    return bool(np.mean((values >= low) & (values <= high) & (values % 1 == 0)) >= FITTING)


def _time_of_day(column: Column, cells: Floats | Labels) -> Role | None:
    """A column such as 18:30 has been read as text, or as minutes or seconds since midnight."""
    if isinstance(cells, Labels):
        return "second" if np.isfinite(read_role("second", cells)).mean() >= FITTING else None
    return ("minute" if column.unit == "min" else "second") if column.rule.seconds else None


def find_clocks(table: Table, schema: Schema, columns: list[Column]) -> list[Clock]:
    """Dates first, and of those that share a column, the finest first."""
    columns = [column for column in columns if column.name != schema.target]
    likely = [c for c in columns if c.kind == "date" or c is columns[0] or is_calendar(c)]
    rows = to_rows(table.parts[0].read([column.name for column in likely])[:PEEK])

    def playing(role: Role) -> list[str]:
        return [c.name for c in likely if _plays(role, c, rows[c.name], c is columns[0])]

    def refined(start: dict[Role, str], *roles: Role) -> list[dict[Role, str]]:
        """With as many of `roles` as there are columns for, then ever fewer."""
        free = [name for name in playing(roles[0]) if name not in start.values()] if roles else []
        if not free:
            return []
        finer = start | {roles[0]: free[0]}
        return [*refined(finer, *roles[1:]), finer]

    since_midnight: dict[Role, str] = {
        role: column.name
        for column in reversed(likely)
        if (role := _time_of_day(column, rows[column.name]))
    }
    clocks: list[dict[Role, str]] = []
    for name in (column.name for column in likely if column.kind == "date"):
        date: dict[Role, str] = {"date": name}
        if not np.any(np.asarray(rows[name]) % DAY > 0):
            clocks += [date | {role: time} for role, time in since_midnight.items()]
            clocks += refined(date, "hour", "minute")
        clocks.append(date)
    clocks += [{"period": name} for name in playing("period")]
    for name in playing("year"):
        year: dict[Role, str] = {"year": name}
        clocks += refined(year, "month", "day", "hour", "minute") + refined(year, "week")
        clocks += [*refined(year, "quarter"), year]
    return [Clock(roles) for roles in clocks]
