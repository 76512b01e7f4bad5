"""When each row happened: from a date, or from columns such as a year and a month."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.arrays import Floats, Labels, Rows
from ..core.text import key
from ..core.years import FIRST_YEAR, LAST_YEAR
from .features import DAY, YEAR

# A `period` is one cell such as 2023Q1, 2023-W05, 202301 or 2023.25. A `number` has no calendar.
Role = Literal[
    "date",
    "period",
    "number",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "second",
]
HOUR = 3600
# The length of the roles that count from midnight.
_SECONDS = {"hour": HOUR, "minute": 60, "second": 1}

MONTHS = "january february march april may june july august september october november december"
_NUMERALS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
_ROMAN = ["i", "ii", "iii", "iv"]
_MARKS = {"quarter": "q|qtr|quarter|季度?", "month": "m|月份?", "week": "w|wk|week|周"}
# Offsets from UTC, in hours: a span that holds every zone's, and the step to summer time.
_ANY_OFFSET, _SUMMER_TIME = (-24.0, 24.0), 1


def offsets_of(seen: Iterable[float]) -> tuple[float, float]:
    """Rule.offsets, for a column with these. Without one place's, any time is taken as shown."""
    known = sorted(offset for offset in seen if not np.isnan(offset))
    one_place = known and known[-1] - known[0] <= _SUMMER_TIME
    return (known[0], known[-1]) if one_place else _ANY_OFFSET


def hours_behind(offsets: Floats, clock: tuple[float, float]) -> Floats:
    """What to add to times shown at these offsets, NaN for none, to have them on the `clock`."""
    low, high = clock
    # A table of one offset may not have seen the clocks change. UTC never does.
    change = _SUMMER_TIME if low == high != 0 else 0
    elsewhere = (offsets < low - change) | (offsets > high + change)
    # To summer time, by which a midnight keeps its day in either season.
    return np.where(elsewhere, high - offsets, 0)


def ordinal(label: str) -> float:
    """3 for `Mar`, `三月`, `Q3`, `第3季度` or `III`. NaN for what is no month or quarter."""
    word = re.sub(
        rf"^(?:第|{'|'.join(_MARKS.values())})\s*(?=\d)|^第|[月份季度.]+$", "", key(label)
    )
    if re.fullmatch(r"[0-9]{1,2}", word):
        return float(word)
    months = [name[: max(len(word), 3)] for name in MONTHS.split()]
    places = [names.index(word) + 1 for names in (months, _NUMERALS, _ROMAN) if word in names]
    return float(places[0]) if places else np.nan


def _month_start(year: Floats, month: Floats) -> Floats:
    known = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= 12)
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    return np.where(
        known, months.astype("datetime64[M]").astype("datetime64[s]").astype(int), np.nan
    )


def _seconds(parts: dict[str, Floats]) -> Floats:
    """Since 1970, from a year and whichever finer parts there are."""
    month = parts.get("month", 3 * parts.get("quarter", np.ones(1)) - 2)
    start = _month_start(parts["year"], month) + (parts.get("day", 1) - 1) * DAY
    if "week" not in parts:
        return np.asarray(start)
    # ISO 8601: the first week is the one with 4 January, and starts on Monday.
    fourth = start / DAY + 3
    return np.asarray((fourth - (fourth + 3) % 7 + 7 * (parts["week"] - 1)) * DAY)


def _labelled_period(label: str) -> float:
    found = re.fullmatch(r"(?:fy)?(\d{4})[\s年:_/-]*(.+)|(.+?)[\s_/-]+(\d{4})", key(label))
    year, rest = (found[1] or found[4], found[2] or found[3]) if found else ("nan", "")
    for part, marks in _MARKS.items():
        if re.search(rf"^(?:{marks})\s*\d|(?:{marks})$", rest):
            count = ordinal(re.sub(rf"\s*(?:{marks})$", "", rest))
            return float(_seconds({"year": np.array([float(year)]), part: np.array([count])})[0])
    return np.nan


def _since_midnight(label: str) -> float:
    found = re.fullmatch(r"(\d\d?)[:.](\d\d)(?:[:.](\d\d))?", key(label))
    return int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3] or 0) if found else np.nan


def _numbered_period(cells: Floats) -> Floats:
    """202301, 20230105, or a year with a fraction, which is a month's start if nearly so."""
    months = np.round(cells * 12)
    snapped = _month_start(months // 12, months % 12 + 1)
    by_year = np.where(
        np.abs(cells * 12 - months) < 0.05, snapped, (cells - 1970) * YEAR + 0 * snapped
    )
    by_month = _month_start(cells // 100, cells % 100)
    by_day = _month_start(cells // 10_000, cells // 100 % 100) + (cells % 100 - 1) * DAY
    return np.asarray(np.fmin(by_year, np.fmin(by_month, by_day)))


def read_role(role: Role, cells: Floats | Labels) -> Floats:
    if not isinstance(cells, Labels):
        return _numbered_period(cells) if role == "period" else cells
    read = {"period": _labelled_period, "second": _since_midnight}.get(role, ordinal)
    return np.array([*map(read, cells.names), np.nan])[cells.codes]


@dataclass(frozen=True)
class Clock:
    """The column that plays each role, coarsest first."""

    roles: dict[Role, str]

    @property
    def columns(self) -> list[str]:
        return list(self.roles.values())

    @property
    def dated(self) -> bool:
        """Whether times are on the calendar. Whole years have no seasons, and stay numbers."""
        return list(self.roles) not in (["number"], ["year"])

    def read(self, rows: Rows) -> Floats:
        """Seconds since 1970 if `dated`. NaN where a part is missing or cannot be read."""
        parts: dict[str, Floats] = {r: read_role(r, rows[name]) for r, name in self.roles.items()}
        start = _seconds(parts) if "year" in parts and self.dated else next(iter(parts.values()))
        return np.asarray(start + sum(size * parts.get(r, 0) for r, size in _SECONDS.items()))
