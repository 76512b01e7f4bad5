"""The automatic grid of alphas, and how far down it is worth going."""

import math

import numpy as np

from ..core.arrays import Floats
from .penalised import L1_SHARE
from .problem import PenalisedProblem
from .scores import Candidates

# A penalty changes nothing once its absolute part is this share of the one that leaves nothing,
# and its squared part has this alpha.
SLIGHTEST_SHARE, SLIGHTEST_ALPHA = 1e-5, 1e-4
# Ridge leaves about a thousandth of a slope at this alpha for each row.
HEAVIEST_RIDGE = 1e3
# Every grid spans at least these, either side of scikit-learn's default of 1.
USUAL_ALPHAS = (0.1, 10)
# Alphas are cheap to solve down to this share of the one that leaves nothing.
CHEAP_SHARE = 0.01
# So is elastic net down to this alpha, whose squared penalty keeps it well conditioned.
CHEAP_NET = 0.1
# A fit overfits once its training error has fallen this many times as far as its validation error.
OVERFIT = 2
# An alpha that lowers the validation error by less than this share gains nothing.
LEAST_GAIN = 1e-3


def _emptying(model: str, problem: PenalisedProblem) -> float:
    """The smallest alpha at which lasso or elastic net leaves nothing."""
    return float(np.abs(problem.target).max(initial=0)) / L1_SHARE[model] or 1


def grid(model: str, problem: PenalisedProblem, rows: int) -> Floats:
    """1, 2, 5, 10... from a penalty that changes nothing to one that leaves nothing."""
    if share := L1_SHARE[model]:
        high = _emptying(model, problem)
        low = high * SLIGHTEST_SHARE
        if share < 1:
            low = min(low, SLIGHTEST_ALPHA)
    else:
        low, high = SLIGHTEST_ALPHA, HEAVIEST_RIDGE * rows
    low, high = min(low, USUAL_ALPHAS[0]), max(high, USUAL_ALPHAS[1])
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return np.array([float(f"{step}e{power}") for power in powers for step in (1, 2, 5)][:-2])


def in_stages(model: str, problem: PenalisedProblem, alphas: Floats) -> list[Floats]:
    """The cheap alphas, and then the smaller ones two at a time. Each stage's are rising."""
    if not L1_SHARE[model]:
        return [alphas]
    cheap = CHEAP_SHARE * _emptying(model, problem)
    costly = np.count_nonzero(alphas < (cheap if L1_SHARE[model] == 1 else min(cheap, CHEAP_NET)))
    return np.split(alphas, np.arange(costly, 0, -2)[::-1])[::-1]


def exhausted(scored: Candidates) -> bool:
    """Whether the smallest of these rising alphas overfits, and gains nothing on the others."""
    train, held_out = 1 - scored.train_r2[0], scored.validation.cv_mse
    overfits = OVERFIT * train[0] * held_out[-1] < train[-1] * held_out[0]
    return bool(overfits and held_out[0] > (1 - LEAST_GAIN) * held_out[1:].min())
