"""Move into a feature's own curve whatever a pair does on average along that feature.

No prediction changes. Without this, a pair of related features and their curves can be large
and cancel, and none of them reads as an effect.
"""

import numpy as np

from ..core.arrays import Floats
from ..model.features import Values
from ..model.grids import Axis, Effect, along
from . import banded
from .draft import Draft

# The penalty, in rows, that keeps the moved part smooth where rows are few.
PURIFYING_SWEEPS, SMOOTHING_ROWS = 4, 10.0


def _averages(axes: list[Axis], values: Values, effect: Floats) -> list[Floats]:
    """A grid along each axis, whose sum comes close to the rows' `effect`."""
    margins, grids = [along(axis, values) for axis in axes], [np.zeros(a.size) for a in axes]
    left, weight = effect - effect.mean(), np.ones(len(effect))
    for _ in range(PURIFYING_SWEEPS):
        for axis, located, grid in zip(axes, margins, grids, strict=True):
            summed = banded.products(located, left, weight)
            # Half steps, so that what two features share is split between them.
            step = banded.solve(summed, SMOOTHING_ROWS * banded.penalty([axis])) / 2
            grid += step
            left = left - located.read(step)
    # Even unrelated features show some average by chance, which would only roughen their curves.
    for located, grid in zip(margins, grids, strict=True):
        chance = effect.var() * len(grid) / len(effect)
        grid *= max(0.0, 1 - float(chance / (located.read(grid).var() + 1e-300)))
    return grids


def purifying_moves(draft: Draft, values: Values) -> list[Effect]:
    """Effects whose sum is zero everywhere."""
    coarse = {axis.feature: axis for term in draft.terms for axis in term.axes}
    moves = []
    for pair in draft.effects:
        axes = [coarse[axis.feature] for axis in pair.axes if axis.feature in coarse]
        if len(axes) == 2:
            down, across = _averages(axes, values, pair.of(values))
            moves += [Effect(axes[:1], down), Effect(axes[1:], across)]
            moves.append(Effect(axes, -down[:, None] - across))
    return moves
