"""A sample of one model's out-of-fold errors, and how to tell a pattern in them from noise."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch


@dataclass(frozen=True)
class Evidence:
    batch: Batch
    predicted: Floats

    @cached_property
    def error(self) -> Floats:
        """Above zero where the model is too low."""
        return self.batch.y - self.predicted

    @property
    def rmse(self) -> float:
        return float(np.average(self.error**2, weights=self.batch.weight) ** 0.5)

    @cached_property
    def exact(self) -> bool:
        """Whether the errors are rounding, in which no pattern means anything."""
        return bool(np.abs(self.error).max() <= 1e-7 * np.ptp(self.batch.y))

    def z(self, terms: Floats) -> float:
        """How many standard errors the sum of these per-row `terms` lies from zero.

        Copies, groups and neighbours in time share a block, which counts as one cluster.
        """
        by_block = np.bincount(self.batch.block, terms - terms.mean())
        return float(terms.sum() / np.sqrt(max(by_block @ by_block, terms @ terms) or np.inf))


def threshold(tries: int) -> float:
    """The z that noise passes in one run of twenty, with that many tries in a run."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tries, 1))
