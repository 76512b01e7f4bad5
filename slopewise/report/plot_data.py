"""The tables behind those of DVC's charts that need more than one stage's results.

Git holds them. DVC's templates join `models` and `terms` to the other files, to label each
revision's lines with what they show.
"""

from collections.abc import Iterator

from ..core.params import MODELS
from ..curves.summary import TermEffect
from ..model.features import Category, Feature
from ..model.unusual import written
from ..study import Study

TableRow = tuple[object, ...]
STATUSES = {
    "disabled": "is switched off",
    "diverged": "diverged",
    "too-wide": "has too few rows for its terms",
}


def _curves_scale(study: Study) -> tuple[str, float]:
    """What a curve's height is, once multiplied by the factor.

    Branches may differ in their link, so a log link's effects are sized at the average target.
    """
    name = study.target.name
    if study.curves.link == "log":
        return f"{name}, at its average (effects multiply)", study.eda.numbers[name].moments.mean
    return f"log odds of {name}" if study.curves.link == "logit" else name, 1.0


def _models(study: Study) -> Iterator[TableRow]:
    errors, target = study.errors, study.target
    key, measure = ("rmse", "RMSE") if target.gaussian else ("loss", target.family.loss_name)
    scales = {study.refit.model: (study.line_scale, 1.0), "curves": _curves_scale(study)}
    for name in MODELS:
        scores, status = errors.metrics.get(name, {}), STATUSES.get(errors.statuses.get(name, ""))
        if scores or (status and name != "blend"):
            held = (scores.get(f"{side}_{key}") for side in ("cv", "test"))
            scale = scales.get(name, ("", None))
            yield (
                name,
                int(name == errors.best),
                status,
                f"{measure} of {target.name}",
                *held,
                *scale,
            )


def _curves(study: Study) -> list[TermEffect]:
    singles = (term for term in study.curves.terms if not term.margins[1:])
    return [
        t for t in singles if study.features[t.margins[0].feature].column not in study.fixed_effects
    ]


def _kind(feature: Feature) -> str:
    if isinstance(feature, Category):
        return "level"
    return "date" if feature.part == "year" else "number"


def _terms(study: Study) -> Iterator[TableRow]:
    for term in _curves(study):
        margin = term.margins[0]
        kind, shown = _kind(study.features[margin.feature]), len(margin.levels)
        yield term.name, kind, term.importance, shown or None, margin.level_count or None


def _effects(study: Study) -> Iterator[TableRow]:
    for term in _curves(study):
        margin, feature = term.margins[0], study.features[term.margins[0].feature]
        knots = [written(feature, x) if feature.part == "year" else x for x in margin.knots]
        band = ([None] * len(term.effect) if end is None else end for end in (term.low, term.high))
        for line in zip(margin.levels or knots, term.effect, *band, strict=True):
            yield term.name, *line


def plot_data(study: Study) -> dict[str, tuple[list[str], list[TableRow]]]:
    """Header and rows, by the file's name in reports/."""
    tables = {
        "plots/models.csv": ("model best status measure cv test scale factor", _models),
        "plots/terms.csv": ("term kind importance shown levels", _terms),
        "curves/effects.csv": ("term x effect low high", _effects),
    }
    return {name: (header.split(), list(rows(study))) for name, (header, rows) in tables.items()}
