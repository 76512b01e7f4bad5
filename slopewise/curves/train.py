"""The curves model and its fold models, each searched afresh on the rows that it may see."""

from functools import partial
from pathlib import Path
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

# From this many rows, half of them teach a fold model nearly all that there is to learn.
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


def _searched(training: Training, rows: Batch, folds: list[int]) -> tuple[Draft, Stepper | None]:
    """A draft from the sampled rows of `folds`, and its stepper if there are more to see."""
    batch = thinned(within(rows, folds), search_rows(training))
    # The earliest rows, which only ever train, have no block.
    block = look_up(by_row("moments" if training.forward else "blocks"), batch.row)
    group = look_up(by_row("groups"), batch.row) if by_row("groups").exists() else batch.row
    lesson = lesson_of(batch, block, group)
    features = screened(training.features, lesson, most_features(len(batch.y)))
    solution = search(features, lesson, training.log)
    return draft_of(solution), Stepper(solution) if training.rows > search_rows(training) else None


def train(training: Training, parts: list[Path]) -> Trained:
    groups, most = _fold_groups(training), search_rows(training)
    seen = [training.trains_on(None)]
    seen += [[f for f in training.trains_on(group[0]) if f not in group] for group in groups]
    rows, sampled = draw(training, parts), training.rows > most
    # A search on a full sample holds some 250 MB, so only a few run at once.
    step = 2 if training.rows > most // 2 else 4
    waves = (seen[start : start + step] for start in range(0, len(seen), step))
    searches = (
        one for wave in waves for one in on_threads(partial(_searched, training, rows), wave)
    )
    results = list(with_progress(searches, "Choosing curves", len(seen)))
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
