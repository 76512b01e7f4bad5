"""Every panel that a study has, by subject. One that would mean nothing in this run is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..core.names import unused
from ..core.text import counted, number
from ..curves.summary import TermEffect
from ..linear.ols_findings import INFLUENTIAL
from ..model.features import Category, Feature
from ..study import Study
from . import curves, eda, errors, linear
from .panel import Panel

CHECK_TITLES = {
    "curvature": "Curvature",
    "uneven-spread": "Spread of the errors",
    "heavy-tails": "Tails of the errors",
    "autocorrelation": "Errors in time",
}


def _is_date(study: Study, column: str) -> bool:
    return study.split.preprocessor.schema[column].kind == "date"


def _private(study: Study, *columns: str) -> bool:
    """The levels of fixed effects are people or firms, and stay out of git."""
    return not study.fixed_effects.isdisjoint(columns)


def _eda(study: Study) -> Iterator[Panel]:
    target, found = study.target.name, study.eda
    if study.target.family_name != "binomial":
        profile = found.numbers[target]
        title = f"{target} (skew {profile.skew:.2f})"
        draw = partial(eda.histogram, target, profile, False, title)
        yield Panel("target", draw, "The target's values.")
    if len(found.correlated) > 2:
        caption = f"The {len(found.correlated) - 1} numeric columns that go most with the target."
        yield Panel("correlations", partial(eda.correlations, found), caption)
    for relation in [] if study.no_signal else found.relations:
        name, caption = relation.name, "Taken alone, with nothing held fixed."
        if len(relation.x):
            draw = partial(eda.scatter, relation, target, _is_date(study, name))
            # Of a table with two columns, its points are whole rows.
            yield Panel(f"{target} by {name}", draw, caption, len(study.ingest.receipt.columns) > 2)
        elif relation.levels:
            levels = found.categories[name].levels if name in found.categories else None
            if levels != len(relation.levels):
                caption += f" The {len(relation.levels)} commonest levels."
            draw = partial(eda.level_means, relation, target)
            yield Panel(f"{target} by {name}", draw, caption, not _private(study, name))


def _ols(study: Study) -> Iterator[Panel]:
    table = study.refit.coefficients
    if table[1:] and not study.no_signal and not study.exact:
        draw = partial(linear.coefficients, table, study.refit.model, study.line_scale)
        caption = f"On {study.refitted_rows}, on a common scale, with 95% intervals."
        yield Panel("coefficients", draw, caption)
    if len(study.ols.leverage) and study.target.gaussian and not study.exact:
        caption = (
            "How far least squares would move without each training row. "
            f"Above {INFLUENTIAL} is worth a look."
        )
        yield Panel("influence", partial(linear.influence, study.ols), caption)
    if plane := study.ols.plane:
        caption = "Training rows and least squares, with any category at its commonest level."
        # Its points are whole rows.
        yield Panel("plane", partial(linear.plane, plane, study.target.name), caption, False, "3d")


def _gd(study: Study) -> Iterator[Panel]:
    draw = partial(linear.loss, study.gd, study.target.least_squares_name)
    yield Panel("loss", draw, "On the training rows, before each epoch.")


def _sweep(study: Study) -> Iterator[Panel]:
    for path in study.sweep.paths:
        caption = f"A larger alpha is a simpler model. The best is {number(path.alpha)} (dashed)."
        yield Panel(path.model, partial(linear.sweep_scores, path), caption)
    for path in [] if study.no_signal else study.sweep.paths:
        draw = partial(linear.sweep_paths, path, study.sweep.terms)
        yield Panel(f"{path.model} paths", draw, "The largest at the best alpha are named.")


def _errors(study: Study) -> Iterator[Panel]:
    found, target = study.errors, study.target
    rows = "test rows" if found.tested else "out-of-fold rows"
    if study.exact or study.no_signal:
        return
    if found.calibration:
        measure = study.prediction_name
        draw = partial(errors.calibration, found.calibration, found.shown, measure)
        caption = (
            f"The {rows}, grouped by prediction. The bars, 95% intervals, should cross the line."
        )
        yield Panel("calibration", draw, caption)
    if target.family_name == "binomial":
        return
    caption = f"The {rows}. Below the line, the model is too low."
    yield Panel("predicted", partial(errors.predicted, found, target.name), caption)
    caption = f"The {rows}."
    if not found.forecast:
        caption += f" Dashed: the {study.params.errors.coverage:.0%} interval."
    yield Panel("residuals", partial(errors.residuals, found, target.name), caption)
    caption = f"The {rows}." + " Centred on zero if there is no bias." * target.predicts_mean
    yield Panel("errors", partial(errors.sizes, found), caption)


def _checks(study: Study) -> Iterator[Panel]:
    for check in [] if study.exact or study.no_signal else study.errors.checks:
        draw = partial(errors.overfit, check.r2)
        if check.pattern:
            draw = partial(errors.pattern, check.pattern, CHECK_TITLES[check.kind])
        yield Panel(check.kind, draw, check.verdict)


def _forecast(study: Study) -> Iterator[Panel]:
    if not (forecast := study.errors.forecast):
        return
    caption = f"The past, and {forecast.horizon} that {study.errors.shown} did not see."
    if forecast.series > len(forecast.tracks):
        caption += f" One of the {len(forecast.tracks)} largest of {forecast.series:,} series."
    for place, track in enumerate(forecast.tracks):
        draw = partial(errors.forecast, forecast, track, study.target.name)
        # A series' points are whole rows.
        yield Panel(f"forecast {track.name}" if place else "forecast", draw, caption, False)


def _effect(study: Study, term: TermEffect, features: dict[str, Feature]) -> Panel:
    assert study.curves.link
    scale = curves.EffectScale(study.curves.link, study.target.name)
    margin, feature = term.margins[0], features[term.margins[0].feature]
    if term.margins[1:]:
        draw = partial(curves.pair, term, features, scale)
        caption = "What the two do together, on top of their own effects, at common values."
    elif isinstance(feature, Category):
        draw, caption = partial(curves.levels, term, feature, scale), ""
        if len(margin.levels) < margin.level_count:
            caption += f"The commonest {len(margin.levels)} of {margin.level_count:,} levels."
    else:
        draw, caption = partial(curves.curve, term, feature, scale), ""
        if term.missing is not None:
            caption += f"If missing: {scale.written(term.missing)}."
    columns = (features[each.feature].column for each in term.margins)
    return Panel(term.name, draw, caption, not _private(study, *columns))


def _distribution(study: Study, feature: Feature) -> Panel | None:
    name, column = feature.name, feature.column
    if column in study.eda.numbers and feature.part in ("", "year"):
        draw = partial(eda.histogram, name, study.eda.numbers[column], bool(feature.part), name)
        return Panel(name, draw, "")
    if (profile := study.eda.categories.get(column)) and profile.commonest:
        caption = f"The commonest {len(profile.commonest)} of {counted(profile.levels, 'level')}."
        return Panel(name, partial(eda.level_counts, name, profile), caption, False)
    return None


@dataclass(frozen=True)
class Panels:
    subjects: dict[str, list[Panel]]
    # By feature, most important first: its curve, or with none its distribution.
    features: dict[str, Panel]
    # Most important first.
    curves: list[Panel]
    pairs: list[Panel]

    @property
    def by_name(self) -> dict[str, Panel]:
        """A feature that is named like another panel gets a suffix."""
        named: dict[str, Panel] = {}
        for group in (*self.subjects.values(), self.features.values(), self.pairs):
            for panel in group:
                named[unused(panel.name, named)] = panel
        return named


def panels_of(study: Study) -> Panels:
    subjects = {
        "eda": _eda,
        "gd": _gd,
        "ols": _ols,
        "sweep": _sweep,
        "errors": _errors,
        "checks": _checks,
        "forecast": _forecast,
    }
    found = {subject: list(panels(study)) for subject, panels in subjects.items()}
    features, terms = study.features, study.effects
    found["curves"] = []
    if terms:
        draw = partial(curves.importance, terms, f"typical effect on {study.target.name}")
        caption = "The standard deviation of each effect in curves."
        if len(terms) > curves.MOST_RANKED:
            caption += f" The top {curves.MOST_RANKED} of {len(terms)}."
        caption += " a:b is a pair." * any(term.margins[1:] for term in terms)
        found["curves"].append(Panel("importance", draw, caption))
    drawn = [term for term in terms if all(len(m.knots) or m.levels for m in term.margins)]
    effects = {
        t.margins[0].feature: _effect(study, t, features) for t in drawn if not t.margins[1:]
    }
    others = (
        (name, _distribution(study, f)) for name, f in features.items() if name not in effects
    )
    return Panels(
        found,
        effects | {name: panel for name, panel in others if panel},
        list(effects.values()),
        [_effect(study, term, features) for term in drawn if term.margins[1:]],
    )
