"""Load the sheets of a workbook, each of which is held in memory whole."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...core.errors import UserError
from ..limits import MOST_EMPTY_CELLS
from .markup import Area, Markup, column_letters, ods_markup, xlsx_markup


class FarCellError(UserError):
    """A sheet would take far more memory than its cells need."""


def _check_reach(markup: Markup, where: str) -> None:
    rows, columns = markup.rows, markup.columns
    if not rows:
        return
    area = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1)
    used = len(rows) * len(columns)
    if area - used > max(MOST_EMPTY_CELLS, used):
        raise FarCellError(
            f"{where} has a cell far from the others: it reaches row {max(rows) + 1:,} and column "
            f"{column_letters(max(columns))}. Delete the stray cell (Ctrl+End goes there), or copy "
            "the table to a new workbook."
        )


@dataclass(frozen=True)
class Sheet:
    """`rows` start at the first row and column that hold something: `top` and `left`, from 0."""

    name: str
    cells: CalamineSheet
    top: int
    left: int
    markup: Markup

    @cached_property
    def rows(self) -> list[list[Any]]:
        return self.cells.to_python()

    def places(self, areas: list[Area]) -> Iterator[tuple[int, int]]:
        """Where the cells of `areas` are in `rows`."""
        for rows, columns in areas:
            for row in range(max(rows.start - self.top, 0), rows.stop - self.top):
                if row >= len(self.rows):
                    break
                first, end = max(columns.start - self.left, 0), columns.stop - self.left
                yield from ((row, at) for at in range(first, min(end, len(self.rows[row]))))

    def fill_merged(self) -> None:
        """A cell that is merged down a column gives its value to each of its rows."""
        for rows, columns in self.markup.merged:
            places = list(self.places([Area(rows, columns[:1])]))
            for row, column in places[1:]:
                self.rows[row][column] = self.rows[places[0][0]][column]


class Workbook:
    def __init__(self, path: Path, opened: ExitStack) -> None:
        self.path, self._file = path, opened.enter_context(path.open("rb"))
        self._archive = opened.enter_context(ZipFile(path)) if is_zipfile(path) else None
        parts = self._archive.namelist() if self._archive else []
        self._is_xlsx = "xl/workbook.xml" in parts
        self._ods = ods_markup(self._archive) if self._archive and "content.xml" in parts else None

    @cached_property
    def _book(self) -> CalamineWorkbook:
        # calamine loads all the sheets of an .ods file at once.
        for name, markup in (self._ods or {}).items():
            _check_reach(markup, f"{self.path.name}, sheet {name!r},")
        return CalamineWorkbook.from_filelike(self._file)

    @property
    def names(self) -> list[str]:
        return self._book.sheet_names

    @property
    def visible(self) -> list[str]:
        sheets = self._book.sheets_metadata
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]

    def sheet(self, name: str) -> Sheet:
        markup = (self._ods or {}).get(name, Markup())
        if self._archive and self._is_xlsx:
            markup = xlsx_markup(self._archive, name)
            _check_reach(markup, f"{self.path.name}, sheet {name!r},")
        loaded = self._book.get_sheet_by_name(name, load_merged_cells=self._ods is None)
        for (top, left), (bottom, right) in loaded.merged_cell_ranges if self._ods is None else ():
            markup.merged.append(Area(range(top, bottom + 1), range(left, right + 1)))
        return Sheet(name, loaded, *(loaded.start or (0, 0)), markup)


@contextmanager
def opened_workbook(path: Path) -> Iterator[Workbook]:
    try:
        with ExitStack() as opened:
            yield Workbook(path, opened)
    except (CalamineError, BadZipFile, zlib.error, ParseError, ExpatError) as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Remove its password, or save it "
            "again as .xlsx or .csv."
        ) from None
