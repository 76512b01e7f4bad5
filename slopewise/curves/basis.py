"""A feature's marginal basis: its knots or levels, and the functions that its terms combine."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.statistics import commonest, slots_of
from ..model.features import Category, Feature, Values
from ..model.grids import Axis, along

# The dense design holds this many quantiles of a number, and this many levels or wiggly functions
# of any feature. A fine smooth can add the rest.
MOST_KNOTS, DENSE_PLACES = 32, 40
# To bound time and memory, the curves share so many wiggly columns.
CURVE_COLUMNS = 1000
# A tail of up to this many rows, and this share of them, is too thin to draw a curve along.
TAIL_ROWS, TAIL_SHARE = 10, 0.004
# Prior variances, beside a random walk's across the range: of a missing value's effect, of a
# trend, and of a level's effect.
GAP_VARIANCE, TREND_VARIANCE, LEVEL_VARIANCE = 0.2, 0.02, 0.3
# Functions are scaled to a spread of 1 from no less than this, so that a rare value's effect is
# not expected to be huge.
LEAST_SPREAD = 0.15

Singles = NDArray[np.float32]
# A term has a variance component for each kind of its columns.
PriorKind = IntEnum("PriorKind", "WIGGLE LINE MISSING LEVELS PAIR", start=0)


@dataclass(frozen=True, eq=False)
class MarginalBasis:
    """`functions` is (functions, places). Each averages zero over the rows.

    They are the principal components of the prior, broadest first, and `spectrum` holds their
    variances. After those, a number has a line, and a missing value's indicator.
    """

    axis: Axis
    functions: Floats
    spectrum: Floats
    kinds: Ints
    # The rows hold more values than the functions can tell apart.
    crowded: bool

    def at(self, values: Values) -> Singles:
        """(functions, rows)."""
        located = along(self.axis, values)
        dense = np.zeros((self.axis.size, len(located.corner)), np.float32)
        for index, share in zip(located.index, located.share, strict=True):
            dense[index, np.arange(len(index))] += share
        return self.functions.astype(np.float32) @ dense


# Those of a term: one, or two.
Bases = tuple[MarginalBasis, ...]
# Each basis `at` the rows of a sample.
BasisColumns = dict[MarginalBasis, Singles]


def knots_of(ordered: Floats, steps: int, few: int) -> Floats:
    """Every value if they are `few`; otherwise quantiles, with only one at a common value."""
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) <= few:
        return distinct
    capped = np.repeat(distinct, np.minimum(counts, len(ordered) // steps + 1))
    return np.unique(np.quantile(capped, np.linspace(0, 1, steps + 1), method="nearest"))


def _level_axis(feature: Category, values: Values) -> Axis:
    """The commonest levels have a place each; the others share the last with unseen ones."""
    counts = np.bincount(values[feature.name], minlength=len(feature.levels) + 1)
    slots = slots_of(np.sort(commonest(counts, DENSE_PLACES)), len(counts))
    return Axis(feature.name, [], slots.tolist())


def _trimmed(ordered: Floats) -> Floats:
    """Without a thin tail that reaches more than a quarter of the range beyond the rest."""
    few = min(int(TAIL_SHARE * len(ordered)), TAIL_ROWS)
    low, high = ordered[few], ordered[-1 - few]
    reach = (high - low) / 4 or np.inf
    return np.clip(
        ordered,
        low if low - ordered[0] > reach else -np.inf,
        high if ordered[-1] - high > reach else np.inf,
    )


def _curve_prior(knots: Floats, ordered: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """A straight line, and the covariance of a trend plus a random walk on the knots."""
    low, high = np.quantile(ordered, [0.02, 0.98])
    # A wild value would otherwise own the line.
    line = np.clip(knots, 2 * low - high, 2 * high - low) if high > low else knots
    line, share = (line - line[0]) / (np.ptp(line) or 1), mass[:-1] / mass[:-1].sum()
    # The walk's steps lie halfway between those of the values and those of their ranks.
    way = (np.cumsum(share) - share / 2 + line) / 2
    walk = -np.abs(way[:, None] - way) / 2
    walk += share @ walk @ share - (walk @ share)[:, None] - walk @ share
    line -= line @ share
    line /= max(np.sqrt(line**2 @ share), LEAST_SPREAD)
    covariance = np.pad(walk + TREND_VARIANCE * np.outer(line, line), (0, 1))
    covariance[-1, -1] = GAP_VARIANCE
    return np.append(line, 0), covariance


def _marginal_basis(feature: Feature, values: Values, most: int) -> MarginalBasis | None:
    """None if the rows do not differ. At most `most` principal components are kept."""
    column = values[feature.name]
    if isinstance(feature, Category):
        axis = _level_axis(feature, values)
        crowded = len(np.unique(column)) > min(most + 1, DENSE_PLACES)
    elif len(ordered := np.sort(column[~np.isnan(column)])):
        ordered = _trimmed(ordered)
        # Values that recur, such as ages, may each act in their own way, so they get more knots.
        steps = int(np.clip(2 * len(ordered) ** (1 / 3), 4, MOST_KNOTS - 1))
        axis = Axis(feature.name, knots_of(ordered, steps, max(3 * steps, MOST_KNOTS)).tolist(), [])
        crowded = bool(np.count_nonzero(np.diff(ordered)) > DENSE_PLACES)
    else:
        return None
    mass = along(axis, values).sums() / len(column)
    if np.count_nonzero(mass) < 2:
        return None
    parametric, covariance = {}, LEVEL_VARIANCE * np.eye(axis.size)
    if axis.knots:
        line, covariance = _curve_prior(np.array(axis.knots), ordered, mass)
        # With two knots, the first component is the line.
        parametric = {PriorKind.LINE: line} if len(axis.knots) > 2 else {}
        if mass[-1]:
            parametric[PriorKind.MISSING] = np.eye(axis.size)[-1] - mass[-1]
    centre = np.eye(axis.size) - mass
    weighed = centre @ covariance @ centre.T * np.sqrt(mass)
    spectrum, vectors = np.linalg.eigh(np.sqrt(mass)[:, None] * weighed)
    kept = np.flatnonzero(spectrum > 1e-9 * spectrum[-1])[::-1][: min(most, DENSE_PLACES)]
    components = (weighed @ vectors[:, kept] / spectrum[kept]).T
    # A place that no row holds gets the average effect.
    functions = np.vstack([components, *parametric.values()]) * (mass > 0)
    kind = PriorKind.WIGGLE if PriorKind.LINE in parametric else PriorKind.LEVELS
    kinds = np.array([kind] * len(kept) + list(parametric))
    shares = spectrum[kept] / max(spectrum.sum(), LEAST_SPREAD)
    return MarginalBasis(axis, functions, shares, kinds, crowded)


def marginal_bases(features: list[Feature], values: Values) -> list[MarginalBasis]:
    found = (_marginal_basis(each, values, CURVE_COLUMNS // len(features)) for each in features)
    return [basis for basis in found if basis]
