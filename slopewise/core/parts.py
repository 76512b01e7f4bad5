"""One part of a typed table: to and from Parquet, and from Arrow to NumPy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .arrays import Floats, Labels, Rows

ROW, FOLD = "_row", "_fold"
DRAFT = ".arrow"
# About 10 MB of numbers. The size of a part never depends on the machine.
PART_CELLS = 1_300_000


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_dictionary(kind))


def write_part(path: Path, table: pa.Table) -> None:
    """Text columns may be plain or dictionary-encoded: both are stored as strings."""
    text = [column.name for column in table.schema if is_text(column.type)]
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        table,
        path,
        use_dictionary=text,
        # Ten passes read each part, and unpacking its numbers would double the time of each read.
        compression={name: "snappy" if name in text else "none" for name in table.column_names},
        write_statistics=False,
        store_schema=False,
    )


def write_draft(path: Path, table: pa.Table) -> None:
    """As it lies in memory, which is several times quicker to write and read than Parquet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """Text comes dictionary-encoded."""
    if path.suffix == DRAFT:
        with pa.memory_map(str(path)) as file:
            table = pa.ipc.open_file(file).read_all()
        return table if columns is None else table.select(list(dict.fromkeys(columns)))
    metadata = pq.read_metadata(path)
    text = [i for i, stored in enumerate(metadata.schema) if stored.physical_type == "BYTE_ARRAY"]
    with pq.ParquetFile(
        path, metadata=metadata, read_dictionary=text, memory_map=True, pre_buffer=False
    ) as file:
        table = file.read(columns, use_threads=False)
    # Parquet takes `a` to mean `a.b` too.
    return table if columns is None else table.select(list(dict.fromkeys(columns)))


def plain_text(table: pa.Table) -> pa.Table:
    """For a few rows that are kept: they would hold their part's whole dictionaries in memory."""
    columns = [c.cast(pa.string()) if is_text(c.type) else c for c in table.columns]
    return pa.table(columns, table.column_names)


def _whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(cells, pa.Array):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def to_numpy(cells: pa.Array | pa.ChunkedArray, missing: float = np.nan) -> NDArray[Any]:
    """Arrow's own conversion imports pandas, which takes longer than most stages' work."""
    cells = _whole(cells)
    dense = pa.Array.from_buffers(
        cells.type, len(cells), [None, cells.buffers()[1]], 0, cells.offset
    )
    values = np.from_dlpack(dense)
    if not cells.null_count:
        return values
    return np.where(np.from_dlpack(cells.is_valid().cast(pa.int8())), values, missing)


def from_numpy(values: NDArray[Any]) -> pa.Array:
    """Numbers with none missing, as `to_numpy` without pandas."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_values(cells: pa.Array | pa.ChunkedArray) -> Floats | Labels:
    cells = _whole(cells)
    if is_text(cells.type):
        coded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
        return Labels(to_numpy(coded.indices, -1), coded.dictionary.to_pylist())
    if pa.types.is_timestamp(cells.type):
        return np.asarray(to_numpy(cells.cast(pa.timestamp("ms")).cast(pa.int64())) / 1000)
    return np.asarray(to_numpy(cells), np.float64)


def to_rows(table: pa.Table) -> Rows:
    return dict(zip(table.column_names, map(to_values, table.columns), strict=True))
