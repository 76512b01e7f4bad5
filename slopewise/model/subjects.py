"""The subjects that a model has seen, and its interval for any other."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Rows
from .band import Band
from .features import Category


@dataclass(frozen=True)
class Subjects:
    known: Category
    band: Band

    def widened(
        self, rows: Rows, predicted: Floats, lower: Floats, upper: Floats
    ) -> tuple[Floats, Floats]:
        """The bounds, with the wider ones for a row whose subject is new or is not given."""
        unseen = self.known.column not in rows or self.known.read(rows) == len(self.known.levels)
        low, high = self.band.around(predicted)
        low, high = np.minimum(low, lower), np.maximum(high, upper)
        return np.where(unseen, low, lower), np.where(unseen, high, upper)
