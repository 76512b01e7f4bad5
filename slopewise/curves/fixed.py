"""Fixed effects are absorbed, as in a within estimator, so that their levels need no columns."""

import numpy as np

from ..core.arrays import Floats
from .basis import Singles
from .sample import TrainingSample

# In rows. Two fixed effects share a constant, so with no penalty they could not be factored.
LEAST_PENALTY = 1e-6


class FixedEffects:
    """Weighted least squares on the indicators of all their levels, with a faint `penalty`."""

    def __init__(self, sample: TrainingSample, weight: Floats, penalty: float) -> None:
        self.weight, self.penalty = weight, max(penalty, LEAST_PENALTY)
        self.codes = [sample.rows.values[axis.feature] for axis in sample.fixed]
        masses = [np.bincount(codes, weight)[codes] + self.penalty for codes in self.codes]
        self.edf = float(sum(np.sum(weight / mass) for mass in masses))
        # Leaving a row out would add this multiple of its residual to that residual.
        self.inflation = sum(weight / (mass - weight) for mass in masses)
        if self.codes:
            from scipy import sparse
            from scipy.sparse.linalg import splu

            ones, rows = np.ones(len(weight)), np.arange(len(weight))
            self.blocks = [sparse.csr_array((ones, (rows, codes))) for codes in self.codes]
            self.design = sparse.hstack(self.blocks, "csr")
            gram = self.design.T @ sparse.diags(weight) @ self.design
            self.factor = splu((gram + self.penalty * sparse.identity(gram.shape[0])).tocsc())

    def parts(self, x: Floats | Singles) -> list[Floats]:
        """What each fixed effect fits of `x`, which is (..., rows), about its mean."""
        if not self.codes:
            return []
        centred = x - np.average(x, -1, self.weight, keepdims=True)
        coef = self.factor.solve((centred * self.weight @ self.design).T).T
        starts = np.cumsum([0, *(block.shape[1] for block in self.blocks)])
        return [coef[..., start + codes] for start, codes in zip(starts, self.codes, strict=False)]
