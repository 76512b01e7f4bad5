"""Find the rows that are copies of each other, or share a group."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.parallel import each
from ..core.parts import read_part, to_rows

Hashes = NDArray[np.uint64]
_STEP = 1 << 20


def _bits(cells: Floats | Labels) -> Hashes:
    if not isinstance(cells, Labels):
        # Adding zero turns -0.0 into 0.0.
        return (cells + 0.0).view(np.uint64)
    digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in cells.names)
    return np.frombuffer(b"".join(digests) + bytes(8), "<u8")[cells.codes]


def _hash(rows: Rows) -> Hashes:
    mixed = np.zeros(1, np.uint64)
    for cells in rows.values():
        mixed = mixed ^ _bits(cells)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return mixed


def _hash_part(part: Path, columns: Sequence[str], group: str | None) -> Hashes:
    rows = to_rows(read_part(part, [*columns, *filter(None, [group])]))
    if group is None:
        return _hash(rows)
    cells = rows[group]
    # A row with no group stays with its copies alone.
    missing = cells.codes < 0 if isinstance(cells, Labels) else np.isnan(cells)
    return np.where(missing, _hash(rows), _hash({group: cells}))


def number_alike(hashes: Hashes) -> Ints:
    """Number the distinct hashes by first appearance, in a fraction of np.unique's memory."""
    ordered = np.sort(hashes)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    original = np.arange(len(hashes), dtype=np.int32)
    if not len(repeated):
        return original
    first = np.full(len(repeated), len(hashes), np.int32)
    for start in range(0, len(hashes), _STEP):
        some, rows = hashes[start : start + _STEP], original[start : start + _STEP]
        place = np.searchsorted(repeated, some).clip(max=len(repeated) - 1)
        hit = repeated[place] == some
        np.minimum.at(first, place[hit], rows[hit])
        rows[hit] = first[place[hit]]
    is_first = original == np.arange(len(hashes), dtype=np.int32)
    return (np.cumsum(is_first, dtype=np.int32) - 1)[original]


def find_units(parts: list[Path], rows: int, columns: Sequence[str], group: str | None) -> Ints:
    """A number for each row, shared by its `group` or, with none, by rows equal in `columns`."""
    hashes, start = np.empty(rows, np.uint64), 0
    for some in each(partial(_hash_part, columns=columns, group=group), parts, "Finding copies"):
        hashes[start : start + len(some)] = some
        start += len(some)
    return number_alike(hashes)


def _pairs(counts: Ints) -> float:
    return float(np.sum(counts * (counts - 1))) / 2


def repeat_by_chance(units: Ints, sample: Rows) -> bool:
    """Whether columns with so few values would give this many equal rows with no copying."""
    expected = len(units) * (len(units) - 1) / 2
    for cells in sample.values():
        counts = np.unique(_bits(cells), return_counts=True)[1]
        expected *= _pairs(counts) / max(_pairs(counts.sum(keepdims=True)), 1)
    # Columns that depend on each other repeat more often than independent ones would.
    return expected * 20 >= _pairs(np.bincount(units))
