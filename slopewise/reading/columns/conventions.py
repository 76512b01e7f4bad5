"""The decimal mark, the order of day and month and the century, where a cell does not tell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from ...core.params import DataParams
from ...core.schema import Order, Rule
from .dates import DAY_MS
from .tally import KEPT_VALUES, Tally
from .units import unit_key, writes_points

Verdict = TypeVar("Verdict")

_OTHER = {".": ",", ",": "."}
_OTHER_ORDER: dict[Order, Order] = {"dmy": "mdy", "mdy": "dmy"}
# Where most tables' dates lie. Fixed, so that a table is read the same on any day.
_EARLY, _PRESENT = 1940, 2026
# Years left on either side of a column's own, for new rows.
_MARGIN = 10
# Years by which another century must do better than 1950 to 2049, as a few dates prove little.
_CLEAR_GAIN = 20
# No one is born in the future, so each such year counts this many times against a century.
_UNBORN = 100
# Cells that prove one mark or order settle it if they are this many times those that prove the
# other, which are then typos.
_OUTNUMBERS = 20
# In 23/01/05, 23/02/28... the last field runs through a month's days and the first does not: the
# first spans under so many years, and the last, taken for the year, over so many.
_YEARS_SPAN, _DAYS_SPAN = 15, 24
# data.dayfirst gives way to a column's own order if it reads less than this share as many dates.
_ASKED_ORDER_FITS = 0.9
_BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])|geburt|naissance|nacimiento|出生|生日")


def first_year(name: str, short_years: set[int]) -> int:
    """The start of the century that keeps a column's two-digit years together, and recent."""
    if not short_years:
        return Rule.first_year
    births = bool(_BIRTH.search(name))

    def span(first: int) -> tuple[int, int]:
        years = [first + (year - first) % 100 for year in short_years]
        return min(years), max(years)

    def oddness(first: int) -> float:
        low, high = span(first)
        future = max(high - _PRESENT, 0) * (_UNBORN if births else 1)
        unusual = not births and (low, high) != span(Rule.first_year)
        return high - low + max(_EARLY - low, 0) + future + _CLEAR_GAIN * unusual

    low, high = span(min(range(1900, 2000), key=oddness))
    margin = min(_MARGIN, (99 - high + low) // 2)
    usual = _PRESENT - 99 if births else Rule.first_year
    return min(max(usual, high - 99 + (0 if births else margin)), low - margin)


def _has_hundreds(tally: Tally) -> bool:
    """Whole numbers such as 850 and 920 beside 1,234 suggest that the mark separates thousands."""
    low, high = tally.span("hundreds")
    return low < high or (low > 0 and tally[",?"] > 0)


def _own_decimal(tally: Tally) -> str | None:
    for mark, other in _OTHER.items():
        if tally[mark] > _OUTNUMBERS * tally[other]:
            return mark
    return None


def _implied_decimal(tally: Tally) -> str | None:
    if not _has_hundreds(tally):
        return None
    return "." if tally[",?"] else "," if tally[".?"] and any(tally.units) else None


def _few_commas(tally: Tally) -> bool:
    cells = tally.sample("bare commas")
    return 0 < len(cells) < min(KEPT_VALUES, tally["bare commas"] / 2)


def _own_order(tally: Tally) -> Order | None:
    years = {
        order: (tally.span(order)[1] - tally.span(order)[0]) / DAY_MS / 365
        for order in ("dmy", "ymd")
    }
    most = max(tally["dmy"], tally["mdy"])
    days_last = years["ymd"] < _YEARS_SPAN and years["dmy"] > _DAYS_SPAN
    fits = tally["ymd"] == most > tally["mdy"] and days_last
    if tally["short year"] and (tally["ymd"] > most or fits):
        return "ymd"
    for order, other in _OTHER_ORDER.items():
        if tally[f"{order} only"] > _OUTNUMBERS * tally[f"{other} only"]:
            return order
    return None


def _agreed(choices: Iterable[Verdict | None]) -> Verdict | None:
    found = set(choices) - {None}
    return found.pop() if len(found) == 1 else None


@dataclass(frozen=True)
class Conventions:
    """A column's own cells decide, then the user's setting, then the table's other columns."""

    data: DataParams
    separator: str | None
    usual_decimal: str | None
    # Whether that rests only on columns of a few values, whose commas may not be decimal marks.
    slight: bool
    usual_order: Order | None

    def decimal(self, tally: Tally) -> str | None:
        """None if it matters and nothing settles it."""
        if settled := _own_decimal(tally) or self.data.decimal:
            return settled
        if not tally[".?"] and not tally[",?"]:
            return self.usual_decimal or "."
        if tally["."] or (tally[".?"] and tally[",?"]):
            return None
        if tally[",?"]:
            # Where the comma is the decimal mark, files are not separated by commas.
            local = any(
                writes_points(unit) or (self.separator == "," and "€" not in unit_key(unit))
                for unit in tally.units
                if unit
            )
            return "." if _has_hundreds(tally) or local else self.usual_decimal
        if _has_hundreds(tally):
            return "," if self.usual_decimal == "," or any(tally.units) else None
        european = self.separator == ";" or any("€" in unit_key(unit) for unit in tally.units)
        if self.usual_decimal == "," and self.slight and not european:
            return None
        return self.usual_decimal or (None if european else ".")

    def order(self, tally: Tally) -> Order | None:
        """None if nothing settles it."""
        own = _own_order(tally)
        if self.data.dayfirst is None:
            mixed = tally["dmy only"] and tally["mdy only"]
            return own or (None if mixed else self.usual_order)
        asked: Order = "dmy" if self.data.dayfirst else "mdy"
        return own if own and tally[asked] < _ASKED_ORDER_FITS * tally[own] else asked


def conventions(
    numbers: list[Tally], dates: list[Tally], data: DataParams, separator: str | None
) -> Conventions:
    decimal = _agreed(_own_decimal(tally) or _implied_decimal(tally) for tally in numbers)
    order = _agreed(order for order in map(_own_order, dates) if order != "ymd")
    slight = all(_few_commas(t) for t in numbers if _own_decimal(t) or _implied_decimal(t))
    return Conventions(data, separator, decimal, slight, order)
