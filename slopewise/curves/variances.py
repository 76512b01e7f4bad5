"""Learn the variance components, and so the penalties, by maximising the marginal likelihood."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from ..core.arrays import Floats
from .terms import Smooth, placed

# Next to no penalty, for a linear predictor whose variance is near 1.
INTERCEPT_VARIANCE = 100.0
# Few, on purpose: penalties that have converged follow the noise of a small table.
MACKAY_STEPS = 4
# How many degrees of freedom it takes for a variance component to differ from others of its kind.
HYPERPRIOR_STRENGTH = 2.0


@dataclass(frozen=True)
class Cholesky:
    """Solves (gram + diag(1 / scales²)) x = b, scaled so that a scale may be zero."""

    scales: Floats
    # Upper triangular, and in the order that LAPACK takes without a copy.
    factor: Floats

    def __call__(self, right: Floats) -> Floats:
        solved = lapack.dpotrs(self.factor, self.scales * right)[0]
        return np.asarray(self.scales * solved)

    def inverse_factor(self) -> Floats:
        """Lower triangular, in the factor's place, so nothing can be solved afterwards."""
        return np.asarray(lapack.dtrtri(self.factor, overwrite_c=True)[0].T)


def cholesky(gram: Floats, ratios: Floats) -> Cholesky:
    """`ratios` are the columns' prior variances over the dispersion."""
    scales = np.sqrt(ratios)
    # The products were summed in single precision, and may fall just short of being definite.
    for slack in (1e-6, 1e-4, 1e-2, 1.0):
        system = gram * scales
        system *= scales[:, None]
        np.fill_diagonal(system, system.diagonal() * (1 + slack) + 1)
        # NumPy's lets other threads run meanwhile, and SciPy's does not.
        with suppress(np.linalg.LinAlgError):
            return Cholesky(scales, np.asarray(np.linalg.cholesky(system), float).T)
    raise np.linalg.LinAlgError("The curves' equations have no solution.")


def prior_variances(terms: list[Smooth]) -> Floats:
    columns = (term.components @ term.profiles + 1e-30 for term in terms)
    return np.concatenate([[INTERCEPT_VARIANCE], *columns])


def learn_components(
    terms: list[Smooth],
    gram: Floats,
    moment: Floats,
    dispersion: float,
    dispersion_at: Callable[[Floats, float], float],
) -> tuple[list[Smooth], float]:
    """MacKay's updates, from X'WX and X'Wz. Returns the terms and the dispersion.

    `dispersion_at` takes the coefficients and their effective degrees of freedom.
    """
    ends = np.cumsum([0, *(len(term.kinds) for term in terms)])
    own = list(map(slice, ends, ends[1:]))
    profiles = np.zeros((ends[-1], len(gram)))
    for (term, columns), where in zip(placed(terms), own, strict=True):
        profiles[where, columns] = term.profiles
    components = np.concatenate([[], *(term.components for term in terms)])
    kind = np.unique([kind for term in terms for kind in term.kinds], return_inverse=True)[1]
    for _ in range(MACKAY_STEPS):
        variance = prior_variances(terms)
        solve = cholesky(gram, variance / dispersion)
        coef, inverse = solve(moment), solve.inverse_factor()
        edf = np.maximum(1 - np.einsum("ij,ij->j", inverse, inverse), 0)
        dispersion = dispersion_at(coef, float(edf.sum()))
        observed = components * (profiles @ (coef / variance) ** 2)
        expected = components * (profiles @ (edf / variance)) + 1e-12
        # Each component's own estimate is drawn, on the log scale, towards those of its kind.
        alone, say = np.log(components * observed / expected + 1e-20), np.minimum(expected, 1)
        typical = (np.bincount(kind, alone * say) / np.bincount(kind, say))[kind]
        components = np.exp(alone + (typical - alone) / (1 + expected / HYPERPRIOR_STRENGTH))
        terms = [replace(t, components=components[at]) for t, at in zip(terms, own, strict=True)]
    return terms, dispersion
