"""Move into a feature's own curve whatever a pair does on average along that feature.

No prediction changes. Without this, a pair of related features and their curves can be large
and cancel, and none of them reads as an effect.
"""

import numpy as np

from ..model.features import Values
from ..model.grids import Effect
from .draft import Draft
from .terms import curve, placed
from .variances import MACKAY_STEPS, mackay_step

# Of a pair's variance, what its curves start with: they grow only if the rows call for it.
STARTING_SHARE = 0.01


def purifying_moves(draft: Draft, values: Values) -> list[Effect]:
    """Effects whose sum is zero everywhere: two curves fitted to each pair, and their negative."""
    bases = {basis.axis.feature: basis for term in draft.terms for basis in term.bases}
    moves = []
    for pair in draft.effects:
        both = [bases[axis.feature] for axis in pair.axes if axis.feature in bases]
        if len(both) == 2 and (variance := float((effect := pair.of(values)).var())):
            x = np.vstack([np.ones(len(effect)), *(basis.at(values) for basis in both)])
            terms, gram, moment = (
                [curve(basis, STARTING_SHARE * variance) for basis in both],
                x @ x.T,
                x @ effect,
            )
            # Learned penalties leave out what unrelated features show on average by chance.
            for _ in range(MACKAY_STEPS):
                terms, coef, _ = mackay_step(terms, gram, moment, variance)
            down, across = (term.effect(coef[at]) for term, at in placed(terms))
            rest = Effect(down.axes + across.axes, -down.grid[:, None] - across.grid)
            moves += [down, across, rest]
    return moves
