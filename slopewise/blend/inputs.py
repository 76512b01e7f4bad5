"""Features as numbers of one scale with no gaps, which trees and kernels need."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.statistics import commonest, known
from ..model.features import Category, Feature, Values
from ..model.grids import Axis, Effect, Grids, as_grids

INPUT_KNOTS = 33
# In standard deviations: where a long tail is cut off.
TAIL = 4
# The commonest levels get an indicator each, if they have enough rows. It is this high, so that
# a change of level is about as far as two rows of a number lie apart.
MOST_INDICATORS, INDICATOR_ROWS, INDICATOR = 8, 10, 1.5
# A level's mean is shrunk as if it had this many more rows, at the overall mean.
PRIOR_ROWS = 10
# These bound the time and, as rows × inputs, the memory. The inputs most correlated with the
# target stay.
MOST_INPUTS, MOST_INPUT_CELLS = 1200, 15_000_000
# Two numbers get a contrast if their correlation lies between these. Above, it would be rounding.
CONTRASTED = (0.3, 0.9999)
# Contrasts must not crowd out the numbers themselves. Those with few knots are more like codes.
MOST_CONTRASTS, CONTRASTS_PER_NUMBER, CONTRAST_KNOTS = 30, 1.5, 9


def _standardized(grid: Floats, at_rows: Floats) -> Floats:
    return np.asarray((grid - at_rows.mean()) / (at_rows.std() or 1))


def _of_number(name: str, column: Floats) -> Iterator[Effect]:
    """Half rank and half value: ranks alone would lose a line, and values a crowded range."""
    if not len(ordered := np.sort(known(column))):
        return
    knots = np.unique(np.quantile(ordered, np.linspace(0, 1, INPUT_KNOTS)))
    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
    grid = _standardized(ranks, np.interp(ordered, knots, ranks))
    grid += np.clip(_standardized(knots, ordered), -TAIL, TAIL)
    axis = Axis(name, knots.tolist(), [])
    yield Effect([axis], np.append(_standardized(grid, np.interp(ordered, knots, grid)), 0))
    if len(column) - len(ordered) >= INDICATOR_ROWS:
        yield Effect([Axis(name, [0.0], [])], np.array([0, INDICATOR]))


def _of_category(feature: Category, codes: Ints, z: Floats) -> Iterator[Effect]:
    places = np.arange(len(feature.levels) + 1)
    axis = Axis(feature.name, [], places.tolist())
    counts = np.bincount(codes, minlength=len(places))
    for code in commonest(counts, MOST_INDICATORS if len(feature.levels) > 2 else 1):
        if counts[code] >= INDICATOR_ROWS:
            yield Effect([axis], INDICATOR * (places == code))
    if len(feature.levels) > 3:
        means = np.bincount(codes, z - z.mean(), len(places)) / (counts + PRIOR_ROWS)
        yield Effect([axis], _standardized(means, means[codes]))


def _contrasts(inputs: list[Effect], values: Values) -> Iterator[Effect]:
    """The differences of the most correlated numbers, which act much as their ratios would.

    Such rows lie along a thin diagonal. Neither a split nor a length scale can look across it.
    """
    numbers = [each for each in inputs if len(each.axes[0].knots) >= CONTRAST_KNOTS]
    if len(numbers) < 2:
        return
    correlation = np.asarray(np.corrcoef([number.of(values) for number in numbers]))
    strength = np.triu(np.abs(correlation), 1)
    pairs = np.argwhere((CONTRASTED[0] < strength) & (strength < CONTRASTED[1]))
    count = min(MOST_CONTRASTS, int(CONTRASTS_PER_NUMBER * len(numbers)))
    for i, j in pairs[np.argsort(-strength[*pairs.T], kind="stable")[:count]]:
        grid = np.subtract.outer(numbers[i].grid, np.sign(correlation[i, j]) * numbers[j].grid)
        yield Effect(numbers[i].axes + numbers[j].axes, grid / np.sqrt(2 - 2 * strength[i, j]))


def learn_inputs(features: list[Feature], values: Values, z: Floats) -> tuple[Grids, Floats] | None:
    """As grids and their coefficients, from rows whose target is `z`. None if there are none."""
    inputs: list[Effect] = []
    for feature in features:
        column = values[feature.name]
        if isinstance(feature, Category):
            inputs += _of_category(feature, column, z)
        else:
            inputs += _of_number(feature.name, column)
    if not inputs:
        return None
    if len(inputs) > (most := min(MOST_INPUTS, MOST_INPUT_CELLS // len(z))):
        columns, centred = (each.of(values) for each in inputs), z - z.mean()
        strength = np.array([abs(x @ centred) / max(x.std(), 1e-9) for x in columns])
        inputs = [inputs[i] for i in np.sort(np.argsort(-strength, kind="stable")[:most])]
    return as_grids([*inputs, *_contrasts(inputs, values)])
