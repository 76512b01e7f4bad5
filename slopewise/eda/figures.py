"""Pictures of the table."""

import numpy as np

from ..charts.bars import bars
from ..charts.figures import Figure
from ..charts.heatmap import heatmap
from ..charts.plot import Columns, Dots, histogram, plot
from ..core.arrays import Floats, Labels
from .profile import skew

MOST_IN_HEATMAP, MOST_LEVELS = 20, 12


def target_figure(y: Floats, target: str) -> Figure:
    lean = skew(y)
    chart = plot(f"{target} (skew {lean:.2f})", target, "rows", [Columns(*histogram(y))])
    tail = " With so long a tail, features.log_target may help." if lean > 1 and y.min() > 0 else ""
    return Figure("target", chart, f"The target's values.{tail}")


def feature_figure(
    rank: int, name: str, cells: Floats | Labels, r: float, y: Floats, target: str
) -> Figure:
    caption = f"Taken alone, number {rank} of the features."
    if not isinstance(cells, Labels):
        chart = plot(f"{name} (r = {r:.2f})", name, target, [Dots(cells, y)])
        return Figure(f"feature-{rank}", chart, caption)
    counts = np.bincount(cells.codes + 1, minlength=len(cells.names) + 1)[1:]
    common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    means = sorted(((y[cells.codes == c].mean(), cells.names[c]) for c in common), reverse=True)
    chart = bars(name, f"mean {target}", [level for _, level in means], [m for m, _ in means])
    return Figure(
        f"feature-{rank}", chart, caption + " Its commonest levels." * (len(counts) > MOST_LEVELS)
    )


def correlation_figure(names: list[str], r: Floats, collinear: str) -> Figure:
    """The target is last in `names`."""
    shown = np.sort(np.argsort(-np.abs(np.nan_to_num(r[-1])), kind="stable")[:MOST_IN_HEATMAP])
    labels = [names[index] for index in shown]
    chart = heatmap("Correlations", labels, labels, r[np.ix_(shown, shown)], legend="Pearson's r")
    which = "The numeric columns" + " closest to the target" * (len(names) > MOST_IN_HEATMAP)
    return Figure("correlations", chart, f"{which}. Collinear: {collinear or 'no pair'}.")
