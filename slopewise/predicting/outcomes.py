"""New rows that hold the target: their real errors, beside those that the model claims."""

from dataclasses import astuple, dataclass
from operator import add

import numpy as np

from ..core.arrays import Floats, Rows
from ..core.text import counted, number
from ..model.saved import SavedModel
from ..model.target import Target


@dataclass(frozen=True)
class Outcomes:
    """Weighted sums over the rows that have both a target and a prediction."""

    rows: int = 0
    weight: float = 0.0
    squared: float = 0.0
    absolute: float = 0.0
    # Of prediction - actual.
    signed: float = 0.0
    covered: float = 0.0

    def __add__(self, other: "Outcomes") -> "Outcomes":
        return Outcomes(*map(add, astuple(self), astuple(other)))


def outcomes_of(target: Target, rows: Rows, figures: Floats) -> Outcomes:
    if target.name not in rows:
        return Outcomes()
    actual, (predicted, lower, upper) = np.asarray(rows[target.name]), figures
    weight = np.asarray(rows.get(target.weights or "", np.ones(len(actual))))
    error = predicted - actual
    known = np.isfinite(error) & (weight > 0)
    each = np.array([error**2, np.abs(error), error, (lower <= actual) & (actual <= upper)])
    return Outcomes(int(known.sum()), weight[known].sum(), *(each[:, known] @ weight[known]))


def beside_the_claims(outcomes: Outcomes, saved: SavedModel) -> str:
    def claimed(value: str | None) -> str:
        return "" if value is None else f" (claimed {value})"

    claim, target, weight = saved.claim, saved.preprocessor.target, outcomes.weight
    rmse, mae = (number(claim.rmse), number(claim.mae)) if claim else (None, None)
    if claim and claim.unseen_rmse:
        rmse = f"{rmse}, or {number(claim.unseen_rmse)} for new subjects"
    bias = "0" if target.predicts_mean else None
    figures = [
        f"RMSE {number((outcomes.squared / weight) ** 0.5)}{claimed(rmse)}",
        f"MAE {number(outcomes.absolute / weight)}{claimed(mae)}",
        f"bias {number(outcomes.signed / weight, sign='+')}{claimed(bias)}",
    ]
    if saved.band:
        figures.append(
            f"coverage {outcomes.covered / weight:.0%} (claimed {saved.band.coverage:.0%})"
        )
    return (
        f"Against {target.name} in {counted(outcomes.rows, 'row')}: {', '.join(figures)}. "
        "Bias is prediction minus actual."
    )
