"""The curves model and its fold models, each searched only on rows that it may see."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import thread_count, with_progress
from ..core.statistics import weighted_quantile
from ..dataset import Batch, Dataset
from ..families import LinkName
from ..learning import Learned
from ..model.model import Fit, Model
from .assemble import centred, model_of, tally
from .draft import Draft
from .drawing import counted_rows, counts_events, draw, search_rows, thinned
from .effects import term_effects
from .findings import findings_of
from .purify import purifying_moves
from .refine import refine
from .sample import training_sample
from .screen import MOST_CURVES, screened
from .search import search
from .summary import CurvesSummary

# As many as a reader can be asked to look at.
MAX_PAIRS = 24
# From this many rows, half of them teach a fold model nearly all that there is to learn.
HUGE = 400_000
# Factors explode on a row that is extreme in many features, so it is held to this multiple of the
# largest target.
CAP_HEADROOM = 1.5


def _fold_groups(data: Dataset) -> list[list[int]]:
    """Folds that share a model, which sees none of them. This bounds the work."""
    if not (count := data.folds.count):
        return []
    most = 10 if data.rows <= search_rows(data) else 5
    if data.rows > HUGE and not data.folds.forward:
        most = 2
    return [group.tolist() for group in np.array_split(np.arange(count), min(count, most))]


def _searched(
    data: Dataset, link: LinkName | None, max_pairs: int, rows: Batch, folds: list[int]
) -> tuple[Draft, float]:
    """From the sampled rows of `folds`.

    For a quantile, also that of the out-of-fold errors less that of the fitted rows' errors.
    """
    sample = training_sample(thinned(data, rows.within(folds)), data.features)
    rows, features = sample.rows, screened(data.features, sample.rows, MOST_CURVES)
    links = [link] if link else data.target.links(rows.y)
    draft, out_of_fold = search(features, sample, data.target.family, links, max_pairs)
    if out_of_fold is None:
        return draft, 0.0
    errors = rows.y - draft.working.mean(rows, out_of_fold), rows.y - draft.predict(rows)
    out, within = (weighted_quantile(e, rows.weight, data.target.quantile) for e in errors)
    # Overfitting only ever draws a quantile towards the median.
    outwards = np.sign(data.target.quantile - 0.5)
    return draft, float(outwards * max(outwards * (out - within), 0))


def fit_curves(
    data: Dataset, link: LinkName | None = None, max_pairs: int = MAX_PAIRS
) -> Learned[CurvesSummary]:
    """With no `link`, each search chooses its own."""
    groups, most, target = _fold_groups(data), search_rows(data), data.target
    training = [data.folds.trains_on(None)]
    training += [[f for f in data.folds.trains_on(g[0]) if f not in g] for g in groups]
    rows, growth = draw(data), max(data.rows / most, 1)

    # Where a fold model's rows are as good a sample as any, the model starts from its search.
    borrows = data.rows > HUGE and groups and not counts_events(data)
    searched = training[1:] if borrows and not training_sample(rows, []).dependent else training
    # A search on a full sample holds some 250 MB, so only a few run at once.
    with ThreadPoolExecutor(min(thread_count(), 2 if data.rows > most // 2 else 4)) as pool:
        searches = pool.map(partial(_searched, data, link, max_pairs, rows), searched)
        found = list(with_progress(searches, "Choosing curves", len(searched)))
    # The last fold model has the most rows.
    sampled, optimisms = zip(*(found if searched is training else [found[-1], *found]), strict=True)
    drafts = refine(data, list(sampled), training) if growth > 1 else sampled
    moves = purifying_moves(drafts[0], thinned(data, rows).values)

    def finished(place: int) -> Model:
        model = model_of(drafts[place], [] if place else moves, data.features)
        model = replace(model, uses_offset=rows.offset is not None)
        own, work = counted_rows(rows.within(training[place])), partial(tally, model, target)
        if data.rows > HUGE and target.gaussian and (error := drafts[place].mean_error) is not None:
            # The model is close to its sampled draft, whose mean error on all rows is known.
            tallies: Iterable[Floats] = [work(replace(own, y=sampled[place].predict(own) + error))]
        else:
            tallies = [work(own)] if place else data.map(work, "Centring curves")
        model = centred(model, target, tallies)
        if model.link == "log" and own.y.any():
            rates = own.y if own.offset is None else own.y / np.exp(own.offset)
            return replace(model, cap=float(np.log(CAP_HEADROOM * rates.max() / model.scale)))
        if target.family_name != "quantile":
            return model
        errors = own.y - model.predict(own.values, own.offset)
        shift = weighted_quantile(errors, own.weight, target.quantile)
        return replace(model, base=model.base + shift + optimisms[place] / growth)

    model, *others = map(finished, range(len(drafts)))
    folds = [other for other, group in zip(others, groups, strict=True) for _ in group]
    sampled_rows = most if growth > 1 else None
    findings = findings_of(data, model, sampled_rows, len(groups))
    terms = term_effects(model, data.features, counted_rows(rows), drafts[0].variances)
    summary = CurvesSummary(findings, model.link, sampled_rows, terms)
    return Learned({"curves": Fit(model, folds)}, summary)
