"""Huber and quantile regression: rounds of Newton's method, each at a scale set by the last."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import MAD_TO_STD, weighted_quantile
from .newton import Iterate, Stopping, minimise
from .objectives import BarrierPinball, HuberLoss
from .rows import DesignChunk, DesignRows

MOST_ROUNDS = 50
# Where over half of the rows are fitted exactly, the scale stops at this share of the first.
LEAST_SCALE = 1e-4
# Huber's scale has settled when it moves by less than this over the root of the row count: a
# hundredth of its own standard error, or about a third.
EXACT_SCALE, ROUGH_SCALE = 0.01, 0.3
# The pinball loss's corner narrows by this factor in each round, down to this share of the scale
# over the root of the row count. It moves a coefficient by about twice as many standard errors,
# and by more where many residuals are tied at zero. Rows that are held can afford more rounds.
NARROWING, HELD_CORNER, EXACT_CORNER, ROUGH_CORNER = 0.25, 2e-5, 0.005, 0.1
# A narrower share of the target's size would be lost in the residuals' rounding.
NARROWEST_CORNER = 1e-12
# A round ends at this Newton decrement: for Huber a share of the squared scale, and for a quantile
# one part in so many of the corner's width, as the next round moves the goal again.
EXACT_DECREMENT, ROUGH_DECREMENT, CORNER_PARTS = 1e-6, 0.1, 10


def _residuals(theta: Floats, some: Iterable[DesignChunk]) -> Floats:
    found = [[chunk.rows.y - chunk.eta(theta), chunk.rows.weight] for chunk in some]
    return np.hstack([np.empty((2, 0)), *found])


def residuals(rows: DesignRows, theta: Floats) -> Floats:
    """(2, rows): each residual and its sample weight."""
    return np.hstack(list(rows.map(partial(_residuals, theta))))


def _scale(rows: DesignRows, theta: Floats, least: float) -> float:
    """The median absolute residual, as a normal standard deviation."""
    error, weight = residuals(rows, theta)
    return max(MAD_TO_STD * weighted_quantile(np.abs(error), weight, 0.5), least)


def _huber(rows: DesignRows, fits: list[Iterate], least: float, exact: bool) -> float:
    """The folds take the final fit's scale."""
    settled = (EXACT_SCALE if exact else ROUGH_SCALE) / rows.data.rows**0.5
    scale = _scale(rows, fits[0].theta, least)
    decrement = EXACT_DECREMENT if exact else ROUGH_DECREMENT
    for _ in range(MOST_ROUNDS):
        minimise(rows, HuberLoss(scale), fits, Stopping(decrement * scale**2))
        before, scale = scale, _scale(rows, fits[0].theta, least)
        if abs(scale - before) <= settled * before:
            break
    return scale


def _quantile(rows: DesignRows, fits: list[Iterate], least: float, exact: bool) -> float:
    scale = _scale(rows, fits[0].theta, least)
    target = rows.data.target
    corner = ROUGH_CORNER if not exact else HELD_CORNER if rows.held else EXACT_CORNER
    corner /= rows.data.rows**0.5
    narrowest = NARROWEST_CORNER * min(abs(target.low), abs(target.high))
    width, earlier = scale, None
    for _ in range(MOST_ROUNDS):
        objective = BarrierPinball(target.quantile, width)
        minimise(rows, objective, fits, Stopping(width / CORNER_PARTS, shared_passes=0))
        if width <= max(corner * scale, narrowest):
            # A wild value inflates the first scale, which is that of least squares.
            before, scale = scale, _scale(rows, fits[0].theta, least)
            if scale > before / 2:
                break
        # The path to the exact fit is nearly straight in the width, so the next round starts ahead.
        reached = [fit.theta for fit in fits]
        for fit, theta in zip(fits, earlier or reached, strict=True):
            fit.theta = fit.theta + NARROWING * (fit.theta - theta)
        width, earlier = width * NARROWING, reached
    return scale


def fit_robustly(rows: DesignRows, fits: list[Iterate], spread: float, exact: bool) -> float:
    """From least squares, whose residuals have this `spread`. Returns the final fit's scale."""
    target = rows.data.target
    least = LEAST_SCALE * min(max(spread, LEAST_SCALE * target.spread), target.spread)
    if target.family_name == "huber":
        return _huber(rows, fits, least, exact)
    return _quantile(rows, fits, least, exact)
