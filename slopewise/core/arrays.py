"""Typed rows in memory."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator

# In a stage's JSON file an array is a list, which the validator turns back.
Floats = Annotated[NDArray[np.float64], PlainValidator(partial(np.asarray, dtype=np.float64))]
Ints = Annotated[NDArray[np.integer[Any]], PlainValidator(partial(np.asarray, dtype=np.intp))]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Labels:
    """A column of text: each row's place in `names`, or -1 where it is missing."""

    codes: Ints
    names: list[str]


# Numbers, and dates as seconds since 1970, are floats with NaN where they are missing.
Rows = dict[str, Floats | Labels]


def sampled(row: Ints, share: float | Floats) -> Ints:
    """Which of these row numbers are in a sample of that `share`, however the rows are parted.

    Multiples of the golden ratio spread evenly and fall in step with no cycle in the data.
    """
    turns = row * 0.6180339887498949
    # Ten times as fast as `% 1`.
    return np.flatnonzero(turns - np.floor(turns) < share)


def spaced(length: int, about: int) -> Ints:
    """`about` so many places among `length`, or all. A stride could skip part of a cycle."""
    return sampled(np.arange(length), about / length)
