"""A typed table as parts in row order, each small enough to work on at once.

The parts lie in memory or in a folder of Parquet files. Both kinds are cut alike, so a pass over
rows gives the same numbers on either.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase, BytesIO
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .arrays import Bools, Floats
from .parallel import each, on_threads
from .parts import DRAFT, is_text, read_part, to_values, write_draft, write_part

Item = TypeVar("Item")
Output = TypeVar("Output")


def _bits(chosen: Bools | None) -> bytes | None:
    return None if chosen is None else np.packbits(chosen, bitorder="little").tobytes()


def _only(cells: pa.Table, bits: bytes | None) -> pa.Table:
    if bits is None:
        return cells
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(cells), [None, pa.py_buffer(bits)]))


@dataclass(frozen=True)
class FilePart:
    # Absolute, so that a cluster's workers find it.
    path: Path
    rows: int
    # A bit for each row of the file, if only some of them are the part's.
    chosen: bytes | None = None

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        return _only(read_part(self.path, columns), self.chosen)

    def where(self, chosen: Bools) -> "FilePart":
        """Some of the rows of a whole file."""
        assert self.chosen is None
        return FilePart(self.path, int(np.count_nonzero(chosen)), _bits(chosen))


@dataclass(frozen=True)
class MemoryPart:
    cells: pa.Table
    # As a FilePart's. Picking the rows in each pass costs less than a copy.
    chosen: bytes | None = None

    @cached_property
    def rows(self) -> int:
        return len(self.cells) if self.chosen is None else int.from_bytes(self.chosen).bit_count()

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        cells = self.cells if columns is None else self.cells.select(list(dict.fromkeys(columns)))
        return _only(cells, self.chosen)

    def where(self, chosen: Bools) -> "MemoryPart":
        own = np.ones(len(self.cells), bool)
        if self.chosen is not None:
            own &= np.unpackbits(np.frombuffer(self.chosen, np.uint8), 0, len(own), "little") > 0
        own[own] = chosen
        return MemoryPart(self.cells, _bits(own))


Part = FilePart | MemoryPart


@dataclass(frozen=True)
class Table:
    parts: list[Part]

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def starts(self) -> list[int]:
        """The row at which each part starts."""
        return [0, *accumulate(part.rows for part in self.parts)][:-1]

    @property
    def numbered_parts(self) -> list[tuple[Part, int]]:
        """Each part, with the row at which it starts."""
        return list(zip(self.parts, self.starts, strict=True))

    def numbers(self, name: str) -> Floats:
        """One whole column of numbers or dates."""
        return np.concatenate([np.asarray(to_values(part.read([name])[0])) for part in self.parts])

    def map(
        self, work: Callable[[Item], Output], items: Sequence[Item], label: str
    ) -> Iterator[Output]:
        """A pass over rows, with one item for each part. Results come in the items' order."""
        on_disk = all(isinstance(part, FilePart) for part in self.parts)
        return each(work, items, label) if on_disk else on_threads(work, items)

    def scratch(self) -> BufferedIOBase:
        """Room for a copy of the rows, where they lie. It is gone once closed, or after a kill."""
        first = self.parts[0]
        return (
            TemporaryFile(dir=first.path.parent.parent)
            if isinstance(first, FilePart)
            else BytesIO()
        )


class Store(Protocol):
    """Where a new table's parts go."""

    def put(self, key: str, cells: pa.Table, chosen: Bools | None = None) -> Part:
        """Keep one part, or its `chosen` rows, on any thread. `key` tells it from the others."""

    def collect(self, parts: Iterable[Part]) -> Table:
        """These parts in this order are the table. Any others are thrown away."""

    def drafts(self) -> "Store":
        """For a table that is only read to make this one, and is gone once that is collected."""


def _as_read(cells: pa.Table) -> pa.Table:
    columns = [c.dictionary_encode() if is_text(c.type) else c for c in cells.columns]
    return pa.Table.from_arrays(columns, cells.column_names).combine_chunks()


class Memory:
    def put(self, key: str, cells: pa.Table, chosen: Bools | None = None) -> Part:
        return MemoryPart(_as_read(cells), _bits(chosen))

    def collect(self, parts: Iterable[Part]) -> Table:
        return Table(list(parts))

    def drafts(self) -> Store:
        return self


class _Drafts(Memory):
    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, key: str, cells: pa.Table, chosen: Bools | None = None) -> Part:
        cells = super().put(key, cells, chosen).read()
        write_draft(file := self.path / f"draft-{key}{DRAFT}", cells)
        return FilePart(file, len(cells))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def put(self, key: str, cells: pa.Table, chosen: Bools | None = None) -> Part:
        cells = _only(cells, _bits(chosen))
        write_part(draft := self.path / f"draft-{key}.parquet", cells)
        return FilePart(draft, len(cells))

    def collect(self, parts: Iterable[Part]) -> Table:
        drafts = [part.path for part in parts if isinstance(part, FilePart)]
        self.path.mkdir(parents=True, exist_ok=True)
        for other in {*self.path.glob("*.parquet"), *self.path.glob(f"*{DRAFT}")} - set(drafts):
            other.unlink()
        for index, draft in enumerate(drafts):
            draft.replace(self.path / f"part-{index:05d}.parquet")
        return self.open()

    def drafts(self) -> Store:
        return _Drafts(self.path)

    def open(self) -> Table:
        files = sorted(self.path.glob("part-*.parquet"))
        return Table([FilePart(file, pq.read_metadata(file).num_rows) for file in files])
