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


def factor_of(rows: Floats) -> Factor:
    """`rows` is (n, p + 2)."""
    return Factor(np.asarray(np.linalg.qr(rows, mode="r")), len(rows))


def merge(factors: Iterable[Factor]) -> Factor:
    """The factor of all their rows together."""
    first, *others = factors
    if not others:
        return first
    stacked = np.vstack([first.r, *(other.r for other in others)])
    return Factor(factor_of(stacked).r, first.rows + sum(other.rows for other in others))
