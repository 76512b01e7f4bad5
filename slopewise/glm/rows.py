"""The design's rows in well-conditioned coordinates: held if they are few, else read anew."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset, join
from ..factors.columns import RUN_CELLS, chunks
from ..factors.factor import Factor
from ..linear.solve import LeastSquares
from ..model.design import Design

Output = TypeVar("Output")

# A design of up to 64 MB is built once and held.
HELD_CELLS = 8_000_000
# A larger one starts from the fit to a sample, if that has this many rows to a column.
START_CELLS, START_ROWS_PER_COLUMN = 2_000_000, 20
# A cross-product loses as many digits as its columns' variance inflation has. Past this the rows
# are whitened first, which takes twice as long as the cross-product itself.
MOST_INFLATION = 1e3


@dataclass(frozen=True)
class Coordinates:
    """The kept columns of [1 | X], centred, or else times R⁻¹. `theta` are their coefficients."""

    design: Design
    kept: list[int]
    centres: Floats
    # From centred columns to orthonormal ones.
    whitening: Floats | None
    # From theta to the coefficients of [1 | X], and back.
    to_coef: Floats
    to_theta: Floats

    def matrix(self, batch: Batch) -> Floats:
        """(kept, rows)."""
        x = np.empty((self.design.width + 1, len(batch)))
        x[0] = 1
        self.design.matrix(batch.values, x[1:])
        x = x if len(self.kept) == len(x) else x[self.kept]
        x -= self.centres[:, None]
        return x if self.whitening is None else self.whitening.T @ x

    def basis(self, columns: list[int], factor: Factor) -> Floats:
        """Directions of theta that move only these columns' coefficients, and are orthonormal
        over the factor's rows."""
        r = np.linalg.qr(factor.r[:, columns], mode="r")
        return np.asarray(self.to_theta[:, columns] @ np.linalg.inv(r))


def coordinates_of(design: Design, whole: Factor, solution: LeastSquares) -> Coordinates:
    kept, rank = solution.kept, len(solution.kept)
    centres = np.array([0, *whole.means[:-1]])[kept]
    forward, back = np.eye(rank), np.eye(rank)
    forward[0] -= centres
    back[0] += centres
    inflation = np.sum(solution.inverse**2, axis=1) * np.array([0, *whole.squares[:-1]])[kept]
    whitening = None
    if inflation.max() > MOST_INFLATION:
        centred = solution.r.copy()
        centred[0, 1:] = 0
        whitening = np.asarray(np.linalg.inv(centred), float)
        forward, back = forward @ whitening, centred @ back
    to_coef, to_theta = np.zeros((design.width + 1, rank)), np.zeros((rank, design.width + 1))
    to_coef[kept], to_theta[:, kept] = forward, back
    return Coordinates(design, kept, centres, whitening, to_coef, to_theta)


class DesignChunk(NamedTuple):
    """Rows of one fold, and their columns."""

    fold: int
    rows: Batch
    x: Floats

    def eta(self, theta: Floats) -> Floats:
        eta = theta @ self.x
        return eta if self.rows.offset is None else eta + self.rows.offset


def _chunks(coordinates: Coordinates, batch: Batch) -> Iterator[DesignChunk]:
    # A row of no weight could still overflow.
    for fold, rows in batch.where(batch.weight > 0).by_fold():
        for some in chunks(coordinates.design, rows, RUN_CELLS):
            yield DesignChunk(fold, some, coordinates.matrix(some))


def _on_batch(
    coordinates: Coordinates, work: Callable[[Iterable[DesignChunk]], Output], batch: Batch
) -> Output:
    return work(_chunks(coordinates, batch))


@dataclass(frozen=True)
class DesignRows:
    data: Dataset
    coordinates: Coordinates
    held: list[DesignChunk] | None

    def map(self, work: Callable[[Iterable[DesignChunk]], Output]) -> Iterator[Output]:
        if self.held is not None:
            return iter([work(self.held)])
        return self.data.map(partial(_on_batch, self.coordinates, work), "Reweighting")

    def sample(self) -> "DesignRows | None":
        """None where a start from a sample would save nothing."""
        columns = len(self.coordinates.kept)
        size = START_CELLS // columns
        if self.held is not None or size < START_ROWS_PER_COLUMN * columns:
            return None
        held = list(_chunks(self.coordinates, self.data.sample(size)))
        return DesignRows(self.data, self.coordinates, held)


def design_rows(data: Dataset, coordinates: Coordinates) -> DesignRows:
    few = data.rows * len(coordinates.kept) <= HELD_CELLS
    held = list(_chunks(coordinates, join(data.batches()))) if few else None
    return DesignRows(data, coordinates, held)
