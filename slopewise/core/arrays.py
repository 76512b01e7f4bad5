"""Typed rows in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


@dataclass(frozen=True)
class Labels:
    """A column of text: each row's place in `names`, or -1 where it is missing."""

    codes: Ints
    names: list[str]


# Numbers, and dates as seconds since 1970, are floats with NaN where they are missing.
Rows = dict[str, Floats | Labels]


def sampled(row: Ints, share: float) -> Ints:
    """Which of these row numbers are in a sample of that `share`, however the rows are parted.

    Multiples of the golden ratio spread evenly and fall in step with no cycle in the data.
    """
    return np.flatnonzero(row * 0.6180339887498949 % 1 < share)
