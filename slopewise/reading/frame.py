"""A pandas frame as a table to read. No other module of reading imports pandas."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .files.header import Header, Request
from .files.source import Block, Source, array_of, block_rows
from .limits import check_width


def label_text(label: Hashable) -> str:
    """A column's label as a header's cell. The levels of a MultiIndex are joined."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def to_array(column: "pd.Series[Any]") -> pa.Array:
    """The same cells for any number of rows, with null for whatever pandas calls missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return to_array(column.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if isinstance(column.dtype, pd.PeriodDtype):
        # Arrow would give their ordinals.
        return to_array(column.dt.start_time)
    try:
        # Arrow takes several times as long to look a Series over.
        values = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        cells = None
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    # Among Python objects Arrow takes the first one's type for all, and so may cut a time off.
    guessed = column.dtype == object and cells is not None and cells.type != pa.string()
    if cells is None or guessed or isinstance(cells.type, pa.BaseExtensionType):
        objects = column.to_numpy(object)
        return array_of(np.where(pd.isna(objects), np.array(None), objects).tolist())
    return cells


def categorical_columns(frame: pd.DataFrame) -> list[str]:
    kinds = frame.dtypes.items()
    return [label_text(name) for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]


def open_frame(frame: pd.DataFrame, request: Request) -> Source:
    """The index is left out."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"Expected a pandas DataFrame, found {type(frame).__name__}.")
    written = [label_text(label) for label in frame.columns]
    check_width(len(written), "The frame")
    columns = [to_array(column) for _, column in frame.items()]
    step = block_rows(len(written))

    def blocks() -> Iterator[Callable[[], Block]]:
        for start in range(0, max(len(frame), 1), step):
            rows = [cells.slice(start, step) for cells in columns]
            yield partial(Block, rows, start + step >= len(frame))

    return Source(Header(list(request.names_for(len(written)) or written), written, 0, []), blocks)
