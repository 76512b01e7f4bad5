"""Parquet files, whose cells are typed already."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...core.errors import UserError
from ...core.findings import Finding
from ..limits import check_expansion
from .header import Request
from .source import Source, as_blocks, block_rows, stored_header

# The most text in one block. A column that takes no more in a row group is read as a dictionary,
# because one long string that is stored once may stand in every row.
_BLOCK_BYTES = 1 << 25


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, **options) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UserError(
            f"{path.name} cannot be read as Parquet ({error}). Save it again."
        ) from None


def _index(schema: pa.Schema) -> set[str]:
    """The columns in which pandas stored an index that has no name."""
    stored = (schema.pandas_metadata or {}).get("index_columns", ())
    return {name for name in map(str, stored) if re.fullmatch(r"__index_level_\d+__", name)}


def _frequency(field: pa.Field) -> str | None:
    """Of a column of pandas' periods. Arrow knows their type only once pandas has told it."""
    marks = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return str(field.type.freq)
    if marks.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(marks[b"ARROW:extension:metadata"])["freq"])
    return None


def _start_times(ordinals: pa.Array, frequency: str) -> pa.Array:
    import pandas as pd

    known = ordinals.fill_null(np.iinfo(np.int64).min).to_numpy()
    periods = pd.arrays.PeriodArray(known, dtype=pd.PeriodDtype(frequency))
    return pa.array(periods.start_time, from_pandas=True)


def _sizes(metadata: Any) -> tuple[list[int], int]:
    """The text columns to read as dictionaries, and how many rows make a block."""
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    text = [at for at, each in enumerate(metadata.schema) if each.physical_type == "BYTE_ARRAY"]
    stored = [[group.column(at).total_uncompressed_size for at in text] for group in groups]
    small = [at for n, at in enumerate(text) if all(size[n] <= _BLOCK_BYTES for size in stored)]
    per_row = (sum(size) / max(g.num_rows, 1) for size, g in zip(stored, groups, strict=True))
    rows = _BLOCK_BYTES / max([1, *per_row])
    flat = [at for at in small if not metadata.schema.column(at).max_repetition_level]
    return flat, max(1, min(int(rows), block_rows(metadata.num_columns)))


def _text_bytes(batch: pa.RecordBatch) -> int:
    """How much its dictionaries of text take once they are spelled out in each row."""
    coded = (cells for cells in batch.columns if pa.types.is_dictionary(cells.type))
    return sum(
        pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
        for cells in coded
        if not pa.types.is_primitive(cells.type.value_type)
    )


def _batches(path: Path, request: Request, metadata: Any) -> Iterator[pa.RecordBatch]:
    coded, rows = _sizes(metadata)
    # In nanoseconds, which Arrow takes by default, 9999-12-31 wraps around to 1816.
    unit = "us" if request.decoded else None
    seen, text, size = 0, 0, path.stat().st_size
    with _opened(path, read_dictionary=coded, coerce_int96_timestamp_unit=unit) as file:
        for batch in file.iter_batches(rows, use_threads=False):
            seen, text = seen + len(batch), text + (own := _text_bytes(batch))
            check_expansion(text * metadata.num_rows // max(seen, 1), size, path.name)
            step = max(1, -(-len(batch) // (1 + own // _BLOCK_BYTES)))
            yield from (batch.slice(start, step) for start in range(0, len(batch), step))


def open_parquet(path: Path, request: Request) -> Source:
    with _opened(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    # New rows keep all their cells.
    whole = request.new_rows or request.names_for(len(schema)) is not None
    index = set() if whole else _index(schema) - set(request.wanted)
    kept = [(at, field) for at, field in enumerate(schema) if field.name not in index]
    header = stored_header([field.name for _, field in kept], request, path.name)

    def cells(column: pa.Array, field: pa.Field) -> pa.Array:
        if frequency := _frequency(field):
            ordinals = getattr(column, "storage", column)
            return _start_times(ordinals, frequency) if request.decoded else ordinals
        return column

    def batches() -> Iterator[list[pa.Array]]:
        for batch in _batches(path, request, metadata):
            yield [cells(batch.column(at), field) for at, field in kept]

    message = f"{path.name}: the index that pandas stored is left out. Name it to keep it."
    notes = [Finding("layout", "note", [], message)] if index else []
    return Source(header, lambda: as_blocks(batches(), len(kept)), notes=notes)
