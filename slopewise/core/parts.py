"""A table on disk: a folder of Parquet parts, each small enough to hold in memory."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .arrays import Floats, Labels, Rows

ROW, FOLD = "_row", "_fold"
# About 10 MB of numbers. The size of a part never depends on the machine.
PART_CELLS = 1_300_000


def part_path(folder: Path, index: int) -> Path:
    return folder.absolute() / f"part-{index:05d}.parquet"


def list_parts(folder: Path) -> list[Path]:
    """In row order, and absolute, so that a cluster's workers find them."""
    return sorted(folder.absolute().glob("part-*.parquet"))


def row_starts(parts: Sequence[Path]) -> list[int]:
    """The row at which each part starts, and last the number of rows."""
    return [0, *accumulate(pq.read_metadata(part).num_rows for part in parts)]


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_dictionary(kind))


def write_part(path: Path, table: pa.Table) -> None:
    """Text columns may be plain or dictionary-encoded: both are stored as strings."""
    text = [column.name for column in table.schema if is_text(column.type)]
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, use_dictionary=text, write_statistics=False, store_schema=False)


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """Text comes dictionary-encoded."""
    metadata = pq.read_metadata(path)
    text = [i for i, stored in enumerate(metadata.schema) if stored.physical_type == "BYTE_ARRAY"]
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=text) as file:
        table = file.read(columns, use_threads=False)
    # Parquet takes `a` to mean `a.b` too.
    return table if columns is None else table.select(list(dict.fromkeys(columns)))


def plain_text(table: pa.Table) -> pa.Table:
    """For a few rows that are kept: they would hold their part's whole dictionaries in memory."""
    columns = [c.cast(pa.string()) if is_text(c.type) else c for c in table.columns]
    return pa.table(columns, table.column_names)


def to_values(cells: pa.Array | pa.ChunkedArray) -> Floats | Labels:
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if is_text(cells.type):
        coded = cells.dictionary_encode()
        codes = coded.indices.to_numpy(zero_copy_only=False)
        if coded.null_count:
            codes = np.nan_to_num(codes, nan=-1).astype(np.int32)
        return Labels(codes, coded.dictionary.to_pylist())
    if pa.types.is_timestamp(cells.type):
        since = cells.to_numpy(zero_copy_only=False) - np.datetime64(0, "s")
        return np.asarray(since / np.timedelta64(1, "s"))
    return np.asarray(cells.to_numpy(zero_copy_only=False), np.float64)


def to_rows(table: pa.Table) -> Rows:
    return dict(zip(table.column_names, map(to_values, table.columns), strict=True))
