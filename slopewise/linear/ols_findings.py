"""What least squares cannot tell, or tells only shakily."""

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.parts import ROW
from ..core.text import counted, listed, number
from ..dataset import Dataset
from ..expressions.writing import train_where_advice
from ..factors.factor import Factor
from .inference import Inference
from .residuals import MOST_INFLUENTIAL

# The usual rules of thumb, for Cook's distance and for the variance inflation factor.
INFLUENTIAL, INFLATED = 0.5, 5
# A term that gives less than this share of a redundant one is not named as its source.
LEAST_SOURCE = 1e-4
# Residuals with less than this share of the target's squares are rounding.
EXACT_FIT = 1e-18


def _rounding(whole: Factor) -> float:
    """A residual variance that only an exact fit stays below."""
    return float(EXACT_FIT * whole.squares[-1] / whole.weight)


def too_wide(data: Dataset) -> Finding:
    message = (
        f"With {counted(data.design.width, 'term')} and only {data.rows:,} training rows, "
        "least squares fits any target exactly and means nothing, so it has no model. Ridge and "
        f"lasso do. To get one, add rows, or {data.design.ways_to_narrow}."
    )
    return Finding("too-wide", "warning", [], message)


def _redundant(inference: Inference, data: Dataset, whole: Factor) -> list[Finding]:
    solution, kept = inference.solution, np.array(inference.solution.kept)
    if not (left_out := solution.left_out):
        return []
    sizes, told = np.sqrt([0, *whole.squares[:-1]]), {}
    for term, recipe in zip(left_out, (solution.inverse @ solution.rest).T, strict=False):
        used = np.abs(recipe) * sizes[kept] > LEAST_SOURCE * (sizes[term] or np.inf)
        sources = listed(data.term_names(kept[used] - 1), 3)
        told[data.term_names([term - 1])[0]] = f"follows from {sources}" if sources else "constant"
    who = "Least squares leaves" if data.target.gaussian else "Least squares and glm leave"
    message = (
        f"{who} out {counted(len(left_out), 'redundant term')}: "
        f"{listed((f'{name} ({why})' for name, why in told.items()), 4)}. "
        "Predictions are unchanged. To choose which one goes, use features.drop."
    )
    columns = data.columns_behind(term - 1 for term in left_out)
    return [Finding("redundant", "note", columns, message)]


def _unstable(inference: Inference, data: Dataset, whole: Factor) -> list[Finding]:
    """Terms whose sign is in doubt, and would not be if they stood apart from the others."""
    shaky = [
        (term, line.term)
        for term, line in inference.classical.items()
        if line.vif > INFLATED and abs(line.t) < 2 and abs(line.t) * line.vif**0.5 > 4
    ]
    if not shaky or inference.variance < _rounding(whole):
        return []
    message = (
        f"The least-squares sign of {listed(name for _, name in shaky)} could go either way, "
        "because other terms carry nearly the same information. Do not quote those; put one of "
        "each related set in features.drop, or read ridge's in reports/sweep/coefficients.csv."
    )
    columns = data.columns_behind(term - 1 for term, _ in shaky)
    return [Finding("unstable-sign", "warning", columns, message)]


def cooks_distances(inference: Inference, whole: Factor) -> Floats:
    """Of the rows in `inference.sums.points`."""
    variance = max(inference.variance, _rounding(whole))
    return np.asarray(
        inference.sums.points[3] / (len(inference.solution.kept) * variance or np.inf)
    )


def _influential(inference: Inference, data: Dataset, whole: Factor) -> list[Finding]:
    distance = cooks_distances(inference, whole)
    heavy = [i for i in np.argsort(-distance)[:MOST_INFLUENTIAL] if distance[i] > INFLUENTIAL]
    if not heavy:
        return []
    rows = listed(f"{inference.sums.points[0, i]:.0f} ({number(distance[i], 2)})" for i in heavy)
    numbers = ", ".join(f"{row:.0f}" for row in np.sort(inference.sums.points[0, heavy]))
    advice = train_where_advice("them", f"{ROW} NOT IN ({numbers})", data.preprocessor.schema)
    could_log = data.target.low > 0 and not data.target.log_transform
    message = (
        f"Least squares leans on single rows. By _row, with Cook's distance: {rows}. Check them "
        f"for typos{'; if they are right, try features.log_target' * could_log}."
    )
    named = tuple(map(int, inference.sums.points[0, heavy]))
    return [Finding("influential", "warning", [], f"{message} {advice}", rows=named)]


def ols_findings(inference: Inference, data: Dataset, whole: Factor) -> list[Finding]:
    findings = _redundant(inference, data, whole)
    # In another family, the coefficients to read are not those of least squares.
    if data.target.gaussian:
        findings += _unstable(inference, data, whole) + _influential(inference, data, whole)
    return findings
