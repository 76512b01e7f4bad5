"""The weight of each correction, by least squares on rows that it was not fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ..core.arrays import Floats
from . import CORRECTIONS, FEWEST_BLEND_ROWS, ON_TARGET

# The prior standard deviation of each weight about an equal share. Few rows cannot tell apart
# corrections that are alike, and their average is then safer than the one that looks best.
WEIGHT_SPREAD = 0.2
# A correction with less weight than this is not worth its place in the file.
LEAST_WEIGHT = 0.02
# So many of the largest rows, but at most this share, count only as much as the next. What holds
# for more rows than that is a heavy tail, and keeps its say.
WILD_ROWS, WILD_SHARE = 10, 0.05
# Undoing the trend costs this many times its square. A few forecasts say little against a trend:
# if it stalled in every one, the mix would give up 1 / (1 + this) of it.
TREND_COST = 16

# Weights by name in CORRECTIONS. One that is left out has none.
Mix = dict[str, float]


class MixEvidence(NamedTuple):
    """From one fold's rows, each times the root of its weight."""

    # [each correction | the residual]
    equations: Floats
    # The sum of squares of what the curves' trend adds after the last row that they saw.
    trend: float = 0.0


def named(weights: Sequence[float]) -> Mix:
    pairs = zip(CORRECTIONS, weights, strict=True)
    return {name: weight for name, weight in pairs if weight >= LEAST_WEIGHT}


def _tamed(equations: Floats) -> Floats:
    """A row is wild by its residual or by its corrections: either would sway least squares."""
    sizes = np.linalg.norm(equations, axis=1)
    usual = np.sort(sizes)[-1 - min(WILD_ROWS, int(WILD_SHARE * len(sizes)))]
    shares = np.divide(usual, sizes, out=np.ones(len(sizes)), where=sizes > usual)
    return np.asarray(equations * shares[:, None])


def choose_mix(folds: list[MixEvidence]) -> Mix:
    if sum(len(fold.equations) for fold in folds) < FEWEST_BLEND_ROWS:
        return {}
    count, rows = len(CORRECTIONS), _tamed(np.vstack([fold.equations for fold in folds]))
    noise = nnls(rows[:, :-1], rows[:, -1])[1] / np.sqrt(len(rows))
    # One more equation for each weight, which says that it is an equal share.
    equal_shares = np.column_stack([np.eye(count), np.full(count, 1 / count)])
    # What is fitted to the target stays level in the future, so its weight undoes as much trend.
    keep_trend = np.append(np.isin(CORRECTIONS, ON_TARGET), 0)
    trend = np.sqrt(TREND_COST * sum(fold.trend for fold in folds))
    stacked = np.vstack([rows, equal_shares * noise / WEIGHT_SPREAD, keep_trend * trend])
    # Where the errors are rounding, nothing else stops a correction from being blown up.
    return named(np.minimum(nnls(stacked[:, :-1], stacked[:, -1])[0], 1).tolist())
