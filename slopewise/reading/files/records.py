"""Cut a text file into chunks of whole rows, so that threads can parse them side by side."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints
from ...core.errors import UserError
from ..limits import CELL_BYTES, ROW_BYTES, cell_too_long
from .formats import open_bytes

_TAIL = 1 << 16
# So many bytes stay in the CPU's cache.
_COUNTED_BYTES = 1 << 18


@dataclass(frozen=True)
class Chunk:
    data: memoryview
    # The line on which it starts, the byte that ends its lines, and how many of those it has.
    line: int
    newline: int
    newlines: int
    last: bool
    # Whether every quote opens or closes a cell, as Arrow expects.
    regular: bool

    def row_lines(self, rows: int, quoted: bool = True) -> Ints | None:
        """The line of each of its `rows`, unless blank lines and quotes do not explain them."""
        data = np.frombuffer(self.data, np.uint8)
        if not rows or rows == self.newlines + (data[-1] != self.newline):
            return self.line + np.arange(rows)
        starts = np.r_[0, np.flatnonzero(data[:-1] == self.newline) + 1]
        begins_row = ~np.isin(data[starts], list(b"\r\n"))
        if quoted:
            begins_row &= np.searchsorted(np.flatnonzero(data == ord('"')), starts) % 2 == 0
        return self.line + np.flatnonzero(begins_row) if begins_row.sum() == rows else None


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    # The setting or option through which the user names the encoding.
    setting: str

    def wrong_encoding(self, why: str = "") -> UserError:
        return UserError(
            f"{self.path.name} is not text in the encoding {self.encoding}{why}. Set "
            f"{self.setting}. The usual choices are utf-8, gbk or gb18030 (Chinese), cp1252 "
            "(Western) and utf-16."
        )

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The text as a stream of UTF-8."""
        try:
            "".encode(self.encoding)
            name = codecs.lookup(self.encoding).name.removesuffix("-sig")
        except (LookupError, ValueError):
            raise self.wrong_encoding() from None
        try:
            with open_bytes(self.path) as file:
                if name == "utf-8":
                    # Through Arrow, every byte would be copied once more.
                    yield file
                elif file.peek(len(codecs.BOM_UTF8)).startswith(codecs.BOM_UTF8):
                    # Such text often decodes without an error, as other characters.
                    raise self.wrong_encoding(", as it starts with the byte-order mark of utf-8")
                else:
                    yield pa.transcoding_input_stream(pa.PythonFile(file, "r"), name, "utf-8")
        except UnicodeError:
            raise self.wrong_encoding() from None

    def refuse_utf8(self) -> None:
        """Under another encoding, UTF-8 often decodes without an error: 北京 as 鍖椾含."""
        if codecs.lookup(self.encoding).name.startswith("utf-"):
            return
        with open_bytes(self.path) as file:
            pieces = iter(lambda: file.read(_TAIL), b"")
            sample = next((piece for piece in pieces if not piece.isascii()), b"")
            sample += next(pieces, b"")
        try:
            text, size = codecs.utf_8_decode(sample, "strict", False)
        except UnicodeDecodeError:
            return
        # Some words of GBK, such as 茅台, are valid UTF-8 too, but no shorter as that.
        if len(text) < len(sample[:size].decode(self.encoding, "replace")):
            raise self.wrong_encoding(", as it reads as utf-8")

    def where(self, line: int) -> str:
        return f"{self.path.name}, line {line:,}"

    def chunks(
        self, above: bytes, size: int, separator: str | None, length: int | None = None
    ) -> Iterator[Chunk]:
        """The `length` bytes, or all, that follow `above`. With no `separator`, a line is a row."""
        with self.open() as stream:
            stream.read(len(above))
            line, rest = 1 + above.count(_newline(above)), b""
            size = size if length is None else length
            while True:
                data = bytearray(len(rest) + size)
                data[: len(rest)] = rest
                got = stream.readinto(memoryview(data)[len(rest) :]) if size else 0
                del data[len(rest) + got :]
                last = got < size or length is not None
                # Some is held back, so that a total or a footnote ends a chunk of many rows.
                end = len(data) if last else _after_line(data, len(data) - min(size // 2, _TAIL))
                regular, newline = True, _newline(data)
                if separator and data.find(b'"', 0, end) >= 0:
                    end, regular = self._cut(data, end, line, last, separator)
                newlines = _count(np.frombuffer(data, np.uint8, end), newline)
                if end or last:
                    yield Chunk(memoryview(data)[:end], line, newline, newlines, last, regular)
                if last:
                    return
                rest, line = bytes(data[end:]), line + newlines
                if len(rest) > ROW_BYTES:
                    raise UserError(
                        f"{self.where(line)} is longer than the limit of {ROW_BYTES:,} bytes. "
                        "Check that the file is a table with one row to a line."
                    )

    def _at(self, data: bytearray, line: int, offset: int) -> str:
        return self.where(line + data.count(_newline(data), 0, offset))

    def _cut(
        self, data: bytearray, end: int, line: int, last: bool, separator: str
    ) -> tuple[int, bool]:
        """Where the last whole row before `end` ends, and whether the quotes are regular."""
        quotes = _regular_quotes(np.frombuffer(data, np.uint8, end), separator)
        regular = quotes is not None
        if quotes is None:
            quotes = np.array(self._loose_quotes(data, end, line, separator), int)
        if len(quotes) % 2 and (last or end - quotes[-1] > CELL_BYTES):
            where = self._at(data, line, quotes[-1])
            raise _unclosed(where) if last else cell_too_long(where)
        # After an odd number of quotes, a line break is inside a cell.
        while (before := int(np.searchsorted(quotes, end))) % 2:
            end = _after_line(data, quotes[before - 1])
        return end, regular

    def _loose_quotes(self, data: bytearray, end: int, line: int, separator: str) -> list[int]:
        """The quotes around cells, where there are also spaces before them or inch marks."""
        edge = re.escape(separator + "\r\n" + "\t" * (separator == " ")).encode()
        cell = re.compile(rb'(?<![^%s]) *+(")(?:[^"]++|"")*+(")?( *+[^%s])?' % (edge, edge))
        quotes = []
        for found in cell.finditer(data, 0, end):
            # A quote left open ends at the next row's opening quote, and swallows what is between.
            if found[3] and separator != " " and re.search(rb"[\r\n]", found[0]):
                raise _unclosed(self._at(data, line, found.start(1)))
            quotes += [found.start(1), found.start(2)] if found[2] else [found.start(1)]
        return quotes


def _unclosed(where: str) -> UserError:
    return UserError(f'{where}: a quote (") opens a cell and is never closed. Close or remove it.')


def _count(data: Any, byte: int) -> int:
    runs = (data[start : start + _COUNTED_BYTES] for start in range(0, len(data), _COUNTED_BYTES))
    return sum(int(np.count_nonzero(run == byte)) for run in runs)


def _newline(data: bytes | bytearray) -> int:
    return ord("\n" if b"\n" in data else "\r")


def line_numbers(lines: list[bytes], first: int) -> list[int]:
    """The line of the file at which each of `lines` starts, where CR CR LF ends only one."""
    newline = _newline(b"".join(lines))
    return list(accumulate((line[-1] == newline for line in lines), initial=first))


def _after_line(data: bytearray, before: int) -> int:
    feed = data.rfind(b"\n", 0, before)
    return max(feed, data.rfind(b"\r", feed + 1, before)) + 1


def _regular_quotes(data: Any, separator: str) -> Any:
    quotes = np.flatnonzero(data == ord('"'))
    edges = np.zeros(256, bool)
    edges[list(f'{separator}\r\n"'.encode())] = True
    opens, closes = (
        data.take(quotes[::2] - 1, mode="clip"),
        data.take(quotes[1::2] + 1, mode="clip"),
    )
    return quotes if edges[opens].all() and edges[closes].all() else None
