"""Learn each term's penalties by maximising the marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ..core.arrays import Floats
from .terms import Term, placed

# For a target whose variance is near 1.
LEAST_NOISE, INTERCEPT_VARIANCE = 1e-7, 100.0
# Few steps, on purpose: penalties that have converged follow the noise of a small table.
STEPS = 4
# How many degrees of freedom it takes for a term to differ from others of its kind.
KINSHIP = 2.0


@dataclass(frozen=True)
class Solver:
    """Solves (gram + diag(1 / scales²)) x = b, scaled so that a scale may be zero."""

    scales: Floats
    factor: Floats

    def __call__(self, right: Floats) -> Floats:
        solved = lapack.dpotrs(self.factor, self.scales * right, lower=True)[0]
        return np.asarray(self.scales * solved)


def solver(gram: Floats, ratios: Floats) -> Solver:
    """`ratios` are the columns' prior variances over the noise's."""
    scales = np.sqrt(ratios)
    # The products were summed in single precision, and may fall just short of being definite.
    for slack in (1e-6, 1e-4, 1e-2, 1.0):
        system = gram * scales
        system *= scales[:, None]
        np.fill_diagonal(system, system.diagonal() * (1 + slack) + 1)
        factor, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
        if not failed:
            return Solver(scales, factor)
    raise np.linalg.LinAlgError("The curves' equations have no solution.")


def variances(terms: list[Term]) -> Floats:
    return np.concatenate([[INTERCEPT_VARIANCE], *(term.sizes @ term.profiles for term in terms)])


def learn_sizes(
    terms: list[Term], gram: Floats, moment: Floats, aim: Floats, noise: float
) -> tuple[list[Term], float]:
    """MacKay's updates, from X'X, X'z and z. Returns the terms and the noise variance."""
    ends = np.cumsum([0, *(len(term.kinds) for term in terms)])
    own = list(map(slice, ends, ends[1:]))
    profiles = np.zeros((ends[-1], len(gram)))
    for (term, columns), where in zip(placed(terms), own, strict=True):
        profiles[where, columns] = term.profiles
    sizes = np.concatenate([[], *(term.sizes for term in terms)])
    kind = np.unique([kind for term in terms for kind in term.kinds], return_inverse=True)[1]
    for _ in range(STEPS):
        variance = sizes @ profiles + 1e-30
        variance[0] = INTERCEPT_VARIANCE
        solve = solver(gram, variance / noise)
        weights = solve(moment)
        inverse = lapack.dtrtri(solve.factor, lower=True, overwrite_c=True)[0]
        freedom = np.maximum(1 - np.einsum("ij,ij->j", inverse, inverse), 0)
        left = aim @ aim - weights @ (2 * moment - gram @ weights)
        noise = max(float(left / max(len(aim) - freedom.sum(), 1)), LEAST_NOISE)
        seen = sizes * (profiles @ (weights / variance) ** 2)
        expected = sizes * (profiles @ (freedom / variance)) + 1e-12
        alone, say = np.log(sizes * seen / expected + 1e-20), np.minimum(expected, 1)
        typical = (np.bincount(kind, alone * say) / np.bincount(kind, say))[kind]
        sizes = np.exp((expected * alone + KINSHIP * typical) / (expected + KINSHIP))
    return [replace(t, sizes=sizes[where]) for t, where in zip(terms, own, strict=True)], noise
