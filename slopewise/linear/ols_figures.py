"""Pictures of the least-squares fit."""

import numpy as np

from ..charts import svg
from ..charts.bars import bars
from ..charts.figures import Figure
from ..charts.plot import Dots, Series, horizontal, plot
from ..charts.space import scatter_3d
from ..factors.factor import Factor
from ..model.features import Category, Number, Values
from ..model.model import Model
from ..model.training import Batch, Training
from .ols import Exact
from .ols_findings import INFLUENTIAL, cooks_distances
from .residuals import MOST_INFLUENTIAL

NOT_FITTED = Figure("weights", svg.placeholder("Least squares", "Not fitted: too few rows."), "")


def _weights(exact: Exact, training: Training) -> Figure:
    top = sorted(exact.table[1:], key=lambda line: -abs(line.standardized))[:15]
    label = f"change in {'log ' * training.log}{training.target} per standard deviation"
    chart = bars("Largest weights", label, [c.term for c in top], [c.standardized for c in top])
    return Figure("weights", chart, "Least-squares weights on a common scale, others held fixed.")


def _influence(exact: Exact, whole: Factor) -> Figure:
    distance, leverage = cooks_distances(exact, whole), exact.sums.points[1]
    heavy = np.argsort(-distance)[:MOST_INFLUENTIAL]
    series: list[Series] = [
        Dots(leverage, distance),
        Dots(leverage[heavy], distance[heavy], "", svg.RED),
    ]
    if distance.max() > INFLUENTIAL / 5:
        series.append(horizontal(INFLUENTIAL, "worth a look above this"))
    chart = plot(
        "Influential rows", "leverage: how unusual the features are", "Cook's distance", series
    )
    return Figure("influence", chart, "How far least squares would move without each row.")


def _inflation(exact: Exact) -> Figure:
    top = sorted(exact.table[1:], key=lambda line: -line.vif)[:10]
    label = "times wider than if the term stood apart (√VIF)"
    chart = bars(
        "Intervals widened by collinearity",
        label,
        [c.term for c in top],
        [c.vif**0.5 for c in top],
        4,
    )
    return Figure("inflation", chart, "Terms that others can stand in for have shaky weights.")


def _plane(model: Model, training: Training, sample: Batch, pair: list[Number]) -> Figure:
    grid = np.meshgrid(*(np.linspace(feature.low, feature.high, 9) for feature in pair))
    values: Values = {f.name: side.ravel() for f, side in zip(pair, grid, strict=True)}
    others = [feature for feature in training.features if isinstance(feature, Category)]
    values |= {feature.name: np.full(81, np.argmax(feature.counts)) for feature in others}
    mesh = np.array([*grid, model.predict(values).reshape(9, 9)])
    cloud = np.array([*(sample.values[feature.name] for feature in pair), sample.y])
    labels = [*(feature.name for feature in pair), training.target]
    chart = scatter_3d("The fitted plane", labels, cloud[:, ~np.isnan(cloud).any(axis=0)], mesh)
    held = ", with each category at its commonest level" if others else ""
    return Figure("plane", chart, f"Training rows and the least-squares fit{held}.")


def ols_figures(exact: Exact, model: Model, training: Training, whole: Factor) -> list[Figure]:
    figures = [_weights(exact, training), _influence(exact, whole), _inflation(exact)]
    numbers = [feature for feature in training.features if isinstance(feature, Number)]
    if len(numbers) == 2:
        figures.append(_plane(model, training, exact.sums.sample, numbers))
    return figures
