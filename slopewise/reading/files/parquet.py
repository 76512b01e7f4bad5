"""Parquet files, whose cells are typed already."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...core.errors import UserError
from ..limits import check_width
from .header import Header, Request
from .source import Block, Source, block_rows


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UserError(
            f"{path.name} cannot be read as Parquet ({error}). Save it again."
        ) from None


def open_parquet(path: Path, request: Request) -> Source:
    with _opened(path) as file:
        written = file.schema_arrow.names
    check_width(len(written), path.name)

    def blocks() -> Iterator[Callable[[], Block]]:
        with _opened(path) as file:
            left = file.metadata.num_rows
            if not left:
                yield partial(Block, [pa.array([], pa.string())] * len(written), True)
            for batch in file.iter_batches(block_rows(len(written)), use_threads=False):
                left -= len(batch)
                yield partial(Block, batch.columns, left == 0)

    names = None if request.new_rows else request.names_for(len(written))
    return Source(Header(list(names or written), written, 0, []), blocks)
