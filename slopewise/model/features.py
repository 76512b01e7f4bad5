"""Features: what a model reads from a typed column."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.text import key

MISSING = "(missing)"
DAY, YEAR = 86_400, 31_556_952
CALENDAR = {
    "month": [f"{month:02d}" for month in range(1, 13)],
    "weekday": ["1 Mon", "2 Tue", "3 Wed", "4 Thu", "5 Fri", "6 Sat", "7 Sun"],
    "hour": [f"{hour:02d}" for hour in range(24)],
}

# By feature name: a Number's floats, NaN where missing, or a Category's codes.
Values = dict[str, NDArray[Any]]


def numbers_of(cells: Floats | Labels, part: str) -> Floats:
    """A column as it is, or, for the part `year`, dates as years with a fraction."""
    assert not isinstance(cells, Labels)
    return 1970 + cells / YEAR if part == "year" else cells


def labels_of(cells: Floats | Labels, part: str) -> Labels:
    """Text as it is, numbers as codes, or the CALENDAR `part` of dates."""
    if isinstance(cells, Labels):
        return cells
    known = ~np.isnan(cells)
    codes = np.full(len(cells), -1)
    if part not in CALENDAR:
        distinct, codes[known] = np.unique(cells[known], return_inverse=True)
        return Labels(codes, [f"{value + 0:.15g}" for value in distinct.tolist()])
    seconds = np.floor(cells[known]).astype(np.int64)
    if part == "month":
        codes[known] = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12
    else:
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

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        return {key(level): code for code, level in enumerate(self.levels)}

    def read(self, rows: Rows) -> Ints:
        """Each row's place in `levels`, or len(levels) for one that training did not see."""
        labels = labels_of(rows[self.column], self.part)
        exact, unseen = self._exact, len(self.levels)
        codes = [exact[n] if n in exact else self._loose.get(key(n), unseen) for n in labels.names]
        return np.array([*codes, exact.get(MISSING, unseen)])[labels.codes]


Feature = Number | Category


def feature_from(saved: dict[str, Any]) -> Feature:
    return Category(**saved) if "levels" in saved else Number(**saved)


def encode(features: Iterable[Feature], rows: Rows) -> Values:
    return {feature.name: feature.read(rows) for feature in features}


def take(values: Values, which: slice | NDArray[Any]) -> Values:
    return {name: column[which] for name, column in values.items()}
