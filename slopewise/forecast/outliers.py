"""Rows too far from a series' fit to be believed. They are drawn in, and not dropped."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from ..core.arrays import Floats, Ints
from .mixed import Posterior, System

# An outlier lies this many standard deviations out. More than this share of rows are a pattern.
OUTLIER, OUTLIER_SHARE = 3.5, 0.02
# No neighbour confirms a row if, without it, both are under this share as far out as it is.
CONFIRMING = 0.5
# A fit that leaves less than this share of a row to the others cannot forecast it.
LEAST_LEFT = 1e-9


def excess_of(residual: Floats, weight: Floats) -> Floats:
    """How far each of a few outliers lies beyond the limit."""
    size = np.abs(residual) * np.sqrt(weight)
    usual = np.quantile(size, 1 - OUTLIER_SHARE, method="lower")
    limit = max(OUTLIER * np.sqrt(np.mean(np.minimum(size, usual) ** 2)), usual)
    return np.asarray(np.sign(residual) * np.maximum(size - limit, 0) / np.sqrt(weight))


class LoneRows(NamedTuple):
    """Outliers that no neighbour in time confirms, and what the other rows expect of each."""

    # Of an array of (rows, series).
    places: tuple[Ints, Ints]
    expected: Floats
    limit: Floats

    def excess(self, y: Floats, wholly: bool) -> Floats:
        """Of each place: beyond the limit, or `wholly`: beyond what is expected."""
        error = y[self.places] - self.expected
        beyond = error - error.clip(-self.limit, self.limit)
        return np.where(beyond == 0, 0, error) if wholly else beyond


def lone_rows(
    system: System, posterior: Posterior, target: Floats, y: Floats, latest: Ints
) -> LoneRows:
    """Among the `latest` rows of `y`, (rows, series), which are in time order. `target` was fitted.

    The trend has a knot for each of those and can bend to a wild one, which then has no residual.
    Its leave-one-out residual still shows it.
    """
    root = np.sqrt(system.weight[latest])[:, None]
    left = system.residual_maker(posterior.variances, latest)
    own = np.maximum(left.diagonal(), LEAST_LEFT)[:, None]
    residual = root * (target - posterior.fitted)[latest]
    error = residual / own + root * (y - target)[latest]
    size = np.abs(error) * np.sqrt(own)

    # The noise's variance without each row. Student's t, as a short series tells it only roughly.
    freedom = max(system.freedom - 1, 1)
    squares = system.freedom * posterior.scale * posterior.noise - residual**2 / own
    limit = stdtrit(freedom, ndtr(OUTLIER)) * np.sqrt((squares / freedom).clip(system.least_noise))

    # A shift of level puts the rows on both sides of it out, and one stays so without the other.
    lone = (size > limit) & (own > LEAST_LEFT)
    earlier, later, between = slice(None, -1), slice(1, None), left.diagonal(1)[:, None]
    for row, neighbour in ((earlier, later), (later, earlier)):
        share = between / own[row]
        spread = np.sqrt(np.maximum(own[neighbour] - share * between, LEAST_LEFT))
        lone[row] &= (
            np.abs(residual[neighbour] - share * residual[row]) < CONFIRMING * size[row] * spread
        )
    rank = np.argsort(np.argsort(-size * lone, axis=0, kind="stable"), axis=0)
    at = np.nonzero(lone & (rank < max(1, int(OUTLIER_SHARE * len(y)))))
    expected, limit = y[latest] - error / root, limit / np.sqrt(own) / root
    return LoneRows((latest[at[0]], at[1]), expected[at], limit[at])


def drawn_in(system: System, posterior: Posterior, y: Floats, latest: int, wholly: bool) -> Floats:
    """`y` with the lone rows among so many of its last drawn in. Its rows are in time order."""
    lone, tame = lone_rows(system, posterior, y, y, np.arange(len(y))[-latest:]), y.copy()
    tame[lone.places] -= lone.excess(y, wholly)
    return tame
