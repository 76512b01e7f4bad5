"""glm's table of coefficients, with classical errors and a sandwich on the observed Hessian."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import weighted_quantile
from ..dataset import Batch, Dataset
from ..linear.clusters import cluster_field, clustered_meat
from ..linear.coefficients import Coefficient, StandardErrors, coefficient_table, larger
from .newton import cross_product, damped
from .objectives import LIKELIHOODS, HuberLoss, KernelPinball, Objective
from .robust import residuals
from .rows import Coordinates, DesignChunk
from .train import GlmEstimate

# A Gaussian kernel smooths as much as Epanechnikov's does with this share of its bandwidth.
GAUSSIAN_BANDWIDTH = 0.45
# The band of quantiles goes at most this share of the way to 0 or 1, where it would be endless.
WIDEST_BAND = 0.99
# Where half of the rows are fitted exactly, the quartiles' spread is rounding: under this share of
# that from the 5th to the 95th percentile.
COLLAPSED_SPREAD = 1e-3


@dataclass(frozen=True)
class ScoreSums:
    """Over rows, with w the sample weight, and s and c the loss's score and curvature."""

    # Σ wc xx' and Σ (ws)² xx'.
    hessian: Floats
    meat: Floats
    # Σ ws² and Σ wc.
    squared_score: float
    curvature: float
    # The rows whose target is no whole number.
    fractions: int
    nonzero: Floats

    def __add__(self, other: "ScoreSums") -> "ScoreSums":
        return ScoreSums(*map(add, vars(self).values(), vars(other).values()))


def _sum_scores(
    coordinates: Coordinates, objective: Objective, theta: Floats, some: Iterable[DesignChunk]
) -> ScoreSums:
    rank, columns = len(theta), np.array(coordinates.kept[1:], int) - 1
    total = ScoreSums(np.zeros((rank, rank)), np.zeros((rank, rank)), 0, 0, 0, np.zeros(rank))
    for chunk in some:
        _, score, curvature = objective(chunk.rows.y, chunk.eta(theta))
        weight = chunk.rows.weight
        nonzero = np.count_nonzero(coordinates.design.matrix(chunk.rows.values), axis=1)
        total += ScoreSums(
            cross_product(chunk.x, weight * curvature),
            cross_product(chunk.x, (weight * score) ** 2),
            float(weight @ score**2),
            float(weight @ curvature),
            int(np.count_nonzero(chunk.rows.y % 1)),
            np.array([len(weight), *nonzero[columns]]),
        )
    return total


def _scores(coordinates: Coordinates, objective: Objective, theta: Floats, rows: Batch) -> Floats:
    chunk = DesignChunk(0, rows, coordinates.matrix(rows))
    return np.asarray(chunk.x * (rows.weight * objective(rows.y, chunk.eta(theta)).score))


def _bandwidth(found: GlmEstimate, quantile: float) -> float:
    """Hall and Sheather's, in the units of the residuals."""
    normal, (error, weight) = NormalDist(), residuals(found.rows, found.separation.limit)
    z = normal.inv_cdf(quantile)
    shape = 1.5 * normal.pdf(z) ** 2 / (2 * z**2 + 1)
    share = (normal.inv_cdf(0.975) ** 2 * shape / len(error)) ** (1 / 3)
    share = min(share, WIDEST_BAND * quantile, WIDEST_BAND * (1 - quantile))
    inner, outer = (
        (weighted_quantile(error, weight, at) - weighted_quantile(error, weight, 1 - at))
        / (2 * normal.inv_cdf(at))
        for at in (0.75, 0.95)
    )
    spread = inner if inner > COLLAPSED_SPREAD * outer else outer
    reach = normal.inv_cdf(quantile + share) - normal.inv_cdf(quantile - share)
    return GAUSSIAN_BANDWIDTH * reach * (spread or found.scale)


def _objective(found: GlmEstimate) -> Objective:
    target = found.rows.data.target
    if target.family_name == "huber":
        return HuberLoss(found.scale)
    if target.family_name == "quantile":
        return KernelPinball(target.quantile, _bandwidth(found, target.quantile))
    return LIKELIHOODS[target.family_name]


def glm_table(data: Dataset, found: GlmEstimate) -> dict[int, Coefficient]:
    """By column of [1 | X]. t, p and the interval use the larger error."""
    coordinates, solution, theta = (
        found.rows.coordinates,
        found.least_squares,
        found.separation.limit,
    )
    objective, kept = _objective(found), solution.kept
    sums = reduce(add, found.rows.map(partial(_sum_scores, coordinates, objective, theta)))
    # Along this basis X'X is the identity, so the Hessian is as well-conditioned as the weights.
    basis = coordinates.to_theta[:, kept] @ solution.inverse
    bread = solution.inverse @ np.linalg.inv(damped(basis.T @ sums.hessian @ basis))

    freedom: float = data.rows - len(kept)
    if data.target.family_name in ("poisson", "binomial"):
        # The variance is known, so t is normal.
        variance, freedom = np.sum(bread * solution.inverse, axis=1), np.inf
    else:
        # Huber's formula. For gamma it is Pearson's dispersion, and for a quantile the sparsity.
        dispersion = sums.squared_score / freedom / (sums.curvature / found.whole.weight) ** 2
        variance = dispersion * np.sum(solution.inverse**2, axis=1)

    meat, robust_freedom = basis.T @ sums.meat @ basis, freedom
    if field := cluster_field(data):
        scores = partial(_scores, coordinates, objective, theta)
        meat, count = clustered_meat(data, field, scores, basis)
        robust_freedom = min(count - 1, freedom)
    variances = np.array([variance, np.sum(bread @ meat * bread, axis=1)])
    variances[:, np.isin(kept, found.separation.unbounded)] = np.nan
    sizes = np.sqrt(np.maximum(variances, 0))
    classical, robust = StandardErrors(sizes[0], freedom), StandardErrors(sizes[1], robust_freedom)
    assumed = classical
    if data.target.family_name == "poisson" and sums.fractions:
        # Only a count's variance is its mean. A rate's depends on its unit, and is estimated.
        left = data.rows - len(kept)
        dispersion = sums.squared_score / sums.curvature * data.rows / left
        assumed = StandardErrors(classical.size * np.sqrt(dispersion), left)
    errors = classical, robust, larger(assumed, robust)
    return coefficient_table(data, found.whole, solution, found.coef, errors, sums.nonzero)
