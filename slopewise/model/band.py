"""A prediction interval whose width follows the prediction."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats


@dataclass(frozen=True)
class Band:
    """How far the interval reaches `below` and `above` a prediction `at` each of a few values."""

    coverage: float
    at: list[float]
    below: list[float]
    above: list[float]
    # The least value that the target can take.
    floor: float | None = None
    # The interval of any prediction up to this one reaches down to the floor.
    floored_up_to: float | None = None

    def around(self, predicted: Floats, spread: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """`spread` is the model's: 1, except in a series."""
        lower = predicted - spread * np.interp(predicted, self.at, self.below)
        upper = predicted + spread * np.interp(predicted, self.at, self.above)
        if self.floor is None:
            return lower, upper
        if self.floored_up_to is not None:
            lower = np.where(predicted <= self.floored_up_to, self.floor, lower)
        return np.maximum(lower, self.floor), np.maximum(upper, self.floor)


def bounds(
    band: Band | None, predicted: Floats, spread: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """A probability has no band, and its bounds are NaN."""
    empty = np.full(len(predicted), np.nan)
    return band.around(predicted, spread) if band else (empty, empty)
