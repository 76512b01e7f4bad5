"""Find the table among the first rows of a text file or a sheet."""

from collections.abc import Iterator, Sequence

from ...core.errors import UserError
from ...core.findings import Finding, Severity
from ...core.text import counted
from ..columns.cells import is_value
from ..limits import check_width
from .header import (
    BODY_ROWS,
    HEAD_ROWS,
    Header,
    Request,
    Row,
    filled,
    is_header,
    is_remark,
    tidy,
    unique_names,
    usual_width,
)
from .sections import choose_table
from .stacked import Stack, are_labels, hits_at, stack_at


def named_row(rows: Sequence[Row], request: Request, start: int = 0) -> int | None:
    """The fullest of the rows near `start` that hold the most of the wanted names."""
    head = rows[start : start + HEAD_ROWS]
    width, best, found = usual_width(head), (0, 0), None
    # A name such as 2020 may be a value further down.
    numeric = all(map(is_value, request.wanted))
    for at, row in enumerate(head, start):
        # A line such as `Response:, price` above the table.
        if filled(row) == 2 and tidy(row[0]).endswith((":", "：")) and not request.hits(row[:1]):
            continue
        score = (hits_at(rows, at, request), filled(row))
        # A row of data may hold the cell `y`, below a header that leaves a few names blank.
        data = score[0] == best[0] and 2 * best[1] > score[1] and not are_labels(row)
        if score[0] and score > best and not data:
            best, found = score, at
        if numeric:
            settled = found is not None or not are_labels(row)
        else:
            settled = 2 * best[1] > width and any(map(is_value, row))
        if settled and score[1] >= width - 1:
            break
    return found


def _is_title(row: Row, width: int) -> bool:
    if len(row) != width:
        return 2 * sum(map(is_value, row)) <= len(row) and not (
            len(row) > 2 and len(row) == width - 1
        )
    return filled(row) < min(2, width) and not any(map(is_value, row))


def body(rows: Sequence[Row], start: int, stop: int | None = None) -> list[Row]:
    """A few rows from `start` on, without blank ones and comments."""
    return [row for row in rows[start:stop][:BODY_ROWS] if filled(row) and not is_remark(row)]


def _header_in_comments(comments: Sequence[Row], width: int, request: Request) -> Stack | None:
    """NumPy writes its header as a comment, and `#` is a column's name too."""
    names_needed = not request.data.names and not request.hits(unique_names([""] * width))
    found = None
    for at, row in enumerate(comments):
        bare = [tidy(cell).lstrip("# ") for cell in row[:1]]
        for names in (list(row), [*filter(None, bare), *row[1:]]):
            # Split at spaces, any sentence that mentions the names would hold them.
            fits = len(names) == width or (len(names) > 1 and row[0] != "#")
            if fits and request.is_met(names):
                found = Stack(names, range(at, at + 1))
                break
            if len(names) == width and names_needed and not found and at == len(comments) - 1:
                return Stack(names, range(at, at + 1))
    return found


def _first_rows(rows: Sequence[Row], request: Request, file: str) -> tuple[Stack, int | None]:
    """The header, which has no rows and blank names if there is none; and the table's end."""
    lead = next(
        (at for at, row in enumerate(rows) if filled(row) and not is_remark(row)), len(rows)
    )
    width = usual_width(rows[lead : lead + HEAD_ROWS]) or usual_width(rows)
    top = named_row(rows, request, lead)
    if lead and (
        top is None or is_remark(rows[top]) or not is_header(rows[top], body(rows, top + 1))
    ):
        commented = _header_in_comments(rows[:lead], width, request)
        if commented and request.is_met(commented.names):
            return commented, choose_table(rows, commented.rows.start, request, file)[1]
    else:
        commented = None
    top, stop = choose_table(rows, top, request, file)
    if top is None:
        rest = enumerate(rows[lead:], lead)
        top = next((at for at, row in rest if filled(row) and not _is_title(row, width)), lead)
        if top == len(rows) or not is_header(rows[top], body(rows, top + 1)):
            return commented or Stack([""] * width, range(top, top)), None
    return stack_at(rows[:stop], top, request), stop


def _left_out(above: Sequence[Row], next_line: int | None, file: str) -> Iterator[Finding]:
    if lines := sum(1 for row in above if filled(row)):
        figures = (row for row in above if not (is_remark(row) or are_labels(row)))
        tabular = any(sum(map(is_value, row)) > 1 for row in figures)
        severity: Severity = "warning" if tabular else "note"
        kind = "another table" if tabular else "a title"
        message = f"{file}: {counted(lines, 'line')} above the table, such as {kind}, left out."
        yield Finding("layout", severity, [], message)
    if next_line:
        message = f"{file}: another table starts on line {next_line:,}. The rest is left out."
        yield Finding("layout", "warning", [], message)


def find_header(rows: Sequence[Row], lines: Sequence[int], request: Request, file: str) -> Header:
    """`lines` has the line of the file, or the row of the sheet, at which each row starts."""
    if not any(map(filled, rows)):
        raise UserError(f"{file} is empty. Save the table again, with a header and rows.")
    check_width(max(map(len, rows[:BODY_ROWS])), file)
    (written, own), stop = _first_rows(rows, request, file)
    below = body(rows, own.stop, stop)
    # Separators at the ends of the rows, which the header lacks.
    if below and not any(filled(row[len(written) :]) for row in below):
        written = [*written, *[""] * (usual_width(below) - len(written))]
    findings = _left_out(rows[: own.start], None if stop is None else lines[stop], file)
    return Header(written, written, own.stop, list(findings), stop)
