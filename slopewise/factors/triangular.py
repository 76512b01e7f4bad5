"""The inverse of a triangular matrix."""

import numpy as np

from ..core.arrays import Floats

# A larger matrix is inverted by halves, so that the work is in products, which are fastest.
SMALL_MATRIX = 32


def lower_inverse(factor: Floats) -> Floats:
    """Of a lower triangular matrix. SciPy's would keep other threads waiting."""
    if len(factor) <= SMALL_MATRIX:
        return np.asarray(np.linalg.inv(factor), float)
    half, inverse = len(factor) // 2, np.zeros(factor.shape)
    inverse[:half, :half] = top = lower_inverse(factor[:half, :half])
    inverse[half:, half:] = bottom = lower_inverse(factor[half:, half:])
    inverse[half:, :half] = -bottom @ factor[half:, :half] @ top
    return inverse
