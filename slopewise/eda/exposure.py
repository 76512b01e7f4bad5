"""A column to which a count is about proportional: the count is really a rate."""

import re

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..families import Poisson
from ..model.target import Target
from ..preprocessing.target import is_count
from .profile import Profile

# The count grows as the column to a power in this range.
PROPORTIONAL = (0.75, 1.25)
# A column that varies less, from its 5th to its 95th percentile, hardly changes the count.
LEAST_RATIO = 3
# Standard errors by which the power must exceed zero.
POWER_Z = 5
# Counts scatter within this multiple of a Poisson's variance, or else reach down near zero and
# owe half of their deviance to the column. Prices do neither.
MOST_DISPERSION, NEAR_ZERO, STRONG = 10, 5, 0.5
# With less scatter or more explained, the target is computed from the column, and not counted.
LEAST_DISPERSION, MOST_EXPLAINED = 0.5, 0.99
# Newton's method starts at a power of 1, so a few short steps reach any that matters.
POWER_STEPS, LONGEST_POWER_STEP = 8, 0.5
EXPOSURE_NAME = re.compile(r"(?i)exposure|person.?(years?|time)|at.?risk|暴露")


def _power(log_x: Floats, y: Floats) -> tuple[float, float, Floats]:
    """Poisson regression on log x by Newton's method: the slope, its robust error and the fit."""
    power = 1.0
    for _ in range(POWER_STEPS):
        mu = np.exp(power * (log_x - log_x.mean()))
        mu *= y.sum() / mu.sum()
        centred = log_x - np.average(log_x, weights=mu)
        information = mu @ centred**2
        power += float(np.clip(centred @ y / information, -LONGEST_POWER_STEP, LONGEST_POWER_STEP))
    return power, float(np.linalg.norm(centred * (y - mu)) / information), mu


def _merit(name: str, x: Floats, y: Floats) -> float:
    """The share of the deviance that `x` explains if it looks like an exposure, or else 0."""
    if not x.min() > 0 or np.divide(*np.quantile(x, [0.95, 0.05])) < LEAST_RATIO:
        return 0.0
    power, error, mu = _power(np.log(x), y)
    explained = 1 - Poisson().loss(y, mu).sum() / Poisson().loss(y, np.full(len(y), y.mean())).sum()
    dispersion = np.mean((y - mu) ** 2 / mu)
    like_poisson = LEAST_DISPERSION < dispersion < MOST_DISPERSION
    rises_from_zero = y.min() <= NEAR_ZERO and STRONG < explained < MOST_EXPLAINED
    proportional = (like_poisson or rises_from_zero) and PROPORTIONAL[0] < power < PROPORTIONAL[1]
    grows = power > POWER_Z * error
    return float(explained) if grows and (proportional or EXPOSURE_NAME.search(name)) else 0


def find_exposure(profile: Profile, numbers: list[str], target: Target) -> list[Finding]:
    y = profile.numbers(target.name)
    if target.exposure or target.family_name == "binomial" or not is_count(y) or not y.any():
        return []
    merits = {name: _merit(name, profile.numbers(name), y) for name in numbers}
    if not any(merit > 0 for merit in merits.values()):
        return []
    name = max(merits, key=merits.__getitem__)
    message = (
        f"{target.name} grows with {name} as a count does with its exposure. As it is, the model "
        f"explains the total, so a group with more {name} looks worse even where its rate is "
        f"lower. To model {target.name} per {name}, set data.exposure: {name}."
    )
    return [Finding("exposure", "serious", [name], message)]
