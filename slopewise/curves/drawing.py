"""Draw the rows that a search sees, so that they stand for the whole table.

An even sample would miss a rare value, or a row that holds much of the weight. Such rows get a
greater chance, and weigh less to make up for it.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, sampled
from ..dataset import Batch, Dataset, join
from ..model.features import Category, Feature, Values

# A search holds its design in memory, so rows and rows × features are both bounded.
SEARCH_ROWS, SEARCH_CELLS = 20_000, 5_000_000
# Where events may be rare, this many times a search's rows are drawn to find them.
RARE_EVENT_DRAW = 10
# A rare value gets so many rows, enough to tell its weight, while such rows in all stay within
# this share of a sample.
RARE_VALUE_ROWS, RARE_VALUE_SHARE = 10, 0.5


def search_rows(data: Dataset) -> int:
    return min(SEARCH_ROWS, SEARCH_CELLS // len(data.features))


def counts_events(data: Dataset) -> bool:
    return data.target.family_name in ("poisson", "binomial")


def _share_alike(feature: Feature, values: Values, rare: float) -> Floats | float:
    """The share of the rows that have each row's level, or a number at least as extreme."""
    column = values[feature.name]
    if isinstance(feature, Category):
        return np.asarray(np.append(feature.counts, np.inf)[column] / sum(feature.counts))
    above, below = feature.high - feature.mean, feature.mean - feature.low
    if min(above, below) > rare * (above + below) and not 0 < feature.missing_share < rare:
        return 1.0
    # At most so many, by Markov's inequality. For a column of 0 and 1 it is exact.
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.fmin(below / (column - feature.low), above / (feature.high - column))
    return np.where(np.isnan(column), feature.missing_share, share)


def _chances(features: list[Feature], batch: Batch, size: int, pool: int, even: Floats) -> Floats:
    """Of each row being among some `size` of the `pool`. An ordinary row's chance is `even`."""
    chance = even * (1 + batch.weight) / 2
    for feature in features:
        kinds = len(feature.levels) if isinstance(feature, Category) else 1
        wanted = min(RARE_VALUE_ROWS, RARE_VALUE_SHARE * size / len(features) / kinds)
        alike = pool * _share_alike(feature, batch.values, wanted / size)
        chance = np.fmax(chance, wanted / np.maximum(alike, wanted))
    return np.asarray(np.minimum(chance, 1))


def _drawn(data: Dataset, size: int, batch: Batch) -> Batch:
    even = np.array(min(size / data.rows, 1))
    if even == 1:
        return batch
    chance = _chances(data.features, batch, size, data.rows, even)
    # A tiny fold may be all that a fold model has to learn from.
    chance[np.unique(batch.fold, return_index=True)[1]] = 1
    weighed = replace(batch, sample_weight=batch.weight * even / chance)
    return weighed.take(sampled(batch.row + data.seed, chance))


def draw(data: Dataset) -> Batch:
    """Enough that a search on half of the folds still gets its fill."""
    times = RARE_EVENT_DRAW if counts_events(data) else 2
    size = min(times * SEARCH_ROWS, 2 * SEARCH_CELLS // len(data.features))
    rows = join(data.map(partial(_drawn, data, size), "Sampling"))
    # The searches come next, and need the room.
    pa.default_memory_pool().release_unused()
    return rows


def _case_control(y: Floats, size: int) -> Floats:
    """Each row's chance. Those off the median tell most, so they get up to half of the room."""
    case = y != np.median(y)
    if not 0 < case.mean() < 0.5:
        return np.array(size / len(y))
    cases = min(case.sum(), size / 2)
    return np.asarray(np.where(case, cases / case.sum(), (size - cases) / (~case).sum()))


def counted_rows(batch: Batch) -> Batch:
    """Without rows of no weight. If none has any, they count alike."""
    weighed = batch.weight > 0
    return batch.where(weighed) if weighed.any() else replace(batch, sample_weight=None)


def thinned(data: Dataset, batch: Batch) -> Batch:
    """About as many of its `counted_rows` as a search takes."""
    batch, size = counted_rows(batch), search_rows(data)
    if len(batch) <= size:
        return batch
    even = _case_control(batch.y, size) if counts_events(data) else np.array(size / len(batch))
    chance = _chances(data.features, batch, size, len(batch), even)
    kept = np.random.default_rng(data.seed).random(len(batch)) < chance
    return replace(batch, sample_weight=batch.weight * even.max() / chance).where(kept)
