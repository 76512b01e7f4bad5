"""Fit every model on all rows. These models predict; the scores stay those of held-out rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .blend.learner import blend_if_asked
from .core.findings import Finding
from .core.params import Params
from .core.parts import to_values
from .core.statistics import level_counts
from .dataset import Dataset, Folds, PlacedRows
from .evaluation.analysis import ErrorSummary
from .evaluation.horizon import widened
from .families import LinkName
from .learners import Choices, StraightLine, fit_again, fit_straight_line
from .linear.clusters import cluster_field
from .linear.coefficients import Coefficient, quotable
from .model.features import Category, labels_of
from .model.model import Fit, Status
from .model.saved import Claim, SavedModel
from .model.subjects import Subjects
from .preprocessing.prepare import Prepared, prepare
from .subjects.unseen import SubjectSummary


@dataclass(frozen=True)
class RefitSummary:
    findings: list[Finding]
    rows: int
    # The family's straight-line model on all rows. t, p and the interval use the larger error.
    coefficients: list[Coefficient]
    quotable: list[str]
    clustered: bool
    # `ols` or `glm`. Under a log or logit link, exp(estimate) is a ratio of means or of odds.
    model: str
    link: LinkName
    # Features whose levels are in the model but not in the table, and the column of the clusters.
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
    name: str, data: Dataset, fit: Fit, errors: ErrorSummary, subjects: SubjectSummary
) -> SavedModel:
    rmse, mae = errors.held_out(name, "rmse"), errors.held_out(name, "mae")
    claim = Claim(rmse, mae, subjects.unseen_rmse.get(name))
    saved = SavedModel(
        name, data.preprocessor, widened(fit, data).model, errors.bands.get(name), claim
    )
    if subjects.column is None or name not in subjects.bands:
        return saved
    known = _known_subjects(data, subjects.column)
    return replace(saved, subjects=Subjects(known, subjects.bands[name]))


def _fit_all(
    names: list[str], whole: Prepared, line: StraightLine, choices: Choices
) -> dict[str, Fit | Status]:
    fits = {line.name: line.fit}
    for name in names:
        if name == "blend":
            fits |= blend_if_asked(whole.data, fits["curves"], True, choices.blend_mix).fits
        elif name != line.name:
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
    train: Dataset,
    test: PlacedRows,
    fits: Mapping[str, Fit | Status],
    choices: Choices,
    errors: ErrorSummary,
    subjects: SubjectSummary,
    params: Params,
) -> Refitted:
    """Fill values, levels and knots are learned again too."""
    schema, series = train.preprocessor.schema, train.preprocessor.series
    whole = prepare(train.source + test, Folds(0), schema, train.target, params, series)
    line = fit_straight_line(whole.data, whole.factors)
    fitted = {name: fit for name, fit in fits.items() if isinstance(fit, Fit)}
    wanted = params.errors.refit and errors.tested
    refitted = _fit_all(list(fitted), whole, line, choices) if wanted else {}
    models: dict[str, SavedModel | Status] = dict(errors.statuses)
    findings = list(line.findings)
    for name, fit in fitted.items():
        if isinstance(again := refitted.get(name), Fit):
            models[name] = _saved(name, whole.data, again, errors, subjects)
            continue
        models[name] = _saved(name, train, fit, errors, subjects)
        if again:
            message = (
                f"On all rows {name} has no model (status: {again}), so it predicts as it was "
                "fitted on the training rows."
            )
            findings.append(Finding("refit", "note", [], message))
    if fits["glm"] == "same-as-ols":
        models["glm"] = models["ols"]
    summary = RefitSummary(
        findings,
        whole.data.rows,
        line.coefficients,
        quotable(whole.data),
        bool(cluster_field(whole.data)),
        line.name,
        whole.data.target.family.link,
        whole.data.fixed_effects,
        params.features.cluster or params.split.group,
        _terms(whole.data),
    )
    return Refitted(summary, models | {"best": models[errors.best]})
