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

    def around(self, predicted: Floats) -> tuple[Floats, Floats]:
        return (
            predicted - np.interp(predicted, self.at, self.below),
            predicted + np.interp(predicted, self.at, self.above),
        )
