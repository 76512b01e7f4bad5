"""The row below the header of a statistical form that numbers its columns: `甲, 1, 2, 3`."""

import re

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Bools
from .columns.cells import Cells
from .columns.plain import flags

# What such a row has above the rows' names, or else how it writes its numbers.
_SIGN = r"^([甲乙丙丁]|栏\s*[次号]|列\s*[次号]|[(（][0-9]+[)）])$"


def _count_off(columns: list[Cells], rows: Bools) -> bool:
    """Whether the numbers in each of `rows` go up by one from column to column."""
    numbers = np.abs([cells.per_row(cells.numbers)[rows] for cells in columns]).T
    starts = (row[~np.isnan(row)] for row in numbers - np.arange(len(columns)))
    return all(len(each) > 1 and (each == each[0]).all() for each in starts)


def numbering_rows(columns: list[Cells]) -> Bools:
    """The first row if it is one, and its repeats on later pages.

    甲 is also a name, and (1) is also -1. But then other rows of the column have the like.
    """
    for cells in columns:
        # The first entry is the first row's.
        if not cells.clean and cells.filled[:1].any() and re.match(_SIGN, str(cells.spelled[0])):
            rows = cells.per_row(flags(pc.match_substring_regex(cells.spelled, _SIGN)))
            if _count_off(columns, rows):
                return rows
    return np.zeros(len(columns[0].raw), bool)
