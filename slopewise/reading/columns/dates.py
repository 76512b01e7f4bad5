"""Dates in the usual spellings, as milliseconds since 1970 on the clock that they show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.schema import Order, Rule
from ...core.years import MONTH_YEARS
from ...model.clock import MONTHS
from ...model.features import DAY
from .shapes import Bytes, digits_at, places

DAY_MS, HOUR_MS = 86_400_000, 3_600_000
# A spreadsheet counts days from the end of 1899. These are the first days of 1970, 1980 and 2000,
# and the last of 2035.
SERIAL_1970, SERIAL_1980, SERIAL_2000, SERIAL_END_2035 = 25_569, 29_221, 36_526, 49_674
# Numbers between these may be dates: such counts, for 1927 to 2119, or digits such as 20230105.
SERIAL_DATES, COMPACT_DATES = (10_000, 80_000), (1800e4, 2200e4)
# Where the year, month and day are in a date such as 01/02/03.
ORDERS: dict[Order, str] = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}
# Hours east of UTC, for the names that mean one zone. IST is India's, Ireland's and Israel's.
AMERICAN = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_WORLD = AMERICAN | {
    **{"Z": 0, "UTC": 0, "GMT": 0},
    **{"AKST": -9, "AKDT": -8, "HST": -10, "BRT": -3, "WET": 0, "WEST": 1, "BST": 1, "CET": 1},
    **{"CEST": 2, "EET": 2, "EEST": 3, "WAT": 1, "SAST": 2, "EAT": 3, "PKT": 5, "ICT": 7},
    **{"HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
ZONES: dict[str, Mapping[str, float]] = {
    "ignored": {},
    "world": _WORLD,
    # Elsewhere CST is China's.
    "american": _WORLD | {"CST": -6},
}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_NAME, _DAY = r"(?P<name>[a-z]{3,9})\.?", r"(?P<d>00?)(?:st|nd|rd|th)?"
_TIME = r"""(?:\s*(?:星期|周).)?
    (?:(?:T|,?\s+(?:at\s)?|(?<=日))(?P<noon>[上下]午)?\s*
        (?P<H>00?)(?:[:：时点]|(?=00))(?P<M>00)分?(?:[:：]?(?P<S>00)秒?(?:[.,](?P<f>0{1,3})0*)?)?
        \s*(?P<half>[ap]\.?m\.?)?\s*(?P<zone>Z|UTC|[A-Z]{1,3}T)?
        \s*(?:(?P<side>[+-])(?P<zh>00?):?(?P<zm>00)?)?(?:\s\(.*\))?
    )?"""
_DATE_PATTERNS = [
    r"(?P<y>0000)(?P<by>[-/.])(?P<m>00?)(?P=by)(?P<d>00?)",
    r"(?P<y>0000|00)\s*[年년]\s*(?P<m>00?)\s*[月월](?:\s*(?P<d>00?)\s*[日号일]?)?",
    r"(?P<y>0000)(?P<m>00)(?P<d>00)(?=T|\s00?:)",
    r"(?P<y>0000)[-/](?P<m>00?)$",
    r"(?P<m>00?)[-/](?P<y>0000)$",
    # Not 1.2.10, which is a version.
    r"(?!0\.0+\.00$|00\.0\.00$)(?P<a>00?)(?P<by>[-/.])(?P<b>00?)(?P=by)(?P<c>0000|00)",
    rf"{_DAY}\.?[-/\s]?{_NAME}[-/,\s]*(?P<y>0000|00)",
    rf"{_NAME}[-/\s]+{_DAY}[-/,\s]+(?P<y>0000|00)",
    rf"{_NAME}[-/,\s]+(?P<y>0000|(?<=-)00)$",
    rf"(?P<y>0000)[-/\s]{_NAME}(?:[-/\s](?P<d>00?))?",
]


@lru_cache(maxsize=1)
def _patterns() -> list[re.Pattern[str]]:
    flags = re.VERBOSE | re.IGNORECASE
    return [re.compile(_WEEKDAY + spelling + _TIME, flags) for spelling in _DATE_PATTERNS]


def midnights(year: Any, month: Any, day: Any) -> Floats:
    """NaN where the calendar has no such day."""
    months = np.asarray((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = (
        (months + np.timedelta64(n, "M")).astype("datetime64[D]").astype(np.int64) for n in (0, 1)
    )
    real = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(real, (first + day - 1) * float(DAY_MS), np.nan)


@dataclass(frozen=True)
class Date:
    """Where the fields of one shape of date are."""

    fields: dict[str, range]
    month: int
    # 0 before noon and 12 after it, on a twelve-hour clock.
    half: int | None
    east: int
    # The name of its zone, if no offset is given.
    zone: str

    @property
    def ordered(self) -> bool:
        """Whether the spelling itself tells the day from the month."""
        return "a" not in self.fields

    @property
    def short_year(self) -> bool:
        return len(self.fields["y" if self.ordered else "c"]) == 2

    def offsets(self, cells: Bytes, rule: Rule) -> Floats | float:
        """Hours east of UTC. NaN with no zone, or with a name that the rule does not know."""
        if "zh" not in self.fields:
            return ZONES[rule.zones].get(self.zone, np.nan)
        minutes = digits_at(cells, self.fields["zm"]) if "zm" in self.fields else 0
        return self.east * (digits_at(cells, self.fields["zh"]) + minutes / 60)

    def values(self, cells: Bytes, order: Order, rule: Rule) -> Floats:
        read = {name: digits_at(cells, at) for name, at in self.fields.items()}
        y, m, d = list("ymd" if self.ordered else ORDERS[order])
        year = read[y]
        if self.short_year:
            year = rule.first_year + (year - rule.first_year) % 100
        real = np.full(len(cells), d in read) | ((year > MONTH_YEARS[0]) & (year < MONTH_YEARS[1]))
        days = midnights(year, read.get(m, self.month), read.get(d, 1))
        hour, minute, second = (read.get(name, 0) for name in "HMS")
        real &= (hour <= 24) & (minute < 60) & (second <= 60)
        if self.half is not None:
            hour = np.where(hour > 12, hour, hour % 12 + self.half)
        minutes = hour * 60 + minute
        fraction = read["f"] * 10 ** (3 - len(self.fields["f"])) if "f" in read else 0
        return np.where(real, days + (minutes * 60 + second) * 1000 + fraction, np.nan)


@lru_cache(maxsize=4096)
def parse_date(shape: str) -> Date | None:
    # The cheap test spares most tables the compiling of the patterns.
    if not re.search(
        r"0[-/.]0+[-/.]0|0[-/]0000|0000[-/T]|[年년].*0|(?i:[a-z]{3}.*00)|0{8} ", shape
    ):
        return None
    found = next(filter(None, (pattern.fullmatch(shape) for pattern in _patterns())), None)
    if not found:
        return None
    parts = {name: text.lower() for name, text in found.groupdict().items() if text}
    months = [
        n for n, name in enumerate(MONTHS.split(), 1) if name.startswith(parts.get("name", ""))
    ]
    if not months:
        return None
    half = parts.get("half") or parts.get("noon")
    return Date(
        {name: places(found, name) for name, text in parts.items() if text[0] == "0"},
        months[0],
        None if half is None else 12 * (half[0] in "p下"),
        -1 if parts.get("side") == "-" else 1,
        "" if "zh" in parts else parts.get("zone", "").upper(),
    )


def from_numbers(numbers: Floats) -> Floats:
    """Dates from a spreadsheet's serial numbers, such as 44931, or from 20230105. Otherwise NaN."""
    serial = (numbers > SERIAL_DATES[0]) & (numbers < SERIAL_DATES[1])
    compact = (numbers > COMPACT_DATES[0]) & (numbers < COMPACT_DATES[1])
    compact &= numbers == np.floor(numbers)
    digits = np.where(compact, numbers, 0).astype(np.int64)
    days = midnights(digits // 10_000, digits // 100 % 100, digits % 100)
    seconds = np.rint((np.where(serial, numbers, 0) - SERIAL_1970) * DAY)
    return np.where(serial, seconds * 1000, days)
