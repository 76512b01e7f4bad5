"""Group cells by shape: their text with every digit turned to 0.

A million prices have a dozen shapes, such as `$000,000`. Each shape is parsed once in Python, and
then tells NumPy where the digits of all its cells are.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...core.arrays import Ints

Bytes = NDArray[np.uint8]
Form = TypeVar("Form")

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# No number or date is longer.
LONGEST_VALUE = 64
# Hashes and addresses have a shape each. Numbers and dates never have so many.
_MOST_SHAPES = 2_000


def shape_of(cell: str) -> str:
    return cell.encode(errors="replace").translate(_ZEROS).decode()


def buffers(text: pa.Array) -> tuple[Ints, Bytes]:
    """Where each cell starts, with the end of the last, and the bytes that these index."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return starts, np.frombuffer(data if data is not None and data.size else b"\0", np.uint8)


def strings(starts: Ints, data: object) -> pa.Array:
    offsets = pa.py_buffer(starts.astype(np.int32))
    return pa.StringArray.from_buffers(len(starts) - 1, offsets, pa.py_buffer(data))


def places(found: re.Match[str], group: str) -> range:
    """The bytes that a group of a shape's match covers."""
    start, end = found.span(group) if found[group] else (0, 0)
    return range(len(found.string[:start].encode()), len(found.string[:end].encode()))


def digits_at(cells: Bytes, at: range) -> Ints:
    """The whole number that these bytes of each cell spell."""
    return (cells[:, at.start : at.stop] - ord("0")) @ 10 ** np.arange(len(at) - 1, -1, -1)


def by_shape(
    text: pa.Array, parse: Callable[[str], Form | None]
) -> Iterator[tuple[Form, Ints, Bytes]]:
    """For each shape that `parse` knows: its form, its cells' places and their (cells, bytes)."""
    starts, data = buffers(text)
    shaped = strings(starts, data.tobytes().translate(_ZEROS)).dictionary_encode()
    shapes, codes = shaped.dictionary, shaped.indices.to_numpy()
    lengths = np.diff(buffers(shapes)[0])
    digits = pc.match_substring(shapes, "0").to_numpy(zero_copy_only=False)
    likely = np.flatnonzero(digits & (lengths <= LONGEST_VALUE))
    if len(likely) > _MOST_SHAPES:
        likely = likely[np.argsort(-np.bincount(codes)[likely], kind="stable")[:_MOST_SHAPES]]
    forms = zip(likely.tolist(), map(parse, shapes.take(likely).to_pylist()), strict=True)
    if known := [(code, form) for code, form in forms if form is not None]:
        order = np.argsort(codes.astype(np.min_scalar_type(len(shapes))), kind="stable")
        ends = np.cumsum(np.bincount(codes + 1))
        for code, form in known:
            cells = order[ends[code] : ends[code + 1]]
            # Every run of so many bytes, as a view.
            size = (len(data) - lengths[code] + 1, lengths[code])
            windows: Bytes = np.ndarray(size, np.uint8, data, strides=(1, 1))
            yield form, cells, windows[starts[cells]]
