"""The curves model and its fold models, each searched afresh on the rows that it may see."""

from functools import partial
from pathlib import Path
from threading import Semaphore
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import each, on_threads, with_progress
from ..model.model import Model
from ..model.saved import Fit
from ..model.training import Batch, Training, by_row, look_up
from .assemble import centred, model_of, tally
from .draft import Draft, Stepper, draft_of
from .purify import purified
from .refine import refine
from .sample import draw, lesson_of, search_rows, thinned, within
from .screen import most_features, screened
from .search import search

# A search holds up to about 250 MB.
SEARCHES_AT_ONCE = 3
HUGE = 400_000


class Trained(NamedTuple):
    fit: Fit
    # Training rows in memory: all of them, or a sample.
    rows: Batch
    # How many rows chose the structure, if not all did.
    sampled_rows: int | None
    # How many different fold models there are.
    fold_models: int


def _fold_groups(training: Training) -> list[list[int]]:
    """Folds that share a model, which sees none of them. This bounds the work."""
    most = 10 if training.rows <= search_rows(training) else 5
    if training.rows > HUGE and not training.forward:
        most = 2
    groups = np.array_split(np.arange(training.folds), min(training.folds, most))
    return [group.tolist() for group in groups]


def _tally_part(training: Training, model: Model, part: Path) -> Floats:
    return tally(model, training.read(part))


def train(training: Training, parts: list[Path]) -> Trained:
    groups, most = _fold_groups(training), search_rows(training)
    seen = [training.trains_on(None)]
    seen += [[f for f in training.trains_on(group[0]) if f not in group] for group in groups]
    rows, sampled = draw(training, parts), training.rows > most
    # The earliest rows, which only ever train, have no block.
    blocks = by_row("moments" if training.forward else "blocks")
    grouped = by_row("groups").exists()
    room = Semaphore(SEARCHES_AT_ONCE)

    def searched(folds: list[int]) -> tuple[Draft, Stepper | None]:
        with room:
            batch = thinned(within(rows, folds), most)
            group = look_up(by_row("groups"), batch.row) if grouped else batch.row
            lesson = lesson_of(batch, look_up(blocks, batch.row), group)
            features = screened(training.features, lesson, most_features(len(batch.y)))
            solution = search(features, lesson, training.log)
            return draft_of(solution), Stepper(solution) if sampled else None

    results = list(with_progress(on_threads(searched, seen), "Choosing curves", len(seen)))
    drafts = [draft for draft, _ in results]
    if sampled:
        drafts = refine(training, parts, drafts, [step for _, step in results if step], seen)
    drafts[0] = purified(drafts[0], thinned(rows, most).values)
    model, *others = (model_of(draft, training.features) for draft in drafts)
    model = centred(model, each(partial(_tally_part, training, model), parts, "Centring curves"))
    folds = []
    for other, group, own in zip(others, groups, seen[1:], strict=True):
        folds += [centred(other, [tally(other, within(rows, own))])] * len(group)
    return Trained(Fit(model, folds), rows, most if sampled else None, len(groups))
