"""Another column's effect, as a block of the mixed model."""

import numpy as np

from ..core.arrays import Ints
from ..core.statistics import commonest, slots_of
from ..model.features import Category, Feature, Values
from ..model.grids import Axis
from .mixed import Component, MixedBlock
from .trend import padded

# Few, since curves refines the effect afterwards.
COVARIATE_KNOTS, COVARIATE_LEVELS = 6, 24
# The outer knots lie at these quantiles, so that a few far values do not stretch the grid.
OUTER_KNOTS = (0.01, 0.99)
# Each component's variance to expect, over the noise's.
COVARIATE_VARIANCE = {"levels": 0.1, "lines": 1.0, "bends": 0.3}


def _common_levels(feature: Category, codes: Ints) -> Axis:
    counts = np.bincount(codes, minlength=len(feature.levels) + 1)
    slots = slots_of(commonest(counts, COVARIATE_LEVELS), len(counts))
    return Axis(feature.name, [], slots.tolist())


def covariate(feature: Feature, values: Values) -> MixedBlock:
    """A coarse effect of another column, so that the trend and seasons do not take its part."""
    column = values[feature.name]
    if isinstance(feature, Category):
        axis = _common_levels(feature, column)
        return MixedBlock(
            [axis], [Component("levels", np.eye(axis.size), COVARIATE_VARIANCE["levels"])]
        )
    known = column[~np.isnan(column)] if not np.isnan(column).all() else np.zeros(1)
    shares = np.linspace(*OUTER_KNOTS, COVARIATE_KNOTS)
    knots = np.unique(np.quantile(known, shares, method="nearest"))
    knots = knots if len(knots) > 1 else np.unique([known.min(), known.max()])
    x = (knots - knots.mean()) / (np.ptp(knots) or 1)
    bends = padded(1 - np.abs(x[:, None] - x))
    bends[-1, -1] = 1
    components = [
        Component("lines", padded(np.outer(x, x)), COVARIATE_VARIANCE["lines"]),
        Component("bends", bends, COVARIATE_VARIANCE["bends"]),
    ]
    return MixedBlock([Axis(feature.name, knots.tolist(), [])], components)
