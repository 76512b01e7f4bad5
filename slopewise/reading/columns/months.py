"""Months written as numbers: 2015.1 to 2015.12, or 2015.01 to 2015.12."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints
from ...core.schema import Rule
from ...core.years import MONTH_YEARS
from .cells import Cells
from .dates import midnights
from .plain import flags

# A month's figures, as they follow the point.
_PADDED, _UNPADDED = {f"0{n}" for n in range(1, 10)}, set("23456789")
_TWO_FIGURES = {"10", "11", "12"}
# In hundredths. A float32 misses 2015.01 by less.
_ROUNDING = 0.02
# It takes so many different months to rule out chance, and one past the quarters' 1 to 4.
_FEWEST_MONTHS, _LAST_QUARTER = 4, 4
_MONTHLY = re.compile(r"(?i)month|date|time|period|月|期|时间")


def _figures(cells: Cells) -> tuple[Ints, Ints]:
    """Each entry's year and the number after its point, negated if padded. 0 if it is no month."""
    years = cells.plain & (cells.numbers > MONTH_YEARS[0]) & (cells.numbers < MONTH_YEARS[1])
    year, exact = np.divmod(np.where(years, cells.numbers, 0) * 100, 100)
    after = np.where(np.abs(exact - np.rint(exact)) < _ROUNDING, np.rint(exact), 0).astype(int)
    short = after % 10 == 0
    if cells.text is not None:
        short &= ~flags(pc.ends_with(cells.text, "0"))
    figures = np.where(short, after // 10, np.where(after < 10, -after, after))
    return year.astype(int), np.where(figures <= 12, figures, 0)


def month_spellings(cells: Cells) -> Counter[str]:
    """The rows that could be months, by what follows their point."""
    figures, rows = np.unique(cells.per_row(_figures(cells)[1]), return_counts=True)
    found = zip(figures.tolist(), rows.tolist(), strict=True)
    return Counter({f"0{-n}" if n < 0 else str(n): count for n, count in found if n})


def month_style(
    name: str, spellings: Collection[str], one_year: bool
) -> Literal["padded", "unpadded"] | None:
    """For a column whose numbers all have one of these `spellings`. None if they are no months."""
    seen = set(spellings)
    if len(seen) < _FEWEST_MONTHS:
        return None
    if seen & _UNPADDED:
        # Tenths have no eleventh.
        return "unpadded" if seen & _TWO_FIGURES else None
    # 2000.01 to 2000.12 may also be the weights of one product.
    measured = one_year and not _MONTHLY.search(name)
    quarters = max(map(int, seen)) <= _LAST_QUARTER
    if measured or quarters:
        return None
    return "unpadded" if {"1", "10"} <= seen and not seen & _PADDED else "padded"


def month_starts(cells: Cells, rule: Rule) -> Floats:
    """In milliseconds. A float has lost October's zero, so its unpadded 2015.1 is NaN."""
    year, figures = _figures(cells)
    lone_one = 10 if rule.months == "padded" else 0 if cells.text is None else 1
    return midnights(year, np.where(figures == 1, lone_one, np.abs(figures)), 1)
