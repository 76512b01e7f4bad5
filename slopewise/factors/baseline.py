"""The model to beat: the constant c that minimises  Σ sample_weight × loss(y, c × exposure)."""

import numpy as np

from ..core.statistics import weighted_quantile
from ..dataset import Batch, Dataset
from ..families import Huber, apply_link
from ..model.model import Fit, Model
from ..model.target import Target
from .folds import FoldFactors

# Reweighting finds Huber's location to this share of its scale, in far fewer steps than these.
LOCATION_TOLERANCE, MOST_LOCATION_STEPS = 1e-10, 200


def _huber_location(family: Huber, rows: Batch) -> float:
    location = weighted_quantile(rows.y, rows.weight, 0.5)
    for _ in range(MOST_LOCATION_STEPS):
        residual, weight = family.working(rows.y, np.array(location))
        location += (step := float(np.average(residual, weights=weight * rows.weight)))
        if abs(step) <= LOCATION_TOLERANCE * family.scale:
            break
    return location


def best_constant(target: Target, rows: Batch) -> float:
    """It has the lowest loss on these rows. With an exposure, it is a rate."""
    if isinstance(family := target.family, Huber):
        return _huber_location(family, rows)
    if target.family_name == "quantile":
        return weighted_quantile(rows.y, rows.weight, target.quantile)
    if target.family_name == "gamma":
        return float(np.average(rows.y / rows.exposure, weights=rows.weight))
    return float(rows.weight @ rows.y / (rows.weight @ rows.exposure))


def fit_baseline(data: Dataset, factors: FoldFactors) -> Fit:
    target, seen = data.target, data.folds.training_folds
    if target.predicts_mean and not target.exposure:
        constants = [factors.target_in(folds).mean for folds in seen]
    else:
        rows = data.targets()
        constants = [best_constant(target, rows.within(folds)) for folds in seen]
    flat, link = np.zeros(data.design.width), target.family.link
    model, *by_fold = (
        Model(data.design, flat, base, link, uses_offset=bool(target.exposure))
        for base in apply_link(link, np.array(constants)).tolist()
    )
    return Fit(model, by_fold)
