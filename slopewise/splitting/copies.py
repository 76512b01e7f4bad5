"""Find the rows that are copies of each other, or share a group."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.parts import from_numpy, plain_text, to_rows
from ..core.table import Part, Table

Hashes = NDArray[np.uint64]
_STEP = 1 << 20
# 2⁶⁴ over the golden ratio: the usual multiplier that spreads a hash's bits.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Columns that depend on each other repeat more often than independent ones would.
CHANCE_ALLOWANCE = 20


class Copies(NamedTuple):
    # A number for each row, shared by equal rows.
    units: Ints
    # Distinct rows, and the chance that each had to be among them.
    sample: Rows
    rate: float


def _bits(cells: Floats | Labels) -> Hashes:
    if not isinstance(cells, Labels):
        # Adding zero turns -0.0 into 0.0.
        return (cells + 0.0).view(np.uint64)
    digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in cells.names)
    return np.frombuffer(b"".join(digests) + bytes(8), "<u8")[cells.codes]


def hash_rows(rows: Rows) -> Hashes:
    mixed = np.zeros(1, np.uint64)
    for cells in rows.values():
        mixed = mixed ^ _bits(cells)
        mixed *= _GOLDEN
        mixed ^= mixed >> np.uint64(32)
    return mixed


def _hash_part(part: Part, columns: Sequence[str], group: str | None) -> Hashes:
    rows = to_rows(part.read([*columns, *filter(None, [group])]))
    if group is None:
        return hash_rows(rows)
    cells = rows[group]
    # A row with no group stays with its copies alone.
    missing = cells.codes < 0 if isinstance(cells, Labels) else np.isnan(cells)
    return np.where(missing, hash_rows(rows), hash_rows({group: cells}))


def _hash_and_pick(
    item: tuple[Part, Ints], columns: list[str], target: str
) -> tuple[Hashes, pa.Table]:
    cells = item[0].read([*dict.fromkeys([*columns, target])])
    return hash_rows(to_rows(cells.select(columns))), plain_text(cells.take(from_numpy(item[1])))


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


def find_units(table: Table, columns: Sequence[str], group: str | None) -> Ints:
    """A number for each row, shared by its `group` or, with none, by rows equal in `columns`."""
    hashes, start = np.empty(table.rows, np.uint64), 0
    for some in table.map(
        partial(_hash_part, columns=columns, group=group), table.parts, "Finding copies"
    ):
        hashes[start : start + len(some)] = some
        start += len(some)
    return number_alike(hashes)


def find_copies(table: Table, columns: list[str], target: str, some: Ints) -> Copies:
    """`find_units` with no group and, from the same pass, a sample: `some` rows, in order."""
    by_part = np.split(some, np.searchsorted(some, table.starts[1:]))
    items = [(p, rows - at) for (p, at), rows in zip(table.numbered_parts, by_part, strict=True)]
    work = partial(_hash_and_pick, columns=columns, target=target)
    hashes, picked = np.empty(table.rows, np.uint64), []
    found = table.map(work, items, "Finding copies")
    for (hashed, cells), start in zip(found, table.starts, strict=True):
        hashes[start : start + len(hashed)] = hashed
        picked.append(cells)
    units = number_alike(hashes)
    del hashes
    # Units are numbered as they first appear, so the first row of each raises the highest so far.
    highest = np.maximum.accumulate(units)
    firsts = np.flatnonzero((some == 0) | (highest[some] > highest[some - 1]))
    sample = to_rows(pa.concat_tables(picked).take(from_numpy(firsts)))
    return Copies(units, sample, len(some) / table.rows)


def _equal_pairs(hashes: Hashes | Ints) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(np.sum(counts * (counts - 1))) / 2


def agreement(hashes: Hashes) -> float:
    """The share of all pairs that are equal."""
    return _equal_pairs(hashes) / max(len(hashes) * (len(hashes) - 1) / 2, 1)


def repeat_by_chance(units: Ints, sample: Rows, target: str) -> bool:
    """Whether this many rows would be equal with no copying. `units` number the distinct rows."""
    agree = {name: agreement(_bits(cells)) for name, cells in sample.items()}
    counts = np.bincount(units)
    # Columns with few values repeat by themselves.
    expected = len(units) * (len(units) - 1) / 2 * math.prod(agree.values())
    if CHANCE_ALLOWANCE * expected >= counts @ (counts - 1) / 2:
        return True
    # Rows that differ in the target alone are no copies: they show how often features repeat
    # honestly, and so how often a target with few values would then repeat too.
    features = {name: cells for name, cells in sample.items() if name != target}
    equal = _equal_pairs(hash_rows(sample))
    differing = _equal_pairs(hash_rows(features)) - equal if features else 0
    return CHANCE_ALLOWANCE * differing * agree[target] > equal * (1 - agree[target])
