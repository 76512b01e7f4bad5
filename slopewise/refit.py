"""Fit every model on all rows. These models predict; the scores stay those of held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from .core.findings import Finding
from .core.params import Params
from .dataset import Dataset, Folds, PlacedRows
from .evaluation.analysis import ErrorSummary
from .evaluation.horizon import widened
from .families import LinkName
from .learners import Choices, fit_again, fit_straight_line
from .linear.clusters import cluster_field
from .linear.coefficients import Coefficient, quotable
from .model.model import Fit, Status
from .model.saved import Claim, Saved
from .preprocessing.prepare import prepare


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


@dataclass(frozen=True)
class Refitted:
    summary: RefitSummary
    # By name, and for `best`.
    models: dict[str, Saved | Status]


def _saved(name: str, data: Dataset, fit: Fit, errors: ErrorSummary) -> Saved:
    scores, side = errors.metrics[name], "test" if errors.tested else "cv"
    claim = Claim(scores[f"{side}_rmse"], scores[f"{side}_mae"])
    return Saved(name, data.preprocessor, widened(fit, data).model, errors.bands.get(name), claim)


def refit(
    train: Dataset,
    test: PlacedRows,
    fits: Mapping[str, Fit | Status],
    choices: Choices,
    errors: ErrorSummary,
    params: Params,
) -> Refitted:
    """Fill values, levels and knots are learned again too."""
    schema, series = train.preprocessor.schema, train.preprocessor.series
    whole = prepare(train.source + test, Folds(0), schema, train.target, params, series)
    line = fit_straight_line(whole.data, whole.factors)
    models: dict[str, Saved | Status] = {}
    findings = list(line.findings)
    for name, fit in fits.items():
        if isinstance(fit, str):
            models[name] = fit
            continue
        models[name] = _saved(name, train, fit, errors)
        if not (params.errors.refit and errors.tested):
            continue
        again = (
            line.fit if name == line.name else fit_again(name, whole.data, whole.factors, choices)
        )
        if isinstance(again, Fit):
            models[name] = _saved(name, whole.data, again, errors)
        else:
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
    )
    return Refitted(summary, models | {"best": models[errors.best]})
