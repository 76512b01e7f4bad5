"""From a draft to a Model: one grid for each term, centred, and right on average."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Ints
from ..dataset import Batch
from ..families import inverse_link
from ..model.features import Category, Feature
from ..model.grids import Axis, Grids
from ..model.model import Model, runs
from .cells import Effect
from .draft import Draft


def _points(axis: Axis) -> Floats | Ints:
    """A value for each place of a fine axis."""
    return np.arange(axis.size) if axis.slots else np.array([*axis.knots, np.nan])


def _flat(feature: Feature) -> Effect:
    """For rows that teach nothing: a Model needs a term."""
    if isinstance(feature, Category):
        return Effect([Axis(feature.name, [], [0] * (len(feature.levels) + 1))], np.zeros(1))
    return Effect([Axis(feature.name, [0.0], [])], np.zeros(2))


def _merged(draft: Draft, features: list[Feature]) -> list[Effect]:
    """One effect for each feature and pair, in the table's order, pairs last."""
    order = {feature.name: place for place, feature in enumerate(features)}
    merged: dict[tuple[int, ...], Effect] = {}
    for effect in draft.coarse + draft.fine:
        key = tuple(order[axis.feature] for axis in effect.axes)
        if key[0] > key[-1]:
            key, effect = key[::-1], Effect(effect.axes[::-1], effect.grid.T)
        if known := merged.get(key):
            alike = known.axes == effect.axes
            grid = known.grid if alike else known.at([*map(_points, effect.axes)])
            effect = Effect(effect.axes, effect.grid + grid)
        merged[key] = effect
    return [merged[key] for key in sorted(merged, key=lambda key: (len(key), key))]


def model_of(draft: Draft, features: list[Feature]) -> Model:
    effects, link = _merged(draft, features) or [_flat(features[0])], draft.link
    axes = {id(axis): axis for effect in effects for axis in effect.axes}
    places = {key: place for place, key in enumerate(axes)}
    grids = Grids(list(axes.values()), [[places[id(a)] for a in e.axes] for e in effects])
    weights = link.unit * np.concatenate([effect.grid.ravel() for effect in effects])
    return Model(
        grids,
        weights,
        float(link.origin + link.unit * draft.intercept),
        "log" if link.log else "identity",
    )


def effects_of(model: Model) -> list[Effect]:
    grids = model.recipe
    assert isinstance(grids, Grids)
    axes = ([grids.axes[axis] for axis in term] for term in grids.terms)
    flats = np.split(model.coef, grids.offsets[1:-1])
    return [Effect(a, w.reshape([x.size for x in a])) for a, w in zip(axes, flats, strict=True)]


def tally(model: Model, batch: Batch) -> Floats:
    """The rows' count, and their sums of the target, of exp(fit) and of each contribution."""
    sums, means = np.zeros(len(model.recipe.names)), 0.0
    for _, run in runs(batch.values, model.recipe):
        parts = model.recipe.contributions(run, model.coef)
        sums += parts.sum(axis=1)
        means += (
            inverse_link("log", model.base + parts.sum(axis=0)).sum() if model.link == "log" else 0
        )
    return np.array([len(batch.y), batch.y.sum(), means, *sums])


def centred(model: Model, tallies: Iterable[Floats]) -> Model:
    """Over the tallied rows each term averages zero, and predictions average the target."""
    assert isinstance(model.recipe, Grids)
    total = np.sum(list(tallies), axis=0)
    target, fitted, shifts = total[1] / total[0], total[2] / total[0], total[3:] / total[0]
    model = replace(model, coef=model.coef - shifts.repeat(np.diff(model.recipe.offsets)))
    if model.link == "log":
        return replace(model, base=float(model.base + shifts.sum()), scale=float(target / fitted))
    return replace(model, base=float(target))
