"""The curves model's terms as figures that can be drawn, ranked by how much they matter."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.statistics import commonest, moments_of, slots_of
from ..dataset import Batch
from ..model.features import Category, Feature
from ..model.grids import Axis, Effect, locate
from ..model.model import Model
from .assemble import effects_of
from .summary import Margin, TermEffect

# As many as a reader can take in: levels of a category, and knots along each side of a pair.
SHOWN_LEVELS, SHOWN_PAIR_KNOTS = 24, 40
# Standard errors on each side of a 95% band.
BAND_ERRORS = 1.96


def _margin(axis: Axis, feature: Feature, paired: bool) -> tuple[Margin, Floats | Ints, Axis]:
    """With the values at which it is shown, and an axis with a place for each and one to spare."""
    if isinstance(feature, Category):
        codes = np.sort(commonest(feature.counts, SHOWN_LEVELS))
        codes = codes[np.array(feature.counts)[codes] > 1]
        levels = [feature.levels[code] for code in codes]
        margin = Margin(feature.name, np.empty(0), levels, len(feature.levels))
        return margin, codes, Axis(feature.name, [], slots_of(codes, len(axis.slots)).tolist())
    knots = np.array(axis.knots)
    if paired and len(knots) > SHOWN_PAIR_KNOTS:
        knots = knots[np.linspace(0, len(knots) - 1, SHOWN_PAIR_KNOTS).round().astype(int)]
    return Margin(feature.name, knots, [], 0), knots, Axis(feature.name, knots.tolist(), [])


def _term(
    name: str,
    effect: Effect,
    variances: Sequence[Effect],
    features: dict[str, Feature],
    rows: Batch,
    unit: float,
) -> TermEffect:
    paired = len(effect.axes) > 1
    margins, points, axes = zip(
        *(_margin(axis, features[axis.feature], paired) for axis in effect.axes), strict=True
    )
    shares = locate(axes, rows.values).sums(rows.weight) / rows.weight.sum()
    shown = effect.at(points)
    gaps = not paired and bool(axes[0].knots) and shares[-1] > 0
    own = [v.at(points) for v in variances if not paired and v.axes[0].feature == axes[0].feature]
    reach = BAND_ERRORS * np.sqrt(np.sum(own, axis=0))
    return TermEffect(
        name,
        unit * moments_of(effect.of(rows.values), rows.sample_weight).std,
        list(margins),
        shown,
        shares[(slice(-1),) * len(axes)],
        float(effect.grid[-1]) if gaps else None,
        *((shown - reach, shown + reach) if own else ()),
    )


def term_effects(
    model: Model, features: list[Feature], rows: Batch, variances: Sequence[Effect] = ()
) -> list[TermEffect]:
    """Effects are sized at the average target. A feature's `variances` add up to its band."""
    mean = float(np.average(rows.y, weights=rows.weight))
    unit = {"identity": 1.0, "log": mean, "logit": mean * (1 - mean)}[model.link]
    by_name = {feature.name: feature for feature in features}
    terms = (
        _term(name, effect, variances, by_name, rows, unit)
        for name, effect in zip(model.recipe.names, effects_of(model), strict=True)
    )
    return sorted(terms, key=lambda term: -term.importance)
