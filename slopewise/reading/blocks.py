"""The work on one block: drop the rows that are not data, count what is left and convert it."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

from ..core.arrays import Bools, Ints
from ..core.errors import UserError
from ..core.text import key
from .columns.cells import Cells
from .columns.convert import lost, text_of, to_arrow, values_of
from .columns.notes import quoted
from .columns.plain import flags
from .columns.plan import ReadingPlan
from .columns.shapes import buffers
from .columns.tally import Tally, tally_of
from .files.source import Block, readable
from .limits import CELL_BYTES, cell_too_long
from .lines import LineRuns, extend, runs_of
from .numbering import numbering_rows
from .subtotals import SEARCHED_ROWS, TRIED_COLUMNS, unlabelled_sums
from .totals import total_rows

NO_TARGET, UNREADABLE, TOTAL = "no target", "unreadable target", "total or average"
HEADER, FOOTNOTE, NUMBERING = "repeated header", "footnote", "column numbers"
# A repeated header is looked for in so many of a block's rows, as each is compared in Python.
_SUSPECT_ROWS = 200


@dataclass
class Account:
    """What became of some rows. Accounts add up, in the order of the file."""

    tallies: dict[str, Tally] = field(default_factory=dict)
    used: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    # By typed column: its nulls; how many of them held something; and the commonest of those.
    missing: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)
    lost: dict[str, Counter[str]] = field(default_factory=dict)
    # Where the used rows are in the file, and what is amiss in the first ragged row.
    lines: LineRuns = field(default_factory=list)
    ragged: str = ""

    def add(self, other: "Account") -> None:
        extend(self.lines, other.lines if other.used else [], self.used)
        self.used += other.used
        self.ragged = self.ragged or other.ragged
        self.dropped.update(other.dropped)
        self.missing.update(other.missing)
        self.unread.update(other.unread)
        for name, tally in other.tallies.items():
            self.tallies.setdefault(name, Tally()).add(tally)
        for name, cells in other.lost.items():
            self.lost.setdefault(name, Counter()).update(cells)

    def lose(self, name: str, cells: Cells, entries: Bools) -> None:
        if entries.any():
            common = cells.spellings(entries).most_common(5)
            self.lost.setdefault(name, Counter()).update(dict(common))
            self.unread[name] += cells.count(entries)


def _refuse_other_order(raw: dict[str, pa.Array], rows: Ints) -> None:
    """`rows` have a word for the target. Below a reordered header, cells would change columns."""
    names = [key(name) for name in raw]
    some = (cells.take(rows[:_SUSPECT_ROWS]).to_pylist() for cells in raw.values())
    for row in zip(*some, strict=True):
        cells = [key(str(cell)) for cell in row]
        if sum(cell != name and cell in names for cell, name in zip(cells, names, strict=True)) > 1:
            shown = (str(cell or "") for cell in row)
            raise UserError(
                f"The header comes again further down, in another order: {quoted(shown)}. "
                "Put the columns in one order, or save each table as a file in one folder."
            )


def _kept(lines: Ints | None, rows: Bools) -> Ints | None:
    return None if lines is None else lines[rows]


class ParsedBlock:
    """One block's rows that have a number for the target, with their cells recognised.

    If the target is `derived`, then `target` is a column behind it. That one tells rows from
    headers, footnotes and totals, but a row with no number in it stays.
    """

    def __init__(
        self,
        block: Block,
        names: list[str],
        target: str,
        missing: tuple[str, ...],
        outcomes: tuple[str, str] | None,
        derived: bool = False,
    ) -> None:
        rows = len(block.columns[0]) - block.footnotes
        whole = {
            name: readable(c.slice(0, rows)) for name, c in zip(names, block.columns, strict=True)
        }
        self.target, self.dropped = target, block.left_out + Counter({FOOTNOTE: block.footnotes})
        self.outcomes, self.ragged, self.derived = outcomes, block.ragged, derived
        lines = self.lines = None if block.lines is None else block.lines[:rows]
        # Of all the rows, so that a column of words is seen for what it is.
        self.whole_target = y = Cells(whole[target], missing, outcomes)
        self.unreadable = np.zeros(len(y.numbers), bool)
        usable, spared = y.per_row(~np.isnan(y.numbers)), np.zeros(rows, bool)
        if usable.all():
            self._recognise(whole, missing)
        else:
            spared[~usable] = self._count_dropped(whole, y, ~usable, block.last)
            self._keep(whole, lines, usable, missing)
        if (numbering := numbering_rows(list(self.cells.values()))).any():
            self.dropped[NUMBERING] = int(numbering.sum())
            rest = ~usable
            rest[usable] = ~numbering
            whole = {name: cells.filter(rest) for name, cells in whole.items()}
            usable, spared, lines = usable[rest], spared[rest], _kept(lines, rest)
            self._keep(whole, lines, usable, missing)
        totals = self._totals(whole, usable, missing, block.last)
        if totals.any() or spared.any():
            spared[usable] = ~totals
            self.dropped[TOTAL] = int(totals.sum())
            self._keep(whole, lines, spared, missing)

    def _keep(
        self, whole: dict[str, pa.Array], lines: Ints | None, rows: Bools, missing: tuple[str, ...]
    ) -> None:
        self.lines = _kept(lines, rows)
        self._recognise({name: cells.filter(rows) for name, cells in whole.items()}, missing)

    def _totals(
        self, whole: dict[str, pa.Array], usable: Bools, missing: tuple[str, ...], last: bool
    ) -> Bools:
        """Which of the `usable` rows, whose cells have been recognised, are totals."""
        columns, y = list(self.cells.values()), self.cells[self.target]
        sums = np.zeros(len(usable), bool)
        if last and len(usable) <= SEARCHED_ROWS:
            # Rows with no target are parts of the sums too.
            tried = islice(whole.values(), TRIED_COLUMNS)
            sums = unlabelled_sums(columns if usable.all() else [Cells(c, missing) for c in tried])
        return total_rows(columns, y.per_row(y.numbers_with(".")), last, sums[usable])

    def _recognise(self, raw: dict[str, pa.Array], missing: tuple[str, ...]) -> None:
        known, outcomes = self.whole_target, {self.target: self.outcomes}
        self.cells = {
            name: known if cells is known.raw else Cells(cells, missing, outcomes.get(name))
            for name, cells in raw.items()
        }
        for name, cells in self.cells.items():
            if not cells.clean and np.diff(buffers(cells.spelled)[0]).max(initial=0) > CELL_BYTES:
                raise cell_too_long(f"Column {name!r}")

    def _count_dropped(self, raw: dict[str, pa.Array], y: Cells, gone: Bools, last: bool) -> Bools:
        """Returns which of the `gone` rows stay after all."""
        rest = [Cells(cells.filter(gone)) for cells in raw.values()]
        filled = np.sum([cells.per_row(cells.filled) for cells in rest], axis=0)
        words = y.filled & np.isnan(y.numbers) & ~y.markers
        header = np.zeros_like(words)
        header[words] = [
            key(cell) == key(self.target) for cell in y.spelled.filter(words).to_pylist()
        ]
        self.unreadable = words & ~header
        _refuse_other_order(raw, np.flatnonzero(y.per_row(words)))
        ending = gone.copy()
        ending[gone] = (filled <= 1) | (not self.derived)
        at_end = np.logical_and.accumulate(ending[::-1])[::-1][gone] & last
        reasons = np.select(
            [
                filled == 0,
                y.per_row(header)[gone],
                at_end & (filled == 1) & (len(raw) > 2),
                y.per_row(words)[gone],
            ],
            ["", HEADER, FOOTNOTE, UNREADABLE],
            NO_TARGET,
        )
        spared = np.isin(reasons, [UNREADABLE, NO_TARGET]) & self.derived
        # A blank row is no row at all.
        self.dropped.update(reasons[(reasons != "") & ~spared].tolist())
        return spared

    def account(self, plan: ReadingPlan, full: Container[str] = ()) -> Account:
        """The columns in `full` have too many levels to list any more."""
        tallies = {
            name: tally_of(
                self.whole_target if name == self.target and not self.derived else cells,
                plan.as_text(name),
                name not in full,
            )
            for name, cells in self.cells.items()
        }
        return Account(tallies, dropped=self.dropped.copy(), ragged=self.ragged)

    def convert(self, plan: ReadingPlan, account: Account) -> pa.Table:
        typed = {}
        for name, columns in plan.columns.items():
            cells = self.cells[name]
            if plan.as_text(name):
                typed[columns[0].name] = text_of(cells, plan.spellings.get(name, {}))
                continue
            values = [values_of(cells, column) for column in columns]
            for column, each in zip(columns, values, strict=True):
                typed[column.name] = to_arrow(cells, each, column)
            if not cells.clean:
                account.lose(columns[0].name, cells, lost(cells, values))
        table, target = pa.table(typed), plan.columns[self.target][0].name
        lines = self.lines
        if not self.derived:
            account.lose(target, self.whole_target, self.unreadable)
        # A number followed by words that are no unit.
        if not self.derived and (unread := typed[target].null_count):
            account.dropped[UNREADABLE] += unread
            valid = flags(typed[target].is_valid())
            table, lines = table.filter(valid), _kept(lines, valid)
        account.used, account.lines = len(table), runs_of(lines)
        account.missing.update({name: table[name].null_count for name in typed})
        return table
