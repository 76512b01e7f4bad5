"""Any family's rows as a weighted least-squares problem on the scale of the mean."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import MAD_TO_STD
from ..dataset import Batch
from ..families import HUBER_T
from ..model.model import Model
from ..model.target import Target

# A row's variance counts as at least this share of the average, so that none takes over.
LEAST_VARIANCE = 0.25
# The density of the residuals at zero is measured over this share of them.
DENSITY_SHARE = 0.2


class Response(NamedTuple):
    """Per unit of exposure."""

    mu: Floats
    residual: Floats
    weight: Floats


def response(target: Target, curves: Model, rows: Batch) -> Response:
    exposure = rows.exposure
    mu, family = curves.predict(rows.values), target.family_name
    residual, variance = rows.y / exposure - mu, np.ones(len(rows))
    if family == "huber":
        threshold = HUBER_T * MAD_TO_STD * np.median(np.abs(residual))
        residual = np.clip(residual, -threshold, threshold)
    elif family == "quantile":
        # A Newton step on the pinball loss.
        density = DENSITY_SHARE / (2 * np.quantile(np.abs(residual), DENSITY_SHARE) or np.inf)
        residual = (target.quantile - (residual < 0)) / (density or np.inf)
    elif family != "gaussian":
        variance = {"poisson": mu, "binomial": mu * (1 - mu), "gamma": mu**2}[family]
        variance = np.maximum(variance, LEAST_VARIANCE * variance.mean())
    weight = rows.weight * (exposure if family == "poisson" else 1) / variance
    return Response(mu, residual, weight / weight.mean())
