"""What least squares cannot tell, or tells only shakily."""

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.text import counted, listed, number
from ..factors.factor import Factor
from ..model.training import Training
from .ols import Exact
from .residuals import MOST_INFLUENTIAL

INFLUENTIAL, INFLATED = 0.5, 5


def _rounding(whole: Factor) -> float:
    """A residual variance that only an exact fit stays below."""
    return float(1e-18 * whole.squares[-1] / whole.rows)


def too_wide(training: Training) -> Finding:
    message = (
        f"With {counted(training.design.width, 'term')} and only {training.rows:,} training rows, "
        "least squares fits any target exactly and means nothing, so it has no model. Ridge and "
        "lasso do. To get one, add rows, use features.drop or lower features.degree."
    )
    return Finding("too-wide", "warning", [], message)


def _redundant(exact: Exact, training: Training, whole: Factor) -> list[Finding]:
    kept, names = exact.solution.kept, ["intercept", *training.design.columns]
    if not (left_out := exact.solution.left_out):
        return []
    recipes = exact.solution.inverse @ exact.solution.rest[:, :-1][:, :4]
    sizes = np.sqrt([0, *whole.squares[:-1]])
    told = [names[term] for term in left_out]
    for index, recipe in enumerate(recipes.T):
        used = np.abs(recipe) * sizes[kept] > 1e-4 * (sizes[left_out[index]] or np.inf)
        sources = listed((names[kept[j]] for j in np.flatnonzero(used)), 3)
        told[index] += f" (follows from {sources})" if sources else " (constant)"
    message = (
        f"Least squares leaves out {counted(len(left_out), 'redundant term')}: {listed(told, 4)}. "
        "Predictions are unchanged. To choose which one goes, use features.drop."
    )
    columns = training.columns_behind(term - 1 for term in left_out)
    return [Finding("redundant", "note", columns, message)]


def _unstable(exact: Exact, training: Training, whole: Factor) -> list[Finding]:
    """Terms whose sign is in doubt, and would not be if they stood apart from the others."""
    shaky = [
        (term, line.term)
        for term, line in zip(exact.solution.kept, exact.table, strict=True)
        if line.vif > INFLATED and abs(line.t) < 2 and abs(line.t) * line.vif**0.5 > 4
    ]
    if not shaky or exact.variance < _rounding(whole):
        return []
    message = (
        f"The least-squares sign of {listed(name for _, name in shaky)} could go either way, "
        "because other terms carry nearly the same information. Do not quote those; put one of "
        "each related set in features.drop, or read ridge instead (errors.model)."
    )
    columns = training.columns_behind(term - 1 for term, _ in shaky)
    return [Finding("unstable-sign", "warning", columns, message)]


def cooks_distances(exact: Exact, whole: Factor) -> Floats:
    """Of the rows in `exact.sums.points`."""
    variance = max(exact.variance, _rounding(whole))
    return np.asarray(exact.sums.points[3] / (len(exact.solution.kept) * variance or np.inf))


def _influential(exact: Exact, whole: Factor) -> list[Finding]:
    distance = cooks_distances(exact, whole)
    heavy = [i for i in np.argsort(-distance)[:MOST_INFLUENTIAL] if distance[i] > INFLUENTIAL]
    if not heavy:
        return []
    rows = listed(f"{exact.sums.points[0, i]:.0f} ({number(distance[i], 2)})" for i in heavy)
    message = (
        f"Least squares leans on single rows. By _row, with Cook's distance: {rows}. Check them "
        "for typos; if they are right, try features.log_target or errors.model: curves."
    )
    return [Finding("influential", "warning", [], message)]


def ols_findings(exact: Exact, training: Training, whole: Factor) -> list[Finding]:
    return (
        _redundant(exact, training, whole)
        + _unstable(exact, training, whole)
        + _influential(exact, whole)
    )
