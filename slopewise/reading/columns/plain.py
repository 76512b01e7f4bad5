"""Numbers as machines write them, which Arrow reads at full speed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Bools, Floats
from .shapes import Bytes, buffers

PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_PROBE = 32


def flags(found: pa.Array) -> Bools:
    known = found.fill_null(False) if found.null_count else found
    return np.asarray(known.to_numpy(zero_copy_only=False))


def only(text: pa.Array, keep: Bools) -> pa.Array:
    """`text`, null where it is not to be kept. The bytes are shared, not copied."""
    starts, data = buffers(text)
    valid = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return pa.StringArray.from_buffers(len(text), pa.py_buffer(starts), pa.py_buffer(data), valid)


def _is_digit(byte: Bytes) -> Bools:
    # Bytes are unsigned, so those below "0" wrap around.
    return byte - ord("0") < 10


def _cast(text: pa.Array) -> Floats | None:
    try:
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def _cast_around_words(text: pa.Array) -> Floats | None:
    starts, data = buffers(text)
    last = data[starts[1:] - 1]
    numeric = _is_digit(last) | (last == ord("."))
    numeric &= np.diff(starts) > (last == ord("."))
    if 2 * numeric.sum() < len(text) - text.null_count:
        return None
    return _cast(only(text, numeric & flags(text.is_valid())))


def mostly_plain(text: pa.Array) -> tuple[pa.Array, Floats] | None:
    """The text without padding and its numbers, unless it takes more than skipping a few words."""
    # A cast that fails is slow, so the first cells are tried alone.
    head = text.slice(0, _PROBE)
    if _cast(head) is not None and (numbers := _cast(text)) is not None:
        return text, numbers
    if _cast_around_words(pc.ascii_trim_whitespace(head)) is None:
        return None
    text = pc.ascii_trim_whitespace(text)
    numbers = _cast_around_words(text)
    return None if numbers is None else (text, numbers)


def plain_numbers(text: pa.Array) -> Floats:
    """NaN for every cell that is not a plain number."""
    plain = only(text, flags(pc.match_substring_regex(text, PLAIN_NUMBER)))
    return np.array(plain.cast(pa.float64()).to_numpy(zero_copy_only=False))


def doubtful_points(text: pa.Array, numbers: Floats) -> Bools:
    """Cells like 1.234, whose point may separate thousands."""
    starts, data = buffers(text)
    size, length = np.abs(numbers), np.diff(starts)
    before, point, after = (data.take(starts[1:] - back, mode="clip") for back in (5, 4, 2))
    # The digit after the point rules out 1.2e5.
    no_exponent = data.take(starts[1:] - 3, mode="clip") <= ord("9")
    digits = _is_digit(before) & _is_digit(after) & no_exponent
    return np.asarray((point == ord(".")) & digits & (length >= 5) & (size >= 1) & (size < 1000))
