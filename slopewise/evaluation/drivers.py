"""The features that move a model's predictions most, and by how much."""

from dataclasses import dataclass

import numpy as np

from ..core.statistics import commonest
from ..model.features import Category, Feature, Values, take
from ..model.model import Model
from ..model.unusual import written

ROWS, CANDIDATES, MOST_TOLD = 1000, 16, 5


@dataclass(frozen=True)
class Driver:
    """Moving `feature` from `low` to `high` in every row moves the mean prediction by `change`."""

    feature: str
    low: str
    high: str
    change: float


def _thinned(values: Values) -> Values:
    return take(values, slice(None, None, len(next(iter(values.values()))) // ROWS + 1))


def leading_features(model: Model, features: list[Feature], values: Values) -> list[Feature]:
    """Ranked by how far predictions move when the feature's values are shuffled among rows."""
    values = _thinned(values)
    sizes = model.contributions(values).std(axis=1)
    largest = np.argsort(-sizes, kind="stable")[:CANDIDATES]
    by_name = {feature.name: feature for feature in features}
    likely = {name: by_name[name] for term in largest for name in model.recipe.term_features[term]}
    predicted = model.predict(values)
    order = np.random.default_rng(0).permutation(len(predicted))
    moved = {
        name: np.abs(model.predict(values | {name: values[name][order]}) - predicted).mean()
        for name in likely
    }
    ranked = sorted(moved, key=lambda name: -moved[name])
    return [likely[name] for name in ranked if moved[name] > 0.02 * moved[ranked[0]]]


def _driver(model: Model, feature: Feature, values: Values) -> Driver | None:
    column = values[feature.name]
    if isinstance(feature, Category):
        tried = commonest(feature.counts, 12)
        tried = tried[np.array(feature.counts)[tried] >= max(feature.counts) / 50]
    else:
        known = column[~np.isnan(column)] if not np.isnan(column).all() else [feature.mean]
        tried = np.unique(np.quantile(known, np.linspace(0.1, 0.9, 9), method="nearest"))
    labels = [written(feature, value, 3) for value in tried]
    means = [model.predict(values | {feature.name: np.full(len(column), v)}).mean() for v in tried]
    ends = [int(np.argmin(means)), int(np.argmax(means))]
    low, high = ends if isinstance(feature, Category) else sorted(ends)
    return (
        Driver(feature.name, labels[low], labels[high], means[high] - means[low])
        if low != high
        else None
    )


def find_drivers(model: Model, leading: list[Feature], values: Values) -> list[Driver]:
    """Between the two common values of each feature at which predictions differ most."""
    values = _thinned(values)
    return list(filter(None, (_driver(model, feature, values) for feature in leading[:MOST_TOLD])))
