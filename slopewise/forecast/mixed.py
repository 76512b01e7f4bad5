"""A linear mixed model whose effects are grids: y = mean + Σ Z u + noise.

Each grid u is Gaussian, with a covariance Σ v·C. The variances v maximise the restricted
likelihood, times a weak prior. Rows enter only through Z'WZ and Z'Wy, so the search for the
variances costs the same for any number of them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular
from scipy.optimize import minimize

from ..core.arrays import Floats
from ..curves.cells import locate
from ..model.features import Values
from ..model.grids import Axis

# Of each log variance about its usual value: its prior's standard deviation, and its limit.
PRIOR_SD, REACH = 2.5, 12.0
# A share of the effects' variance that counts as noise, so that an exact series can be factored.
JITTER = 1e-11


class Component(NamedTuple):
    """One source of variation. Components of one name share their variance."""

    name: str
    # Between the grid's places. A constant may be added freely, so minus a variogram will do.
    covariance: Floats
    # The variance to expect, over the noise's.
    usual: float


@dataclass(frozen=True)
class Block:
    """A grid, and the components that add up to it."""

    axes: list[Axis]
    components: list[Component]


class Posterior(NamedTuple):
    """For each block, (places, series); each grid averages zero over the rows."""

    grids: list[Floats]
    # For each block and place, over the series' `scale`. So is the noise.
    variances: list[Floats]
    noise: float
    mean: Floats
    scale: Floats
    # (rows, series)
    fitted: Floats
    log_likelihood: float


class System:
    """Rows, reduced to at most as many as the grids have places.

    Several series that are observed at the same times share one. Each has a scale of its own.
    """

    def __init__(self, blocks: list[Block], values: Values, weight: Floats) -> None:
        self.blocks, self.weight = blocks, weight
        self.design = sparse.hstack([_design(block, values) for block in blocks], "csr")
        ends = np.cumsum([0, *(len(block.components[0].covariance) for block in blocks)])
        self.spans = list(map(slice, ends, ends[1:]))
        self.shares = weight @ self.design / weight.sum()
        gram = (self.design.T @ self.design.multiply(weight[:, None])).toarray()
        gram -= weight.sum() * np.outer(self.shares, self.shares)
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-9 * weight.max())
        self.pivots, self.triangle = pivots[:rank] - 1, np.triu(factor[:rank, :rank])
        self.root = np.triu(factor[:rank])[:, np.argsort(pivots)]
        self.kernels: dict[str, Floats] = {}
        for block, span in zip(blocks, self.spans, strict=True):
            for name, covariance, _ in block.components:
                kernel = self.root[:, span] @ covariance @ self.root[:, span].T
                self.kernels[name] = self.kernels.get(name, 0) + kernel
        # One degree of freedom goes to the mean.
        self.freedom = max(len(weight) - 1, 1)

    def reduce(self, y: Floats) -> tuple[Floats, Floats]:
        """Of `y`, (rows, series): what the grids could fit, and the sum of squares that is left."""
        centred = y - self.weight @ y / self.weight.sum()
        moments = self.design.T @ (centred * self.weight[:, None])
        z = solve_triangular(self.triangle, moments[self.pivots], trans="T", check_finite=False)
        total = self.weight @ centred**2
        return z, np.maximum(total - (z**2).sum(axis=0), 0) + 1e-18 * total + 1e-100

    def _inverse(self, variances: dict[str, float]) -> tuple[Floats, float, float]:
        """The reduced rows' inverse covariance, all rows' log determinant, and the noise."""
        size = len(self.root)
        covariance = np.zeros((size, size))
        for name, kernel in self.kernels.items():
            covariance += variances[name] * kernel
        noise = variances["noise"] + JITTER * float(np.trace(covariance))
        covariance.flat[:: size + 1] += noise
        factor = np.linalg.cholesky(covariance)
        log_det = 2 * np.log(factor.diagonal()).sum() + (self.freedom - size) * np.log(noise)
        half = lapack.dpotri(factor, lower=True)[0] if size else factor
        return half + np.tril(half, -1).T, float(log_det), noise

    def deviance(
        self, variances: dict[str, float], z: Floats, left: Floats
    ) -> tuple[float, Floats]:
        """Minus twice the log likelihood, and its slope along each log variance."""
        inverse, log_det, noise = self._inverse(variances)
        alpha = inverse @ z
        scale = ((z * alpha).sum(axis=0) + left / noise) / self.freedom
        slope = len(scale) * inverse - (alpha / scale) @ alpha.T
        slopes = {name: np.vdot(slope, kernel) for name, kernel in self.kernels.items()}
        outside = len(scale) * (self.freedom - len(z)) - np.sum(left / scale) / noise
        slopes["noise"] = np.trace(slope) + outside / noise
        value = len(scale) * log_det + self.freedom * np.log(scale).sum()
        return float(value), np.array([v * slopes.get(name, 0) for name, v in variances.items()])

    def solve(self, variances: dict[str, float], y: Floats) -> Posterior:
        z, left = self.reduce(y)
        inverse, log_det, noise = self._inverse(variances)
        alpha = inverse @ z
        scale = ((z * alpha).sum(axis=0) + left / noise) / self.freedom
        grids, uncertain = [], []
        for block, span in zip(self.blocks, self.spans, strict=True):
            prior = np.sum([variances[c.name] * c.covariance for c in block.components], axis=0)
            prior -= self.shares[span] @ prior
            prior -= (prior @ self.shares[span])[:, None]
            cross = self.root[:, span] @ prior
            grids.append(cross.T @ alpha)
            explained = (cross * (inverse @ cross)).sum(axis=0)
            uncertain.append(np.maximum(prior.diagonal() - explained, 0))
        mean = self.weight @ y / self.weight.sum()
        deviance = len(scale) * log_det + self.freedom * np.log(scale).sum()
        fitted = mean + self.design @ np.vstack(grids)
        return Posterior(grids, uncertain, noise, mean, scale, fitted, -float(deviance) / 2)


def _design(block: Block, values: Values) -> sparse.csr_array:
    cells = locate(block.axes, values)
    rows = np.broadcast_to(np.arange(cells.index.shape[1]), cells.index.shape)
    shape = cells.index.shape[1], int(np.prod(cells.shape))
    return sparse.csr_array((cells.share.ravel(), (rows.ravel(), cells.index.ravel())), shape)


def learn_variances(
    observed: list[tuple[System, Floats]], start: dict[str, float] | None = None
) -> dict[str, float]:
    """By component. Each system comes with its series, (rows, series)."""
    usual = {"noise": 1.0}
    for system, _ in observed:
        usual |= {c.name: c.usual for block in system.blocks for c in block.components}
    centre = np.log(list(usual.values()))
    reduced = [(system, *system.reduce(y)) for system, y in observed]

    def objective(logs: Floats) -> tuple[float, Floats]:
        variances = dict(zip(usual, np.exp(logs).tolist(), strict=True))
        away = (logs - centre) / PRIOR_SD
        value, slope = float(away @ away), 2 * away / PRIOR_SD
        for system, z, left in reduced:
            more, steeper = system.deviance(variances, z, left)
            value, slope = value + more, slope + steeper
        return value, slope

    first = np.log([start[name] for name in usual]) if start else centre
    bounds = np.column_stack([centre - REACH, centre + REACH])
    options = {"maxfun": 60, "gtol": 0.1, "ftol": 0.0}
    found = minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return dict(zip(usual, np.exp(found.x).tolist(), strict=True))
