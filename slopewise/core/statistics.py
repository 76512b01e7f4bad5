"""Statistics of one column, which merge across the parts of a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, Labels

Key = TypeVar("Key")
# From a median absolute deviation to the standard deviation of normal values.
MAD_TO_STD = 1.482602218505602


@dataclass(frozen=True)
class Moments:
    """Of the known values. The mean and the squares are weighted; unweighted, weight is count."""

    count: int = 0
    weight: float = 0.0
    mean: float = 0.0
    # The sum of squares about the mean.
    squares: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    def __add__(self, other: "Moments") -> "Moments":
        weight, step = self.weight + other.weight, other.mean - self.mean
        share = other.weight / (weight or 1)
        return Moments(
            self.count + other.count,
            weight,
            self.mean + step * share,
            self.squares + other.squares + step * self.weight * step * share,
            min(self.low, other.low),
            max(self.high, other.high),
        )

    @property
    def std(self) -> float:
        return float((self.squares / max(self.weight - 1, 1)) ** 0.5)

    @property
    def varies(self) -> bool:
        """Values that differ only by rounding are one value."""
        return self.high - self.low > 1e-14 * abs(self.high)

    def r2(self, squared_error: ArrayLike) -> Floats:
        """NaN if the values are constant. Rounded, so that predicting the mean scores exactly 0."""
        total = self.squares if self.varies and self.squares else np.nan
        return np.asarray(np.round(1 - np.divide(squared_error, total), 13) + 0)


def known(values: Floats) -> Floats:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def moments_of(values: Floats, sample_weight: Floats | None = None) -> Moments:
    """Missing values are passed over. With `sample_weight`, there must be none."""
    low = float(values.min(initial=np.inf))
    if np.isnan(low):
        return moments_of(known(values))
    weight = float(len(values) if sample_weight is None else sample_weight.sum())
    if not weight:
        return Moments()
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(np.sum(values if sample_weight is None else values * sample_weight)) / weight
        centred = values - mean
        squares = float(centred @ (centred if sample_weight is None else centred * sample_weight))
    return Moments(len(values), weight, mean, squares, low, float(values.max()))


def pooled(moments: Iterable[Moments]) -> Moments:
    return reduce(Moments.__add__, moments, Moments())


def level_counts(labels: Labels, missing: str | None = None) -> Counter[str]:
    """Of the levels that occur. Gaps count under the name `missing`, if there is one."""
    counts, found = Counter[str](), np.bincount(labels.codes + 1).tolist()
    for level, count in zip([missing, *labels.names], found, strict=False):
        if count and level is not None:
            # `+=` would call into Python for each new level.
            counts[level] = counts.get(level, 0) + count
    return counts


@dataclass
class ColumnStatistics(Generic[Key]):
    """Of several columns: the moments of numbers, and the counts of levels."""

    rows: int = 0
    moments: dict[Key, Moments] = field(default_factory=dict)
    levels: dict[Key, Counter[str]] = field(default_factory=dict)

    def add(self, other: "ColumnStatistics[Key]") -> None:
        self.rows += other.rows
        for name, moments in other.moments.items():
            self.moments[name] = self.moments.get(name, Moments()) + moments
        for name, counts in other.levels.items():
            self.levels.setdefault(name, Counter()).update(counts)


def commonest(counts: Sequence[int] | Ints, most: int) -> Ints:
    """The codes of up to `most` levels that occur, commonest first. Ties keep their order."""
    counted = np.asarray(counts)
    order = np.argsort(-counted, kind="stable")[:most]
    return order[counted[order] > 0]


def slots_of(own: Ints, size: int) -> Ints:
    """For each of `size` codes, its place in `own`. The others share the place after those."""
    slots = np.full(size, len(own))
    slots[own] = np.arange(len(own))
    return slots


def weighted_quantile(values: Floats, weight: Floats, quantile: float) -> float:
    """It minimises the pinball loss. With equal weights, the median is the usual one."""
    if weight.min() == weight.max():
        return float(np.quantile(values, quantile, method="averaged_inverted_cdf"))
    order = np.argsort(values)
    reached = np.cumsum(weight[order])
    return float(values[order[np.searchsorted(reached, quantile * reached[-1])]])


def skew(values: Floats) -> float:
    centred = values - values.mean()
    z = centred / (centred.std() or 1)
    # `** 3` is many times slower.
    return float(np.mean(z * z * z))
