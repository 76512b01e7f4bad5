"""Rows that sum or average the rows above them."""

import numpy as np
import pyarrow.compute as pc

from ..core.arrays import Bools, Floats, Ints
from .cells import Cells
from .plain import flags
from .summaries import summary_rows

_LABEL = (
    r"(?i)^(((grand|sub)[ -]?)?totals?|sum|summe|gesamt(summe)?|average|avg\.?|mean|median|overall"
    r"|.{1,40} (sub)?total|(sub)?total[ :(].{1,40}|[合总小共]\s*计|.{1,20}([合总小]计|汇总)"
    r"|汇总|总和|平均[值数]?|均值)\s*[:：]?$"
)


def _adds_up(value: float, above: Floats) -> bool:
    if len(above) < 2:
        return len(above) == 1 and value == above[0]
    # Allow for a figure that was rounded.
    slack = 0.5 if value.is_integer() and abs(value) > 20 else 0.002 * abs(value)
    with np.errstate(over="ignore", invalid="ignore"):
        figures = np.array([above.sum(), above.mean(), np.median(above)])
        # The sum of a long file is more than that of its last block.
        return bool(
            (abs(figures - value) <= slack).any() or (len(above) > 20 and value > figures[0] > 0)
        )


def _gaps(columns: list[Cells], rows: Ints) -> Bools:
    """Which of `rows` are empty in a column that nearly all the other rows fill."""
    found = np.zeros(len(rows), bool)
    for cells in columns:
        filled = cells.per_row(cells.filled)
        if filled.sum() - filled[rows].sum() >= 0.95 * (len(filled) - len(rows)):
            found |= ~filled[rows]
    return found


def _labelled(cells: Cells, columns: list[Cells], y: Floats, last: bool) -> Ints:
    labels = cells.filled & np.isnan(cells.numbers)
    if cells.text is not None and labels.any():
        labels[labels] = flags(pc.match_substring_regex(cells.text.filter(labels), _LABEL))
    if cells.text is None or not labels.any():
        return np.empty(0, int)
    labelled = cells.per_row(labels)
    rows = np.flatnonzero(labelled)
    # "Average" is also a grade, and "Total" a brand: the label alone is not enough.
    if len(rows) > 0.6 * len(y):
        return rows[:0]
    values = cells.count(cells.plain) + sum(cells.count(entries) for _, entries, _ in cells.dates)
    words = cells.spelled.take(cells.per_row(np.arange(len(labels)))[rows])
    grade = flags(pc.match_substring_regex(words, "(?i)^(average|total)$")) & (
        rows < len(y) - len(rows)
    )
    sure = (_gaps(columns, rows) & ~grade) | (values + len(rows) == len(y) and len(rows) <= 3)
    starts = np.r_[0, rows[:-1] + 1]
    for at in np.flatnonzero(~sure)[:200]:
        row = rows[at]
        closing = last and labelled[row:].all()
        sure[at] = (
            _adds_up(y[row], y[starts[at] : row])
            or ((closing or starts[at] == row) and _adds_up(y[row], y[:row][~labelled[:row]]))
            or (row == 0 and _adds_up(y[0], y[~labelled]))
            or (closing and cells is columns[0] and cells.weights.max() == 1)
        )
    return rows if sure[:200].mean() > 0.6 else rows[:0]


def total_rows(columns: list[Cells], y: Floats, last: bool) -> Bools:
    """`y` is the target, and `last` tells whether the block ends its file."""
    found = np.zeros(len(y), bool)
    for cells in columns:
        if not cells.clean:
            found[_labelled(cells, columns, y, last)] = True
    # A sum typed below the column, with no label.
    if last and len(y) > 4 and not found[-1] and y[-1] > y[:-1].max():
        found[-1] = _adds_up(y[-1], y[~found][:-1]) and _gaps(columns, np.array([len(y) - 1]))[0]
    return summary_rows(columns, y, found) if last else found
