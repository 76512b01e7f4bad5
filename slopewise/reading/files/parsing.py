"""A chunk of delimited text to cells: by Arrow, or row by row where not every line is a row."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...core.arrays import Bools
from ...core.errors import UserError
from ...core.text import counted, key
from ..columns.cells import MARKERS, is_value
from ..columns.plain import flags
from ..columns.shapes import shape_of
from ..limits import CELL_BYTES, cell_too_long
from .header import filled, is_remark
from .records import Chunk, TextFile, line_numbers
from .separators import SPACES, split_rows
from .source import COMMENT, RAGGED, Block

_LONGEST_FOOTNOTE = 30


@dataclass(frozen=True)
class Parser:
    file: TextFile
    separator: str
    # The cells in a row as written; those that are read; and those that a row must have, as it
    # may stop before the unnamed columns at the end.
    written: int
    width: int
    needed: int
    # Each new row gets a prediction, so none is left out.
    new_rows: bool

    def parse(self, chunk: Chunk) -> Block:
        block = self._with_arrow(chunk) or self._row_by_row(chunk)
        if self.new_rows or not (comments := _commented_out(block.columns[0])).any():
            return block
        comments[len(comments) - block.footnotes :] = False
        return replace(
            block,
            columns=[cells.filter(~comments) for cells in block.columns],
            lines=None if block.lines is None else block.lines[~comments],
            left_out=block.left_out + Counter({COMMENT: int(comments.sum())}),
        )

    def _with_arrow(self, chunk: Chunk) -> Block | None:
        if not (chunk.regular and len(chunk.data)):
            return None
        data: bytes | memoryview = chunk.data
        if self.separator == SPACES:
            data = b"\n".join(b" ".join(line.split()) for line in bytes(data).splitlines())
        names = [str(place) for place in range(self.written)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names[: self.width], pa.string())
                    | dict.fromkeys(names[self.width :], pa.null()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = table.select(range(self.width)).columns
        arrays = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in columns]
        return Block(arrays, chunk.last, lines=chunk.row_lines(len(table)))

    def _fits(self, row: list[str]) -> bool:
        return self.needed <= len(row) and not filled(row[self.width :])

    def _row_by_row(self, chunk: Chunk) -> Block:
        """Slower, for spaces before quotes, comments and footnotes, and to name a faulty row."""
        raw = bytes(chunk.data).splitlines(keepends=True)
        try:
            read = list(split_rows((line.decode() for line in raw), self.separator))
        except UnicodeError:
            raise self.file.wrong_encoding() from None
        rows, numbers = [row for row, _ in read], line_numbers(raw, chunk.line)
        lines = [chunk.line, *(numbers[end] for _, end in read)]
        # Where most rows start with #, as order numbers may, that is no sign of a comment.
        hashed = 2 * sum(self._fits(row) and row[0][:1] == "#" for row in rows) > len(rows)
        kept, left_out, footnotes, ragged = list[int](), Counter[str](), 0, ""
        for at, row in enumerate(rows):
            if self._fits(row):
                kept.append(at)
                footnotes += bool(footnotes)
            elif not filled(row) or is_remark(row):
                continue
            elif row[0].startswith("#") and not (hashed or self.new_rows):
                left_out[COMMENT] += 1
            elif chunk.last and self._is_footnote(rows, at):
                kept.append(at)
                footnotes += 1
            else:
                ragged = ragged or self._ragged(len(row), lines[at])
                left_out[RAGGED] += 1
        whole = [(rows[at] + [""] * (self.width - len(rows[at])))[: self.width] for at in kept]
        columns = zip(*whole, strict=True) if whole else [()] * self.width
        arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in columns]
        return Block(arrays, chunk.last, footnotes, np.array(lines)[kept], left_out, ragged)

    def _is_footnote(self, rows: list[list[str]], at: int) -> bool:
        """One of a few lines of words at the end, and not a row that was cut short."""
        if len(rows) - at > _LONGEST_FOOTNOTE:
            return False
        apart = at > 0 and not filled(rows[at - 1])
        return all(
            not is_value(row[0])
            and (
                (apart and len(row) != self.width)
                or filled(row) == 1
                or (len(row) != self.width and not any(map(is_value, row)))
                or (len(row) < self.width and (":" in row[0] or "：" in row[0]))
            )
            for row in rows[at:]
            if filled(row)
        )

    def _ragged(self, cells: int, line: int) -> str:
        if cells > CELL_BYTES:
            raise cell_too_long(self.file.where(line))
        fault = (
            f"{self.file.where(line)} has {counted(cells, 'cell')}, but the table has "
            f"{counted(self.width, 'column')}."
        )
        if self.new_rows:
            raise UserError(f"{fault} Correct it, or put quotes around cells with the separator.")
        return fault


def _commented_out(first: pa.Array) -> Bools:
    """The few rows whose `first` cell is a # before a space, or before a cell like the others.

    `#N/A`, `#FF0000` and `#1 seed` are cells.
    """
    found = flags(pc.starts_with(first, "#")).copy()
    if not 0 < found.sum() < len(first) / 2:
        return np.zeros(len(first), bool)
    others = first.filter(~found).drop_null().unique().to_pylist()
    shapes = {shape_of(cell.strip()) for cell in others}
    values = 2 * sum(map(is_value, shapes)) > len(shapes)

    def is_comment(cell: str) -> bool:
        rest = cell.lstrip("#")
        if re.match(r"\s", rest) or (values and (cell == "#" or is_value(rest))):
            return True
        return key(cell) not in MARKERS and shape_of(rest.strip()) in shapes

    found[found] = [is_comment(cell) for cell in first.filter(found).to_pylist()]
    return found
