"""Refuse a target, weights or an exposure that the settings cannot fit."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.errors import UserError
from ..core.params import DataParams
from ..core.parts import ROW
from ..core.schema import Schema
from ..core.statistics import Moments
from ..core.table import Table
from ..core.text import counted, number
from ..model.target import Target

# Sums of squares of larger values overflow.
LARGEST = 1e60
# A target whose standard deviation is a smaller share of its size is lost in the fit's rounding.
LEAST_VARIATION = 1e-10
_POSSIBLE: dict[str, tuple[Callable[[Floats], Bools], str]] = {
    "poisson": (lambda y: y >= 0, "a count, which is never negative"),
    "gamma": (lambda y: y > 0, "a value above 0"),
    "binomial": (lambda y: (y == 0) | (y == 1), "0 or 1"),
}


def number_column(schema: Schema, name: str | None, setting: str) -> str | None:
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

    if weights := number_column(schema, params.weights, "data.weights"):
        require("data.weights", weights, lambda w: w >= 0, "0 or more")
    if exposure := number_column(schema, params.exposure, "data.exposure"):
        require("data.exposure", exposure, lambda e: e > 0, "a value above 0")
    family = "poisson" if exposure and params.family == "auto" else params.family
    if family in _POSSIBLE:
        require(f"data.family is {family}", schema.target, *_POSSIBLE[family])


def check_settings(target: Target) -> None:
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


def check_values(target: Target, y: Moments) -> None:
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
