"""Columns that could name the subject of a row."""

import re

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels
from ..core.parts import to_rows
from ..dataset import Dataset
from ..eda.relations import are_bins, explained_by_levels
from ..model.features import labels_of
from .times import tells_time

# With fewer levels, or one that holds more of the rows, a column sorts rows into a few known
# kinds, and new ones are not expected.
FEWEST_SUBJECTS, LARGEST_SHARE = 8, 0.2
# The rows after each subject's first, which alone show how alike its rows are.
FEWEST_REPEATS = 30
# Of the target's variance, the least that must lie between subjects for them to matter.
LEAST_EXPLAINED = 0.15
# The mean squared step between neighbouring numbers' mean targets, over their variance. It is
# about 2 for codes, whose order means nothing, and far less for a measurement such as age.
LEAST_ROUGHNESS = 1.2
MOST_CANDIDATES, SAMPLED_PARTS = 3, 4
CODE_NAME = re.compile(r"(?i:(^|[^a-z])(id|no|nr|code|zip|zipcode)$)|[a-z]I[dD]$|编号|代码")


def _is_code(name: str, labels: Labels, y: Floats) -> bool:
    """`labels` are of whole numbers, in rising order."""
    counts = np.bincount(labels.codes + 1)[1:]
    means = np.bincount(labels.codes + 1, y)[1:] / counts
    return bool(
        CODE_NAME.search(name) or np.mean(np.diff(means) ** 2) > LEAST_ROUGHNESS * means.var()
    )


def _has_fractions(cells: Floats) -> bool:
    """The first few cells usually tell."""
    return any(np.any(some > np.floor(some)) for some in (cells[:FEWEST_REPEATS], cells))


def _merit(name: str, cells: Floats | Labels, y: Floats) -> float:
    """The share of the target's variance between its levels if it could name subjects, or 0."""
    if not isinstance(cells, Labels) and _has_fractions(cells):
        return 0.0
    labels = labels_of(cells, "")
    counts = np.bincount(labels.codes + 1)
    if np.count_nonzero(counts[1:]) < FEWEST_SUBJECTS or counts.max() > LARGEST_SHARE * len(y):
        return 0.0
    if not isinstance(cells, Labels) and not _is_code(name, labels, y):
        return 0.0
    explained = explained_by_levels(labels, y, FEWEST_REPEATS)
    # The target's own deciles are a leak, and no subjects.
    return 0.0 if explained <= 0 or are_bins(labels, y) else explained


@np.errstate(all="ignore")
def candidates(data: Dataset, least: float = LEAST_EXPLAINED) -> list[str]:
    """Likeliest first. A column that is no feature counts too: others may give it away."""
    schema, parts = data.preprocessor.schema, data.source.table.parts
    # What the target is derived from follows it closely, and names no subject.
    outcome = schema.with_sources([data.target.name])
    names = [
        column.name
        for column in schema.columns
        if column.kind != "date" and column.name not in data.target.columns
        if not outcome & schema.with_sources([column.name])
    ]
    some = parts[:: (len(parts) - 1) // SAMPLED_PARTS + 1]
    rows = to_rows(pa.concat_tables(part.read([data.target.name, *names]) for part in some))
    y = np.asarray(rows[data.target.name])
    merits = {name: _merit(name, rows[name], y) for name in names}
    likely = [name for name in names if merits[name] >= least and not tells_time(name, rows[name])]
    return sorted(likely, key=lambda name: -merits[name])[:MOST_CANDIDATES]
