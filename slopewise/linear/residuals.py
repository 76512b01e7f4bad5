"""Least squares' one pass over rows: refinement, robust errors and influence."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Floats, Ints, sampled
from ..dataset import Batch, Dataset, join
from ..factors.columns import RUN_CELLS, by_level, chunks, few_in_use, weighted
from ..factors.triangular import lower_times
from .solve import LeastSquares

# The rows whose leverage is kept for a plot, and the most influential ones that join them.
INFLUENCE_ROWS, MOST_INFLUENTIAL = 1200, 5


@dataclass
class ResidualSums:
    """Over rows, with q a row of X R⁻¹, h = q'q its leverage and e its residual."""

    # X'e, zero for the exact solution: what is left of it corrects the coefficients.
    # In two rows, an exact part and a small remainder, that add up to it.
    gradient: Floats
    squared_error: float
    # Σ qq' (e / (1 - h))², and the same without e over rows of leverage 1.
    meat: Floats
    lone: Floats
    nonzero: Floats
    # Row number, h, e and e²h / (1 - h)² of the sample's and the most influential rows.
    points: Floats
    sample: Batch

    def add(self, other: "ResidualSums") -> "ResidualSums":
        self.gradient += other.gradient
        self.squared_error += other.squared_error
        self.meat += other.meat
        self.lone += other.lone
        self.nonzero += other.nonzero
        self.points = np.hstack([self.points, other.points])
        self.sample = join([self.sample, other.sample])
        return self


def _residuals(data: Dataset, chunk: Batch, solution: LeastSquares) -> tuple[Floats, Floats]:
    """The kept columns, transposed, and the residuals."""
    rows = weighted(data, chunk)
    x = rows[:-1] if len(solution.kept) == len(rows) - 1 else rows[solution.kept]
    return x, rows[-1] - solution.coef[solution.kept] @ x


def _leading_bits(values: Floats, length: Floats | float) -> Floats:
    """Rounded so coarsely that two such vectors, of these lengths, have an exact dot product."""
    shift = np.ldexp(1.5, np.frexp(length)[1] + 27)
    coarse = values + shift
    coarse -= shift
    return np.asarray(coarse)


def _gradient(x: Floats, error: Floats, lengths: Floats, error_length: float) -> list[Floats]:
    """X'e is a sum that cancels; in plain floats, its rounding would be all that is left."""
    coarse_x = _leading_bits(x, lengths[:, None])
    coarse_error = _leading_bits(error, error_length)
    # Unlike `@`, np.dot lets other threads run however small its result is.
    exact = np.dot(coarse_x, coarse_error)
    coarse_x -= x
    return [exact, np.dot(x, error - coarse_error) - np.dot(coarse_x, coarse_error)]


def _products(q: Floats, axes: Floats | None) -> Floats:
    """Σ qq', where q's coordinates are along `axes`, if there are any."""
    products = np.dot(q, q.T)
    return np.asarray(products if axes is None else axes @ products @ axes.T)


def _sum_batch(data: Dataset, solution: LeastSquares, batch: Batch) -> ResidualSums:
    rank, share = len(solution.kept), INFLUENCE_ROWS / data.rows
    chosen = sampled(batch.row, share)
    zeros = partial(np.zeros, (rank, rank))
    sums = ResidualSums(
        np.zeros((2, rank)), 0, zeros(), zeros(), np.zeros(rank), zeros(), batch.take(chosen)
    )
    points = []
    for chunk in chunks(data.design, by_level(data.design, batch), RUN_CELLS):
        x, error = _residuals(data, chunk, solution)
        used: Ints = np.arange(rank)
        if (few := few_in_use(x)) is None:
            axes, q = None, lower_times(solution.inverse.T, x)
        else:
            # These rows span only a few directions, so q needs only as many coordinates.
            used, x, (axes, to_q) = few, x[few], np.linalg.qr(solution.inverse.T[:, few])
            q = to_q @ x
        leverage = np.einsum("ij,ij->j", q, q)
        lone = leverage > 1 - 1e-8
        left_out = error / np.where(lone, np.inf, 1 - leverage)
        lengths = solution.lengths[used], solution.residual_length
        sums.gradient[:, used] += _gradient(x, error, *lengths)
        sums.squared_error += float(error @ error)
        sums.nonzero[used] += (x != 0).view(np.uint8).sum(axis=1, dtype=np.uint32)
        if lone.any():
            sums.lone += _products(q[:, lone], axes)
        q *= left_out
        sums.meat += _products(q, axes)
        points.append([chunk.row, leverage, error, left_out**2 * leverage])
    found = np.hstack(points)
    heaviest = np.argpartition(-found[3], min(MOST_INFLUENTIAL, len(batch) - 1))
    shown = np.union1d(sampled(found[0], share), heaviest[:MOST_INFLUENTIAL])
    # Back in the batch's order.
    sums.points = found[:, shown[np.argsort(found[0, shown])]]
    return sums


def sum_residuals(data: Dataset, solution: LeastSquares) -> ResidualSums:
    results = data.map(partial(_sum_batch, data, solution), "Measuring residuals")
    total = next(results)
    for sums in results:
        total.add(sums)
    return total


def scores_of(data: Dataset, solution: LeastSquares, chunk: Batch) -> Floats:
    """(kept, rows): each row's part of X'e."""
    x, error = _residuals(data, chunk, solution)
    return x * error
