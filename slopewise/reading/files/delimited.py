"""CSV, TSV and files aligned with spaces, read as text."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from ...core.errors import UserError
from ...core.text import counted
from ..columns.cells import is_value
from ..limits import CELL_BYTES, cell_too_long, check_width
from .header import HEAD_ROWS, Request, filled, find_header
from .records import Run, TextFile
from .separators import SPACES, find_separator, split_rows
from .source import Block, Source, block_rows

_HEAD_BYTES, _RUN_BYTES = 1 << 21, 1 << 24


@dataclass(frozen=True)
class _Parser:
    file: TextFile
    separator: str
    width: int
    # A row may stop before the unnamed columns at the end.
    needed: int

    def parse(self, run: Run) -> Block:
        if run.regular and len(run.data):
            try:
                return Block(self._with_arrow(run), run.last)
            except pa.ArrowInvalid:
                pass
        return self._row_by_row(run)

    def _with_arrow(self, run: Run) -> list[pa.Array]:
        data: bytes | memoryview = run.data
        if self.separator == SPACES:
            data = b"\n".join(b" ".join(line.split()) for line in bytes(data).splitlines())
        names = [str(place) for place in range(self.width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]

    def _row_by_row(self, run: Run) -> Block:
        """Slower, for spaces before quotes, comments and footnotes, and to name a faulty row."""
        lines = bytes(run.data).splitlines(keepends=True)
        try:
            read = list(split_rows((line.decode() for line in lines), self.separator))
        except UnicodeError:
            raise self.file.wrong_encoding() from None
        rows: list[list[str]] = []
        footnotes = 0
        for index, (row, _) in enumerate(read):
            if not self.needed <= len(row) <= self.width and (
                len(row) < self.width or filled(row[self.width :])
            ):
                if not filled(row) or (len(row) == 1 and row[0].startswith("#")):
                    continue
                if not (run.last and self._is_footnote(read, index)):
                    before = lines[: read[index - 1][1]] if index else []
                    raise self._ragged(len(row), run.offset + sum(map(len, before)))
                footnotes += 1
            elif footnotes:
                footnotes += 1
            rows.append(row if len(row) == self.width else (row + [""] * self.width)[: self.width])
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return Block([pa.array(cells, pa.string()) for cells in columns], run.last, footnotes)

    def _is_footnote(self, read: list[tuple[list[str], int]], index: int) -> bool:
        """One of a few lines of words at the end, and not a row that was cut short."""
        if len(read) - index > 30:
            return False
        apart = index > 0 and not filled(read[index - 1][0])
        return all(
            not is_value(row[0])
            and (
                (apart and len(row) != self.width)
                or filled(row) == 1
                or (len(row) != self.width and not any(map(is_value, row)))
                or (len(row) < self.width and (":" in row[0] or "：" in row[0]))
            )
            for row, _ in read[index:]
            if filled(row)
        )

    def _ragged(self, cells: int, offset: int) -> UserError:
        if cells > CELL_BYTES:
            return cell_too_long(self.file.where(offset))
        return UserError(
            f"{self.file.where(offset)} has {counted(cells, 'cell')}, but the table has "
            f"{counted(self.width, 'column')}. Correct that row, put quotes around cells that hold "
            "the separator, or set data.separator."
        )


def _head(file: TextFile) -> tuple[int, list[bytes], list[str]]:
    """The length of the byte-order mark, and the first lines as bytes and as text."""
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES)
        text = head.removeprefix(codecs.BOM_UTF8)
        lines = text.splitlines(keepends=True)
        if len(head) == _HEAD_BYTES and not lines.pop().endswith((b"\n", b"\r")) and not lines:
            raise cell_too_long(f"{file.path.name}, line 1,")
        lines = lines[: 5 * HEAD_ROWS]
        # UTF-16 with no mark decodes as UTF-8, with a NUL for every other byte.
        if lines and 4 * lines[0].count(b"\0") > len(lines[0]):
            raise file.wrong_encoding()
        return len(head) - len(text), lines, [line.decode() for line in lines]


def open_delimited(file: TextFile, request: Request) -> Source:
    mark, raw, lines = _head(file)
    separator = find_separator(lines, request)
    rows = list(islice(split_rows(lines, separator), HEAD_ROWS))
    check_width(max((len(row) for row, _ in rows[:20]), default=0), file.path.name)
    header = find_header([row for row, _ in rows], request, file.path.name)
    above = rows[header.start - 1][1] if header.start else 0
    width = len(header.cells)
    needed = max((place for place, cell in enumerate(header.cells, 1) if cell), default=width)
    parser = _Parser(file, separator, width, needed)
    row_bytes = sum(map(len, raw[above:])) / max(1, sum(map(bool, map(bytes.strip, raw[above:]))))
    size = min(_RUN_BYTES, int(max(row_bytes, width) * block_rows(width)))

    def blocks() -> Iterator[Callable[[], Block]]:
        runs = file.runs(mark + sum(map(len, raw[:above])), size, separator)
        return (partial(parser.parse, run) for run in runs)

    return Source(header, blocks, separator)
