"""What is unusual about a row, for the warnings on new rows and for the report's worst rows."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.text import are_years, number
from .features import MISSING, YEAR, Category, Feature, Number

# A model has learned what a gap means once this share of its training rows had one.
USUAL_GAP = 1 / 8
# A level's effect is shaky with fewer training rows than this, unless that is a fair share: of
# all the rows, or of those of the average level, as in a panel whose levels are all as small.
RARE_ROWS, RARE_SHARE, RARE_OF_AVERAGE = 10, 0.05, 0.5
# In years. Over less than a month, the day alone would not tell values apart.
SHORT_SPAN = 1 / 12


class Oddity(IntEnum):
    NONE = 0
    MISSING = 1
    OUTSIDE = 2
    UNSEEN = 3
    RARE = 4


def gaps_are_usual(features: list[Feature]) -> bool:
    """Of the features of one column in the file. Each unit of it is known in different rows."""
    known = {feature.column: 1 - feature.missing_share for feature in reversed(features)}
    return 1 - sum(known.values()) >= USUAL_GAP


def oddities(feature: Feature, values: Floats | Ints) -> NDArray[np.int8]:
    """Each row's Oddity. A gap in a category that training always had filled is UNSEEN."""
    gap = Oddity.NONE if gaps_are_usual([feature]) else Oddity.MISSING
    if isinstance(feature, Number):
        outside = (values < feature.low) | (values > feature.high)
        return np.where(np.isnan(values), gap, outside * Oddity.OUTSIDE).astype(np.int8)
    counts = np.array(feature.counts)
    fair = min(RARE_ROWS, RARE_SHARE * counts.sum(), RARE_OF_AVERAGE * counts.mean())
    by_level = (counts < fair) * Oddity.RARE
    if feature.levels[-1] == MISSING:
        by_level[-1] = gap
    return np.append(by_level, Oddity.UNSEEN).astype(np.int8).take(values.astype(np.intp))


def written(feature: Feature, value: float, digits: int = 4) -> str:
    """One of a feature's values, as a person would write it."""
    if isinstance(feature, Category):
        return feature.levels[int(value)] if value < len(feature.levels) else "(unseen)"
    if np.isnan(value):
        return MISSING
    if feature.part == "year":
        time = np.datetime64(round((value - 1970) * YEAR), "s")
        hourly = feature.high - feature.low < SHORT_SPAN and not str(time).endswith("T00:00:00")
        return str(time.astype("datetime64[m]" if hourly else "datetime64[D]")).replace("T", " ")
    return number(value, digits, commas=not are_years(feature.low, feature.high))


def written_range(feature: Number) -> str:
    """Programs read this in `warnings`, so each end is written the same whatever the other is."""
    ends = (feature.low, feature.high)
    if feature.part == "year":
        return " to ".join(written(feature, end) for end in ends)
    return " to ".join(number(end, 6, commas=not are_years(end, end)) for end in ends)
