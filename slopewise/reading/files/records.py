"""Cut a text file into runs of whole rows, so that threads can parse them side by side."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.errors import UserError
from ..limits import CELL_BYTES, ROW_BYTES, cell_too_long

_TAIL = 1 << 16


@dataclass(frozen=True)
class Run:
    data: memoryview
    # Where it starts in the file's text.
    offset: int
    last: bool
    # Whether every quote opens or closes a cell, as Arrow expects.
    regular: bool


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    zipped: bool
    # The setting or option through which the user names the encoding.
    setting: str

    def wrong_encoding(self) -> UserError:
        return UserError(
            f"{self.path.name} is not text in the encoding {self.encoding}. Set {self.setting}. "
            "The usual choices are utf-8, gbk or gb18030 (Chinese), cp1252 (Western) and utf-16."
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
            with gzip.open(self.path) if self.zipped else self.path.open("rb") as file:
                yield pa.transcoding_input_stream(pa.PythonFile(file, "r"), name, "utf-8")
        except UnicodeError:
            raise self.wrong_encoding() from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise UserError(f"{self.path.name} is a damaged .gz file. Copy it again.") from None

    def line_at(self, offset: int) -> int:
        feeds = returns = 0
        with self.open() as stream:
            while offset > 0 and (data := stream.read(min(offset, 1 << 24))):
                feeds, returns = feeds + data.count(b"\n"), returns + data.count(b"\r")
                offset -= len(data)
        return (feeds or returns) + 1

    def where(self, offset: int) -> str:
        return f"{self.path.name}, line {self.line_at(offset):,}"

    def runs(self, start: int, size: int, separator: str) -> Iterator[Run]:
        with self.open() as stream:
            stream.read(start)
            rest = b""
            while True:
                data = bytearray(len(rest) + size)
                data[: len(rest)] = rest
                got = stream.readinto(memoryview(data)[len(rest) :])
                del data[len(rest) + got :]
                last = got < size
                # Some is held back, so that a total or a footnote ends a run of many rows.
                end = len(data) if last else _after_line(data, len(data) - min(size // 2, _TAIL))
                end, regular = self._cut(data, end, start, last, separator)
                if end or last:
                    yield Run(memoryview(data)[:end], start, last, regular)
                if last:
                    return
                rest, start = bytes(data[end:]), start + end
                if len(rest) > ROW_BYTES:
                    raise UserError(
                        f"{self.where(start)} is longer than the limit of {ROW_BYTES:,} bytes. "
                        "Check that the file is a table with one row to a line."
                    )

    def _cut(
        self, data: bytearray, end: int, offset: int, last: bool, separator: str
    ) -> tuple[int, bool]:
        """Where the last whole row before `end` ends, and whether the quotes are regular."""
        if data.find(b'"', 0, end) < 0:
            return end, True
        quotes = _regular_quotes(np.frombuffer(data, np.uint8, end), separator)
        regular = quotes is not None
        if quotes is None:
            quotes = np.array(self._loose_quotes(data, end, offset, separator), int)
        if len(quotes) % 2 and (last or end - quotes[-1] > CELL_BYTES):
            where = self.where(offset + quotes[-1])
            raise _unclosed(where) if last else cell_too_long(where)
        # After an odd number of quotes, a line break is inside a cell.
        while (before := int(np.searchsorted(quotes, end))) % 2:
            end = _after_line(data, quotes[before - 1])
        return end, regular

    def _loose_quotes(self, data: bytearray, end: int, offset: int, separator: str) -> list[int]:
        """The quotes around cells, where there are also spaces before them or inch marks."""
        edge = re.escape(separator + "\r\n" + "\t" * (separator == " ")).encode()
        cell = re.compile(rb'(?<![^%s]) *+(")(?:[^"]++|"")*+(")?( *+[^%s])?' % (edge, edge))
        quotes = []
        for found in cell.finditer(data, 0, end):
            # A quote left open ends at the next row's opening quote, and swallows what is between.
            if found[3] and separator != " " and re.search(rb"[\r\n]", found[0]):
                raise _unclosed(self.where(offset + found.start(1)))
            quotes += [found.start(1), found.start(2)] if found[2] else [found.start(1)]
        return quotes


def _unclosed(where: str) -> UserError:
    return UserError(f'{where}: a quote (") opens a cell and is never closed. Close or remove it.')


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
