"""Rows that sum or average the rows above or below them.

`Average` is also a grade and `Total` a brand, so a label alone never costs a row.
"""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from .columns.cells import Cells
from .subtotals import MOSTLY_TOTALS, labelled_sums
from .summaries import called, rounding, summary_rows

# No level of a category is called this.
_PLAIN_LABEL = r"(?i)^((grand|sub)[ -]?totals?|[合总小共]\s*计|汇总)\s*[:：]?$"
_LABEL = (
    r"(?i)^(((grand|sub)[ -]?)?totals?|sum|summe|gesamt(summe)?|average|avg\.?|mean|median|overall"
    r"|.{1,40} (sub)?total|(sub)?total[ :(].{1,40}|[合总小共]\s*计|.{1,20}([合总小]计|汇总)"
    r"|汇总|总和|平均[值数]?|均值)\s*[:：]?$"
)
# No real row is called this. Among other subtotals it need not add up, as a row may be missing.
_SUBTOTAL = r"(?i)\bsub[ -]?total\b|[合总小]计\s*[:：]?$"
# An average counts only if it is given too finely to be met by chance: to this share of the spread.
_FINE_AVERAGE = 0.1
# The sum of a long file is more than that of its last block. No real value passes that of so many.
_MANY_ADDED = 20
# A gap is a sign of a total in a column that this share of the other rows fill.
_NEARLY_FULL = 0.95
# Labels in a larger share of the rows are levels.
_MOST_LABELLED = 0.6
# So many labelled rows are added up, to save time.
_CHECKED_LABELS = 200


def _adds_up(value: float, above: Floats) -> bool:
    if len(above) < 2:
        return len(above) == 1 and value == above[0]
    slack = float(rounding(np.array(value)))
    with np.errstate(over="ignore", invalid="ignore"):
        fine = slack < _FINE_AVERAGE * above.std()
        figures = np.array([above.sum(), *([above.mean(), np.median(above)] if fine else [])])
        beyond = len(above) > _MANY_ADDED and value > figures[0] > above.max() > 0
        return bool((abs(figures - value) <= slack).any() or beyond)


def _gaps(columns: list[Cells], rows: Ints) -> Bools:
    """Which of `rows` are empty in a column that nearly all the other rows fill."""
    found = np.zeros(len(rows), bool)
    for cells in columns:
        filled = cells.per_row(cells.filled)
        if filled.sum() - filled[rows].sum() >= _NEARLY_FULL * (len(filled) - len(rows)):
            found |= ~filled[rows]
    return found


def _labelled(cells: Cells, columns: list[Cells], y: Floats, last: bool) -> Ints:
    rows = np.flatnonzero(labelled := called(cells, _LABEL))
    if not 0 < len(rows) <= _MOST_LABELLED * len(y):
        return rows[:0]
    closing = last & np.logical_and.accumulate(labelled[::-1])[::-1][rows]
    once = cells.per_row(cells.repeats)[rows] == 1
    alone = closing & once & (closing.all() or cells is columns[0])
    # Where the other cells are numbers or dates, the label cannot be a level.
    values = cells.count(cells.plain) + sum(cells.count(entries) for _, entries, _ in cells.dates)
    sure = np.full(len(rows), values + len(rows) == len(y) and len(rows) <= 3)
    sure |= _gaps(columns, rows) & (called(cells, _PLAIN_LABEL)[rows] | alone)
    checked = labelled[: rows[_CHECKED_LABELS] if len(rows) > _CHECKED_LABELS else None]
    plain = called(cells, _SUBTOTAL)[rows]
    sure[:_CHECKED_LABELS] |= labelled_sums(columns, checked, bool(plain.all()))[checked]
    starts = np.r_[0, rows[:-1] + 1]
    for at in np.flatnonzero(~sure)[:_CHECKED_LABELS]:
        row, edge = rows[at], closing[at] or starts[at] == rows[at]
        outer = closing[at] or row == 0
        sure[at] = (
            _adds_up(y[row], y[starts[at] : row])
            or (edge and _adds_up(y[row], y[:row][~labelled[:row]]))
            or (row == 0 and _adds_up(y[0], y[~labelled]))
            or (outer and cells is columns[0] and called(cells, _PLAIN_LABEL)[row])
        )
    # One row in the middle may match by chance, unless it is larger than any value could be.
    chance = len(rows) == 1 and 0 < rows[0] < len(y) - 1 and y[rows[0]] <= y[~labelled].max()
    if chance and not called(cells, _PLAIN_LABEL)[rows[0]] and not closing[0]:
        return rows[:0]
    # A repeated label is of one kind throughout: subtotals, or a level.
    if sure[:_CHECKED_LABELS].mean() > MOSTLY_TOTALS:
        return np.compress(sure | ~once | plain, rows)
    return np.compress(sure & closing & once, rows)


def total_rows(columns: list[Cells], y: Floats, last: bool, known: Bools) -> Bools:
    """The `known` totals, and the others.

    `y` is the target, and `last` tells whether the block ends its file.
    """
    found = known.copy()
    for cells in columns:
        if not cells.clean and cells.text is not None:
            found[_labelled(cells, columns, y, last)] = True
    # A sum typed below the column, with no label.
    if last and len(y) > 4 and not found[-1] and y[-1] > y[:-1].max():
        found[-1] = _adds_up(y[-1], y[~found][:-1]) and _gaps(columns, np.array([len(y) - 1]))[0]
    return summary_rows(columns, y, found) if last else found
