"""The triangular factor R of [1 | X | y]. Since R'R equals that matrix's own cross-product,
R's few rows stand in for all of its rows, without squaring its condition number."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Bools, Floats

# A share of a column's length below which what is left of it is rounding.
# NIST's Filip has a real remainder of 5e-8.
NOISE = 1e-11


@dataclass(frozen=True, eq=False)
class Factor:
    r: Floats
    rows: int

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
        return np.where(self.varies, np.sqrt(self.squares[:-1] / self.rows), 1)

    def scaled(self) -> tuple[Floats, Floats]:
        """Stand-ins for [1 | standardized X] and for y."""
        x = self.r[:, :-1].copy()
        x[0, 1:] = 0
        x[:, 1:] *= self.varies / self.scales
        return x, self.r[:, -1]

    def unscale(self, weights: Floats) -> Floats:
        """From weights of [1 | standardized X] to weights of [1 | X], along the last axis."""
        slopes = weights[..., 1:] * self.varies / self.scales
        return np.concatenate([weights[..., :1] - slopes @ self.means[:-1, None], slopes], axis=-1)

    def squared_error(self, weights: Floats) -> Floats:
        """Summed over the rows, for weights of [1 | X] along the last axis."""
        return np.asarray(np.sum((weights @ self.r[:, :-1].T - self.r[:, -1]) ** 2, axis=-1))

    def r2(self, squared_error: ArrayLike) -> Floats:
        """NaN if y is constant. Rounded, so that predicting the mean scores exactly 0."""
        return np.asarray(
            np.round(1 - np.divide(squared_error, self.squares[-1] or np.nan), 13) + 0
        )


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
