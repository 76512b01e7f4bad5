"""For each of the worst rows: what drove its prediction, and what is unusual about it."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.text import number
from ..dataset import UNJUDGED, Batch, Dataset
from ..model.features import Category, Feature
from ..model.model import Fit, Model
from ..model.unusual import Oddity, oddities, written, written_range

MOST_ROW_DRIVERS, MOST_ODDITIES = 3, 5
COMPARED_ROWS, LONGEST_IDENTIFIER = 100, 80
# A value is shown with so many digits beyond those that all of its feature's values share.
VARYING_DIGITS = 3


@dataclass(frozen=True)
class Story:
    row: int
    # Such as `Order 17`, if the table has such a column.
    identifier: str
    actual: float
    predicted: float
    drivers: list[str]
    unusual: list[str]


def _told(feature: Feature, value: float, digits: int = 4) -> str:
    """With more digits where the values differ only in later ones, as years and longitudes do."""
    if not isinstance(feature, Category) and feature.low < feature.high:
        size, span = max(-feature.low, feature.high), feature.high - feature.low
        shared = math.floor(math.log10(size)) - math.floor(math.log10(span))
        digits = max(digits, shared + VARYING_DIGITS)
    return written(feature, value, digits)


def _oddity(feature: Feature, one: Batch) -> str | None:
    values = one.values[feature.name]
    oddity, value = oddities(feature, values)[0], _told(feature, values[0], 5)
    if oddity == Oddity.NONE:
        return None
    if oddity == Oddity.MISSING:
        return f"{feature.name} is missing"
    if not isinstance(feature, Category):
        return f"{feature.name} is {value}, outside the training range of {written_range(feature)}"
    if oddity == Oddity.RARE:
        return f"{feature.name} is the rare level {value} ({feature.counts[values[0]]} in training)"
    return f"{feature.name} has a level that training never saw"


def _drivers(model: Model, data: Dataset, one: Batch, others: Batch) -> list[str]:
    """How far the prediction moves when one feature takes other rows' values.

    That takes in every term that the feature is in, so its parts are never shown apart.
    """
    sizes = np.abs(model.contributions(one.values)[:, 0])
    largest = np.argsort(-sizes, kind="stable")[: 2 * MOST_ROW_DRIVERS]
    names = dict.fromkeys(name for term in largest for name in model.recipe.term_features[term])
    same = one.take(np.zeros(len(others), int))
    predicted = model.predict(one.values, one.offset)[0]
    moves = {}
    for name in names:
        swapped = same.values | {name: others.values[name]}
        moves[name] = predicted - model.predict(swapped, same.offset).mean()
    features = {feature.name: feature for feature in data.features}
    scale, unit = (100, " points") if data.target.family_name == "binomial" else (1, "")
    return [
        f"{name} = {_told(features[name], one.values[name][0])}: "
        f"{number(scale * moves[name], sign='+')}{unit}"
        for name in sorted(moves, key=lambda name: -abs(moves[name]))[:MOST_ROW_DRIVERS]
        if abs(moves[name]) > 1e-9 * abs(predicted)
    ]


def _identifier(cells: pa.Table, place: int, data: Dataset) -> str:
    for column in data.preprocessor.schema.columns:
        if column.identifier and (value := cells[column.name][place].as_py()) is not None:
            text = f"{value:.15g}" if isinstance(value, float) else str(value)
            return (
                f"{column.name} {text[:LONGEST_IDENTIFIER]}{'…' * (len(text) > LONGEST_IDENTIFIER)}"
            )
    return ""


def tell_stories(
    rows: Batch, cells: pa.Table, sample: Batch, data: Dataset, fit: Fit, caps: list[float]
) -> list[Story]:
    """`cells` start with those of `rows`, which are compared with the rows of `sample`."""
    stories, screened = [], data.preprocessor.screened
    others = sample.take(slice(None, None, len(sample) // COMPARED_ROWS + 1))
    for place, one in enumerate(rows.runs(1)):
        model = fit.model if one.fold[0] == UNJUDGED else fit.folds[one.fold[0]]
        unusual = [f"{data.target.name} is at its cap"] * (one.y[0] in caps)
        unusual += filter(None, (_oddity(feature, one) for feature in screened))
        stories.append(
            Story(
                int(one.row[0]),
                _identifier(cells, place, data),
                one.y[0],
                model.predict(one.values, one.offset)[0],
                _drivers(model, data, one, others),
                unusual[:MOST_ODDITIES],
            )
        )
    return stories
