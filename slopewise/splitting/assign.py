"""Deal units of rows to the test side, to folds, and to blocks for paired comparison."""

import math
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import UserError
from ..core.params import SplitParams
from ..core.text import counted

TEST_FOLD = -2
# Neighbouring rows can have related errors, so rows that keep their order get longer blocks.
BLOCKS, ORDERED_BLOCKS = 100, 20


class Sides(NamedTuple):
    """For each row: its fold or TEST_FOLD, and its block, or -1 if it is UNJUDGED."""

    fold: Ints
    block: Ints


def time_indices(time: Floats, groups: Ints | None) -> Ints:
    """Units numbered in time order, which part neither equal times nor a group."""
    order = np.argsort(time, kind="stable")
    opens = np.diff(time[order]) > 0
    if groups is not None:
        place = np.arange(len(time))
        last = np.zeros(int(groups.max()) + 1, int)
        np.maximum.at(last, groups[order], place)
        opens &= (np.maximum.accumulate(last[groups[order]]) == place)[:-1]
    units = np.zeros(len(time), np.int32)
    units[order[1:]] = np.cumsum(opens, dtype=np.int32)
    return units


def _ends(sizes: Ints) -> Ints:
    return np.cumsum(sizes, dtype=np.int32)


def _nearest(ends: Ints, rows: int) -> int:
    """How many units hold closest to that many rows."""
    after = int(np.searchsorted(ends, np.int32(rows)).clip(max=len(ends) - 1))
    return after + int(ends[after] - rows <= rows - (ends[after - 1] if after else 0))


def _deal(sizes: Ints, count: int) -> Ints:
    """Each unit's piece, of `count` runs of near-equal rows. With units of one row: KFold's."""
    ends, cuts = _ends(sizes), [0]
    for left in range(count, 1, -1):
        done = int(ends[cuts[-1] - 1]) if cuts[-1] else 0
        cut = _nearest(ends, done + math.ceil((int(ends[-1]) - done) / left))
        cuts.append(min(max(cut, cuts[-1] + 1), len(sizes) - left + 1))
    return np.repeat(np.arange(count, dtype=np.int16), np.diff([*cuts, len(sizes)]))


def assign(units: Ints, split: SplitParams, noun: str, forward: bool = False) -> Sides:
    """`units` number the rows that stay together, and `noun` says what one is."""
    sizes = np.bincount(units).astype(np.int32)
    shuffle = split.shuffle and not forward
    pieces = split.folds + forward
    # The order of scikit-learn's train_test_split: test rows first if shuffled, else last.
    order = np.arange(len(sizes), dtype=np.int32)
    if shuffle:
        np.random.RandomState(split.seed).shuffle(order)
    # From here on, the units stand in that order.
    sizes = sizes[order]
    held, wanted = 0, math.ceil(split.test_size * len(units))
    if wanted:
        held = max(1, _nearest(_ends(sizes if shuffle else sizes[::-1]), wanted))
    kept = len(sizes) - held
    train, test = (np.s_[held:], np.s_[:held]) if shuffle else (np.s_[:kept], np.s_[kept:])
    if kept < pieces or sizes[train].sum() < 3:
        raise UserError(
            f"Too few rows: {counted(len(sizes), noun)} in all and {kept} to train on, where "
            f"{split.folds} folds need at least {max(pieces, 3)}. Add rows, or lower "
            "split.folds or split.test_size."
        )
    fold, block = np.full(len(sizes), TEST_FOLD, np.int8), np.full(len(sizes), -1, np.int16)
    fold[train] = _deal(sizes[train], pieces) - forward
    judged = sizes[fold >= 0]
    count = min(BLOCKS if shuffle else ORDERED_BLOCKS, max(2, len(judged) // 2))
    block[fold >= 0] = _deal(judged, count)
    if held:
        # For the refit, which trains on the test rows too: further blocks of about the same size.
        more = min(math.ceil(count * held / len(judged)), held, 100 * BLOCKS)
        block[test] = count + _deal(sizes[test], more)
    fold[order], block[order] = fold.copy(), block.copy()
    return Sides(fold[units], block[units])
