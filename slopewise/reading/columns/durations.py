"""Lengths of time and times of day: `1:36.878`, `2:05 PM`, `2h 50m`, `1 day, 2:03:04`."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats
from .shapes import Bytes, digits_at, places
from .units import unit_key

# What stands for a duration's unit. TWO_FIELDS may be m:ss or h:mm, and counts in its last field.
# The others count in seconds, and a CLOCK, unlike an ELAPSED time, may be a time of day.
TWO_FIELDS, CLOCK, ELAPSED = DURATIONS = ("0:00", "0:00:00", "0d0:00")

_FIELDS = {
    "d": (86_400, "d day days 天"),
    "H": (3600, "h hr hrs hour hours 小时 时"),
    "M": (60, "m min mins minute minutes 分 分钟"),
    "S": (1, "s sec secs second seconds 秒"),
}
# By a unit's key.
SECONDS = {unit_key(word): size for size, words in _FIELDS.values() for word in words.split()}

_FRACTION = r"(?:[.,](?P<f>0{1,9}))?"
_DAYS = r"(?:\+|(?P<minus>-))?(?:(?P<d>0{1,6})\ days?,?\ \+?)?"
_DURATION_PATTERNS = [
    r"(?P<noon>[上下]午)?\s*(?P<H>00?):(?P<M>00)(?::(?P<S>00))?\s*(?(noon)|(?P<half>[ap])\.?m\.?)",
    rf"{_DAYS}(?P<H>0{{1,6}})[:：](?P<M>00)[:：](?P<S>00){_FRACTION}",
    rf"(?:\+|(?P<minus>-))?(?P<M>0{{1,4}})[:：](?P<S>00){_FRACTION}",
    # With ISO 8601's PT1H30M.
    "P?"
    + "".join(
        rf"(?:T?(?P<{name}>0{{1,6}}){_FRACTION * (name == 'S')}"
        rf"\s*(?:{words.replace(' ', '|')})[,.\s]*)?"
        for name, (_, words) in _FIELDS.items()
    ),
]


@dataclass(frozen=True)
class Duration:
    """Where the fields of one shape of duration are."""

    fields: dict[str, range]
    unit: str
    negative: bool
    # 0 before noon and 12 after it, on a twelve-hour clock.
    half: int | None

    def values(self, cells: Bytes) -> Floats:
        """NaN where minutes or seconds run past 59, as in the score 21:75."""
        read = {name: digits_at(cells, at) for name, at in self.fields.items()}
        if self.half is not None:
            read["H"] = read["H"] % 12 + self.half
        total = np.zeros(len(cells))
        for place, name in enumerate(name for name in _FIELDS if name in read):
            total += read[name] * _FIELDS[name][0]
            if place and name in "MS":
                total[read[name] >= 60] = np.nan
        if "f" in read:
            scale = 10 ** len(self.fields["f"])
            total = (total * scale + read["f"]) / scale
        if self.negative and "d" in read:
            # In Python's `-1 day, 23:00:00` the sign is the days' alone.
            return np.asarray(total - 2 * read["d"] * _FIELDS["d"][0])
        return -total if self.negative else total


@lru_cache(maxsize=4096)
def parse_duration(shape: str) -> Duration | None:
    # The cheap test spares most tables the compiling of the patterns.
    if not re.search(r"0[:：]00|0\D+0+\s*[^\W\d]|^PT?0", shape):
        return None
    for spelling in _DURATION_PATTERNS:
        if found := re.fullmatch(spelling, shape, re.IGNORECASE):
            break
    else:
        return None
    parts = {name: text.lower() for name, text in found.groupdict().items() if text}
    fields = {name: places(found, name) for name, text in parts.items() if text[0] == "0"}
    half = parts.get("half") or parts.get("noon")
    if spelling is _DURATION_PATTERNS[-1] or "d" in fields:
        unit = ELAPSED
    else:
        unit = CLOCK if "H" in fields else ELAPSED if "f" in fields else TWO_FIELDS
    return Duration(
        fields, unit, "minus" in parts, None if half is None else 12 * (half[0] in "p下")
    )
