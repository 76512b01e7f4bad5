"""The four answers that a report opens with: which model, how far off, by what, and the doubts."""

from dataclasses import dataclass

from ..core.findings import Finding
from ..core.text import counted
from ..study import Study
from .accuracy import accuracy, coverage
from .effects import drivers, slopes

KINDS = {
    "baseline": "one constant for every row",
    "ols": "a straight-line fit by exact least squares",
    "gd": "a straight-line fit by gradient descent",
    "ridge": "a straight-line fit with shrunken coefficients",
    "blend": "the curves, and a remainder that cannot be drawn",
    "lasso": "a straight-line fit that can drop features",
    "elastic-net": "a straight-line fit that shrinks coefficients and can drop features",
}
REGRESSIONS = {
    "gaussian": "a straight-line fit",
    "poisson": "a Poisson regression",
    "binomial": "a logistic regression",
    "gamma": "a gamma regression with a log link",
    "huber": "a straight-line fit that outliers move little (Huber's)",
    "quantile": "a quantile regression",
}
BLEND_OFFER = (
    "Set curves.blend: true to measure what a model that cannot be read would gain. Its saved "
    "file holds values of training rows."
)
# Findings that a model is missing. Like the serious ones, they come before any score.
NO_MODEL = ("diverged", "too-wide")


@dataclass(frozen=True)
class Conclusion:
    # What must be known first: findings, and what the settings left out of this run.
    alerts: list[Finding]
    omissions: list[str]
    choice: str
    # What blend gains on curves, or how to find out.
    blend: str
    accuracy: list[str]
    coverage: str
    drivers: list[tuple[str, str]]
    slopes: list[str]
    # The warnings that are not among the alerts.
    doubts: list[Finding]


def kind_of(study: Study, model: str) -> str:
    if model != "curves":
        return KINDS.get(model) or REGRESSIONS[study.target.family_name]
    pairs = sum(len(term.margins) > 1 for term in study.curves.terms)
    parts = counted(len(study.curves.terms) - pairs, "curve") + ", one per feature"
    parts += f", and {counted(pairs, 'pair')}" * (pairs > 0)
    ways = {"identity": "a sum of", "log": "a product of", "logit": "in the log odds, a sum of"}
    return f"{ways[study.curves.link or 'identity']} {parts}"


def _choice(study: Study) -> str:
    best, lowest, shown = study.errors.best, study.errors.lowest, study.errors.shown
    target = study.target
    what = target.name if target.family_name != "binomial" else f"the {study.prediction_name}"
    what = (
        f"the {target.quantile:g} quantile of {what}" if target.family_name == "quantile" else what
    )
    said = f"Cross-validation chooses {best} to predict {what}: {kind_of(study, best)}."
    if lowest != best and study.errors.forecast and best == "curves":
        said += f" The lead of {lowest} over a few forecasts is too small to trust."
    elif lowest != best:
        said += f" The lead of {lowest} is within noise, so the simpler model wins."
    if target.exposure:
        said += f" The count is in proportion to {target.exposure}."
    if target.weights:
        said += f" Rows count by {target.weights}, in the fit and in every score."
    if shown != best:
        said += f" What follows is about {shown}, as errors.model asks."
    return said


def _blend(study: Study) -> str:
    if study.params.curves.blend:
        return " ".join(found.text for found in study.findings if found.kind == "blend")
    return BLEND_OFFER if study.effects and not study.errors.forecast else ""


def _omissions(study: Study) -> list[str]:
    said = []
    if not study.errors.tested:
        said.append(
            "There are no test rows (split.test_size: 0): the folds that chose the model also "
            "score it, which flatters it a little."
        )
    if study.params.split.train_where and study.unfitted:
        kept_out = counted(study.unfitted, "row")
        said.append(f"split.train_where keeps {kept_out} out of every fit, but not the scores.")
    if not study.params.curves.enabled:
        said.append("Curves are switched off (curves.enabled), so only straight lines were tried.")
    return said


def conclude(study: Study) -> Conclusion:
    findings = study.findings
    alerts = [found for found in findings if found.severity == "serious" or found.kind in NO_MODEL]
    doubts = [found for found in findings if found.severity == "warning" and found not in alerts]
    # A doubt about the model in hand comes before one about another.
    others = study.gd.findings + study.ols.findings + study.sweep.findings
    doubts.sort(key=lambda found: study.errors.shown == "curves" and found in others)
    return Conclusion(
        alerts,
        _omissions(study),
        _choice(study),
        _blend(study),
        accuracy(study),
        coverage(study),
        drivers(study),
        slopes(study),
        doubts,
    )
