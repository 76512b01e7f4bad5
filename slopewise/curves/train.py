"""The curves model and its fold models, each searched afresh on the rows that it may see."""

from functools import partial

import numpy as np

from ..core.parallel import on_threads, with_progress
from ..dataset import Batch, Dataset
from ..families import LinkName
from ..learning import Learned
from ..model.model import Fit
from .assemble import centred, model_of, tally
from .draft import Draft, Stepper, draft_of
from .effects import term_effects
from .findings import findings_of
from .purify import purified
from .refine import refine
from .sample import draw, lesson_of, search_rows, thinned
from .screen import most_features, screened
from .search import search
from .summary import CurvesSummary

# From this many rows, half of them teach a fold model nearly all that there is to learn.
HUGE = 400_000


def _fold_groups(data: Dataset) -> list[list[int]]:
    """Folds that share a model, which sees none of them. This bounds the work."""
    if not (count := data.folds.count):
        return []
    most = 10 if data.rows <= search_rows(data) else 5
    if data.rows > HUGE and not data.folds.forward:
        most = 2
    return [group.tolist() for group in np.array_split(np.arange(count), min(count, most))]


def _searched(
    data: Dataset, link: LinkName | None, rows: Batch, folds: list[int]
) -> tuple[Draft, Stepper | None]:
    """A draft from the sampled rows of `folds`, and its stepper if there are more to see."""
    batch = thinned(rows.within(folds), search_rows(data))
    lesson = lesson_of(batch)
    features = screened(data.features, lesson, most_features(len(batch)))
    solution = search(features, lesson, "log" if data.target.log_transform else link)
    return draft_of(solution), Stepper(solution) if data.rows > search_rows(data) else None


def fit_curves(data: Dataset, link: LinkName | None = None) -> Learned[CurvesSummary]:
    """With no `link`, each search chooses its own."""
    groups, most = _fold_groups(data), search_rows(data)
    seen = [data.folds.trains_on(None)]
    seen += [[f for f in data.folds.trains_on(group[0]) if f not in group] for group in groups]
    rows, sampled = draw(data), data.rows > most

    # A search on a full sample holds some 250 MB, so only a few run at once.
    step = 2 if data.rows > most // 2 else 4
    waves = (seen[start : start + step] for start in range(0, len(seen), step))
    work = partial(_searched, data, link, rows)
    searches = (one for wave in waves for one in on_threads(work, wave))
    results = list(with_progress(searches, "Choosing curves", len(seen)))
    drafts = [draft for draft, _ in results]
    if sampled:
        drafts = refine(data, drafts, [step for _, step in results if step], seen)

    drafts[0] = purified(drafts[0], thinned(rows, most).values)
    model, *others = (model_of(draft, data.features) for draft in drafts)
    model = centred(model, data.map(partial(tally, model), "Centring curves"))
    folds = []
    for other, group, own in zip(others, groups, seen[1:], strict=True):
        folds += [centred(other, [tally(other, rows.within(own))])] * len(group)
    sampled_rows = most if sampled else None
    findings = findings_of(data, model, sampled_rows, len(groups))
    terms = term_effects(model, data.features, rows)
    return Learned(
        {"curves": Fit(model, folds)}, CurvesSummary(findings, model.link, sampled_rows, terms)
    )
