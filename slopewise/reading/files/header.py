"""A table's header, and the names of its columns."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.names import unused
from ...core.params import DataParams
from ...core.text import counted, key, listed, printable
from ..columns.cells import MARKERS, is_value, trimmed

Row = Sequence[str]
# How many rows show what a table is like.
HEAD_ROWS = 200
# How many are enough to tell a header from the rows below it.
BODY_ROWS = 20


@dataclass(frozen=True)
class Request:
    """How to open a file, and the `wanted` names by which its header is known."""

    data: DataParams
    wanted: tuple[str, ...]
    # For new rows: the training table's names are a fallback, and only for a file with no
    # header or with the very header that they `replaced`.
    new_rows: bool = False
    replaced: tuple[str, ...] = ()
    # The columns in which a cell that shows 14% was trained on as 0.14.
    fractions: tuple[str, ...] = ()
    # As in Layout.
    decoded: bool = True
    # Whether the encoding is only the training table's, and was not given for this file.
    assumed_encoding: bool = False

    @cached_property
    def _keys(self) -> set[str]:
        return {key(tidy(name)) for name in self.wanted}

    def hits(self, row: Row) -> int:
        return len(self._keys & {key(tidy(cell)) for cell in set(row) if len(cell) < 1000})

    def is_met(self, row: Row) -> bool:
        return self.hits(row) == len(self._keys)

    def names_for(self, width: int) -> tuple[str, ...] | None:
        names = self.data.names or ()
        if self.new_rows and len(names) == width + 1:
            names = tuple(name for name in names if key(name) != key(self.data.target))
        return names if len(names) == width else None


@dataclass(frozen=True)
class Header:
    # The names in use and the file's own, "" where a column has none.
    cells: list[str]
    written: list[str]
    # Where the data start, among the rows that were looked at.
    start: int
    findings: list[Finding]
    # Where another table starts, if one does.
    stop: int | None = None


def tidy(name: str) -> str:
    return " ".join(printable(unicodedata.normalize("NFC", trimmed(name))).split())


def unique_names(cells: Row) -> list[str]:
    """Trimmed, with `column_3` for a blank and `a_2` for a repeat."""
    given = [tidy(cell) for cell in cells]
    taken, names = set(given), dict[str, None]()
    for place, name in enumerate(given, 1):
        if not name or name in names:
            name = unused(name or f"column_{place}", taken)
            taken.add(name)
        names[name] = None
    return list(names)


def filled(row: Row) -> int:
    return sum(1 for cell in filter(None, row) if trimmed(cell))


def usual_width(rows: Sequence[Row]) -> int:
    """The width that holds the most cells, so that many short lines of preamble do not win."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: widths[width] * min(width, 3), default=0)


def is_remark(row: Row) -> bool:
    """A comment in words, unlike a row whose first cell is `#4`."""
    if not row or not row[0].startswith("#"):
        return False
    return row[0].lstrip("#")[:1] in ("", " ") or not any(map(is_value, row[1:]))


def over_values(row: Row, below: Sequence[Row]) -> list[str]:
    """The cells of `row` in the columns where most rows `below` have a number or a date."""
    return [
        cell
        for place, cell in enumerate(row[:100])
        if 2 * sum(place < len(other) and is_value(other[place]) for other in below) > len(below)
    ]


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has words where the rows `below` have values."""
    over = over_values(row, below)
    cells = [cell for cell in over or row if key(cell) and key(cell) not in MARKERS]
    return 2 * sum(map(is_value, cells)) < len(cells) if over else not any(map(is_value, cells))


def with_given_names(header: Header, request: Request, file: str) -> Header:
    """Put data.names in place of what the file has written, where they apply."""
    written, headless = header.written, not any(header.written)
    names = request.names_for(len(written))
    if request.new_rows:
        applies = headless or tuple(written) == request.replaced
        return replace(header, cells=list(names)) if names and applies else header
    if request.data.names and not names:
        raise UserError(
            f"data.names has {counted(len(request.data.names), 'name')}, but {file} has "
            f"{counted(len(written), 'column')}. Give one name for each."
        )
    if bool(names) == headless:
        return replace(header, cells=list(names or written))
    message = f"data.names replaces the header of {file}."
    if headless:
        shown = listed(unique_names(written), 3)
        if not request.hits(unique_names(written)):
            raise UserError(
                f"data.target: there is no column {request.data.target!r}, and {file} seems to "
                f"have no header. List the names in data.names, or choose from {shown}."
            )
        message = f"{file} has no header, so its columns are {shown}. Name them in data.names."
    findings = [*header.findings, Finding("layout", "note", [], message)]
    return replace(header, cells=list(names or written), findings=findings)
