"""Terms that rest on a few clusters, such as a flag for one pilot city among many cities.

The fit follows those clusters' own errors, so a clustered error misses them: with one, it is near
zero. Such a term's t gets one degree of freedom less than it has clusters.
"""

from functools import partial, reduce

import numpy as np

from ..core.arrays import Floats, Ints, spaced
from ..core.findings import Finding
from ..core.text import counted, key, listed
from ..dataset import Batch, Dataset
from ..model.design import Basis
from ..model.features import Feature, Number
from .clusters import cluster_field
from .coefficients import Coefficient, StandardErrors, is_clear, t_tests

# With more treated clusters than this, a 5% test on G - 1 degrees of freedom errs in about 10% of
# tables at most. With one, it errs in most.
FEW_CLUSTERS = 5
# A pair is a side and a cluster in one integer, with the cluster in these low bits.
CLUSTER_BITS = 32
# For most features, so many rows show that each side has more than a few clusters.
PROBED_ROWS = 500


def _sides(basis: Basis, feature: Feature, values: Floats | Ints) -> list[tuple[Ints, Ints]]:
    """Some rows, and the side that each is on. A column compares its own side with side 0."""
    every = np.arange(len(values))
    if basis.kind == "levels":
        return [(every, np.array(basis.slots)[values.astype(int)] + 1)]
    if basis.kind == "gap":
        return [(every, np.isnan(values).astype(int))]
    assert isinstance(feature, Number)
    # A number that is off its least or its greatest value in few clusters acts as a flag there.
    off_ends = np.flatnonzero(values < feature.high), np.flatnonzero(values > feature.low)
    return [(rows, np.full(len(rows), side)) for side, rows in enumerate(off_ends)]


def _first_few(*pairs: Ints) -> Ints:
    """The distinct pairs, but of each side only enough to tell that it has more than few."""
    distinct = np.unique(np.concatenate(pairs))
    side = distinct >> CLUSTER_BITS
    return distinct[np.arange(len(side)) - np.searchsorted(side, side) <= FEW_CLUSTERS]


def _pairs(data: Dataset, field: str, batch: Batch) -> list[Ints]:
    """For each basis."""
    features, some = {f.name: f for f in data.features}, batch.take(spaced(len(batch), PROBED_ROWS))

    def of(basis: Basis, rows: Batch) -> Ints:
        sides = _sides(basis, features[basis.feature], rows.values[basis.feature])
        return _first_few(*(side << CLUSTER_BITS | getattr(rows, field)[at] for at, side in sides))

    found = []
    for basis in data.design.bases:
        pairs = of(basis, some)
        enough = len(pairs) == (len(basis.fill) + 1) * (FEW_CLUSTERS + 1)
        found.append(pairs if enough else of(basis, batch))
    return found


def _clusters_behind(data: Dataset, field: str) -> Ints:
    """For each column of the design: the clusters on its thinner side, if those are few."""
    by_part = data.map(partial(_pairs, data, field), "Counting clusters")
    pairs = reduce(lambda some, more: list(map(_first_few, some, more)), by_part)
    by_basis = []
    for basis, own in zip(data.design.bases, pairs, strict=True):
        counts = np.bincount(own >> CLUSTER_BITS, minlength=len(basis.fill) + 1)
        by_basis.append(np.minimum(counts[1:], counts[0]))
    terms = ([by_basis[basis] for basis in term] for term in data.design.terms)
    return np.concatenate([reduce(np.minimum.outer, term).ravel() for term in terms])


def _retested(line: Coefficient, clusters: int) -> Coefficient:
    size = np.fmax(line.std_error, line.robust_std_error) if clusters > 1 else np.nan
    tests = t_tests(np.array(line.estimate), StandardErrors(np.array(size), clusters - 1))
    t, p, low, high = map(float, tests)
    return line._replace(t=t, p=p, ci_low=low, ci_high=high)


def allow_for_few_clusters(
    data: Dataset, lines: dict[int, Coefficient], clustered_by: str | None
) -> tuple[list[Coefficient], list[Finding]]:
    """`lines` are by column of [1 | X]."""
    if not lines or not clustered_by or (field := cluster_field(data)) is None:
        return list(lines.values()), []
    behind, table, thin = _clusters_behind(data, field), dict(lines), []
    named, schema = key(clustered_by), data.preprocessor.schema
    own = {each.name for each in schema.columns if named in (key(each.name), key(each.source))}
    for column, line in list(lines.items())[1:]:
        # The dummy of a cluster describes that cluster, and claims nothing of others.
        if behind[column - 1] <= FEW_CLUSTERS and not own & {*data.columns_behind([column - 1])}:
            table[column] = _retested(line, int(behind[column - 1]))
            thin.append(column)
    misled = [column for column in thin if is_clear(lines[column]) and not is_clear(table[column])]
    if not misled:
        return list(table.values()), []
    told = (f"{lines[c].term} ({counted(int(behind[c - 1]), 'cluster')})" for c in misled)
    advice = "Only more clusters can settle it."
    if any(lines[column].reference for column in misled):
        advice = "If the thin side is a reference level, name another in features.reference."
    message = (
        f"Errors are clustered by {clustered_by}, and too few clusters lie on one side of "
        f"{listed(told)} to tell an effect from what else sets them apart. The intervals are "
        f"widened for that, and a term with one cluster has none. {advice}"
    )
    columns = data.columns_behind(column - 1 for column in misled)
    return list(table.values()), [Finding("few-clusters", "warning", columns, message)]
