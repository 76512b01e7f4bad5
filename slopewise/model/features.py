"""Features: what a model reads from a typed column."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.names import unused
from ..core.text import key

MISSING = "(missing)"
# The text that pandas reads as missing, after which nothing tells it from an empty cell.
BLANKED = ("NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "<NA>", "#N/A", "#NA")
DAY, YEAR = 86_400, 31_556_952
CALENDAR = {
    "month": [f"{month:02d}" for month in range(1, 13)],
    "weekday": ["1 Mon", "2 Tue", "3 Wed", "4 Thu", "5 Fri", "6 Sat", "7 Sun"],
    "hour": [f"{hour:02d}" for hour in range(24)],
}
_MONTH_STARTS = np.cumsum([0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30])

# By feature name: a Number's floats, NaN where missing, or a Category's codes.
Values = dict[str, NDArray[Any]]


def month_and_day(seconds: Floats) -> tuple[Ints, Ints]:
    """Both from 0. NumPy's calendar is slow, so where days repeat, each is worked out once."""
    days = np.floor(seconds / DAY).astype(np.int64)
    which: slice | Ints = slice(None)
    if len(days) and days.max() - (first := days.min()) < len(days):
        days, which = np.arange(first, days.max() + 1), days - first
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    starts = months.astype("datetime64[D]").astype(np.int64)
    return (months.astype(np.int64) % 12)[which], (days - starts)[which]


def numbers_of(cells: Floats | Labels, part: str) -> Floats:
    """A column as it is; or dates as a `year` with a fraction, or as a place in a season."""
    assert not isinstance(cells, Labels)
    if part == "time of day":
        return cells % DAY / 3600
    if part == "day of year":
        # From 0, as in a leap year, so that a date has one number in every year.
        days, known = np.full(len(cells), np.nan), ~np.isnan(cells)
        month, day = month_and_day(cells[known])
        days[known] = _MONTH_STARTS[month] + day
        return days
    return 1970 + cells / YEAR if part == "year" else cells


def labels_of(cells: Floats | Labels, part: str) -> Labels:
    """Text as it is, numbers as codes, or the CALENDAR `part` of dates."""
    if isinstance(cells, Labels):
        return cells
    known = ~np.isnan(cells)
    codes = np.full(len(cells), -1)
    if part not in CALENDAR:
        numbers, codes[known] = np.unique(cells[known], return_inverse=True)
        return Labels(codes, [f"{value + 0:.15g}" for value in numbers.tolist()])
    if part == "month":
        codes[known] = month_and_day(cells[known])[0]
    else:
        seconds = np.floor(cells[known]).astype(np.int64)
        codes[known] = (seconds // DAY + 3) % 7 if part == "weekday" else seconds // 3600 % 24
    return Labels(codes, CALENDAR[part])


@dataclass(frozen=True)
class Number:
    """The figures describe the training rows."""

    name: str
    column: str
    part: str
    mean: float
    low: float
    high: float
    missing: int
    # How many rows there were. Models of format 1 do not say.
    rows: int = 0

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows if self.rows else 0.0

    def read(self, rows: Rows) -> Floats:
        return numbers_of(rows[self.column], self.part)


@dataclass(frozen=True)
class Category:
    """Every level of the training rows, sorted, with MISSING last if it occurs."""

    name: str
    column: str
    part: str
    levels: list[str]
    counts: list[int]
    # The level taken by an empty cell, or a BLANKED one, that has none of its own.
    gap: str | None = None
    # Every level has its own intercept, and none is named in a file that git holds.
    fixed_effect: bool = False

    @property
    def missing_share(self) -> float:
        code = self._exact.get(MISSING)
        return 0.0 if code is None else self.counts[code] / sum(self.counts)

    @cached_property
    def _exact(self) -> dict[str, int]:
        codes = {level: code for code, level in enumerate(self.levels)}
        if self.gap not in codes:
            return codes
        return dict.fromkeys((MISSING, *BLANKED), codes[self.gap]) | codes

    @cached_property
    def _loose(self) -> dict[str, int]:
        return {key(level): code for code, level in enumerate(self.levels)}

    def read(self, rows: Rows) -> Ints:
        """Each row's place in `levels`, or len(levels) for one that training did not see."""
        labels = labels_of(rows[self.column], self.part)
        exact, unseen = self._exact, len(self.levels)
        # Each pass looks up every level of every part, so the usual case stays out of Python.
        codes = np.fromiter(map(exact.get, [*labels.names, MISSING], repeat(unseen)), np.intp)
        for at in np.flatnonzero(codes[:-1] == unseen).tolist():
            codes[at] = self._loose.get(key(labels.names[at]), unseen)
        return codes[labels.codes]


Feature = Number | Category


def is_fixed_effect(feature: Feature) -> TypeGuard[Category]:
    return isinstance(feature, Category) and feature.fixed_effect


def public_level(feature: Category, code: int) -> str:
    """A level's name for files that git holds, where one that a single row has would be a leak."""
    if feature.fixed_effect:
        return f"(level {code + 1})"
    level = feature.levels[code]
    return level if feature.counts[code] > 1 or level == MISSING or feature.part else "(one row)"


def distinct(labels: Iterable[str]) -> list[str]:
    """A column may be named `a:b` beside the pair of a and b: the later label gets a suffix."""
    taken: dict[str, None] = {}
    for label in labels:
        taken[unused(label, taken)] = None
    return list(taken)


def take(values: Values, which: slice | NDArray[Any]) -> Values:
    return {name: column[which] for name, column in values.items()}
