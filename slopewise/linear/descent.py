"""Gradient descent, by hand: minimise  (1 / 2m) Σ (y - x·coef)²  by steps against its gradient."""

import numpy as np

from ..core.arrays import Floats

# A loss of this many times the first is far enough up for the curve to show it, and short of
# overflow.
RUNAWAY = 1e9


def descend(x: Floats, y: Floats, rows: float, rate: float, epochs: int) -> tuple[Floats, Floats]:
    """Return the coefficients, and the mean squared error before each step.

    `x` is a column of ones beside the scaled features. It and `y` may be the training rows
    themselves or their few-row factor, which gives the same errors and the same steps.
    """
    coef = np.zeros(x.shape[1])
    losses: list[float] = []
    for _ in range(epochs):
        error = x @ coef - y
        losses.append(float(error @ error) / rows)
        if runaway(losses):
            break
        coef -= rate * (x.T @ error) / rows
    return coef, np.array(losses)


def runaway(losses: list[float]) -> bool:
    return not losses[-1] <= RUNAWAY * losses[0]


def curvature(x: Floats, rows: float) -> float:
    """The largest eigenvalue of X'X / m. Descent converges at any rate below 2 over this."""
    # XX' has the same one, and a factor has no more rows than columns.
    return float(np.linalg.eigvalsh(x @ x.T / rows)[-1])
