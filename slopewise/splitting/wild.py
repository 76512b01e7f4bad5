"""Targets so far out that they look like typos. They are scored, but never fitted."""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.findings import Finding
from ..core.parts import ROW
from ..core.schema import Schema
from ..core.statistics import moments_of
from ..core.table import Table
from ..core.text import listed, number
from ..core.wild import MOST_WILD, is_wild, may_be_wild
from .assign import TEST_FOLD
from .copies import find_units
from .placing import Placement

# A column's tail is measured on so many of its values, and no more than this share of one side.
TAIL_VALUES, SIDE_SHARE = 30, 0.5
# How often a real tail, however heavy, may have its top taken for typos.
MISTAKEN = 1e-3
# Enough to tell that a large table has no wild target. Any rows will do, so a stride picks them.
SCREENED_ROWS = 10_000
# A typo has a level to itself by chance. In a column where that is likelier, it explains nothing.
NEW_LEVEL_CHANCE = 0.05


def _beyond_tail(y: Floats) -> Bools:
    """The few highest, if no tail like that of the others would reach them.

    In a Pareto tail of any weight, the i-th highest gap between logarithms, times i, is
    exponential with one mean (Rényi). So the top gap over the mean of the next ones follows F.
    """
    ordered = np.sort(y)
    middle = ordered[len(y) // 2]
    for count in range(MOST_WILD, 0, -1):
        least, rest = ordered[-count], ordered[:-count]
        if not is_wild(least, rest[0], rest[-1]):
            continue
        side = np.unique(rest[rest > middle] - middle)[::-1]
        if not (gaps := min(TAIL_VALUES, int(SIDE_SHARE * len(side)))):
            continue
        logs = np.log([least - middle, *side[: gaps + 1]])
        top, *others = -np.diff(logs) * np.arange(count, count + gaps + 1)
        if (1 + top / sum(others)) ** -gaps < MISTAKEN / MOST_WILD:
            return np.asarray(y >= least)
    return np.zeros(len(y), bool)


def _of_own_kind(table: Table, column: str, wild: Bools, usual: Bools) -> Bools:
    """The `wild` rows whose level no `usual` row has, in a column where that is rare."""
    level = find_units(table, [], column)
    counts = np.bincount(level, usual)
    # The share of the rows that are alone in their level is the chance of a new one (Turing).
    rare = np.count_nonzero(counts == 1) < NEW_LEVEL_CHANCE * np.count_nonzero(usual)
    return np.asarray(wild & rare & (counts[level] == 0))


def _typos(table: Table, schema: Schema, y: Floats, among: Bools) -> Bools:
    """Rows that are far out in the target alone. A real giant stands apart in another column."""
    wild, outcome = np.zeros(len(y), bool), schema.with_sources([schema.target])
    wild[among] = _beyond_tail(y[among]) | _beyond_tail(-y[among])
    usual = among & ~wild
    for column in schema.columns:
        if not wild.any() or column.identifier or outcome & schema.with_sources([column.name]):
            continue
        # A number may be a code, or be filled only where something special happened.
        wild &= ~_of_own_kind(table, column.name, wild, usual)
        if column.kind == "number":
            values = table.numbers(column.name)
            others = moments_of(values[usual])
            beyond = np.maximum(others.low - values, values - others.high)
            wild &= ~(beyond > abs(others.high - others.low))
    return wild


def _sample_with_ends(y: Floats, among: Bools) -> Floats:
    step = len(y) // SCREENED_ROWS + 1
    some = y[::step][among[::step]]
    beyond = (y < some.min(initial=np.inf)) | (y > some.max(initial=-np.inf))
    return np.append(some, y[among & beyond])


def _finding(target: str, y: Floats, rows: Ints, others: Floats) -> Finding:
    cells = listed(f"{y[row]:.10g} in {ROW} {row}" for row in rows)
    message = (
        f"{target} is {cells} (counted from 0), where the fitted rows have "
        f"{number(others.min(), 4)} to {number(others.max(), 4)}. That looks like a typo, so no "
        "model is fitted to such a row. It is still scored, and outweighs the rest in any score "
        "that holds it: correct it or, if it means 'no value', list it in data.missing. If it is "
        "real, the predictions lack its part in the mean: set split.fit_wild: true."
    )
    return Finding("wild-value", "serious", [target], message, rows=tuple(rows.tolist()))


def without_wild_targets(table: Table, schema: Schema, placement: Placement) -> Placement:
    """With those rows marked as not `fitted`."""
    y, fold = table.numbers(schema.target), placement.columns["fold"]
    fitted = placement.columns.get("fitted", np.ones(len(y), np.int8)) > 0
    training = fitted & (fold != TEST_FOLD)
    if not may_be_wild(_sample_with_ends(y, training), y.min(), y.max()):
        return placement
    # Test rows are sealed: they are judged for the refit, and have no say in the training rows.
    wild = _typos(table, schema, y, training)
    wild |= _typos(table, schema, y, fitted & ~wild) & ~training
    kept = fitted & ~wild
    # With folds of a row or two, one could be left with nothing to fit.
    if not wild.any() or not np.isin(fold[wild & training], fold[kept]).all():
        return placement
    return placement._replace(
        columns=placement.columns | {"fitted": kept.astype(np.int8)},
        findings=[*placement.findings, _finding(schema.target, y, np.flatnonzero(wild), y[kept])],
    )
