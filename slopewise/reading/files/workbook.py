"""Excel and OpenDocument workbooks. A sheet is held in memory whole."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.names import nearest
from ...core.text import key, listed
from ..limits import check_width
from .header import HEAD_ROWS, Request, find_header, named_row
from .source import Block, Source, array_of, block_rows, spell


def _sheet(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _head(sheet: Any) -> list[list[str]]:
    return [[spell(cell) for cell in row] for row in sheet.to_python(nrows=HEAD_ROWS)]


def _choose(book: CalamineWorkbook, request: Request, file: str) -> tuple[Any, list[Finding]]:
    asked = request.data.sheet
    if asked is not None:
        for name in book.sheet_names:
            if key(name) == key(asked):
                return _sheet(book, name), []
        if not request.new_rows:
            raise UserError(
                f"data.sheet: {file} has no sheet {asked!r}. {nearest(asked, book.sheet_names)}"
            )
    shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for name in shown if (sheet := _sheet(book, name)).height]
    if not sheets:
        raise UserError(f"{file} is empty: no visible sheet has data. Save the table again.")
    if len(sheets) == 1:
        return sheets[0], []
    tables = [sheet for sheet in sheets if named_row(_head(sheet), request) is not None]
    if len(tables) != 1:
        fix = "Save the new rows' sheet alone." if request.new_rows else "Name one in data.sheet."
        names = listed(repr(sheet.name) for sheet in sheets)
        raise UserError(f"{file} has several sheets with data: {names}. {fix}")
    message = f"{file}: read the sheet {tables[0].name!r}, the only one that names the target."
    return tables[0], [Finding("layout", "note", [], message)]


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged down a column gives its value to each of its rows."""
    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if top <= first and left <= column < left + sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def _block(rows: list[list[Any]], width: int, last: bool) -> Block:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return Block([array_of([None if c == "" else c for c in cells]) for cells in columns], last)


def open_workbook(path: Path, request: Request) -> Source:
    try:
        with path.open("rb") as file:
            sheet, notes = _choose(CalamineWorkbook.from_filelike(file), request, path.name)
        check_width(sheet.width, path.name)
        rows = _rows(sheet)
    except CalamineError as error:
        raise UserError(
            f"{path.name} cannot be read as a workbook ({error}). Unpack it if it is a ZIP "
            "archive, remove its password, or save it again as .xlsx or .csv."
        ) from None
    head = [[spell(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    header = find_header(head, request, path.name)
    step = block_rows(sheet.width)

    def blocks() -> Iterator[Callable[[], Block]]:
        for at in range(header.start, len(rows) + 1, step):
            yield partial(_block, rows[at : at + step], sheet.width, at + step >= len(rows))

    return Source(header, blocks, notes=notes)
