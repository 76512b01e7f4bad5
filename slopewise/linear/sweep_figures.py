"""Pictures of a sweep."""

import numpy as np

from ..charts import svg
from ..charts.figures import Figure
from ..charts.plot import Dots, Line, Series, plot, vertical
from ..charts.scales import span_of
from ..model.training import Training
from .sweep import Sweep


def sweep_figures(sweep: Sweep, training: Training) -> list[Figure]:
    alphas, train = sweep.alphas, sweep.scores.train_r2[0]
    mark = Line if len(alphas) > 1 else Dots
    best, simple = alphas[sweep.best], alphas[sweep.one_se]
    series: list[Series] = [
        mark(alphas, train, "train", svg.PALETTE[4]),
        mark(alphas, sweep.cv_r2, "validation"),
        vertical(best, f"best {best:g}"),
        vertical(simple, f"one s.e. {simple:g}", svg.PALETTE[2]),
    ]
    # A wildly overfitted end would squash the part that matters.
    span = span_of(np.maximum([*train, *sweep.cv_r2], min(-0.5, sweep.cv_r2[sweep.best] - 0.5)))
    scores = plot(f"{sweep.model}: R² against alpha", "alpha", "R²", series, True, y_span=span)

    order = np.argsort(-np.abs(sweep.slopes[sweep.best]), kind="stable")
    lines: list[Series] = [mark(alphas, sweep.slopes[:, j], "", "#c3cad2") for j in order[6:40]]
    lines += [
        mark(alphas, sweep.slopes[:, j], training.design.columns[j], colour)
        for j, colour in zip(order, svg.PALETTE, strict=False)
    ]
    title = f"{sweep.model}: coefficient paths"
    paths = plot(title, "alpha", "standardized weight", [*lines, vertical(best)], True)
    return [
        Figure(f"{sweep.model}-scores", scores, "A larger alpha is a simpler model."),
        Figure(f"{sweep.model}-paths", paths, "The largest weights at the best alpha (dashed)."),
    ]
