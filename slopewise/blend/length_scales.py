"""A kernel's length scales and penalty, by a Gaussian process's marginal likelihood.

Time grows with the cube of the rows, so the likelihood is that of small patches of neighbouring
rows, taken as independent. Neighbours show the fine detail that a thin random sample would miss.
"""

import numpy as np
from scipy import linalg, optimize

from ..core.arrays import Floats, Ints
from ..model.remainder import scaled_distances

# Of L-BFGS: on random rows, which tells what counts as near, and then on the patches.
ROUGH_STEPS, FINE_STEPS = 10, 17
# The prior standard deviation of the log length scales about their mean.
SCALE_SPREAD = 0.8
LOG_SCALE_BOUNDS, LOG_PENALTY_BOUNDS = (-7, 3), (-9, 4)


def _inverted(scaled: Floats, penalty: float) -> tuple[Floats, Floats, float]:
    """exp(-distance), and the covariance's inverse and half its log determinant."""
    distances = scaled_distances(scaled, scaled)
    decay = np.exp(-distances)
    root = linalg.cholesky((1 + distances) * decay + penalty * np.eye(len(scaled)), lower=True)
    lower = linalg.lapack.dpotri(root, lower=True)[0]
    return decay, lower + np.tril(lower, -1).T, np.log(root.diagonal()).sum()


def cost(logs: Floats, x: Floats, z: Floats, patches: list[Ints]) -> tuple[float, Floats]:
    """Minus the log posterior, and its gradient. `logs` are of the scales, then of the penalty."""
    scales, penalty = np.exp(logs[:-1]), np.exp(logs[-1])
    decays, inverses, log_roots = zip(
        *(_inverted(x[rows] * scales, penalty) for rows in patches), strict=True
    )
    solutions = [inverse @ z[rows] for inverse, rows in zip(inverses, patches, strict=True)]
    used = z[np.concatenate(patches)]
    variance = used @ np.concatenate(solutions) / len(used)
    apart = (logs[:-1] - logs[:-1].mean()) / SCALE_SPREAD
    gradient = np.append(apart / SCALE_SPREAD, 0)
    for rows, decay, inverse, solved in zip(patches, decays, inverses, solutions, strict=True):
        # Twice the cost's derivative in the covariance.
        slope = inverse - np.outer(solved, solved / variance)
        scaled, decayed = x[rows] * scales, slope * decay
        gradient[:-1] += 3 * np.sum(scaled * (decayed @ scaled), axis=0)
        gradient[:-1] -= 3 * decayed.sum(axis=1) @ scaled**2
        gradient[-1] += np.trace(slope) * penalty / 2
    return len(used) / 2 * np.log(variance) + sum(log_roots) + apart @ apart / 2, gradient


def _improved(logs: Floats, x: Floats, z: Floats, patches: list[Ints], steps: int) -> Floats:
    if not (largest := np.abs(z[np.concatenate(patches)]).max()):
        return logs
    found = optimize.minimize(
        cost,
        logs,
        (x, z / largest, patches),
        "L-BFGS-B",
        jac=True,
        bounds=[LOG_SCALE_BOUNDS] * x.shape[1] + [LOG_PENALTY_BOUNDS],
        options={"maxfun": steps},
    )
    return np.asarray(found.x)


def _patches(scaled: Floats, rows: Ints, size: int, most: int) -> list[Ints]:
    """Each is the first of the rows that are left, and those nearest to it."""
    patches: list[Ints] = []
    while len(rows) and len(patches) < most:
        nearest = np.argsort(scaled_distances(scaled[rows[:1]], scaled[rows])[0], kind="stable")
        patches.append(rows[nearest[:size]])
        rows = np.delete(rows, nearest[:size])
    return patches


def tuned(x: Floats, z: Floats, size: int, most: int) -> tuple[Floats, float]:
    """One over each length scale, and the penalty, from at `most` patches of `size` rows.

    The rows come in a random order.
    """
    # Equal rows would pass for proof that there is no noise.
    rows = np.sort(np.unique(x, axis=0, return_index=True)[1])
    logs = np.append(np.full(x.shape[1], -np.log(2 * x.shape[1]) / 2), -1)
    logs = _improved(logs, x, z, [rows[:size]], ROUGH_STEPS)
    patches = _patches(x * np.exp(logs[:-1]), rows, size, most)
    logs = _improved(logs, x, z, patches, FINE_STEPS)
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))
