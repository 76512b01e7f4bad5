"""The triangular factor R of [1 | X | y]. Since R'R equals that matrix's own cross-product,
R's few rows stand in for all of its rows, without squaring its condition number."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Bools, Floats

# A share of a column's length below which what is left of it is rounding.
# NIST's Filip has a real remainder of 5e-8.
NOISE = 1e-11
# A smaller matrix is factored in far less time than SciPy takes to load.
MANY_CELLS = 20_000
# LAPACK works on this many columns at a time.
PANEL = 32


@dataclass(frozen=True)
class Scaling:
    """A scaled column is (column - centre) × stretch. The stretch of a constant column is 0."""

    centres: Floats
    stretches: Floats

    def unscale(self, coef: Floats) -> Floats:
        """From coefficients of [1 | scaled X] to those of [1 | X], along the last axis."""
        slopes = coef[..., 1:] * self.stretches
        return np.concatenate([coef[..., :1] - slopes @ self.centres[:, None], slopes], axis=-1)


@dataclass(frozen=True, eq=False)
class Factor:
    """Each row of [1 | X | y] enters times the root of its sample weight."""

    r: Floats
    rows: int

    @property
    def weight(self) -> float:
        """The rows' total. Without sample weights, their number."""
        return float(self.r[0, 0] ** 2)

    @cached_property
    def means(self) -> Floats:
        """Of X's columns, then of y."""
        return np.asarray(self.r[0, 1:] / self.r[0, 0])

    @cached_property
    def squares(self) -> Floats:
        """Sums of squares about the means; zero where a column is constant."""
        about_mean = np.sum(self.r[1:, 1:] ** 2, axis=0)
        return np.where(about_mean > NOISE**2 * self.r[0, 1:] ** 2, about_mean, 0)

    @property
    def varies(self) -> Bools:
        return self.squares[:-1] > 0

    @cached_property
    def scales(self) -> Floats:
        """X's standard deviations, with 1 for a constant column."""
        return np.where(self.varies, np.sqrt(self.squares[:-1] / self.weight), 1)

    def scaling(self, standardize: bool = True) -> Scaling:
        if standardize:
            return Scaling(self.means[:-1], self.varies / self.scales)
        return Scaling(np.zeros(len(self.scales)), np.ones(len(self.scales)))

    def scaled(self, standardize: bool = True) -> tuple[Floats, Floats]:
        """Stand-ins for [1 | X, standardized or as it is] and for y."""
        x = self.r[:, :-1].copy()
        if standardize:
            x[0, 1:] = 0
            x[:, 1:] *= self.scaling().stretches
        return x, self.r[:, -1]

    def squared_error(self, coef: Floats) -> Floats:
        """Summed over the rows, for coefficients of [1 | X] along the last axis."""
        return np.asarray(np.sum((coef @ self.r[:, :-1].T - self.r[:, -1]) ** 2, axis=-1))


@dataclass(frozen=True, eq=False)
class PackedFactor:
    """A factor without the zeros below its diagonal, in as little as half the memory."""

    cells: Floats
    shape: tuple[int, int]
    rows: int

    @classmethod
    def of(cls, factor: Factor) -> "PackedFactor":
        height, width = factor.r.shape
        return cls(factor.r[~np.tri(height, width, -1, bool)], (height, width), factor.rows)

    def unpacked(self) -> Factor:
        r = np.zeros(self.shape)
        r[~np.tri(*self.shape, -1, bool)] = self.cells
        return Factor(r, self.rows)


def factor_of(rows: Floats) -> Factor:
    """By Householder's QR. `rows` is (n, p + 2)."""
    if rows.size < MANY_CELLS:
        return Factor(np.asarray(np.linalg.qr(rows, mode="r")), len(rows))
    # NumPy's copies more, and keeps other threads waiting unless there are over 500 columns.
    from scipy.linalg import lapack

    width = rows.shape[1]
    return Factor(np.triu(lapack.dgeqrf(rows, lwork=2 * PANEL * width)[0][:width]), len(rows))


def _stacked(factors: list[Factor]) -> Factor:
    if len(factors) == 1:
        return factors[0]
    r = factor_of(np.vstack([factor.r for factor in factors])).r
    return Factor(r, sum(factor.rows for factor in factors))


def _updated(square: Factor, other: Factor) -> Factor:
    """LAPACK's QR of one triangle above another spends nothing on their zeros."""
    from scipy.linalg import lapack

    r = lapack.dtpqrt(len(other.r), PANEL, square.r, other.r)[0]
    return Factor(r, square.rows + other.rows)


def merge(factors: Iterable[Factor]) -> Factor:
    """The factor of all their rows together. Large ones are taken in as they come."""
    waiting: list[Factor] = []
    for factor in factors:
        width = factor.r.shape[1]
        if waiting and width**2 >= MANY_CELLS and sum(len(f.r) for f in waiting) >= width:
            waiting = [_updated(_stacked(waiting), factor)]
        else:
            waiting.append(factor)
    return _stacked(waiting)
