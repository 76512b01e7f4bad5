"""For each of the worst rows: what drove its prediction, and what is unusual about it."""

from dataclasses import dataclass

import numpy as np

from ..core.text import number
from ..dataset import UNJUDGED, Batch, Dataset
from ..model.features import Category, Feature
from ..model.model import Fit, Model
from ..model.unusual import Oddity, oddities, written, written_range

MOST_DRIVERS, MOST_ODDITIES = 3, 5


@dataclass(frozen=True)
class Story:
    row: int
    actual: float
    predicted: float
    drivers: list[str]
    unusual: list[str]


def _oddity(feature: Feature, one: Batch) -> str | None:
    values = one.values[feature.name]
    oddity, value = oddities(feature, values)[0], written(feature, values[0], 5)
    if oddity == Oddity.NONE:
        return None
    if oddity == Oddity.MISSING:
        return f"{feature.name} is missing"
    if not isinstance(feature, Category):
        return f"{feature.name} is {value}, outside the training range of {written_range(feature)}"
    if oddity == Oddity.RARE:
        return f"{feature.name} is the rare level {value} ({feature.counts[values[0]]} in training)"
    return f"{feature.name} has a level that training never saw"


def _drivers(model: Model, features: list[Feature], one: Batch) -> list[str]:
    cells = {f.name: f"{f.name} = {written(f, one.values[f.name][0])}" for f in features}
    parts, multiplies = model.explain(one.values)[1][:, 0], model.link == "log"
    sizes = np.abs(parts - 1 if multiplies else parts)
    return [
        f"{' with '.join(cells[name] for name in model.recipe.term_features[term])}: "
        + (f"×{number(parts[term])}" if multiplies else number(parts[term], sign="+"))
        for term in np.argsort(-sizes, kind="stable")[:MOST_DRIVERS]
        if sizes[term] > 0
    ]


def tell_stories(rows: Batch, data: Dataset, fit: Fit, caps: list[float]) -> list[Story]:
    stories, screened = [], data.preprocessor.screened
    for one in rows.runs(1):
        model = fit.model if one.fold[0] == UNJUDGED else fit.folds[one.fold[0]]
        unusual = [f"{data.target.name} is at its cap"] * (one.y[0] in caps)
        unusual += filter(None, (_oddity(feature, one) for feature in screened))
        predicted = model.predict(one.values, one.offset)[0]
        drivers = _drivers(model, data.features, one)
        stories.append(
            Story(int(one.row[0]), one.y[0], predicted, drivers, unusual[:MOST_ODDITIES])
        )
    return stories
