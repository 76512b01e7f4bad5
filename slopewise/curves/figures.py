"""Pictures of the curves model: its terms ranked, and each one's effect."""

from typing import NamedTuple

import numpy as np

from ..charts.bars import bars
from ..charts.figures import Figure
from ..charts.heatmap import heatmap
from ..charts.plot import Dots, Line, Series, Strip, histogram, horizontal, plot
from ..core.arrays import Floats, Ints
from ..core.text import counted, number
from ..model.features import Category
from ..model.grids import Axis
from ..model.model import Model
from ..model.training import Batch, Training
from .assemble import effects_of
from .cells import Effect, locate

MOST_RANKED, MOST_CURVES, MOST_LEVELS, MOST_CELLS = 25, 60, 24, 40


class Ranked(NamedTuple):
    name: str
    # The standard deviation of its effect, in the target's units.
    importance: float
    effect: Effect


def rank_terms(model: Model, rows: Batch) -> list[Ranked]:
    """Under a log link, an effect is sized at the average target."""
    unit = float(rows.y.mean()) if model.log else 1.0
    terms = [
        Ranked(name, unit * float(locate(e.axes, rows.values).read(e.grid).std()), e)
        for name, e in zip(model.recipe.names, effects_of(model), strict=True)
    ]
    return sorted(terms, key=lambda term: -term.importance)


def _commonest(feature: Category) -> Ints:
    return np.sort(np.argsort(-np.array(feature.counts), kind="stable")[:MOST_LEVELS])


def _told_apart(points: list[float]) -> list[str]:
    """With as few digits as keep them distinct."""
    tries = ([number(point, digits) for point in points] for digits in range(3, 18))
    return next(
        (labels for labels in tries if len(set(labels)) == len(points)), [*map(str, points)]
    )


class Painter:
    """Effects are drawn in the target's units, or under a log link as percentages."""

    def __init__(self, training: Training, log: bool, rows: Batch) -> None:
        self.features = {feature.name: feature for feature in training.features}
        self.log, self.rows = log, rows
        self.label = f"{'% change' if log else 'change'} in {training.target}"

    def shown(self, effect: Floats) -> Floats:
        return 100 * np.expm1(effect) if self.log else effect

    def levels(self, effect: Effect, feature: Category) -> tuple[str, str]:
        codes = _commonest(feature)
        heights = self.shown(effect.at([codes]))
        order = np.argsort(-heights, kind="stable") if not feature.part else np.arange(len(codes))
        names = [f"({feature.counts[c]:,}) {feature.levels[c]}" for c in codes[order]]
        caption = (
            f"The effect of each level of {feature.name}, after its training rows in brackets."
        )
        if len(codes) < len(feature.levels):
            caption += f" These are the commonest {len(codes)} of {len(feature.levels):,}."
        return bars(feature.name, self.label, names, heights[order].tolist()), caption

    def curve(self, effect: Effect) -> tuple[str, str]:
        (axis,), heights = effect.axes, self.shown(effect.grid)
        column, knots = self.rows.values[axis.feature], axis.knots
        series: list[Series] = [horizontal(0), Line(knots, heights[:-1])]
        if len(knots) <= 12:
            series.append(Dots(knots, heights[:-1]))
        series.append(Strip(*histogram(np.clip(column, knots[0], knots[-1]))))
        caption = f"The effect of {axis.feature}, flat past the ends. Bars show where the rows lie."
        if np.isnan(column).any():
            caption += f" A missing value: {number(heights[-1], sign='+')}{'%' * self.log}."
        return plot(axis.feature, axis.feature, self.label, series), caption

    def _marks(self, axis: Axis) -> tuple[Floats | Ints, list[str], Axis]:
        """The values to draw, their labels, and an axis with a place for each and one to spare."""
        feature = self.features[axis.feature]
        if isinstance(feature, Category):
            points = _commonest(feature)
            slots = np.full(len(axis.slots), len(points))
            slots[points] = np.arange(len(points))
            labels = [feature.levels[code] for code in points]
            return points, labels, Axis(axis.feature, [], slots.tolist())
        picks = np.linspace(0, len(axis.knots) - 1, min(len(axis.knots), MOST_CELLS))
        knots = [axis.knots[round(pick)] for pick in picks]
        return np.array(knots), _told_apart(knots), Axis(axis.feature, knots, [])

    def pair(self, effect: Effect, name: str) -> tuple[str, str]:
        (xs, x_labels, across), (ys, y_labels, up) = map(self._marks, effect.axes)
        held = locate([across, up], self.rows.values).sums()[:-1, :-1] > 0
        heights = np.where(held, effect.at([xs, ys]), np.nan).T
        order, axes = slice(None, None, -1 if up.knots else 1), (across.feature, up.feature)
        caption = (
            f"What {axes[0]} and {axes[1]} do together, on top of their own effects. "
            "Steps are finer where rows are many. Grey: no rows."
        )
        legend = self.label
        if self.log:
            # A colour key is symmetric, which percentages are not.
            heights, legend = 100 * heights, "log points"
            caption += " 10 log points are about 10%; +69 doubles and −69 halves."
        return heatmap(name, x_labels, y_labels[order], heights[order], *axes, legend), caption

    def draw(self, term: Ranked) -> tuple[str, str]:
        """The SVG and its caption."""
        if term.effect.axes[1:]:
            return self.pair(term.effect, term.name)
        if isinstance(feature := self.features[term.effect.axes[0].feature], Category):
            return self.levels(term.effect, feature)
        return self.curve(term.effect)


def figures_of(training: Training, log: bool, terms: list[Ranked], rows: Batch) -> list[Figure]:
    """The ranking, then every pair and the leading curves, most important first."""
    top = terms[:MOST_RANKED]
    label = f"typical effect on {training.target}"
    ranking = bars("What matters most", label, [t.name for t in top], [t.importance for t in top])
    caption = (
        f"The standard deviation of each term's effect over the training rows: the top "
        f"{len(top)} of {counted(len(terms), 'term')}. a:b is a pair."
    )
    unseen = {term.name for term in [t for t in terms if not t.effect.axes[1:]][MOST_CURVES:]}
    if unseen:
        caption += f" Only the leading {MOST_CURVES} curves are drawn."
    painter = Painter(training, log, rows)
    return [Figure("importance", ranking, caption)] + [
        Figure(f"term-{rank:03d}", *painter.draw(term))
        for rank, term in enumerate(terms, 1)
        if term.name not in unseen
    ]
