"""CSV, TSV and files aligned with spaces, read as text."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from ...core.findings import Finding
from ..columns.cells import is_value
from ..limits import SPARE_COLUMNS, cell_too_long
from .header import HEAD_ROWS, Header, Request, Row, with_given_names
from .locating import body, find_header
from .parsing import Parser
from .records import TextFile, line_numbers
from .separators import comment_lines, find_separator, split_rows
from .source import Block, Source, block_rows

# The table's header, and that of any other table, is looked for in the head.
_HEAD_BYTES, _TEXT_CHUNK_BYTES = 1 << 21, 1 << 25


def _head(file: TextFile) -> tuple[bytes, list[bytes], list[str]]:
    """The byte-order mark, and the first lines as bytes and as text."""
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES)
        text = head.removeprefix(codecs.BOM_UTF8)
        raw = text.splitlines(keepends=True)
        if len(head) == _HEAD_BYTES and not raw.pop().endswith((b"\n", b"\r")) and not raw:
            raise cell_too_long(f"{file.path.name}, line 1,")
        # UTF-16 with no mark decodes as UTF-8, with a NUL for every other byte.
        if raw and 4 * raw[0].count(b"\0") > len(raw[0]):
            raise file.wrong_encoding()
        lines = [line.decode() for line in raw]
    # In a comment, a lone quote opens no cell.
    for at in range(comment_lines(lines)):
        if lines[at].count('"') % 2:
            lines[at] = lines[at].replace('"', "")
    return head[: len(head) - len(text)], raw, lines


def _rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows worth a look, and how many lines lie above each, and above the row after them."""
    # Splitting is slow, and lines that all have as many cells hold no second table.
    counts = {line.strip(separator + "\r\n").count(separator) for line in lines[HEAD_ROWS // 2 :]}
    even = len(counts) == 1 and 0 not in counts and not lines[HEAD_ROWS // 2].startswith("#")
    read = list(islice(split_rows(lines, separator), HEAD_ROWS if even else None))
    return [row for row, _ in read], [0, *(end for _, end in read)]


def _has_row_names(rows: Sequence[Row], width: int, quoted: bool, separator: str) -> bool:
    """R's write.table starts each row with its name, and leaves that column out of the header."""
    names = [row[0] for row in rows]
    if not rows or any(len(row) != width + 1 for row in rows) or len(set(names)) < len(names):
        return False
    # Otherwise the extra cell may be a decimal comma's doing, or one row's fault.
    counted_off = names == [str(count) for count in range(1, len(names) + 1)]
    plain = separator != "," and len(rows) > 2 and (counted_off or not any(map(is_value, names)))
    return quoted or plain


def _with_row_names(header: Header, file: str) -> Header:
    message = f"{file}: the header is one cell short, so the first column is the rows' names."
    names, findings = ["", *header.written], [Finding("layout", "note", [], message)]
    return replace(header, cells=names, written=names, findings=header.findings + findings)


def _last_filled(row: Row) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)


def open_delimited(file: TextFile, request: Request) -> Source:
    mark, raw, lines = _head(file)
    name, separator = file.path.name, find_separator(lines, request)
    rows, starts = _rows(lines, separator)
    numbers = line_numbers(raw[: starts[-1]], 1)
    header = find_header(rows, [numbers[start] for start in starts], request, name)
    first, stop = starts[header.start], None if header.stop is None else starts[header.stop]
    below = body(rows, header.start, header.stop)
    quoted = all(line.startswith('"') for line in lines[first:stop][: len(below)])
    if _has_row_names(below, len(header.written), quoted, separator):
        header = _with_row_names(header, name)
    header = with_given_names(header, request, name)

    written = len(header.cells)
    needed = _last_filled(header.cells) or written
    width = min(written, max([needed, *map(_last_filled, below)]) + SPARE_COLUMNS)
    parser = Parser(file, separator, written, width, min(needed, width), request.new_rows)
    sample = [line for line in raw[first : 5 * HEAD_ROWS + first] if line.strip()]
    row_bytes = sum(map(len, sample)) / max(1, len(sample))
    size = min(_TEXT_CHUNK_BYTES, int(max(row_bytes, width) * block_rows(width)))
    above = mark + b"".join(raw[:first])
    length = None if stop is None else sum(map(len, raw[first:stop]))

    def blocks() -> Iterator[Callable[[], Block]]:
        return (partial(parser.parse, c) for c in file.chunks(above, size, separator, length))

    return Source(replace(header, cells=header.cells[:width]), blocks, separator)
