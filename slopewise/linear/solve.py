"""Minimise ‖y - X coef‖² exactly from a factor, leaving out columns that add nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..factors.factor import NOISE, Factor

# A column of which this share is left after the earlier ones is clearly its own.
CLEAR_REMAINDER = 1e-5
# A small difference of large columns (end - start) inherits this share of them as rounding.
INHERITED_NOISE = 1e-14


@dataclass(frozen=True)
class LeastSquares:
    # Of [1 | X], with 0 for a redundant column.
    coef: Floats
    kept: list[int]
    # The triangular factor of the kept columns.
    r: Floats
    # Beside it, the columns left out and then y.
    rest: Floats
    # The lengths of the kept columns, and of the residuals.
    lengths: Floats
    residual_length: float

    @property
    def left_out(self) -> list[int]:
        return sorted(set(range(len(self.coef))) - set(self.kept))

    @cached_property
    def inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.r), float)


def _is_redundant(r: Floats, kept: list[int], column: int, lengths: Floats) -> bool:
    rank = len(kept)
    left = np.linalg.norm(r[rank : column + 1, column])
    if not NOISE * lengths[column] < left < CLEAR_REMAINDER * lengths[column]:
        return bool(left <= NOISE * lengths[column])
    recipe = np.linalg.solve(np.triu(r[:rank, kept]), r[:rank, column])
    return bool(left <= INHERITED_NOISE * np.abs(recipe) @ lengths[kept])


def solve(factor: Factor) -> LeastSquares:
    """Of columns that depend on each other, the earlier ones stay."""
    r = factor.r.copy()
    lengths = np.linalg.norm(r, axis=0)
    kept: list[int] = []
    for column in range(r.shape[1] - 1):
        if _is_redundant(r, kept, column, lengths):
            r[len(kept) :, column] = 0
            continue
        # Each column left out puts one more entry below the diagonal: reflect them away.
        below = r[len(kept) : column + 1, column:]
        if len(below) > 1:
            normal = below[:, 0].copy()
            normal[0] += np.copysign(np.linalg.norm(normal), normal[0])
            below -= np.outer(normal, 2 / (normal @ normal) * (normal @ below))
        kept.append(column)
    triangle = np.triu(r[: len(kept), kept])
    coef = np.zeros(r.shape[1] - 1)
    coef[kept] = np.linalg.solve(triangle, r[: len(kept), -1])
    rest, left = np.delete(r[: len(kept)], kept, axis=1), np.linalg.norm(r[len(kept) :, -1])
    return LeastSquares(coef, kept, triangle, rest, lengths[kept], float(left))
