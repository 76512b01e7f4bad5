"""Features as numbers of one scale with no gaps, which trees and kernels need."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.statistics import commonest, known
from ..model.features import Category, Feature, Values
from ..model.grids import Axis, Grids

INPUT_KNOTS = 33
# In standard deviations: where a long tail is cut off.
TAIL = 4
# The commonest levels get an indicator each, if they have enough rows. It is this high, so that
# a change of level is about as far as two rows of a number lie apart.
MOST_INDICATORS, INDICATOR_ROWS, INDICATOR = 8, 10, 1.5
# A level's mean is shrunk as if it had this many more rows, at the overall mean.
PRIOR_ROWS = 10
# This bounds the time and the file. The inputs most correlated with the target stay.
MOST_INPUTS = 300

InputGrid = tuple[Axis, Floats]


def _standardized(grid: Floats, at_rows: Floats) -> Floats:
    return np.asarray((grid - at_rows.mean()) / (at_rows.std() or 1))


def _of_number(name: str, column: Floats) -> Iterator[InputGrid]:
    """Half rank and half value: ranks alone would lose a line, and values a crowded range."""
    if not len(ordered := np.sort(known(column))):
        return
    knots = np.unique(np.quantile(ordered, np.linspace(0, 1, INPUT_KNOTS)))
    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
    grid = _standardized(ranks, np.interp(ordered, knots, ranks))
    grid += np.clip(_standardized(knots, ordered), -TAIL, TAIL)
    axis = Axis(name, knots.tolist(), [])
    yield axis, np.append(_standardized(grid, np.interp(ordered, knots, grid)), 0)
    if len(column) - len(ordered) >= INDICATOR_ROWS:
        yield Axis(name, [0.0], []), np.array([0, INDICATOR])


def _of_category(feature: Category, codes: Ints, z: Floats) -> Iterator[InputGrid]:
    places = np.arange(len(feature.levels) + 1)
    axis, counts = (
        Axis(feature.name, [], places.tolist()),
        np.bincount(codes, minlength=len(places)),
    )
    for code in commonest(counts, MOST_INDICATORS if len(feature.levels) > 2 else 1):
        if counts[code] >= INDICATOR_ROWS:
            yield axis, INDICATOR * (places == code)
    if len(feature.levels) > 3:
        means = np.bincount(codes, z - z.mean(), len(places)) / (counts + PRIOR_ROWS)
        yield axis, _standardized(means, means[codes])


def _as_grids(inputs: list[InputGrid]) -> tuple[Grids, Floats]:
    axes = {id(axis): axis for axis, _ in inputs}
    places = {key: place for place, key in enumerate(axes)}
    grids = Grids(list(axes.values()), [[places[id(axis)]] for axis, _ in inputs])
    return grids, np.concatenate([grid for _, grid in inputs])


def learn_inputs(features: list[Feature], values: Values, z: Floats) -> tuple[Grids, Floats] | None:
    """As grids and their coefficients, from rows whose target is `z`. None if there are none."""
    inputs: list[InputGrid] = []
    for feature in features:
        column = values[feature.name]
        if isinstance(feature, Category):
            inputs += _of_category(feature, column, z)
        else:
            inputs += _of_number(feature.name, column)
    if not inputs:
        return None
    if len(inputs) > MOST_INPUTS:
        grids, coef = _as_grids(inputs)
        x = grids.contributions(values, coef)
        strength = np.abs(x @ (z - z.mean())) / np.maximum(x.std(axis=1), 1e-9)
        inputs = [inputs[i] for i in np.sort(np.argsort(-strength, kind="stable")[:MOST_INPUTS])]
    return _as_grids(inputs)
