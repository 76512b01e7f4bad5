"""scikit-learn's extra trees, and their conversion to plain arrays."""

import math
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from ..core.arrays import Floats
from ..model.remainder import LEAF, Forest

MOST_TREES, FEWEST_TREES = 60, 15
# A forest gets fewer trees once trees × rows × inputs tried at each split would pass this.
FOREST_WORK = 12_000_000
# About as many as a tree may have, and the nodes of a forest: two then fit in a file of 20 MB.
LEAVES, MOST_FOREST_NODES = 6000, 600_000
# Of thresholds and leaves, which are of about unit size.
DECIMALS = 5


def fit_trees(x: Floats, z: Floats, weight: Floats, seed: int, share: float) -> ExtraTreesRegressor:
    """`share` of the usual number of trees."""
    rows, inputs = x.shape
    tried = math.ceil(min(0.6 * inputs, 4 * math.sqrt(inputs)))
    trees = np.clip(FOREST_WORK // (rows * tried), FEWEST_TREES, MOST_TREES)
    forest = ExtraTreesRegressor(
        math.ceil(share * trees),
        max_features=tried,
        # Leaves then hold a little under half this many rows, on average.
        min_samples_split=max(3, math.ceil(2.3 * rows / LEAVES)),
        random_state=seed,
    )
    forest.fit(x, z, sample_weight=weight)
    nodes = np.cumsum([estimator.tree_.node_count for estimator in forest.estimators_])
    forest.estimators_ = forest.estimators_[: np.searchsorted(nodes, MOST_FOREST_NODES, "right")]
    forest.n_estimators = len(forest.estimators_)
    return forest


def as_forest(weighted: list[tuple[ExtraTreesRegressor, float]]) -> Forest:
    """One Forest that predicts the weighted sum of these."""
    trees: list[tuple[Any, float]] = [
        (estimator.tree_, weight / len(forest.estimators_))
        for forest, weight in weighted
        for estimator in forest.estimators_
    ]
    if not trees:
        return Forest(0, np.empty(0, int), np.empty(0))
    roots = np.cumsum([0, *(tree.node_count for tree, _ in trees)])[:-1]
    children, inputs, values = [], [], []
    for (tree, weight), root in zip(trees, roots, strict=True):
        leaf = tree.children_left < 0
        children.append(root + np.column_stack([tree.children_left, tree.children_right]))
        inputs.append(np.where(leaf, LEAF, tree.feature))
        values.append(np.where(leaf, weight * tree.value.ravel(), tree.threshold))
    pairs, splits = np.vstack(children), np.concatenate(inputs)
    levels = [roots]
    while len(parents := levels[-1][splits[levels[-1]] != LEAF]):
        levels.append(pairs[parents].ravel())
    order = np.concatenate(levels)
    return Forest(len(trees), splits[order], np.concatenate(values)[order].round(DECIMALS))
