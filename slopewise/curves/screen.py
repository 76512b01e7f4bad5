"""On a wide table, rank the features by what each says about the target on its own."""

import numpy as np

from ..dataset import Batch
from ..model.features import Category, Feature

# The time to learn the penalties grows with the cube of the columns.
MOST_CURVES = 500


def _strength(feature: Feature, rows: Batch) -> float:
    """A z-score for whether the target's mean differs between bins of the feature."""
    column, y = rows.values[feature.name], rows.y - rows.y.mean()
    if not isinstance(feature, Category):
        edges = np.sort(column)[len(y) // 10 :: len(y) // 5 + 1]
        # A value that is an edge has a bin of its own, or a column of mostly 1 would have one bin.
        column = np.searchsorted(edges, column) + np.searchsorted(edges, column, "right")
    counts, sums = np.bincount(column), np.bincount(column, y)
    bins = np.count_nonzero(counts)
    return float((sums**2 @ (1 / np.maximum(counts, 1)) / (y.var() or 1) - bins) / bins**0.5)


def screened(features: list[Feature], rows: Batch, most: int) -> list[Feature]:
    """The `most` that say most on their own, in their order."""
    if len(features) <= most:
        return features
    order = np.argsort([-_strength(feature, rows) for feature in features], kind="stable")
    return [features[i] for i in np.sort(order[:most])]
