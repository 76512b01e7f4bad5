"""From a typed table to its findings, and to what the report shows of it. No model reads these."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Labels, spaced
from ..core.findings import Finding
from ..core.params import Params
from ..core.schema import Schema
from ..core.statistics import commonest
from ..core.table import Table
from ..model.features import labels_of, numbers_of
from ..preprocessing.choice import choose
from ..preprocessing.target import choose_target
from ..preprocessing.terms import refuse_columns
from .exposure import find_exposure
from .leaks import find_leaks
from .profile import (
    PROFILE_LEVELS,
    CategoryProfile,
    NumberProfile,
    describe_categories,
    describe_numbers,
    profile_table,
)
from .relations import collinear, correlations, explained_by_levels
from .traps import piles, time_order
from .wild import wild_values

MOST_RELATIONS, MOST_CORRELATED, RELATION_POINTS = 6, 20, 600


@dataclass(frozen=True)
class Relation:
    """A feature against the target: some rows of a number, or the means of common levels."""

    name: str
    # Pearson's r; for a category, the root of the R² of its levels' means.
    strength: float
    x: Floats
    levels: list[str]
    y: Floats


@dataclass(frozen=True)
class EdaSummary:
    findings: list[Finding]
    sampled_rows: int
    numbers: dict[str, NumberProfile]
    categories: dict[str, CategoryProfile]
    # Strongest first.
    relations: list[Relation]
    # The numeric columns closest to the target, then the target, and their Pearson's r.
    correlated: list[str]
    correlations: Floats


def _relation(name: str, strength: float, cells: Floats | Labels, y: Floats) -> Relation:
    if isinstance(cells, Labels):
        counts = np.bincount(cells.codes + 1)[1:]
        codes = [code for code in commonest(counts, PROFILE_LEVELS) if counts[code] > 1]
        means = np.array([y[cells.codes == code].mean() for code in codes])
        return Relation(name, strength, np.empty(0), [cells.names[code] for code in codes], means)
    rows = np.flatnonzero(~np.isnan(cells))
    rows = rows[spaced(len(rows), RELATION_POINTS)[:RELATION_POINTS]]
    # Sorted, so that points of different panels cannot be joined into rows.
    rows = rows[np.lexsort([y[rows], cells[rows]])]
    return Relation(name, strength, cells[rows], [], y[rows])


# Gaps, zeros and constant columns leave some figures undefined; each use passes over those.
@np.errstate(all="ignore")
def explore(table: Table, schema: Schema, params: Params) -> EdaSummary:
    schema = replace(schema, train_where=params.split.train_where)
    target, _ = choose_target(table, schema, params.data)
    choice = choose(schema, target, params.features, params.split.group)
    profile = profile_table(table, schema)
    refuse_columns(sum(map(profile.varies, choice.numbers + choice.dates + choice.categories)))

    y = profile.numbers(target.name)
    numbers = {name: profile.numbers(name) for name in filter(profile.varies, choice.numbers)}
    measured = list(numbers)
    numbers |= {name: numbers_of(profile.sample[name], "year") for name in choice.dates}
    categories = {name: labels_of(profile.sample[name], "") for name in choice.categories}
    r = correlations(np.array([*numbers.values(), y]))
    findings = [
        *find_leaks(numbers, categories, y, target.name),
        *wild_values(table, profile, [target.name, *measured], schema),
        *find_exposure(profile, measured, target),
        *piles(profile, measured, target, schema),
        *collinear(list(numbers), r[:-1, :-1], len(y)),
        *time_order(profile, schema, params.split),
    ]

    strengths = dict(zip(numbers, np.nan_to_num(r[-1]).tolist(), strict=False))
    for name, labels in categories.items():
        # A relation is drawn with its levels, in a file that git holds.
        if name not in choice.fixed_effects:
            strengths[name] = max(0, explained_by_levels(labels, y)) ** 0.5
    cells: dict[str, Floats | Labels] = {**numbers, **categories}
    strongest = sorted(filter(strengths.__getitem__, strengths), key=lambda n: -abs(strengths[n]))
    closest = np.sort(np.argsort(-np.abs(np.nan_to_num(r[-1])), kind="stable")[:MOST_CORRELATED])
    return EdaSummary(
        findings,
        len(y),
        describe_numbers(profile),
        describe_categories(profile),
        [_relation(name, strengths[name], cells[name], y) for name in strongest[:MOST_RELATIONS]],
        [[*numbers, target.name][index] for index in closest],
        r[np.ix_(closest, closest)],
    )
