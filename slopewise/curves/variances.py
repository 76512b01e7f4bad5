"""Learn the variance components, and so the penalties, by maximising the marginal likelihood."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..factors.triangular import lower_inverse
from .terms import Smooth, placed

# Next to no penalty, for a linear predictor whose variance is near 1. It keeps the fixed effect of
# a level with no events finite.
FLAT_VARIANCE = 100.0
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


def prior_variances(terms: list[Smooth]) -> Floats:
    columns = (t.components @ t.profiles + (1e-30 if t.kinds else FLAT_VARIANCE) for t in terms)
    return np.concatenate([[FLAT_VARIANCE], *columns])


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
        root = posterior_root(gram, ratios := variance / dispersion)
        coef = moment @ root.T @ root
        edf = np.maximum(1 - np.einsum("ij,ij->j", root, root) / ratios, 0)
        dispersion = dispersion_at(coef, float(edf.sum()))
        observed = components * (profiles @ (coef / variance) ** 2)
        expected = components * (profiles @ (edf / variance)) + 1e-12
        # Each component's own estimate is drawn, on the log scale, towards those of its kind.
        alone, say = np.log(components * observed / expected + 1e-20), np.minimum(expected, 1)
        typical = (np.bincount(kind, alone * say) / np.bincount(kind, say))[kind]
        components = np.exp(alone + (typical - alone) / (1 + observed / HYPERPRIOR_STRENGTH))
        terms = [replace(t, components=components[at]) for t, at in zip(terms, own, strict=True)]
    return terms, dispersion
