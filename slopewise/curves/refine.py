"""Carry drafts made on a sample to all of their rows, in a few passes over the table."""

from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..dataset import Batch, Dataset
from . import bands
from .cells import along, crossed
from .draft import Draft, Stepper

# Rows times effects that are located at once.
RUN_CELLS = 250_000


def _sums(draft: Draft, place: int | None, batch: Batch) -> list[Floats]:
    """What it takes to update the fine effect at `place`, or with None, the coarse ones."""
    effects = draft.coarse + draft.fine
    axes = {id(axis): axis for effect in effects for axis in effect.axes}
    sides = {key: along(axis, batch.values) for key, axis in axes.items()}
    cells = [crossed(*(sides[id(axis)] for axis in effect.axes)) for effect in effects]
    parts = [at.read(effect.grid) for at, effect in zip(cells, effects, strict=True)]
    fit = sum(parts, np.full(len(batch.y), draft.intercept))
    residual, weight = draft.link.linearise(batch.y, fit)
    if place is not None:
        own = len(draft.coarse) + place
        return [bands.products(cells[own], residual + parts[own], weight)]
    pull = weight * residual
    totals = np.array([weight.sum(), pull.sum()])
    return [totals, *(at.sums(pull) for at in cells[: len(draft.coarse)])]


def _add(total: list[Floats], more: list[Floats]) -> list[Floats]:
    return [a + b for a, b in zip(total, more, strict=True)] if total and more else total or more


def _part_sums(
    jobs: list[tuple[Draft, list[int]]], place: int | None, batch: Batch
) -> list[list[Floats]]:
    results = []
    for draft, folds in jobs:
        total: list[Floats] = []
        if place is None or place < len(draft.fine):
            rows, step = batch.within(folds), RUN_CELLS // (len(draft.coarse) + 10)
            for start in range(0, len(rows.y), step):
                total = _add(total, _sums(draft, place, rows.take(slice(start, start + step))))
        results.append(total)
    return results


def refine(
    data: Dataset,
    drafts: list[Draft],
    steppers: list[Stepper],
    seen: list[list[int]],
) -> list[Draft]:
    """Each draft on the rows of its `seen` folds: the coarse effects, then each fine one."""
    drafts = list(drafts)
    for place in [None, *range(max(len(draft.fine) for draft in drafts))]:
        work = partial(_part_sums, list(zip(drafts, seen, strict=True)), place)
        totals: list[list[Floats]] = [[] for _ in drafts]
        for results in data.map(work, "Fitting curves"):
            totals = list(map(_add, totals, results))
        for i, sums in enumerate(totals):
            if sums and place is None:
                drafts[i] = steppers[i].step(drafts[i], sums)
            elif sums and place is not None:
                drafts[i] = drafts[i].with_fine(place, sums[0])
    return drafts
