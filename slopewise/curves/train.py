"""The curves model and its fold models, each searched afresh on the rows that it may see."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.parallel import on_threads, with_progress
from ..core.statistics import weighted_quantile
from ..dataset import Batch, Dataset
from ..families import LinkName
from ..learning import Learned
from ..model.model import Fit, Model
from .assemble import centred, model_of, tally
from .draft import Coefficients, Draft, draft_of
from .effects import term_effects
from .findings import findings_of
from .purify import purified
from .refine import refine
from .sample import counted_rows, counts_events, draw, search_rows, thinned, training_sample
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


class _Searched(NamedTuple):
    draft: Draft
    coefficients: Coefficients
    # For a quantile: that of the out-of-fold errors, less that of the fitted rows' errors.
    optimism: float


def _fold_groups(data: Dataset) -> list[list[int]]:
    """Folds that share a model, which sees none of them. This bounds the work."""
    if not (count := data.folds.count):
        return []
    most = 10 if data.rows <= search_rows(data) else 5
    if data.rows > HUGE and not data.folds.forward:
        most = 2
    return [group.tolist() for group in np.array_split(np.arange(count), min(count, most))]


def _links(data: Dataset, rows: Batch) -> list[LinkName]:
    """Least squares tries the log link too, unless the target or an offset rules it out."""
    if data.target.log_transform:
        return ["log"]
    if data.target.gaussian and rows.offset is None and rows.y.min() >= 0 and rows.y.any():
        return ["identity", "log"]
    return [data.target.family.link]


def _searched(
    data: Dataset, link: LinkName | None, max_pairs: int, rows: Batch, folds: list[int]
) -> _Searched:
    """From the sampled rows of `folds`."""
    rows = thinned(counted_rows(rows.within(folds)), search_rows(data), counts_events(data))
    sample = training_sample(rows)
    rows, features = sample.rows, screened(data.features, sample.rows, MOST_CURVES)
    links = [link] if link else _links(data, rows)
    estimate, out_of_fold = search(features, sample, data.target.family, links, max_pairs)
    draft, optimism = draft_of(estimate), 0.0
    if out_of_fold is not None:
        fitted = model_of(draft, features, True).predict(rows.values, rows.offset)
        errors = rows.y - draft.working.mean(rows, out_of_fold), rows.y - fitted
        out, within = (weighted_quantile(e, rows.weight, data.target.quantile) for e in errors)
        # Overfitting only ever draws a quantile towards the median.
        outwards = np.sign(data.target.quantile - 0.5)
        optimism = float(outwards * max(outwards * (out - within), 0))
    return _Searched(draft, Coefficients(estimate), optimism)


def fit_curves(
    data: Dataset, link: LinkName | None = None, max_pairs: int = MAX_PAIRS
) -> Learned[CurvesSummary]:
    """With no `link`, each search chooses its own."""
    groups, most, target = _fold_groups(data), search_rows(data), data.target
    training = [data.folds.trains_on(None)]
    training += [[f for f in data.folds.trains_on(g[0]) if f not in g] for g in groups]
    rows, growth = draw(data), max(data.rows / most, 1)

    # A search on a full sample holds some 250 MB, so only a few run at once.
    step = 2 if data.rows > most // 2 else 4
    waves = (training[start : start + step] for start in range(0, len(training), step))
    work = partial(_searched, data, link, max_pairs, rows)
    searches = (one for wave in waves for one in on_threads(work, wave))
    results = list(with_progress(searches, "Choosing curves", len(training)))
    drafts = [result.draft for result in results]
    if growth > 1:
        drafts = refine(data, drafts, [result.coefficients for result in results], training)
    drafts[0] = purified(drafts[0], thinned(counted_rows(rows), most).values)

    def finished(place: int) -> Model:
        model = model_of(drafts[place], data.features, rows.offset is not None)
        own, work = counted_rows(rows.within(training[place])), partial(tally, model, target)
        model = centred(model, target, [work(own)] if place else data.map(work, "Centring curves"))
        if model.link == "log" and own.y.any():
            rates = own.y if own.offset is None else own.y / np.exp(own.offset)
            return replace(model, cap=float(np.log(CAP_HEADROOM * rates.max() / model.scale)))
        if target.family_name != "quantile":
            return model
        errors = own.y - model.predict(own.values, own.offset)
        shift = weighted_quantile(errors, own.weight, target.quantile)
        return replace(model, base=model.base + shift + results[place].optimism / growth)

    model, *others = map(finished, range(len(drafts)))
    folds = [other for other, group in zip(others, groups, strict=True) for _ in group]
    sampled_rows = most if growth > 1 else None
    findings = findings_of(data, model, sampled_rows, len(groups))
    variances = results[0].coefficients.variances(drafts[0])
    terms = term_effects(model, data.features, counted_rows(rows), variances)
    summary = CurvesSummary(findings, model.link, sampled_rows, terms)
    return Learned({"curves": Fit(model, folds)}, summary)
