"""Fit every model on all rows. These models predict; the scores stay those of held-out rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .blend.learner import blend_if_asked
from .core.findings import Finding
from .core.params import Params
from .core.parts import to_values
from .core.statistics import level_counts
from .core.text import listed
from .dataset import Dataset, PlacedRows
from .evaluation.analysis import ErrorSummary
from .evaluation.horizon import widened
from .families import LinkName
from .learners import Choices, StraightLine, fit_again, fit_straight_line
from .linear.clusters import cluster_field
from .linear.coefficients import Coefficient, quotable
from .model.features import Category, labels_of
from .model.model import Fit, Status, fits_in
from .model.saved import Claim, SavedModel
from .model.subjects import Subjects
from .preprocessing.all_rows import prepare_all_rows
from .preprocessing.prepare import Prepared
from .subjects.candidates import candidates
from .subjects.unseen import SubjectSummary

# With a hundred rows to a subject, this share of the variance between subjects doubles a slope's.
LEAST_SHARED = 0.01


@dataclass(frozen=True)
class RefitSummary:
    findings: list[Finding]
    rows: int
    # The family's straight-line model on all rows. t, p and the interval use the larger error.
    coefficients: list[Coefficient]
    quotable: list[str]
    # `ols` or `glm`. Under a log or logit link, exp(estimate) is a ratio of means or of odds.
    model: str
    link: LinkName
    # Features whose levels are in the model but not in the table, and what the clusters are.
    fixed_effects: list[str]
    cluster: str | None
    # The features behind each term. One that has no coefficient is redundant.
    terms: dict[str, list[str]]


@dataclass(frozen=True)
class Refitted:
    summary: RefitSummary
    # By name, and for `best`.
    models: dict[str, SavedModel | Status]


def _known_subjects(data: Dataset, column: str) -> Category:
    parts = (to_values(part.read([column])[0]) for part in data.source.table.parts)
    counts = sum((level_counts(labels_of(cells, "")) for cells in parts), Counter[str]())
    levels = sorted(counts)
    return Category(column, column, "", levels, [counts[level] for level in levels])


def _saved(
    data: Dataset, fits: Mapping[str, Fit], errors: ErrorSummary, subjects: SubjectSummary
) -> dict[str, SavedModel]:
    """The `fits` of these rows, with what their scores claim."""
    models, column = {}, subjects.column
    known = _known_subjects(data, column) if column is not None and fits else None
    for name, fit in fits.items():
        rmse, mae = errors.held_out(name, "rmse"), errors.held_out(name, "mae")
        claim, model = Claim(rmse, mae, subjects.unseen_rmse.get(name)), widened(fit, data).model
        models[name] = SavedModel(name, data.preprocessor, model, errors.bands.get(name), claim)
        if known and name in subjects.bands:
            models[name] = replace(models[name], subjects=Subjects(known, subjects.bands[name]))
    return models


def _not_refitted(name: str, status: Status) -> Finding:
    message = (
        f"On all rows {name} has no model (status: {status}), so it predicts as it was "
        "fitted on the training rows."
    )
    return Finding("refit", "note", [], message)


def _noisy_intercepts(data: Dataset, line: StraightLine, best: str) -> list[Finding]:
    """Where a constant predicts best though a coefficient is clear, even among so many."""
    slopes = line.coefficients[1:]
    clear = [each.term for each in slopes if each.p < 0.05 / len(slopes)]
    if best != "baseline" or not clear or not data.fixed_effects:
        return []
    message = (
        f"No model predicts {data.target.name} better than one constant does, as each level of "
        f"{listed(data.fixed_effects)} has its own noisy intercept from about "
        f"{data.rows_per_level:.0f} rows. Yet within a level, it does go with {listed(clear)}. To "
        "predict, move the levels from features.fixed_effects to features.categorical."
    )
    return [Finding("noisy-intercepts", "warning", data.fixed_effects, message)]


def _fit_all(
    names: list[str], whole: Prepared, line: StraightLine, choices: Choices
) -> dict[str, Fit | Status]:
    fits: dict[str, Fit | Status] = {}
    for name in names:
        if name == line.name:
            fits[name] = line.fit
        elif name == "blend":
            fits |= blend_if_asked(whole.data, fits["curves"], True, choices.blend_mix).fits
        else:
            fits[name] = fit_again(name, whole.data, whole.factors, choices)
    return fits


def _terms(data: Dataset) -> dict[str, list[str]]:
    design, public = data.design, data.public_terms
    return {
        term: list(dict.fromkeys(basis.feature for basis in design.bases_of(column)))
        for column, term in enumerate(design.columns)
        if public[column]
    }


def refit(
    train: Prepared,
    test: PlacedRows,
    fits: Mapping[str, Fit | Status],
    choices: Choices,
    errors: ErrorSummary,
    subjects: SubjectSummary,
    params: Params,
) -> Refitted:
    """Fill values, levels and knots are learned again too."""
    whole, trained = prepare_all_rows(train, test, params), fits_in(fits)
    cluster = params.features.cluster or params.split.group
    if cluster is None and cluster_field(whole.data):
        cluster = "sets of near-copies"
    suspects = [] if cluster else candidates(whole.data, LEAST_SHARED)
    line = fit_straight_line(whole.data, whole.factors, cluster, suspects)
    wanted = params.errors.refit and errors.tested
    again = _fit_all(list(trained), whole, line, choices) if wanted else {}
    refitted = fits_in(again)
    kept = {name: fit for name, fit in trained.items() if name not in refitted}
    saved = _saved(whole.data, refitted, errors, subjects)
    saved |= _saved(train.data, kept, errors, subjects)
    models: dict[str, SavedModel | Status] = {**errors.statuses, **{n: saved[n] for n in trained}}
    failed = [_not_refitted(n, status) for n, status in again.items() if isinstance(status, str)]
    if fits["glm"] == "same-as-ols":
        models["glm"] = models["ols"]
    summary = RefitSummary(
        line.findings + _noisy_intercepts(whole.data, line, errors.best) + failed,
        whole.data.rows,
        line.coefficients,
        quotable(whole.data),
        line.name,
        whole.data.target.family.link,
        whole.data.fixed_effects,
        cluster,
        _terms(whole.data),
    )
    return Refitted(summary, models | {"best": models[errors.best]})
