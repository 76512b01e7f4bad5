"""Rows that share a column's value and err together, where the standard errors assume otherwise."""

from collections.abc import Callable

import numpy as np

from ..core.findings import Finding
from ..core.text import listed, number
from ..dataset import Dataset
from ..preprocessing.dummies import OTHER
from ..splitting.copies import find_units
from .clusters import cluster_field
from .coefficients import Coefficient, is_clear

# Each column tried costs two passes over the rows.
MOST_CLUSTERINGS = 3
# With fewer clusters, their error is too rough to judge another by; and with fewer rows to each,
# it cannot be much larger.
FEWEST_CLUSTERS, FEWEST_CLUSTER_ROWS = 8, 2
# An interval that is this many times too narrow misses one time in five.
TOO_NARROW = 1.5
# How often, for one column, independent rows may raise the warning.
UNCLUSTERED_LEVEL = 0.01

# From rows to a straight-line model's coefficients, by column of [1 | X].
Tabulate = Callable[[Dataset], dict[int, Coefficient]]


def _suspects(data: Dataset, subjects: list[str]) -> list[str]:
    """Columns whose rows often share shocks: a panel's own, likely `subjects`, and dates."""
    series = data.preprocessor.series
    fixed = [f.column for f in data.features if f.name in data.fixed_effects]
    # A dummy for every level takes up what the level's rows share.
    absorbed = {b.feature for b in data.design.bases if b.labels and OTHER not in b.labels}
    others = [column for column in subjects if column not in absorbed]
    dates = [f.column for f in data.features if f.part == "year"]
    return list(dict.fromkeys([*fixed, *(series.keys if series else ()), *others, *dates]))


def unclustered(
    data: Dataset, lines: dict[int, Coefficient], tabulate: Tabulate, subjects: list[str]
) -> list[Finding]:
    """Of the first column that would widen the interval of a clear coefficient."""
    clear = [at for at, line in lines.items() if at and is_clear(line)]
    if cluster_field(data) or not clear:
        return []
    from scipy import special

    for column in _suspects(data, subjects)[:MOST_CLUSTERINGS]:
        clusters = find_units(data.source.table, [], column)
        count = int(clusters.max()) + 1
        # A level's own dummy describes that level, and claims nothing of others.
        judged = [at for at in clear if column not in data.columns_behind([at - 1])]
        if not judged or not FEWEST_CLUSTERS <= count <= data.rows / FEWEST_CLUSTER_ROWS:
            continue
        again = tabulate(data.on(data.source.placed_by("cluster", clusters)))
        spent = max(data.rows - data.design.width - 1, 1)
        # Clustered errors are raised for every term fitted, yet the clusters' own intercepts take
        # nothing from them.
        excess = np.sqrt(1 + (count - 1) / spent) if column in data.fixed_effects else 1
        # Among independent rows, the squared ratio is about a chi-square over its freedom.
        chance = np.sqrt(special.chdtri(count - 1, UNCLUSTERED_LEVEL / len(judged)) / (count - 1))
        used = {at: lines[at].estimate / lines[at].t for at in judged}
        ratios = {at: again[at].robust_std_error / excess / used[at] for at in judged}
        if narrow := [at for at in judged if ratios[at] > max(TOO_NARROW, chance)]:
            told = listed(f"{lines[at].term} ({number(ratios[at], 2)} times)" for at in narrow)
            message = (
                f"Rows that share a value of {column} err together, so the intervals of {told} "
                f"are too narrow, and their p-values too small. Set features.cluster: {column}."
            )
            columns = data.columns_behind(at - 1 for at in narrow)
            return [Finding("unclustered", "warning", columns, message)]
    return []
