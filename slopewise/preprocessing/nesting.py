"""Features that are constant within the levels of a category, as a shop's floor area is.

Least squares leaves out the later of columns that depend on each other. If that were one of the
shop's dummies, the area would get the difference between two shops as its effect.
"""

import numpy as np

from ..core.arrays import Floats, spaced
from ..core.parts import from_numpy, to_rows
from ..core.table import Table
from ..model.features import Category, Feature

# Rows to look at, and among them the repeats of a level that screen every feature. A mistake
# changes only the order of the terms.
NESTING_ROWS, SCREENING_REPEATS = 5000, 100
# With fewer repeats of its levels, anything could be constant within them.
FEWEST_NESTING_REPEATS = 10


def _constant_within(codes: Floats, values: Floats) -> list[int]:
    """Which of the (features, rows) `values`."""
    _, firsts, level = np.unique(codes, return_index=True, return_inverse=True)
    first = firsts[level]
    repeats = np.flatnonzero(first != np.arange(len(codes)))
    if len(repeats) < FEWEST_NESTING_REPEATS:
        return []
    some = repeats[spaced(len(repeats), SCREENING_REPEATS)]
    likely = np.flatnonzero((values[:, some] == values[:, first[some]]).all(axis=1))
    return [at for at in likely.tolist() if (values[at] == values[at, first]).all()]


def finer_first(table: Table, features: list[Feature]) -> list[Feature]:
    """In their order, but each after any category of more levels within which it is constant."""
    # A number counts as two levels: like them, it has one coefficient.
    levels = [len(f.levels) if isinstance(f, Category) else 2 for f in features]
    if max(levels[1:], default=0) <= 2:
        return features
    cells = table.parts[0].read(list(dict.fromkeys(f.column for f in features)))
    rows = to_rows(cells.take(from_numpy(spaced(len(cells), NESTING_ROWS))))
    values = np.nan_to_num(np.array([f.read(rows) for f in features], float), nan=np.inf)
    places = list(range(len(features)))
    for finer in (at for at, count in enumerate(levels) if count > 2):
        for at in _constant_within(values[finer], values[:finer]):
            places[at] = finer if levels[at] < levels[finer] else places[at]
    order = sorted(range(len(features)), key=lambda at: (places[at], -levels[at]))
    return [features[at] for at in order]
