"""scikit-learn's extra trees and boosted trees, and their conversion to plain arrays."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from ..core.arrays import Floats, Ints
from ..model.remainder import LEAF, Forest

MOST_TREES, FEWEST_TREES = 100, 15
# A forest gets fewer trees once trees × rows × inputs tried at each split would pass this.
FOREST_WORK = 14_000_000
# A split tries this share of the inputs or, where they are many, this multiple of their root.
TRIED_SHARE, TRIED_PER_ROOT = 0.6, 4
# About as many as a tree may have, and the nodes of a forest: two then take 11 MB of the file.
LEAVES, MOST_FOREST_NODES = 6000, 450_000
# The smallest node that is split, over the mean leaf: leaves hold a little under half its rows.
SPLIT_TO_LEAF = 2.3
MOST_BOOSTED_TREES, FEWEST_BOOSTED_TREES = 300, 50
# Boosting gets fewer rounds once rounds × rows × inputs would pass this.
BOOSTING_WORK = 150_000_000
# Fewer rounds take longer steps, so that they add up to this, but no step is so long as to overfit.
ALL_STEPS, LONGEST_STEP = 20, 0.2
# A boosted tree has half the root of its rows as leaves, within these bounds.
BOOSTED_LEAVES = (8, 64)
# Small leaves can reach rare cases, and the penalty shrinks them as if by so many more rows.
BOOSTED_LEAF_ROWS, LEAF_PENALTY = 5, 10
# The share of the inputs that a boosted split tries, so that the trees differ.
BOOSTED_TRIED_SHARE = 0.25
# Of thresholds and leaves, which are of about unit size.
DECIMALS = 5

_OPENMP = ThreadpoolController().select(user_api="openmp")


class Tree(NamedTuple):
    """For each node, the root first: its two children, and its input and value as in a Forest."""

    children: Ints
    inputs: Ints
    values: Floats


def extra_trees(rows: int, inputs: int, seed: int, effort: float) -> ExtraTreesRegressor:
    """With `effort` times the usual number of trees."""
    tried = math.ceil(min(TRIED_SHARE * inputs, TRIED_PER_ROOT * math.sqrt(inputs)))
    trees = np.clip(FOREST_WORK // (rows * tried), FEWEST_TREES, MOST_TREES)
    return ExtraTreesRegressor(
        math.ceil(effort * trees),
        max_features=tried,
        min_samples_split=max(3, math.ceil(SPLIT_TO_LEAF * rows / LEAVES)),
        random_state=seed,
    )


def booster(rows: int, inputs: int, seed: int, effort: float) -> HistGradientBoostingRegressor:
    """With `effort` times the usual number of rounds."""
    rounds = np.clip(BOOSTING_WORK // (rows * inputs), FEWEST_BOOSTED_TREES, MOST_BOOSTED_TREES)
    rounds = math.ceil(effort * rounds)
    return HistGradientBoostingRegressor(
        learning_rate=min(ALL_STEPS / rounds, LONGEST_STEP),
        max_iter=rounds,
        max_leaf_nodes=int(np.clip(math.sqrt(rows) / 2, *BOOSTED_LEAVES)),
        min_samples_leaf=BOOSTED_LEAF_ROWS,
        l2_regularization=LEAF_PENALTY,
        max_features=BOOSTED_TRIED_SHARE,
        # The mix shrinks what overfits, and needs no rows set aside for it.
        early_stopping=False,
        random_state=seed,
    )


def _from_extra(tree: Any, share: float) -> Tree:
    leaf = tree.children_left < 0
    return Tree(
        np.column_stack([tree.children_left, tree.children_right]),
        np.where(leaf, LEAF, tree.feature),
        np.where(leaf, share * tree.value.ravel(), tree.threshold),
    )


def _from_boosted(nodes: Any) -> Tree:
    return Tree(
        np.column_stack([nodes["left"], nodes["right"]]).astype(np.intp),
        np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"]),
        np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
    )


def fit_extra_trees(x: Floats, z: Floats, weight: Floats, seed: int, effort: float) -> list[Tree]:
    """Trees whose leaves add up to the prediction."""
    forest = extra_trees(len(x), x.shape[1], seed, effort).fit(x, z, sample_weight=weight)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    nodes = np.cumsum([tree.node_count for tree in trees])
    kept = trees[: np.searchsorted(nodes, MOST_FOREST_NODES, "right")]
    return [_from_extra(tree, 1 / len(kept)) for tree in kept]


def fit_boosted_trees(x: Floats, z: Floats, weight: Floats, seed: int, effort: float) -> list[Tree]:
    """Trees whose leaves add up to the prediction. The first is one leaf: the mean."""
    boosted = booster(len(x), x.shape[1], seed, effort)
    # One thread, as for BLAS: the corrections run in parallel instead.
    with _OPENMP.limit(limits=1):
        # It is faster without weights.
        boosted.fit(x, z, sample_weight=weight if np.ptp(weight) else None)
    mean = Tree(np.zeros((1, 2), int), np.array([LEAF]), np.array([np.average(z, weights=weight)]))
    # scikit-learn has no public way to these trees.
    return [mean, *(_from_boosted(tree.nodes) for (tree,) in boosted._predictors)]


def as_forest(weighted: list[tuple[list[Tree], float]]) -> Forest:
    """One Forest that predicts the weighted sum of these."""
    trees = [tree for some, _ in weighted for tree in some]
    if not trees:
        return Forest(0, np.empty(0, int), np.empty(0))
    sizes = [len(tree.inputs) for tree in trees]
    roots = np.cumsum([0, *sizes])[:-1]
    children, inputs, values = map(np.concatenate, zip(*trees, strict=True))
    children += np.repeat(roots, sizes)[:, None]
    weights = np.repeat([weight for some, weight in weighted for _ in some], sizes)
    # A threshold may equal a common value, which must stay on its left.
    thresholds = np.ceil(values * 10**DECIMALS) / 10**DECIMALS
    values = np.where(inputs == LEAF, (weights * values).round(DECIMALS), thresholds)
    levels = [roots]
    while len(parents := levels[-1][inputs[levels[-1]] != LEAF]):
        levels.append(children[parents].ravel())
    order = np.concatenate(levels)
    return Forest(len(trees), inputs[order], values[order])
