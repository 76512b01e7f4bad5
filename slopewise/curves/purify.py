"""Move into a feature's own curve whatever a pair does on average along that feature.

No prediction changes. Without this, a pair of related features and their curves can be large
and cancel, and none of them reads as an effect.
"""

import numpy as np

from ..core.arrays import Floats
from ..model.features import Values
from ..model.grids import Effect
from .basis import MarginalBasis
from .draft import Draft
from .terms import curve, placed
from .variances import MACKAY_STEPS, mackay_step

# Of a pair's variance, what its curves start with: they grow only if the rows call for it.
STARTING_SHARE = 0.01


def _curves_of(effect: Floats, bases: list[MarginalBasis], values: Values) -> list[Effect]:
    """Their learned penalties leave out what unrelated features show on average by chance."""
    x = np.vstack([np.ones(len(effect)), *(basis.at(values) for basis in bases)])
    gram, moment, variance = x @ x.T, x @ effect, float(effect.var())
    terms = [curve(basis, STARTING_SHARE * variance) for basis in bases]
    for _ in range(MACKAY_STEPS):
        terms, coef, _ = mackay_step(terms, gram, moment, variance)
    return [term.effect(coef[at]) for term, at in placed(terms)]


def purifying_moves(draft: Draft, values: Values) -> list[Effect]:
    """Effects whose sum is zero everywhere."""
    bases = {basis.axis.feature: basis for term in draft.terms for basis in term.bases}
    moves = []
    for pair in draft.effects:
        both = [bases[axis.feature] for axis in pair.axes if axis.feature in bases]
        if len(both) == 2 and (effect := pair.of(values)).var():
            down, across = _curves_of(effect, both, values)
            rest = Effect(down.axes + across.axes, -down.grid[:, None] - across.grid)
            moves += [down, across, rest]
    return moves
