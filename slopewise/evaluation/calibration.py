"""Whether predicted probabilities and counts come true as often as they say."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.text import number
from ..dataset import Batch
from ..families import feasible
from ..model.target import Target

MOST_CALIBRATION_BINS, CALIBRATION_BIN_ROWS = 10, 20
# Above this multiple of a Poisson's variance, classical standard errors are a fifth too small.
OVER_DISPERSED = 1.5


@dataclass(frozen=True)
class Calibration:
    """By bin of the prediction: the mean prediction, the mean target and its standard error."""

    predicted: Floats
    observed: Floats
    error: Floats


def calibration(rows: Batch, predicted: Floats) -> Calibration:
    counted, bins = np.flatnonzero(rows.weight > 0), []
    ordered = counted[np.argsort(predicted[counted], kind="stable")]
    for some in np.array_split(
        ordered, min(max(len(ordered) // CALIBRATION_BIN_ROWS, 1), MOST_CALIBRATION_BINS)
    ):
        share = rows.weight[some] / rows.weight[some].sum()
        observed = share @ rows.y[some]
        bins.append(
            [share @ predicted[some], observed, np.linalg.norm(share * (rows.y[some] - observed))]
        )
    return Calibration(*np.array(bins).T)


def dispersion(rows: Batch, predicted: Floats) -> float:
    """Of counts: their squared errors over what a Poisson's would be."""
    return float(
        rows.weight @ (rows.y - predicted) ** 2 / (rows.weight @ feasible("log", predicted))
    )


def over_dispersion(target: Target, ratio: float | None) -> list[Finding]:
    if ratio is None or ratio <= OVER_DISPERSED:
        return []
    message = (
        f"{target.name} is over-dispersed: it varies {number(ratio, 2)} times as much as a Poisson "
        "count would. The rate ratios still hold. Their classical standard errors are too small, "
        "so quote the intervals, which use the robust ones."
    )
    return [Finding("over-dispersion", "warning", [target.name], message)]
