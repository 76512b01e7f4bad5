"""Learn the variance components, and so the penalties, by maximising the marginal likelihood."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..factors.triangular import lower_inverse
from .basis import PriorKind
from .terms import Smooth, placed, prior_variances

# Few, on purpose: penalties that have converged follow the noise of a small table.
MACKAY_STEPS = 3
# How large an effect it takes, in degrees of freedom, for a variance component to differ from
# others of its kind.
HYPERPRIOR_STRENGTH = 4.0
# Products that were summed in single precision may fall just short of being definite.
SLACKS = (1e-6, 1e-4, 1e-2, 1.0)


def penalised(gram: Floats, ratios: Floats, slack: float = SLACKS[0]) -> Floats:
    """`ratios` are the columns' prior variances over the dispersion."""
    system = gram.copy()
    np.fill_diagonal(system, gram.diagonal() * (1 + slack) + 1 / ratios)
    return system


def posterior_root(gram: Floats, ratios: Floats) -> Floats:
    """R, such that R'R inverts the `penalised` system, and `b @ R.T @ R` solves it for b."""
    for slack in SLACKS:
        with suppress(np.linalg.LinAlgError):
            return lower_inverse(
                np.asarray(np.linalg.cholesky(penalised(gram, ratios, slack)), float)
            )
    raise np.linalg.LinAlgError("The curves' equations have no solution.")


def mackay_step(
    terms: list[Smooth], gram: Floats, moment: Floats, dispersion: float
) -> tuple[list[Smooth], Floats, float]:
    """From X'WX and X'Wz: the updated terms, and the last coefficients and degrees of freedom."""
    variance = prior_variances(terms)
    root = posterior_root(gram, ratios := variance / dispersion)
    coef = moment @ root.T @ root
    edf = np.maximum(1 - np.einsum("ij,ij->j", root, root) / ratios, 0)

    def by_component(amounts: Floats) -> Floats:
        sums = [np.bincount(term.kinds, amounts[at], len(PriorKind)) for term, at in placed(terms)]
        return np.reshape(sums, (len(terms), len(PriorKind)))

    observed, expected = by_component(coef**2 / variance), by_component(edf) + 1e-12
    components = np.reshape([term.components for term in terms], observed.shape)
    # Each component's own estimate is drawn, on the log scale, towards those of its kind.
    alone, say = np.log(components * observed / expected + 1e-20), np.minimum(expected, 1)
    typical = np.sum(alone * say / say.sum(axis=0), axis=0)
    components = np.exp(alone + (typical - alone) / (1 + observed / HYPERPRIOR_STRENGTH))
    terms = [replace(term, components=own) for term, own in zip(terms, components, strict=True)]
    return terms, coef, float(edf.sum())
