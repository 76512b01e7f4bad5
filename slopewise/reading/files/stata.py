"""Stata's .dta files, read by pandas. A code that has a label is read as its label."""

import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.errors import UserError
from .header import Request
from .source import Source, as_blocks, block_rows, stored_header


def _frames(path: Path, rows: int) -> Iterator[Any]:
    import pandas as pd

    try:
        with pd.read_stata(path, chunksize=rows, compression=None) as reader:
            while True:
                with warnings.catch_warnings():
                    # That chunks may have different categories, which are matched by name here.
                    warnings.simplefilter("ignore")
                    frame = next(reader, None)
                if frame is None:
                    return
                yield frame
    except (ValueError, KeyError, struct.error) as error:
        raise UserError(
            f"{path.name} cannot be read as a Stata file ({' '.join(str(error).split())[:200]}). "
            "Save it again, or as CSV with Stata's `export delimited`."
        ) from None


def open_stata(path: Path, request: Request) -> Source:
    from ..frame import to_array

    first = next(_frames(path, 1), None)
    header = stored_header([] if first is None else list(first.columns), request, path.name)
    width = len(header.cells)

    def batches() -> Iterator[list[Any]]:
        for frame in _frames(path, block_rows(width)):
            yield [to_array(column) for _, column in frame.items()]

    return Source(header, lambda: as_blocks(batches(), width))
