"""Kernel ridge with a length scale for each input.

The scales and the penalty maximise a Gaussian process's marginal likelihood on a few rows. The
coefficients then minimise  Σ w (z - k(x, centres) coef)² + penalty × coef' K coef.
"""

import numpy as np
from scipy import linalg, optimize

from ..core.arrays import Floats
from ..model.remainder import RUN, Kernel, matern, scaled_distances

# Time grows with the cube of the first two, and with the third times the square of the centres.
TUNING_ROWS, MOST_CENTRES, MOST_KERNEL_ROWS = 700, 1500, 10_000
TUNING_STEPS = 25
# The prior standard deviation of the log length scales about their mean.
SCALE_SPREAD = 1.5
LOG_SCALE_BOUNDS, LOG_PENALTY_BOUNDS = (-7, 3), (-9, 4)


def _cost(logs: Floats, x: Floats, z: Floats) -> tuple[float, Floats]:
    """Minus the log posterior, and its gradient. `logs` are of the scales, then of the penalty."""
    scaled, penalty = x * np.exp(logs[:-1]), np.exp(logs[-1])
    distances = scaled_distances(scaled, scaled)
    decay = np.exp(-distances)
    root = linalg.cholesky((1 + distances) * decay + penalty * np.eye(len(z)), lower=True)
    lower = linalg.lapack.dpotri(root, lower=True)[0]
    inverse = lower + np.tril(lower, -1).T
    solved = inverse @ z
    variance = z @ solved / len(z)
    # Twice the cost's derivative in the covariance.
    slope = inverse - np.outer(solved, solved) / variance
    decayed = slope * decay
    by_scale = 3 * (np.sum(scaled * (decayed @ scaled), axis=0) - decayed.sum(axis=1) @ scaled**2)
    apart = (logs[:-1] - logs[:-1].mean()) / SCALE_SPREAD
    cost = len(z) / 2 * np.log(variance) + np.log(root.diagonal()).sum() + apart @ apart / 2
    return cost, np.append(by_scale + apart / SCALE_SPREAD, np.trace(slope) * penalty / 2)


def _tuned(x: Floats, z: Floats) -> tuple[Floats, float]:
    # Equal rows would pass for proof that there is no noise.
    rows = np.sort(np.unique(x[: 2 * TUNING_ROWS], axis=0, return_index=True)[1])[:TUNING_ROWS]
    logs = np.append(np.full(x.shape[1], -np.log(2 * x.shape[1]) / 2), -1)
    if z[rows].any():
        logs = optimize.minimize(
            _cost,
            logs,
            (x[rows], z[rows] / np.abs(z[rows]).max()),
            "L-BFGS-B",
            jac=True,
            bounds=[LOG_SCALE_BOUNDS] * x.shape[1] + [LOG_PENALTY_BOUNDS],
            options={"maxfun": TUNING_STEPS},
        ).x
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))


def fit_kernel(x: Floats, z: Floats, weight: Floats, centres: Floats) -> Kernel:
    """The rows come in a random order, and `centres` are the first of them."""
    scales, penalty = _tuned(x, z)
    x, centres = x[:MOST_KERNEL_ROWS] * scales, centres * scales
    between = matern(centres, centres)
    if len(x) == len(centres):
        return Kernel(scales, linalg.solve(between + np.diag(penalty / weight), z, assume_a="pos"))
    gram, moment = penalty * between, np.zeros(len(centres))
    for start in range(0, len(x), RUN):
        run = slice(start, min(start + RUN, len(x)))
        root = np.sqrt(weight[run])
        columns = matern(centres, x[run]) * root
        gram += columns @ columns.T
        moment += columns @ (root * z[run])
    # Centres that coincide make the system singular.
    gram += 1e-11 * gram.diagonal().max() * np.eye(len(gram))
    return Kernel(scales, linalg.cho_solve(linalg.cho_factor(gram), moment))
