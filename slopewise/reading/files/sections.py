"""Files that hold more than one table: an instrument's export, or a sheet with a look-up box."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...core.errors import UserError
from ...core.text import key
from ..columns.cells import MARKERS, is_value
from .header import Request, Row, filled, is_remark, over_values, usual_width
from .stacked import GROUP_ROWS, are_labels, hits_at

# A box has at most so many rows, and the table beside it at least so many times more.
_BOX_ROWS, _BOX_RATIO = 10, 4
# How many rows above and below show whether a row is like its neighbours.
_NEAR = 30


@dataclass(frozen=True)
class Section:
    """A header at row `top`, which holds `hits` of the wanted names, and the rows of values."""

    top: int
    names: list[str]
    hits: int
    rows: list[Row]


def _stands_apart(row: Row, above: Row) -> bool:
    """After a blank row, a title, a few settings or a table of another width."""
    if len(row) != len(above):
        return True
    return above.count("") > row.count("") and 2 * filled(above) <= filled(row)


def _is_among(row: Row, others: Sequence[Row]) -> bool:
    """Whether a word of `row` is a cell in the same column of a row of values, as a level is."""
    words = [(at, cell) for at, cell in enumerate(row[:100]) if cell and not is_value(cell)]
    alike = (other for other in others if any(cell in other[at : at + 1] for at, cell in words))
    return any(not are_labels(other) for other in alike)


def _headers(rows: Sequence[Row], request: Request) -> Iterator[int]:
    """The rows of words that stand apart, above columns of values."""
    for at, (above, row) in enumerate(pairwise([(), *rows])):
        if not _stands_apart(row, above) or filled(row) < 2 or not are_labels(row):
            continue
        before = rows[max(0, at - _NEAR) : at]
        below = [other for other in rows[at + 1 : at + _NEAR] if filled(other) > 1]
        fitting = [other for other in below if len(other) - len(row) in (0, 1)]
        if not below or below[0] not in fitting or (is_remark(row) and row[0] != "#"):
            continue
        over = over_values(row, fitting)
        words = {key(cell) for cell in over if not is_value(cell)} - MARKERS - {""}
        # One word among numbers may be a cell such as `on request`.
        enough = 1 if len(row) != usual_width(before) or request.hits(row) else 2
        if len(words) >= enough and not _is_among(row, [*before, *below]):
            yield at


def _sections(rows: Sequence[Row], tops: list[int], request: Request) -> Iterator[Section]:
    for top, end in pairwise([*tops, len(rows)]):
        hits = hits_at(rows, top, request)
        values = [row for row in rows[top + 1 : end] if any(map(is_value, row))]
        yield Section(top, [key(cell) for cell in rows[top]], hits, values)


def _same_header(one: Section, other: Section) -> bool:
    """In any order. The first cell may name a group of rows, such as a month."""
    if set(one.names) - {""} == set(other.names) - {""}:
        return True
    return bool(one.names[0] and other.names[0]) and one.names[1:] == other.names[1:]


def _is_box(section: Section, table: Section) -> bool:
    """A few rows that have a header of their own, or that are looked up in the `table`."""
    if len(section.rows) > min(_BOX_ROWS, len(table.rows) / _BOX_RATIO) or section is table:
        return False
    if not _same_header(section, table):
        return True
    copies = Counter(map(tuple, table.rows))
    return all(copies[tuple(row)] == 1 for row in section.rows)


def choose_table(
    rows: Sequence[Row], top: int | None, request: Request, file: str
) -> tuple[int | None, int | None]:
    """The row of the wanted table's header, and that of the next table's. `top` is a first guess.

    A header that comes again, as on each page of a printout, starts no other table.
    """
    tops = set(_headers(rows, request))
    if top is not None:
        stack = range(top - GROUP_ROWS, top + GROUP_ROWS + 1)
        own = [rows[at] for at in stack if 0 <= at != top and at < len(rows)]
        tops = {top} | {at for at in tops if rows[at] not in own or rows[at] == rows[top]}
    if tops <= {top}:
        return top, None
    sections = list(_sections(rows, sorted(tops), request))
    table = max(sections, key=lambda section: (section.hits, len(section.rows)))
    if not table.hits:
        return top, None
    ours = [each.top for each in sections if each.hits == table.hits and not _is_box(each, table)]
    others = [
        each for each in sections if each.top > ours[0] and each.top not in ours and each.rows
    ]
    if any(each.top < ours[-1] and each.hits < table.hits for each in others):
        raise UserError(
            f"{file} has several tables that name {request.wanted[0]!r}, with another table "
            "between them. Save each as a file in one folder, or keep only one."
        )
    return ours[0], next((each.top for each in others if each.top > ours[-1]), None)
