"""Each model's errors, summed over some rows. Every score is made from these."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.statistics import Moments, moments_of
from ..dataset import Batch
from ..families import Family, Gaussian, feasible
from ..splitting.assign import BLOCKS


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


@dataclass(frozen=True)
class BlockSums:
    """Within each block, along the last axis. The errors have one row for each model."""

    squared: Floats
    loss: Floats
    rows: Ints
    weight: Floats

    def __add__(self, other: "BlockSums") -> "BlockSums":
        return BlockSums(
            self.squared + other.squared,
            self.loss + other.loss,
            self.rows + other.rows,
            self.weight + other.weight,
        )

    def filled(self) -> "BlockSums":
        """Without the blocks that have no rows."""
        at = self.rows > 0
        return BlockSums(self.squared[:, at], self.loss[:, at], self.rows[at], self.weight[at])


def summed_by_block(batch: Batch, errors: RowErrors) -> BlockSums:
    block = batch.block.astype(np.intp)

    def by_block(amounts: Floats) -> Floats:
        return np.array([np.bincount(block, each, BLOCKS) for each in amounts], float)

    squared = by_block(errors.squared)
    loss = squared if errors.loss is errors.squared else by_block(errors.loss)
    rows = np.bincount(block, minlength=BLOCKS)
    return BlockSums(squared, loss, rows, by_block(batch.weight[None])[0])
