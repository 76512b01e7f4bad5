"""Find the header among a file's first rows, and name the columns."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.names import unused
from ...core.params import Data
from ...core.text import counted, key, listed, printable
from ..columns.cells import MARKERS, is_value, trimmed

Row = Sequence[str]
HEAD_ROWS = 200


@dataclass(frozen=True)
class Request:
    """How to open a file, and the `wanted` names by which its header is known."""

    data: Data
    wanted: tuple[str, ...]
    # For new rows: the training table's names are a fallback, and only for a file with no
    # header or with the very header that they `replaced`.
    new_rows: bool = False
    replaced: tuple[str, ...] = ()

    @cached_property
    def _keys(self) -> set[str]:
        return {key(tidy(name)) for name in self.wanted}

    def hits(self, row: Row) -> int:
        return len(self._keys & {key(tidy(cell)) for cell in row if len(cell) < 1000})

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
    return sum(1 for cell in row if trimmed(cell))


def usual_width(rows: Sequence[Row]) -> int:
    """The width that holds the most cells, so that many short lines of preamble do not win."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: widths[width] * min(width, 3), default=0)


def named_row(rows: Sequence[Row], request: Request) -> int | None:
    """The fullest of the rows that hold the most of the wanted names."""
    width, best, found = usual_width(rows), (0, 0), None
    # A name such as 2020 may be a value further down.
    numeric = all(map(is_value, request.wanted))
    for index, row in enumerate(rows):
        # A line such as `Response:, price` above the table.
        if filled(row) == 2 and tidy(row[0]).endswith((":", "：")) and not request.hits(row[:1]):
            continue
        score = (request.hits(row), filled(row))
        if score[0] and score > best:
            best, found = score, index
        if score[1] >= width - 1 and (numeric or (2 * best[1] > width and any(map(is_value, row)))):
            break
    return found


def _is_title(row: Row, width: int) -> bool:
    if len(row) != width:
        return 2 * sum(map(is_value, row)) <= len(row) and not (
            len(row) > 2 and len(row) == width - 1
        )
    return filled(row) < min(2, width) and not any(map(is_value, row))


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has words where the rows `below` have values."""
    over_values = [
        cell
        for place, cell in enumerate(row[:100])
        if 2 * sum(place < len(other) and is_value(other[place]) for other in below) > len(below)
    ]
    cells = [cell for cell in over_values or row if key(cell) and key(cell) not in MARKERS]
    return (
        2 * sum(map(is_value, cells)) < len(cells) if over_values else not any(map(is_value, cells))
    )


def _with_second_row(upper: Row, lower: Row) -> list[str] | None:
    """One header from two rows, if the `lower` names what the `upper` leaves blank."""
    if len(upper) != len(lower) or any(map(is_value, lower)):
        return None
    if not any(tidy(low) and not tidy(up) for up, low in zip(upper, lower, strict=True)):
        return None
    return [tidy(low) or up for up, low in zip(upper, lower, strict=True)]


def find_header(rows: Sequence[Row], request: Request, file: str) -> Header:
    width, findings = usual_width(rows), []
    if not any(map(filled, rows)):
        raise UserError(f"{file} is empty. Save the table again, with a header and rows.")
    top = named = named_row(rows, request)
    if top is None:
        top = next(
            (i for i, row in enumerate(rows) if filled(row) and not _is_title(row, width)), 0
        )
    if above := sum(1 for row in rows[:top] if filled(row)):
        message = f"{file}: {counted(above, 'line')} above the table, such as a title, left out."
        findings.append(Finding("layout", "note", [], message))

    below = [row for row in rows[top + 1 : top + 21] if filled(row)]
    written, start = list(rows[top]), top + 1
    if named is None and not _is_header(written, below):
        written, start = [""] * width, top
    elif below and below[0] is rows[start] and not request.new_rows:
        both = _with_second_row(written, below[0])
        if both and request.hits(both) >= request.hits(written) and _is_header(below[0], below[1:]):
            written, start = both, start + 1
    # NumPy writes its header as a comment.
    if written[0] == "#" and len(written) == usual_width(below) + 1:
        written = written[1:]
    # Separators at the ends of the rows, which the header lacks.
    if below and not any(filled(row[len(written) :]) for row in below):
        written += [""] * (usual_width(below) - len(written))

    names = request.names_for(len(written))
    if request.new_rows:
        applies = start == top or tuple(written) == request.replaced
        return Header(list(names if names and applies else written), written, start, findings)
    if request.data.names and not names:
        raise UserError(
            f"data.names has {counted(len(request.data.names), 'name')}, but {file} has "
            f"{counted(len(written), 'column')}. Give one name for each."
        )
    if names and start > top:
        findings.append(Finding("layout", "note", [], f"data.names replaces the header of {file}."))
    elif not names and start == top:
        shown = listed(unique_names(written), 3)
        if not request.hits(unique_names(written)):
            raise UserError(
                f"data.target: there is no column {request.data.target!r}, and {file} seems to "
                f"have no header. List the names in data.names, or choose from {shown}."
            )
        message = f"{file} has no header, so its columns are {shown}. Name them in data.names."
        findings.append(Finding("layout", "note", [], message))
    return Header(list(names or written), written, start, findings)
