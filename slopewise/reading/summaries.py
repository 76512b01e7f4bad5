"""Rows at a table's edge that hold statistics of the others, known by their figures."""

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Bools, Floats
from .columns.cells import Cells
from .columns.plain import flags

_HINT = (
    r"(?i)\b(totals?|sum|average|avg|mean|median|max(imum)?|min(imum)?|highest|lowest|count|n|sd|"
    r"std|stdev|deviation|var(iance)?|range)\b"
    r"|[合总小共]计|总[分和数额]|汇总|平均|均[值分价]|中位|最[高低大小]|标准差|方差|[计人]数"
)
_LONGEST_FOOT = 12
# Of the statistics that a row is held against, the last few are ones that a real row can equal.
_STATISTICS, _WEAK_STATISTICS = 11, 5
# A figure with over two decimals is taken to have four good digits. None is taken to be off by more
# than the second share, or a small whole number would match too much.
_FINE_ROUNDING, _COARSEST_ROUNDING = 5e-4, 0.05
# A sum with no label is this many times its largest part: in a series that doubles, each value is
# nearly the sum of those before it too. It may be off by this share, as its parts are rounded.
SUM_OVER_PART, SUM_SLACK = 2.1, 0.002


def called(cells: Cells, pattern: str) -> Bools:
    """The rows whose cell is a word that matches."""
    labels = cells.filled & np.isnan(cells.numbers) & ~cells.markers
    if labels.any():
        labels[labels] = flags(pc.match_substring_regex(cells.spelled.filter(labels), pattern))
    return cells.per_row(labels)


def _figures(column: Floats) -> Floats:
    """The column's statistics, the weak ones last."""
    known = column[~np.isnan(column)]
    if len(known) < 2:
        return np.full(_STATISTICS, np.nan)
    spreads = [known.var(), known.var(ddof=1)]
    plain = [np.median(known), len(known), known.min(), known.max(), np.ptp(known)]
    return np.array([known.sum(), known.mean(), *spreads, *np.sqrt(spreads), *plain])


def rounding(values: Floats) -> Floats:
    """How far each may be from the figure that it was rounded from."""
    slack = _FINE_ROUNDING * np.abs(values)
    for places in (2, 1, 0):
        slack = np.where(values == values.round(places), 0.5 / 10**places + 1e-9, slack)
    return np.minimum(slack, _COARSEST_ROUNDING * np.abs(values))


def _matches(row: Floats, figures: Floats) -> Bools:
    """The statistics that the target, which comes first, and most of the row's numbers equal."""
    close = np.abs(figures - row[:, None]) <= rounding(row)[:, None]
    return np.asarray(close[0] & (2 * close[1:].sum(axis=0) > np.sum(~np.isnan(row[1:]))))


def _foot(cells: Cells, numbers: list[Floats], data: Bools) -> int:
    """How many last rows are each labelled as a statistic in this column, and bear that out."""
    hinted = called(cells, _HINT)
    foot = int(np.logical_and.accumulate(hinted[::-1]).sum())
    # Such words are no sign where they repeat, or stand further up too, as `Pro Max` may.
    if not 0 < foot <= min(_LONGEST_FOOT, len(data) - 3) or (hinted & data)[:-foot].any():
        return 0
    if cells.per_row(cells.repeats)[-foot:].max() > 1:
        return 0
    figures = np.array([_figures(column[:-foot][data[:-foot]]) for column in numbers])
    found = np.array([_matches(row, figures) for row in np.array([c[-foot:] for c in numbers]).T])
    one_is_sure = found[:, :-_WEAK_STATISTICS].any()
    all_match = foot > 1 and found.any(axis=1).all()
    return foot if one_is_sure or all_match else 0


def _is_sum(column: Floats, row: int, data: Bools) -> bool:
    others = column[data & (np.arange(len(column)) != row)]
    largest, total = np.fmax.reduce(others, initial=0), np.nansum(others)
    stands_out = column[row] > SUM_OVER_PART * largest > 0
    return bool(stands_out and abs(total / column[row] - 1) <= SUM_SLACK)


def summary_rows(columns: list[Cells], y: Floats, totals: Bools) -> Bools:
    """`totals`, and the other summaries of a block that ends its file. `y` is the target."""
    found = totals.copy()
    if len(y) < 4:
        return found
    numbers = [c.per_row(c.numbers_with(".")) for c in columns if not np.isnan(c.numbers).all()]
    with np.errstate(over="ignore", invalid="ignore"):
        for cells in columns:
            if not cells.clean:
                found[len(y) - _foot(cells, [y, *numbers], ~totals) :] = True
        # A sum needs no label: 全国 above the provinces, or All below the regions.
        for row in np.flatnonzero(~found)[[0, -1]] if np.sum(~found) > 4 else ():
            sums = sum(_is_sum(column, row, ~found) for column in numbers)
            found[row] = sums > 1 or _is_sum(y, row, ~found)
    return found
