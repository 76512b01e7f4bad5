"""Clustered standard errors: a features.cluster, split.group or set of near-copies counts once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..core.arrays import Floats, Ints
from ..dataset import Batch, Dataset
from ..factors.columns import chunks

# Clusters are summed this many floats at a time.
CLUSTER_CELLS = 30_000_000

# From some rows to each one's part of the gradient: (columns, rows).
Scores = Callable[[Batch], Floats]


def cluster_field(data: Dataset) -> str | None:
    """The field of a Batch that numbers the clusters."""
    placed = data.source.placed
    return next((name for name in ("cluster", "group") if name in placed), None)


def _cluster_sums(
    data: Dataset, scores: Scores, field: str, wanted: range, batch: Batch
) -> list[tuple[Ints, Floats]]:
    """By chunk: its `wanted` clusters, counted from the first, and the sum of each one's scores."""
    number: Ints = getattr(batch, field)
    rows = np.flatnonzero((number >= wanted.start) & (number < wanted.stop))
    ordered, sums = batch.take(rows[np.argsort(number[rows], kind="stable")]), []
    for chunk in chunks(data.design, ordered):
        present, starts = np.unique(getattr(chunk, field), return_index=True)
        sums.append((present - wanted.start, np.add.reduceat(scores(chunk), starts, axis=1).T))
    return sums


def clustered_meat(data: Dataset, field: str, scores: Scores, basis: Floats) -> tuple[Floats, int]:
    """Σ ss' for each cluster's summed scores s along `basis`, with the small-sample correction;
    and how many clusters there are."""
    rank, count = len(basis), int(data.source.placement.numbers(field).max()) + 1
    meat, seen = np.zeros((rank, rank)), 0
    for start in range(0, count, CLUSTER_CELLS // rank):
        wanted = range(start, min(count, start + CLUSTER_CELLS // rank))
        totals, found = np.zeros((len(wanted), rank)), np.zeros(len(wanted), bool)
        work = partial(_cluster_sums, data, scores, field, wanted)
        for by_chunk in data.map(work, "Summing clusters"):
            for present, sums in by_chunk:
                totals[present] += sums
                found[present] = True
        for some in np.array_split(totals, 16):
            turned = some @ basis
            meat += turned.T @ turned
        seen += int(found.sum())
    # The training rows may all lie in one cluster, which shows no variation.
    return meat * seen / (seen - 1 or np.nan) * (data.rows - 1) / (data.rows - rank), seen
