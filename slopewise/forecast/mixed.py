"""A linear mixed model whose effects are grids: y = mean + Σ Z u + noise.

Each grid u is Gaussian, with a covariance Σ v·C. The variances v maximise the restricted
likelihood, times a weak prior. Rows enter only through Z'WZ and Z'Wy, so the search for the
variances costs the same for any number of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from ..core.arrays import Floats, Ints
from ..factors.triangular import lower_inverse
from ..model.features import Values
from ..model.grids import Axis, locate

# Of each log variance about its usual value: its prior's standard deviation, and its limit.
LOG_VARIANCE_STD, LOG_VARIANCE_LIMIT = 2.5, 14.0
# Of the search: its steps, and their length in log variance.
MOST_VARIANCE_STEPS, LONGEST_LOG_STEP = 25, 2.0
# A gain in deviance of this much a row ends it, within these bounds. Steps on many rows are dear.
ROW_TOLERANCE, DEVIANCE_TOLERANCE = 2e-4, (0.1, 1.0)
# A share of the effects' variance that counts as noise, so that an exact series can be factored.
NOISE_FLOOR = 1e-11
# Columns that more than this share of the rows touch multiply faster as a dense array, which is
# made of so many rows at a time.
DENSE_SHARE, DENSE_ROWS = 0.05, 8192
# Up to so many cells, as in one series of many, the sparse calls cost more than the work.
SMALL_DESIGN = 30_000


class Component(NamedTuple):
    """One source of variation. Components of one name share their variance."""

    name: str
    # Between the grid's places. A constant may be added freely, so minus a variogram will do.
    covariance: Floats
    # The variance to expect, over the noise's.
    usual: float


@dataclass(frozen=True)
class MixedBlock:
    """A grid, and the components that add up to it."""

    axes: list[Axis]
    components: list[Component]


class Posterior(NamedTuple):
    """For each block, (places, series); each grid averages zero over the rows."""

    grids: list[Floats]
    # Over the series' `scale`.
    noise: float
    mean: Floats
    scale: Floats
    # (rows, series)
    fitted: Floats
    log_likelihood: float
    variances: dict[str, float]


class Expansion(NamedTuple):
    """A function of the log variances, near one point."""

    value: float
    slope: Floats
    curvature: Floats


class _Inverted(NamedTuple):
    """The reduced rows' covariance, at some variances."""

    inverse: Floats
    # Of all rows' covariance, and its slope along each log variance.
    log_det: float
    traces: Floats
    noise: float


class System:
    """Rows, reduced to at most as many as the grids have places.

    Several series that are observed at the same times share one. Each has a scale of its own,
    which keeps the noise's variance at `least_noise` or above.
    """

    def __init__(
        self, blocks: list[MixedBlock], values: Values, weight: Floats, least_noise: float = 0.0
    ) -> None:
        self.blocks, self.weight, self.least_noise = blocks, weight, least_noise
        self.design = sparse.hstack([_design(block, values) for block in blocks], "csr")
        ends = np.cumsum([0, *(len(block.components[0].covariance) for block in blocks)])
        self.spans = list(map(slice, ends, ends[1:]))
        self.shares = weight @ self.design / weight.sum()
        gram = _gram(self.design, weight)
        gram -= weight.sum() * np.outer(self.shares, self.shares)
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-9 * weight.max())
        self.pivots, self.triangle = pivots[:rank] - 1, np.triu(factor[:rank, :rank])
        self.root = np.triu(factor[:rank])[:, np.argsort(pivots)]
        self.names = list(dict.fromkeys(c.name for block in blocks for c in block.components))
        self.kernels = np.zeros((len(self.names), rank, rank))
        for block, span in zip(blocks, self.spans, strict=True):
            for name, covariance, _ in block.components:
                root = self.root[:, span]
                self.kernels[self.names.index(name)] += root @ covariance @ root.T
        # One degree of freedom goes to the mean.
        self.freedom = max(len(weight) - 1, 1)
        self._latest: tuple[dict[str, float], _Inverted] | None = None

    def _reduced(self, moments: Floats) -> Floats:
        z = moments[self.pivots]
        # A series of one row leaves nothing, and LAPACK takes no empty matrix.
        z = solve_triangular(self.triangle, z, trans="T", check_finite=False) if len(z) else z
        return np.asarray(z)

    def reduce(self, y: Floats) -> tuple[Floats, Floats]:
        """Of `y`, (rows, series): what the grids could fit, and the sum of squares that is left."""
        centred = y - self.weight @ y / self.weight.sum()
        z = self._reduced(self.design.T @ (centred * self.weight[:, None]))
        total = self.weight @ centred**2
        return z, np.maximum(total - (z**2).sum(axis=0), 0) + 1e-18 * total + 1e-100

    def _inverted(self, variances: dict[str, float]) -> _Inverted:
        """The latest is kept, since a solve and the next search start where a search ended."""
        if self._latest and self._latest[0] == variances:
            return self._latest[1]
        size, sizes = len(self.root), np.array([variances[name] for name in self.names])
        covariance = np.tensordot(sizes, self.kernels, 1)
        noise = variances["noise"] + NOISE_FLOOR * float(np.trace(covariance))
        covariance.flat[:: size + 1] += noise
        factor = np.linalg.cholesky(covariance)
        log_det = 2 * np.log(factor.diagonal()).sum() + (self.freedom - size) * np.log(noise)
        root = lower_inverse(factor)
        inverse = root.T @ root
        # The noise comes first, and alone reaches the part of the rows that no grid can fit.
        traces = sizes * (self.kernels.reshape(len(sizes), -1) @ inverse.ravel())
        traces = np.append(noise * np.trace(inverse) + self.freedom - size, traces)
        self._latest = variances, _Inverted(inverse, float(log_det), traces, noise)
        return self._latest[1]

    def _scale(self, squares: Floats, noise: float) -> tuple[Floats, float]:
        """Each series' likeliest, and their part of the deviance."""
        scale = np.maximum(squares / self.freedom, self.least_noise / noise)
        return scale, float(np.sum(self.freedom * (np.log(scale) - 1) + squares / scale))

    def deviance(self, variances: dict[str, float], z: Floats, left: Floats) -> Expansion:
        """Minus twice the log likelihood. Its curvature is the average information."""
        inverse, log_det, traces, noise = self._inverted(variances)
        alpha = inverse @ z
        squares = (z * alpha).sum(axis=0) + left / noise
        scale, of_scale = self._scale(squares, noise)
        alpha, outside = alpha / np.sqrt(scale), left / noise / scale
        # Each variance's part of the covariance, times alpha. The blocks are smaller than kernels.
        pushes, by_place = np.zeros((len(traces), *alpha.shape)), self.root.T @ alpha
        pushes[0] = noise * alpha
        for block, span in zip(self.blocks, self.spans, strict=True):
            for name, covariance, _ in block.components:
                grid = variances[name] * (covariance @ by_place[span])
                pushes[1 + self.names.index(name)] += self.root[:, span] @ grid
        fits = (pushes * alpha).sum(axis=1)
        fits[0] += outside
        flat = pushes.reshape(len(fits), -1)
        slope = len(scale) * traces - fits.sum(axis=1)
        curvature = flat @ (inverse @ pushes).reshape(flat.shape).T
        curvature[0, 0] += outside.sum()
        # A scale follows the variances to its optimum or, at its bound, falls as the noise rises.
        bound = scale > squares / self.freedom
        curvature -= fits[:, ~bound] @ fits[:, ~bound].T / self.freedom
        held = fits[:, bound].sum(axis=1)
        slope[0] += held.sum() - self.freedom * bound.sum()
        curvature[0] -= held
        curvature[:, 0] -= held
        curvature[0, 0] += held.sum()
        return Expansion(len(scale) * log_det + of_scale, slope, curvature)

    def _priors(self, variances: dict[str, float]) -> Iterator[tuple[Floats, Floats]]:
        """Each block's columns of the root, and its covariance once centred over the rows."""
        for block, span in zip(self.blocks, self.spans, strict=True):
            prior = np.sum([variances[c.name] * c.covariance for c in block.components], axis=0)
            prior -= self.shares[span] @ prior
            prior -= (prior @ self.shares[span])[:, None]
            yield self.root[:, span], prior

    def uncertainty(self, variances: dict[str, float]) -> list[Floats]:
        """For each block, the posterior variance at each place, over a series' `scale`."""
        inverse, found = self._inverted(variances).inverse, []
        for root, prior in self._priors(variances):
            cross = root @ prior
            found.append(np.maximum(prior.diagonal() - (cross * (inverse @ cross)).sum(axis=0), 0))
        return found

    def residual_maker(self, variances: dict[str, float], rows: Ints) -> Floats:
        """The identity less the hat matrix, between some `rows`, each times its root weight."""
        inverse, _, _, noise = self._inverted(variances)
        root = np.sqrt(self.weight[rows])
        z = self._reduced((self.design[rows].toarray() - self.shares).T * root)
        unfitted = np.eye(len(rows)) - np.outer(root, root) / self.weight.sum() - z.T @ z
        return np.asarray(unfitted + noise * z.T @ inverse @ z)

    def solve(self, variances: dict[str, float], y: Floats) -> Posterior:
        z, left = self.reduce(y)
        inverse, log_det, _, noise = self._inverted(variances)
        alpha = inverse @ z
        scale, of_scale = self._scale((z * alpha).sum(axis=0) + left / noise, noise)
        grids = [prior @ (root.T @ alpha) for root, prior in self._priors(variances)]
        mean = self.weight @ y / self.weight.sum()
        deviance = len(scale) * log_det + of_scale
        fitted = mean + self.design @ np.vstack(grids)
        return Posterior(grids, noise, mean, scale, fitted, -float(deviance) / 2, variances)


def _design(block: MixedBlock, values: Values) -> sparse.csr_array:
    cells = locate(block.axes, values)
    rows = np.broadcast_to(np.arange(cells.index.shape[1]), cells.index.shape)
    shape = cells.index.shape[1], int(np.prod(cells.shape))
    return sparse.csr_array((cells.share.ravel(), (rows.ravel(), cells.index.ravel())), shape)


def _gram(design: sparse.csr_array, weight: Floats) -> Floats:
    """Z'WZ."""
    rows, places = design.shape
    if rows * places <= SMALL_DESIGN:
        whole = design.toarray()
        return np.asarray(whole.T @ (whole * weight[:, None]))
    full = np.bincount(design.indices, minlength=places) > DENSE_SHARE * rows
    gram, thin = np.zeros((places, places)), design[:, ~full]
    gram[np.ix_(~full, ~full)] = (thin.T @ thin.multiply(weight[:, None])).toarray()
    for start in range(0, rows, DENSE_ROWS):
        run = slice(start, start + DENSE_ROWS)
        dense = design[run][:, full].toarray()
        weighted = dense * weight[run, None]
        gram[np.ix_(full, full)] += dense.T @ weighted
        gram[np.ix_(~full, full)] += thin[run].T @ weighted
    gram[np.ix_(full, ~full)] = gram[np.ix_(~full, full)].T
    return gram


def learn_variances(
    observed: list[tuple[System, Floats]], start: dict[str, float] | None = None
) -> dict[str, float]:
    """By Newton's method. The systems have the same blocks; each comes with its (rows, series)."""
    blocks = observed[0][0].blocks
    usual = {"noise": 1.0} | {c.name: c.usual for block in blocks for c in block.components}
    centre = np.log(list(usual.values()))
    reduced = [(system, *system.reduce(y)) for system, y in observed]

    def named(logs: Floats) -> dict[str, float]:
        return dict(zip(usual, np.exp(logs).tolist(), strict=True))

    def expanded(logs: Floats) -> Expansion:
        away = (logs - centre) / LOG_VARIANCE_STD
        parts = [system.deviance(named(logs), z, left) for system, z, left in reduced]
        parts.append(
            Expansion(
                float(away @ away),
                2 * away / LOG_VARIANCE_STD,
                2 * np.eye(len(away)) / LOG_VARIANCE_STD**2,
            )
        )
        return Expansion(*(np.sum(each, axis=0) for each in zip(*parts, strict=True)))

    logs = np.log([(start or usual).get(name, size) for name, size in usual.items()])
    here, longest = expanded(logs), LONGEST_LOG_STEP
    tolerance = np.clip(ROW_TOLERANCE * len(observed[0][1]), *DEVIANCE_TOLERANCE)
    for _ in range(MOST_VARIANCE_STEPS):
        # Damping by the slope keeps each step along a log variance near `longest` at most.
        damped = here.curvature + np.diag(np.abs(here.slope) / longest)
        step = -np.linalg.lstsq(damped, here.slope, rcond=None)[0].clip(-2 * longest, 2 * longest)
        tried = np.clip(logs + step, centre - LOG_VARIANCE_LIMIT, centre + LOG_VARIANCE_LIMIT)
        if abs((tried - logs) @ here.slope) < tolerance:
            break
        if (there := expanded(tried)).value < here.value:
            logs, here = tried, there
        else:
            longest /= 3
    return named(logs)
