"""Choose the target's family, and check that every row can be fitted by it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import DataParams
from ..core.parts import ROW
from ..core.schema import Schema
from ..core.statistics import MAD_TO_STD, Moments, skew
from ..core.table import Table
from ..core.text import counted, number
from ..families import FamilyName
from ..model.target import Target

# Whole numbers are counts if this share is zero, their median is below this, and they are skewed.
COUNT_ZEROS, COUNT_MEDIAN, COUNT_SKEW = 0.05, 10, 0.5
# Sums of squares of larger values overflow.
LARGEST = 1e60
# A target whose standard deviation is a smaller share of its size is lost in the fit's rounding.
LEAST_VARIATION = 1e-10
# A line in the logarithm explodes on an extreme row. It may reach this multiple of the largest
# target or, if that is more, as far as a lognormal target would once in millions of rows.
HEADROOM, LOG_DEVIATIONS = 1.5, 5
_POSSIBLE: dict[str, tuple[Callable[[Floats], Bools], str]] = {
    "poisson": (lambda y: y >= 0, "a count, which is never negative"),
    "gamma": (lambda y: y > 0, "a value above 0"),
    "binomial": (lambda y: (y == 0) | (y == 1), "0 or 1"),
}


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


def _number_column(schema: Schema, name: str | None, setting: str) -> str | None:
    if name is None:
        return None
    column, *others = schema.find(name, setting)
    if others or column.kind != "number" or column.name == schema.target:
        raise UserError(f"{setting}: {name!r} must be a column of numbers, and not the target.")
    return column.name


def check_rows(
    table: Table,
    schema: Schema,
    params: DataParams,
    line_of: Callable[[int], int | None] | None = None,
) -> None:
    """Refuse a value that the settings cannot fit. `line_of` finds a row's line in the file."""

    def require(setting: str, column: str, fine: Callable[[Floats], Bools], expected: str) -> None:
        values = table.numbers(column)
        if not len(wrong := np.flatnonzero(~fine(values))):
            return
        row = int(wrong[0])
        found = "missing" if np.isnan(values[row]) else number(values[row], 6)
        place = f"in {ROW} {row} (counted from 0)"
        if line_of and (line := line_of(row)):
            place = f"on line {line} of the file ({ROW} {row})"
        others = f", and in {counted(len(wrong) - 1, 'other row')}" if len(wrong) > 1 else ""
        raise UserError(
            f"{setting}: {column!r} is {found} {place}{others}; expected {expected}. Correct or "
            "remove such rows, or change the setting."
        )

    if weights := _number_column(schema, params.weights, "data.weights"):
        require("data.weights", weights, lambda w: w >= 0, "0 or more")
    if exposure := _number_column(schema, params.exposure, "data.exposure"):
        require("data.exposure", exposure, lambda e: e > 0, "a value above 0")
    family = "poisson" if exposure and params.family == "auto" else params.family
    if family in _POSSIBLE:
        require(f"data.family is {family}", schema.target, *_POSSIBLE[family])


def _check_settings(target: Target) -> None:
    if target.exposure and target.family.link != "log":
        raise UserError(
            f"data.exposure is for the families poisson and gamma, not {target.family_name}. "
            "Set data.family to auto, or data.exposure to null."
        )
    if target.log_transform and not target.gaussian:
        raise UserError(
            f"features.log_target is for least squares, and {target.name!r} has the family "
            f"{target.family_name}. Set it to false, or data.family to gaussian."
        )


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
    exposure = _number_column(schema, params.exposure, "data.exposure")
    family, why = _automatic(y, exposure) if params.family == "auto" else (params.family, "")
    target = Target(
        schema.target,
        family,
        log_transform,
        weights=_number_column(schema, params.weights, "data.weights"),
        exposure=exposure,
        quantile=params.quantile,
    )
    _check_settings(target)
    check_rows(table, schema, params)
    return target, _family_finding(target, schema, y, why)


def check_weights(table: Table, target: Target, fold: Ints) -> None:
    """`fold` is each row's, or TEST. Where no row counts, nothing can be fitted or scored."""
    if not target.weights:
        return
    side = fold - fold.min()
    if np.any((np.bincount(side) > 0) & (np.bincount(side, table.numbers(target.weights)) == 0)):
        raise UserError(
            f"data.weights: {target.weights!r} is 0 in every row of a fold, or in every test row, "
            "so nothing can be scored there. Remove the rows of weight 0 from the table."
        )


def _check_values(target: Target, y: Moments) -> None:
    name = target.name
    if not y.varies:
        raise UserError(
            f"The target {name!r} is constant ({y.low:g}) in the training rows. Add rows, or "
            "change the split."
        )
    if (size := max(-y.low, y.high)) > LARGEST:
        raise UserError(
            f"The target {name!r} holds {max(y.low, y.high, key=abs):g}, too large to compute "
            "with. If it means 'no value', list it in data.missing; if not, rescale the column."
        )
    if y.std < LEAST_VARIATION * size:
        raise UserError(
            f"The target {name!r} varies by only {y.high - y.low:.3g} around {y.mean:.15g}, which "
            "is too little beside its size to compute with. Subtract a constant from the column."
        )
    if target.log_transform and y.low <= 0:
        raise UserError(
            f"features.log_target needs a target above 0, but {name!r} goes down to {y.low:g}. "
            "Set it to false, or list such codes in data.missing."
        )


def _log_ceiling(y: Floats) -> float:
    logs = np.log(y[y > 0])
    return float(max(logs.max() + np.log(HEADROOM), logs.mean() + LOG_DEVIATIONS * logs.std()))


def learn_target(target: Target, table: Table, moments: dict[str, Moments]) -> Target:
    """With its range, spread and mean weight in these rows. `moments` are by column."""
    _check_values(target, y := moments[target.name])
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
