"""Rows at a table's edge that hold statistics of the others, known by their figures."""

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Bools, Floats
from .cells import Cells
from .plain import flags

_HINT = (
    r"(?i)\b(totals?|sum|average|avg|mean|median|max(imum)?|min(imum)?|highest|lowest|count|n|sd|"
    r"std|stdev|deviation|var(iance)?|range)\b"
    r"|[合总小共]计|总[分和数额]|汇总|平均|均[值分价]|中位|最[高低大小]|标准差|方差|[计人]数"
)
_LONGEST_FOOT = 12


def _figures(column: Floats) -> Floats:
    known = column[~np.isnan(column)]
    if len(known) < 2:
        return np.full(11, np.nan)
    spreads = [known.var(), known.var(ddof=1)]
    centres = [known.sum(), known.mean(), np.median(known), len(known)]
    return np.array(
        [*centres, known.min(), known.max(), np.ptp(known), *spreads, *np.sqrt(spreads)]
    )


def _rounding(values: Floats) -> Floats:
    """How far each may be from the figure that it was rounded from."""
    slack = 0.002 * np.abs(values)
    for places in (2, 1, 0):
        slack = np.where(values == values.round(places), 0.5 / 10**places + 1e-9, slack)
    return np.minimum(slack, 0.05 * np.abs(values))


def _describes(row: Floats, figures: Floats) -> bool:
    """Whether most of the row's numbers are one statistic of their columns."""
    close = np.abs(figures - row[:, None]) <= _rounding(row)[:, None]
    return bool(2 * close.sum(axis=0).max() > np.count_nonzero(~np.isnan(row)))


def _foot(cells: Cells, numbers: list[Floats], data: Bools) -> int:
    """How many last rows are labelled as statistics in this column, and bear that out."""
    hinted = cells.filled & np.isnan(cells.numbers)
    hinted[hinted] = flags(pc.match_substring_regex(cells.spelled.filter(hinted), _HINT))
    hinted = cells.per_row(hinted)
    foot = int(np.logical_and.accumulate(hinted[::-1]).sum())
    # Such words are no sign in a column that has them further up too, as in `Pro Max`.
    if not 0 < foot <= min(_LONGEST_FOOT, len(data) - 3) or (hinted & data)[:-foot].any():
        return 0
    figures = np.array([_figures(column[:-foot][data[:-foot]]) for column in numbers])
    tail = np.array([column[-foot:] for column in numbers]).T
    # Three such labels in a row need no proof, which a long file's last block could not give.
    return foot if foot > 2 or 2 * sum(_describes(row, figures) for row in tail) >= foot else 0


def _is_sum(column: Floats, row: int, data: Bools) -> bool:
    others = column[data & (np.arange(len(column)) != row)]
    # In a series that doubles, each value is nearly the sum of those before it too.
    largest, total = np.fmax.reduce(others, initial=0), np.nansum(others)
    return bool(column[row] > 2.1 * largest > 0 and abs(total / column[row] - 1) <= 0.002)


def summary_rows(columns: list[Cells], y: Floats, totals: Bools) -> Bools:
    """`totals`, and the other summaries of a block that ends its file. `y` is the target."""
    found = totals.copy()
    if len(y) < 4:
        return found
    numbers = [c.per_row(c.numbers_with(".")) for c in columns if not np.isnan(c.numbers).all()]
    with np.errstate(over="ignore", invalid="ignore"):
        for cells in columns:
            if not cells.clean:
                found[len(y) - _foot(cells, numbers, ~totals) :] = True
        # A sum needs no label: 全国 above the provinces, or All below the regions.
        for row in np.flatnonzero(~found)[[0, -1]] if np.sum(~found) > 4 else ():
            sums = sum(_is_sum(column, row, ~found) for column in numbers)
            found[row] = sums > 1 or _is_sum(y, row, ~found)
    return found
