"""The table in an Excel or OpenDocument workbook."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ...core.errors import UserError
from ...core.findings import Finding
from ...core.names import nearest
from ...core.text import key, listed
from ..limits import SPARE_COLUMNS
from .header import HEAD_ROWS, Header, Request, unique_names, with_given_names
from .locating import find_header, named_row
from .markup import column_letters
from .sheets import FarCellError, Sheet, Workbook, opened_workbook
from .source import Block, Source, array_of, block_rows, percent, spell

# The table's header, and that of any other table, is looked for among so many cells.
_HEAD_CELLS = 200_000
# So many closing rows may be formulas with no result, such as a sum and a mean.
_SUMMARY_ROWS = 3
_COMPUTE = "Open the workbook in Excel or LibreOffice and save it, so that the results are stored."


def _head(sheet: Sheet, places: list[int]) -> list[list[str]]:
    rows = sheet.rows[: max(HEAD_ROWS, _HEAD_CELLS // max(len(places), 1))]
    # Spelling is slow, and another table would follow a row that is mostly empty.
    if all(2 * row.count("") < len(row) for row in rows[HEAD_ROWS // 2 :]):
        rows = rows[:HEAD_ROWS]
    return [[spell(row[at]) for at in places] for row in rows]


def _names_wanted(sheet: Sheet, request: Request) -> bool:
    rows = [[spell(cell) for cell in row] for row in sheet.cells.to_python(nrows=HEAD_ROWS)]
    return named_row(rows, request) is not None


def _choose(book: Workbook, request: Request) -> tuple[Sheet, list[Finding]]:
    asked, file = request.data.sheet, book.path.name
    if asked is not None:
        for name in book.names:
            if key(name) == key(asked):
                return book.sheet(name), []
        if not request.new_rows:
            raise UserError(
                f"data.sheet: {file} has no sheet {asked!r}. {nearest(asked, book.names)}"
            )
    sheets, faults = list[Sheet](), list[FarCellError]()
    for name in book.visible:
        try:
            sheets.append(book.sheet(name))
        except FarCellError as fault:
            faults.append(fault)
    sheets = [sheet for sheet in sheets if sheet.cells.height or sheet.markup.uncomputed]
    if len(sheets) == 1 and not faults:
        return sheets[0], []
    tables = [sheet for sheet in sheets if _names_wanted(sheet, request)]
    if faults and not tables:
        raise faults[0]
    if not sheets:
        raise UserError(f"{file} is empty: no visible sheet has data. Save the table again.")
    if len(tables) != 1:
        fix = "Save the new rows' sheet alone." if request.new_rows else "Name one in data.sheet."
        names = listed(repr(sheet.name) for sheet in sheets)
        raise UserError(f"{file} has several sheets with data: {names}. {fix}")
    message = f"{file}: read the sheet {tables[0].name!r}, the only one that names the target."
    skipped = (Finding("layout", "warning", [], f"A sheet was not read. {each}") for each in faults)
    return tables[0], [Finding("layout", "note", [], message), *skipped]


def _columns_to_read(rows: list[list[Any]]) -> list[int]:
    """All but the empty columns past the first few, as between the table and a stray cell."""
    width = len(rows[0]) if rows else 0
    if width <= SPARE_COLUMNS:
        return list(range(width))
    empty = [at for at, cells in enumerate(zip(*rows, strict=True)) if cells.count("") == len(rows)]
    return sorted(set(range(width)) - set(empty[SPARE_COLUMNS:]))


def _check_formulas(sheet: Sheet, header: Header, names: dict[int, str], request: Request) -> None:
    """A program that writes a formula stores no result, so its cell would seem empty."""
    rows = range(header.start, header.stop or len(sheet.rows))
    closing = rows[-_SUMMARY_ROWS:] if len(rows) > _SUMMARY_ROWS and not request.new_rows else ()
    found = {
        column - sheet.left
        for area in sheet.markup.uncomputed
        if (row := area.rows.start - sheet.top) in rows and row not in closing
        for column in area.columns
    }
    for at in sorted(found):
        if at in names and (not request.new_rows or request.hits([names[at]])):
            raise UserError(
                f"Column {names[at]!r} ({column_letters(at + sheet.left)}) of the sheet "
                f"{sheet.name!r} has formulas with no stored result. {_COMPUTE}"
            )


def _show_percentages(sheet: Sheet, start: int, names: dict[int, str], request: Request) -> None:
    fractions = set(map(key, request.fractions))
    shown = {at for at, name in names.items() if key(name) not in fractions}
    for row, at in sheet.places(sheet.markup.percentages):
        if row >= start and at in shown and type(cell := sheet.rows[row][at]) in (int, float):
            sheet.rows[row][at] = percent(cell)


def _block(rows: list[list[Any]], places: list[int], lines: Ints, last: bool) -> Block:
    columns = ([None if row[at] == "" else row[at] for row in rows] for at in places)
    return Block([array_of(cells) for cells in columns], last, lines=lines)


def open_workbook(path: Path, request: Request) -> Source:
    with opened_workbook(path) as book:
        sheet, notes = _choose(book, request)
    if sheet.markup.uncomputed and not any(map(any, sheet.rows[1:])):
        raise UserError(f"{path.name} has formulas with no stored results. {_COMPUTE}")
    sheet.fill_merged()
    places = _columns_to_read(sheet.rows)
    head = _head(sheet, places)
    lines = np.arange(len(sheet.rows)) + sheet.top + 1
    header = find_header(head, lines[: len(head)].tolist(), request, path.name)
    header = with_given_names(header, request, path.name)
    names = dict(zip(places, unique_names(header.cells), strict=True))
    _check_formulas(sheet, header, names, request)
    _show_percentages(sheet, header.start, names, request)
    rows, step = sheet.rows[: header.stop], block_rows(len(places))

    def blocks() -> Iterator[Callable[[], Block]]:
        for at in range(header.start, len(rows) + 1, step):
            some = rows[at : at + step]
            yield partial(_block, some, places, lines[at:][: len(some)], at + step >= len(rows))

    return Source(header, blocks, notes=notes)
