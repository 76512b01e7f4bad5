"""From a draft to a Model: one grid for each term, centred, and right on average."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Ints
from ..dataset import Batch
from ..families import LinkName, Poisson
from ..model.features import Category, Feature
from ..model.grids import Axis, Effect, Grids, as_grids
from ..model.model import Model
from ..model.target import Target
from .draft import Draft


def _points(axis: Axis) -> Floats | Ints:
    """A value for each place of a fine axis."""
    return np.arange(axis.size) if axis.slots else np.array([*axis.knots, np.nan])


def _flat(feature: Feature) -> Effect:
    """For rows that teach nothing: a Model needs a term."""
    if isinstance(feature, Category):
        return Effect([Axis(feature.name, [], [0] * (len(feature.levels) + 1))], np.zeros(1))
    return Effect([Axis(feature.name, [feature.mean], [])], np.zeros(2))


def _merged(effects: list[Effect], features: list[Feature]) -> list[Effect]:
    """One effect for each feature and pair, in the table's order, pairs last."""
    order = {feature.name: place for place, feature in enumerate(features)}
    merged: dict[tuple[int, ...], Effect] = {}
    for effect in effects:
        key = tuple(order[axis.feature] for axis in effect.axes)
        if key[0] > key[-1]:
            key, effect = key[::-1], Effect(effect.axes[::-1], effect.grid.T)
        if known := merged.get(key):
            alike = known.axes == effect.axes
            grid = known.grid if alike else known.at([*map(_points, effect.axes)])
            effect = Effect(effect.axes, effect.grid + grid)
        merged[key] = effect
    return [merged[key] for key in sorted(merged, key=lambda key: (len(key), key))]


def grids_model(
    effects: list[Effect], features: list[Feature], base: float, link: LinkName
) -> Model:
    """Of effects of the same features, a later one must have every knot of an earlier one."""
    return Model(*as_grids(_merged(effects, features) or [_flat(features[0])]), base, link)


def model_of(draft: Draft, moves: list[Effect], features: list[Feature]) -> Model:
    working = draft.working
    base = float(working.origin + working.unit * draft.coef[0])
    model = grids_model(moves + draft.effects, features, base, working.link)
    return replace(model, coef=working.unit * model.coef)


def effects_of(model: Model) -> list[Effect]:
    grids = model.recipe
    assert isinstance(grids, Grids)
    axes = ([grids.axes[axis] for axis in term] for term in grids.terms)
    flats = np.split(model.coef, grids.offsets[1:-1])
    return [Effect(a, w.reshape([x.size for x in a])) for a, w in zip(axes, flats, strict=True)]


def tally(model: Model, target: Target, batch: Batch) -> Floats:
    """Weighted sums: of the rows, the intercept's gradient and curvature, and each contribution."""
    parts, weight = model.contributions(batch.values), batch.weight
    sums, eta = parts @ weight, model.base + parts.sum(axis=0)
    # Poisson's equation for the intercept is the one that matches the means.
    family = Poisson() if target.gaussian and model.link == "log" else target.family
    residual, curvature = family.working(batch.y, model.mean(eta, batch.offset))
    return np.array([weight.sum(), weight @ (residual * curvature), weight @ curvature, *sums])


def centred(model: Model, target: Target, tallies: Iterable[Floats]) -> Model:
    """Over the tallied rows each term averages zero, and a predicted mean is right on average."""
    assert isinstance(model.recipe, Grids)
    rows, gradient, curvature, *sums = np.sum(list(tallies), axis=0)
    shifts, step = np.array(sums) / rows, float(gradient / curvature) * target.predicts_mean
    coef = model.coef - shifts.repeat(np.diff(model.recipe.offsets))
    model = replace(model, coef=coef, base=float(model.base + shifts.sum()))
    if model.link == "log":
        return replace(model, scale=1 + step if step > -0.999 else 1.0)
    return replace(model, base=model.base + step)
