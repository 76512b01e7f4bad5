"""Triangular matrices. SciPy's routines for them would keep other threads waiting."""

import numpy as np

from ..core.arrays import Floats

# A larger matrix is inverted by halves, so that the work is in products, which are fastest.
SMALL_MATRIX = 32
# A product takes so many of a triangle's rows at a time: fewer would slow BLAS down.
STRIP_ROWS = 64


def lower_inverse(factor: Floats) -> Floats:
    """Of a lower triangular matrix."""
    if len(factor) <= SMALL_MATRIX:
        return np.asarray(np.linalg.inv(factor), float)
    half, inverse = len(factor) // 2, np.zeros(factor.shape)
    inverse[:half, :half] = top = lower_inverse(factor[:half, :half])
    inverse[half:, half:] = bottom = lower_inverse(factor[half:, half:])
    inverse[half:, :half] = -bottom @ factor[half:, :half] @ top
    return inverse


def lower_times(lower: Floats, columns: Floats) -> Floats:
    """lower @ columns, with little spent on the zeros above the diagonal."""
    product = np.empty(columns.shape)
    for start in range(0, len(lower), STRIP_ROWS):
        end = start + STRIP_ROWS
        np.matmul(lower[start:end, :end], columns[:end], out=product[start:end])
    return product
