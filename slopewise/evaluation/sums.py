"""Each model's errors, summed over some rows. Every score is made from these."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import Moments, moments_of
from ..dataset import Batch
from ..families import Family, Gaussian, feasible


@dataclass(frozen=True)
class RowErrors:
    """(models, rows), each times its row's sample weight."""

    squared: Floats
    absolute: Floats
    loss: Floats


def row_errors(family: Family, batch: Batch, predicted: Floats) -> RowErrors:
    error = predicted - batch.y
    squared, absolute = error**2, np.abs(error)
    loss = (
        squared
        if isinstance(family, Gaussian)
        else family.loss(batch.y, feasible(family.link, predicted))
    )
    if (weight := batch.sample_weight) is None:
        return RowErrors(squared, absolute, loss)
    return RowErrors(squared * weight, absolute * weight, loss * weight)


@dataclass(frozen=True)
class ErrorSums:
    """The arrays have one entry for each model."""

    target: Moments
    squared: Floats
    absolute: Floats
    loss: Floats

    def __add__(self, other: "ErrorSums") -> "ErrorSums":
        return ErrorSums(
            self.target + other.target,
            self.squared + other.squared,
            self.absolute + other.absolute,
            self.loss + other.loss,
        )

    def mean(self, sums: Floats) -> Floats:
        return sums / (self.target.weight or np.nan)


def summed(batch: Batch, errors: RowErrors) -> ErrorSums:
    totals = (each.sum(axis=1) for each in (errors.squared, errors.absolute, errors.loss))
    return ErrorSums(moments_of(batch.y, batch.sample_weight), *totals)
