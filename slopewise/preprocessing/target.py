"""Choose the target's family, and learn its range and spread from the training rows."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import DataParams
from ..core.schema import Schema
from ..core.statistics import MAD_TO_STD, Moments, skew
from ..core.table import Table
from ..families import FamilyName
from ..model.target import Target
from .target_checks import check_rows, check_settings, check_values, number_column

# Whole numbers are counts if this share is zero, their median is below this, and they are skewed.
COUNT_ZEROS, COUNT_MEDIAN, COUNT_SKEW = 0.05, 10, 0.5
# A line in the logarithm explodes on an extreme row. It may reach this multiple of the largest
# target or, if that is more, as far as a lognormal target would once in millions of rows.
HEADROOM, LOG_DEVIATIONS = 1.5, 5


def is_count(y: Floats) -> bool:
    return bool(y.min() >= 0 and np.all(y == np.floor(y)))


def _automatic(y: Floats, exposure: str | None) -> tuple[FamilyName, str]:
    """The family, and why."""
    if exposure:
        return "poisson", f"is a count per {exposure}"
    if np.all((y == 0) | (y == 1)):
        return "binomial", "has two values"
    zeros = np.mean(y == 0)
    if (
        is_count(y)
        and zeros >= COUNT_ZEROS
        and np.median(y) < COUNT_MEDIAN
        and skew(y) > COUNT_SKEW
    ):
        return "poisson", f"holds small, skewed whole numbers, {zeros:.0%} of them zero"
    return "gaussian", ""


def _family_finding(target: Target, schema: Schema, y: Floats, why: str) -> list[Finding]:
    name, family = target.name, target.family_name
    if family == "binomial":
        outcome = repr(schema.outcomes[1]) if schema.outcomes else "1"
        meaning = f"Predictions are the probability that it is {outcome}."
    else:
        meaning = f"Models are compared by their {target.family.loss_name}."
    if why:
        message = f"{name} {why}, so it is fitted as {family}. {meaning}"
        message += "" if target.exposure else " data.family: gaussian fits it by least squares."
    elif not target.gaussian:
        message = f"{name} is fitted as {family}, as data.family asks. {meaning}"
    elif (suggested := _automatic(y, None))[0] != "gaussian":
        message = f"{name} {suggested[1]}, which data.family: {suggested[0]} fits better."
    elif is_count(y) and y.min() < COUNT_MEDIAN and skew(y) > 2 * COUNT_SKEW:
        message = (
            f"{name} holds skewed whole numbers, and is fitted by least squares. If they are "
            "counts, try data.family: poisson."
        )
    else:
        return []
    return [Finding("family", "note", [name], message)]


def choose_target(
    table: Table, schema: Schema, params: DataParams, log_transform: bool = False
) -> tuple[Target, list[Finding]]:
    """Like a column's type, the family is decided from every row."""
    y = table.numbers(schema.target)
    exposure = number_column(schema, params.exposure, "data.exposure")
    family, why = _automatic(y, exposure) if params.family == "auto" else (params.family, "")
    target = Target(
        schema.target,
        family,
        log_transform,
        weights=number_column(schema, params.weights, "data.weights"),
        exposure=exposure,
        quantile=params.quantile,
    )
    check_settings(target)
    check_rows(table, schema, params)
    return target, _family_finding(target, schema, y, why)


def _log_ceiling(y: Floats) -> float:
    logs = np.log(y[y > 0])
    return float(max(logs.max() + np.log(HEADROOM), logs.mean() + LOG_DEVIATIONS * logs.std()))


def learn_target(target: Target, table: Table, moments: dict[str, Moments]) -> Target:
    """With its range, spread and mean weight in these rows. `moments` are by column."""
    check_values(target, y := moments[target.name])
    mean_weight = moments[target.weights].mean if target.weights else 1.0
    if not mean_weight:
        raise UserError(f"data.weights: {target.weights!r} is 0 in every training row.")
    if target.log_transform or target.family.link == "log":
        # The cap comes before the offset, so it is on the rate.
        exposure = table.numbers(target.exposure) if target.exposure else 1
        target = replace(target, log_ceiling=_log_ceiling(table.numbers(target.name) / exposure))
    spread = y.std
    if target.family_name in ("huber", "quantile"):
        values = table.numbers(target.name)
        spread = MAD_TO_STD * float(np.median(np.abs(values - np.median(values)))) or spread
    return replace(target, low=y.low, high=y.high, mean_weight=mean_weight, spread=spread)
