"""Rows that are the sum of the rows next to them, in whichever columns can be added up.

A price or a rate has no sum, so the target alone cannot tell.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from .columns.cells import Cells
from .summaries import SUM_OVER_PART, SUM_SLACK, rounding

# To save time, sums are tried in so many columns, and in a table of so many rows if they have no
# label.
TRIED_COLUMNS, SEARCHED_ROWS = 32, 5000
# If this share of the labelled rows add up, the label means a subtotal.
MOSTLY_TOTALS = 0.6
# Codes, scores and months have no more values than this. They add up by chance, as 1, 2 and 3 do.
_FEW_VALUES = 12
# So many figures must be sums, unless a label leaves no doubt. With no label, the table must have
# so many rows too: a shorter one may fall into groups by chance.
_FEWEST_SUMS, _FEWEST_ROWS = 4, 16
# So many rows on end may belong to no group, such as 全国, 北京 and 天津 above 河北 and its cities.
_LOOSE_ROWS = 3
# A second breakdown of a total, such as East, Centre and West, is so many times shorter.
_BREAKDOWN_RATIO = 3
# Subtotals stand above their rows, or below them.
_DIRECTIONS = (slice(None), slice(None, None, -1))


def _numbers(columns: Iterable[Cells], rows: int) -> list[Floats]:
    """Of the first `rows`, with 0 for a gap."""
    numeric = (cells for cells in columns if not np.isnan(cells.numbers[:rows]).all())
    tried = islice(numeric, TRIED_COLUMNS)
    return [np.nan_to_num(cells.per_row(cells.numbers_with("."))[:rows]) for cells in tried]


def _is_varied(column: Floats) -> bool:
    return len(np.unique(column)) > min(_FEW_VALUES, len(column) / 2)


def _equal(totals: Floats, sums: Floats, parts: Ints | int) -> Bools:
    """As nearly as the rounding of so many `parts` allows."""
    off = np.abs(totals - sums)
    near = np.asarray(off <= SUM_SLACK * np.abs(totals))
    # The rounding takes most of the time, and seldom matters.
    return near & (off <= 2 * rounding(totals) * np.sqrt(parts + 1)) if near.any() else near


@np.errstate(over="ignore", invalid="ignore")
def labelled_sums(columns: list[Cells], labelled: Bools, plain: bool) -> Bools:
    """Which of the first rows are `labelled` and add up, in a column where most such rows do.

    `plain` tells whether the labels are ones that no real row has.
    """
    found, figures = np.zeros(len(labelled), bool), 0
    for whole in _numbers(columns, len(labelled)):
        for way in _DIRECTIONS:
            column, rows = whole[way], np.flatnonzero(labelled[way])
            parts = np.where(labelled[way], 0, column)
            counts = np.add.reduceat(parts != 0, rows, dtype=int)
            equal = _equal(column[rows], np.add.reduceat(parts, rows), counts) & (counts > 0)
            telling = equal & (counts > 1)
            if telling.mean() > MOSTLY_TOTALS and _is_varied(column):
                found[way][rows[equal]] = True
                figures += telling.sum()
    return found & (plain or figures >= _FEWEST_SUMS)


def _groups(column: Floats) -> list[range]:
    """The column as runs of rows, each a sum and then its parts. Empty if it is not."""
    running, groups = np.cumsum(column), list[range]()
    row = grouped = 0
    while row < len(column):
        if row - grouped > _LOOSE_ROWS:
            return []
        wanted = running[row] + column[row]
        near = running[max(np.searchsorted(running, wanted) - 1, row) :][:2]
        reached = near[np.abs(near - wanted).argmin()]
        stop = int(np.searchsorted(running, reached, side="right"))
        if column[row] and _equal(column[row], reached - running[row], stop - row - 1):
            groups.append(range(row, stop))
            row = grouped = stop
        else:
            row += 1
    return groups


def _heads(column: Floats, groups: list[range]) -> tuple[int, ...]:
    """The rows that head `groups`, and those that head groups of these in turn."""
    rows, heads = np.arange(len(column)), set[int]()
    while groups:
        heads.update(rows[[group.start for group in groups]].tolist())
        rows = np.delete(rows, [row for group in groups for row in group[1:]])
        groups = _groups(column[rows])
    return tuple(sorted(heads))


def _breakdown(column: Floats) -> tuple[int, ...]:
    """A first row that the others add up to twice over, and the shorter of their two lists."""
    total, running = column[0], np.cumsum(column[1:])
    count = int(np.abs(running - total).argmin()) + 1
    short, long = sorted([range(1, count + 1), range(count + 1, len(column))], key=len)
    if not 2 <= len(short) <= len(long) / _BREAKDOWN_RATIO:
        return ()
    twice = all(_equal(total, column[rows].sum(), len(rows)) for rows in (short, long))
    return (0, *short) if twice and total > SUM_OVER_PART * column[long].max() else ()


def _subtotals(numbers: list[Floats]) -> list[int]:
    """The choice of rows, each above its parts, that the most figures bear out."""
    figures: Counter[tuple[int, ...]] = Counter()
    for column in numbers:
        groups = _groups(column)
        telling = sum(column[g.start] > SUM_OVER_PART * column[g[1:]].max() for g in groups)
        if telling > 1:
            figures[_heads(column, groups)] += telling
        elif rows := _breakdown(column):
            figures[rows] += 2
    return next((list(rows) for rows, n in figures.most_common(1) if n >= _FEWEST_SUMS), [])


def _is_ladder(column: Floats, totals: list[int]) -> bool:
    """Whether all have one sum, as packs of 5, 10, 15, 20 and 50 do, and so their prices."""
    return not np.ptp(column[totals]) and _subtotals([column]) == totals


@np.errstate(over="ignore", invalid="ignore")
def unlabelled_sums(columns: list[Cells]) -> Bools:
    """Subtotals with names of their own, such as 华北, known by dividing the whole table."""
    found = np.zeros(len(columns[0].raw), bool)
    if all(cells.clean for cells in columns) or not (numbers := _numbers(columns, len(found))):
        return found
    rows = np.flatnonzero(np.any(numbers, axis=0))
    numbers = [each for each in numbers if (each[rows] >= 0).all()]
    for way in _DIRECTIONS if len(rows) >= _FEWEST_ROWS else ():
        ordered = [column[rows[way]] for column in numbers]
        totals = _subtotals(list(filter(_is_varied, ordered)))
        if totals and not any(_is_ladder(column, totals) for column in ordered):
            found[rows[way][totals]] = True
            break
    return found
