"""Recognise rows that are one thing recorded again, as a listing is when its price has moved."""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..core.arrays import Bools, Floats, Ints, Labels, Rows
from .copies import CHANCE_ALLOWANCE, Hashes, agreement, hash_rows
from .resemblance import controls, unexplained

# Besides the target, so many columns may differ, such as the date of a scrape and a view count.
MOST_DIFFERING = 2
# They are sought among so many bands of columns, so that a wide table takes no more tries.
BANDS = 8
# A column is taken to differ if it does in this share of the pairs.
DIFFERING_SHARE = 0.1
# The fewest sets that can be judged, and the fewest near-copies to a row that mislead a model.
FEWEST_SETS, FEWEST_PER_ROW = 20, 0.2
# Larger sets are places or kinds that new rows will be of too, and more so if a column varies.
LARGEST_SET, LARGEST_VARYING_SET = 30, 10
# The settings of an experiment have few values. So many shared columns must have so many.
FINE_COLUMNS, FINE_VALUES = 2, 10
# How far apart a set's residuals may lie, over any two rows'. For replicates it is about 1.
# Rows that differ in more than a date may be two things of one make, and must lie closer.
WIDEST_GAP, WIDEST_VARYING_GAP = 0.5, 0.25
# A column explains how a set's targets differ from this R², or from this over the number of pairs,
# which chance reaches once in 2,000 tries.
EXPLAINING_R2, CHANCE_CHI_SQUARE = 0.1, 12
# A sample of this times √rows holds as many pairs of near-copies whatever the table's size.
SAMPLE_FACTOR, SAMPLE_CELLS = 50, 2_000_000


class _Pairs(NamedTuple):
    """Places in the sample: each row that repeats another, and the one before it in its set."""

    later: Ints
    earlier: Ints

    def differ(self, column: Hashes) -> Bools:
        return np.asarray(column[self.later] != column[self.earlier])


def rows_to_sample(rows: int, columns: int) -> Ints:
    """At random, as evenly spaced rows could miss every copy that lies a fixed way further on."""
    size = min(rows, int(SAMPLE_FACTOR * math.sqrt(rows)), SAMPLE_CELLS // columns)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def _pairs(hashes: Hashes) -> _Pairs:
    order = np.argsort(hashes, kind="stable")
    equal = np.diff(hashes[order]) == 0
    return _Pairs(order[1:][equal], order[:-1][equal])


def _repeats(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)) == 0))


def _joined(hashes: Iterable[Hashes]) -> Hashes:
    return reduce(np.add, hashes)


def _differing_columns(hashes: dict[str, Hashes]) -> list[tuple[str, ...]]:
    """Each choice of a few columns without which many rows are equal."""
    columns = list(hashes.values())
    # Near-copies are equal in at least one of so many bands, which rules most tables out quickly.
    count = min(MOST_DIFFERING + 1, len(columns))
    if all(_repeats(_joined(columns[start::count])) < FEWEST_SETS for start in range(count)):
        return []
    bands = [_joined(columns[start::BANDS]) for start in range(min(BANDS, len(columns)))]
    found = []
    for size in range(max(len(bands) - MOST_DIFFERING, 1), len(bands) + 1):
        for kept in map(_joined, combinations(bands, size)):
            if _repeats(kept) >= FEWEST_SETS:
                pairs = _pairs(kept)
                shares = {name: pairs.differ(column).mean() for name, column in hashes.items()}
                found.append(tuple(name for name in hashes if shares[name] > DIFFERING_SHARE))
    return [names for names in dict.fromkeys(found) if len(names) <= MOST_DIFFERING]


def _beyond_chance(hashes: Hashes, agree: list[float], rate: float, largest: int) -> bool:
    """Whether many small sets agree in columns too fine for that. `rate` is the sample's."""
    sizes = np.unique(hashes, return_counts=True)[1]
    together = agreement(hashes)
    per_row = together * (len(hashes) - 1) / rate
    # A row's set is itself and its near-copies; half a row is slack for sampling.
    return bool(
        np.count_nonzero(sizes > 1) >= FEWEST_SETS
        and FEWEST_PER_ROW <= per_row <= largest - 0.5
        and sum(each <= 1 / FINE_VALUES for each in agree) >= FINE_COLUMNS
        and together > CHANCE_ALLOWANCE * math.prod(agree)
    )


def _gap(y: Floats, shared: Rows, pairs: _Pairs, differing: list[Hashes]) -> float:
    """Near 0 if a row tells its partner's target far better than a regression does.

    That must hold for the pairs that each differing column adds, or they are strangers.
    """
    residual = unexplained(y, np.zeros(len(y), int), list(shared.values()), None)
    strangers = np.random.default_rng(0).permutation(pairs.earlier)
    between = np.abs(residual[pairs.later] - residual[strangers]).mean()
    within = np.abs(residual[pairs.later] - residual[pairs.earlier])
    added = [within[chosen] for chosen in map(pairs.differ, differing) if chosen.any()]
    return float(max(gaps.mean() for gaps in [within, *added]) / between) if between else 1.0


def _ranks(values: Floats) -> Floats:
    """Equal values share one, and a gap stays a gap."""
    return np.where(np.isnan(values), np.nan, np.searchsorted(np.sort(values), values))


def _ranked(cells: Floats | Labels) -> Floats | Labels:
    return cells if isinstance(cells, Labels) else _ranks(cells)


def _explains(cells: Floats | Labels, y: Floats, pairs: _Pairs) -> bool:
    """Whether the target moves with this column within sets, which are then a panel's subjects."""
    change, least = y[pairs.later] - y[pairs.earlier], CHANCE_CHI_SQUARE / len(pairs.later)
    steps = (term[pairs.later] - term[pairs.earlier] for term in controls(cells))
    r2 = ((step @ change) ** 2 / (step @ step * (change @ change) or np.inf) for step in steps)
    return bool(max(r2, default=0) > max(EXPLAINING_R2, least))


def shared_by_near_copies(
    features: Rows, dates: set[str], y: Floats, rate: float
) -> list[str] | None:
    """The columns that near-copies are equal in, or None if the table has too few of them.

    The arguments are of a random sample, which holds the share `rate` of the distinct rows.
    """
    if len(features) < FINE_COLUMNS or len(y) < 2 * FEWEST_SETS:
        return None
    # Each has its column's place mixed in, so that the sum of any of them is a hash of those cells.
    hashes = {
        name: hash_rows({"": np.array([float(place)]), name: cells})
        for place, (name, cells) in enumerate(features.items())
    }
    if not (choices := _differing_columns(hashes)):
        return None
    agree = {name: agreement(column) for name, column in hashes.items()}
    keys = {names: _joined(hashes[n] for n in hashes if n not in names) for names in choices}
    # The most repeats first: a view count is equal in some near-copies, but not in all.
    for differing in sorted(keys, key=lambda names: -_repeats(keys[names])):
        shared = {name: cells for name, cells in features.items() if name not in differing}
        key, largest = keys[differing], LARGEST_VARYING_SET if differing else LARGEST_SET
        if not _beyond_chance(key, [agree[name] for name in shared], rate, largest):
            continue
        widest = WIDEST_GAP if dates.issuperset(differing) else WIDEST_VARYING_GAP
        pairs = _pairs(key)
        if any(_explains(features[name], y, pairs) for name in differing if name not in dates):
            continue
        # What a regression misses of a bend, replicates share too. In ranks, most bends are gone.
        scales = (y, shared), (_ranks(y), {name: _ranked(cells) for name, cells in shared.items()})
        if all(
            _gap(*each, pairs, [hashes[name] for name in differing]) < widest for each in scales
        ):
            return list(shared)
    return None
