"""Work out what separates the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ...core.errors import UserError
from ..columns.cells import is_value
from ..limits import ROW_BYTES
from .header import HEAD_ROWS, Request, filled, usual_width
from .locating import named_row
from .stacked import hits_at

# Any run of spaces and tabs; and a character that no file of one column holds.
SPACES, NONE = " ", "\x1f"
_USUAL = ["\t", ";", "|", ",", NONE, SPACES]
_BY_NAME = {"tab": "\t", "\\t": "\t", "space": SPACES, "whitespace": SPACES, "\\s+": SPACES}
# How many lines that mention a wanted name are tried as the header, past the first rows.
_MENTIONS = 10
# A separator gives columns if this share of the rows have one width. Titles and notes do not.
_EVEN_SHARE = 0.6
# To save time: the rows and columns whose cells are tried as values, and the names looked for.
_TRIED_ROWS, _TRIED_COLUMNS, _TRIED_NAMES = 10, 30, 20


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and the number of lines that have been read at its end."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * ROW_BYTES))
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((row, reader.line_num) for row in reader)


def comment_lines(lines: list[str]) -> int:
    """How many lines on top are comments in words, or blank."""
    found = (at for at, line in enumerate(lines) if not re.match(r"\s*(#+(\s|$)|$)", line))
    return next(found, 0)


class _Score(NamedTuple):
    """What speaks for a separator, the weightiest first."""

    wanted_names: int
    header_nearly_fits: bool
    header_fits: bool
    several_columns: bool
    # The shares of rows that have the usual width, and of cells that are numbers or dates.
    even: float
    values: float


def _score(lines: list[str], start: int, separator: str, request: Request) -> _Score:
    split = split_rows(islice(lines, start, None), separator)
    rows = [row for row, _ in islice(split, HEAD_ROWS)]
    named = named_row(rows, request)
    body = [row for row in rows[named or 0 :] if any(row)]
    width = usual_width(body)
    header = [] if named is None else rows[named]
    even = sum(len(row) == width for row in body) / max(len(body), 1)
    cells = [cell for row in body[-_TRIED_ROWS:] for cell in row[:_TRIED_COLUMNS]]
    return _Score(
        0 if named is None else hits_at(rows, named, request),
        filled(header) > 1 and abs(len(header) - width) <= 1,
        len(header) == width or request.names_for(width) is not None,
        width > 1 and even > _EVEN_SHARE,
        round(even, 1),
        round(sum(map(is_value, cells)) / max(len(cells), 1), 1),
    )


def _mentions(lines: list[str], start: int, request: Request) -> Iterator[int]:
    names = "|".join(map(re.escape, request.wanted[:_TRIED_NAMES]))
    mention = re.compile(rf"(?i)(?<!\w)({names})(?!\w)")
    return (at for at in range(start, len(lines)) if mention.search(lines[at]))


def find_separator(lines: list[str], request: Request) -> str:
    """The one that shows the wanted names, then rows of even width, then the most numbers."""
    asked = request.data.separator
    if asked is not None:
        asked = _BY_NAME.get(asked.lower(), asked)
        if len(asked) != 1 or not asked.isascii() or asked in '"\r\n\0':
            raise UserError(
                f"data.separator is {asked!r}; expected one ASCII character, tab or whitespace."
            )
        if not request.new_rows:
            return asked
    if told := re.fullmatch(r"sep=([\t!#-~])\s*", lines[0] if lines else ""):
        return told[1]
    text = "".join(lines)
    candidates = [each for each in [asked, *_USUAL] if each and (each == NONE or each in text)]

    def best(starts: Iterable[int]) -> tuple[_Score, str]:
        scores = ((_score(lines, at, each, request), each) for at in starts for each in candidates)
        return max(scores, key=lambda pair: pair[0])

    # The last of the comments on top may be the header.
    start = max(0, comment_lines(lines) - 1)
    score, separator = best([start])
    named = score.wanted_names == len(request.wanted) and score.header_nearly_fits
    if request.data.names or (named and score.even == 1 and score.values):
        return separator
    far = list(islice(_mentions(lines, start + HEAD_ROWS, request), _MENTIONS))
    return best([start, *far])[1] if far else separator
