"""One model of a series: its trend and seasons, in turns with the curves of the other columns.

1. The mixed model is fitted with a coarse effect of each other column, under each link.
2. Curves and pairs are fitted with its time effects as an offset.
3. The mixed model is fitted again to what those leave.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.statistics import weighted_quantile
from ..curves.assemble import effects_of, grids_model
from ..curves.screen import screened
from ..curves.train import fit_curves
from ..dataset import UNJUDGED, Batch, Dataset, Folds
from ..families import Binomial, LinkName, Poisson, apply_link, inverse_link, least_dispersion
from ..model.features import Category, Feature, is_fixed_effect
from ..model.grids import Effect
from ..model.model import Model
from ..model.target import Target
from .decompose import Decomposition, LinkedTarget, decompose, total
from .seasons import spanned_seasons
from .timeline import Timeline

Output = TypeVar("Output")

# The other columns that have a coarse effect in the first step: at most, and rows to each.
MOST_COARSE, ROWS_PER_COARSE = 12, 4
# For counts and outcomes, which have no logarithm or logit of their own to start from.
IRLS_STEPS = 3
# Any other zero starts as this share of the mean.
ZERO_SHARE = 0.01
# Where nights or closed days explain the zeros, a fit of the logarithm comes to more than this
# share of the target's total.
LEAST_FITTED_SHARE = 0.5
# A working residual is cut off here, which is already too long a step in a logarithm.
LARGEST_WORKING_RESIDUAL = 5.0
# So many of the largest errors, but at most this share, may be typos, and do not move the mean.
TYPOS, TYPO_SHARE = 10, 0.02
# The factor that moves a log link's predictions to the mean must stay positive.
LEAST_MEAN_FACTOR = 0.01


@dataclass(frozen=True)
class _InMemory(Dataset):
    """A batch, as the curves learner takes its rows."""

    held: Batch

    @property
    def rows(self) -> int:
        return len(self.held)

    def batches(self) -> Iterator[Batch]:
        return iter([self.held])

    def map(self, work: Callable[[Batch], Output], label: str) -> Iterator[Output]:
        return map(work, self.batches())


def _offset(rows: Batch) -> Floats:
    return np.zeros(len(rows)) if rows.offset is None else rows.offset


def _working(
    target: Target, link: LinkName, rows: Batch, eta: Floats, on_holidays: Floats
) -> LinkedTarget:
    """The working response and weights of IRLS about `eta`, which lacks the offset.

    Under the log link they are Poisson's for any target, since those fit its mean.
    """
    if link == "identity":
        return LinkedTarget(rows.y, rows.weight, rows.weight)
    family = Poisson() if link == "log" else Binomial()

    def linearised(eta: Floats) -> tuple[Floats, Floats]:
        step, weight = family.working(rows.y, inverse_link(link, eta + _offset(rows)))
        if link == "log":
            # Newton's step overshoots upwards. A secant's, at more weight, has the same gradient.
            rise = np.maximum(step, 1e-12)
            step, weight = np.minimum(step, np.log1p(rise)), weight * rise / np.log1p(rise)
        step = step.clip(-LARGEST_WORKING_RESIDUAL, LARGEST_WORKING_RESIDUAL)
        return eta + step, rows.weight * (weight + 1e-6 * weight.mean())

    ordinary_weight = linearised(eta - on_holidays)[1]
    return LinkedTarget(*linearised(eta), ordinary_weight, least_dispersion(target.family, rows.y))


def _first_step(
    target: Target,
    link: LinkName,
    timeline: Timeline,
    rows: Batch,
    others: list[Feature],
    like: Decomposition | None,
) -> Decomposition:
    """With the likelihood of the target itself, so that links can be compared."""
    plain = LinkedTarget(rows.y, rows.weight, rows.weight)
    if link == "identity":
        return decompose(timeline, rows.values, plain, others, like)
    if target.family_name in ("poisson", "binomial"):
        exposure = rows.exposure
        # Halfway to a mean that is never quite 0 or 1.
        mean = (rows.y.sum() + 0.5) / (exposure.sum() + 1)
        eta = apply_link(link, (rows.y / exposure + mean) / 2)
        on_holidays = np.zeros(len(rows))
        for _ in range(IRLS_STEPS):
            response = _working(target, link, rows, eta, on_holidays)
            like = parts = decompose(timeline, rows.values, response, others, like)
            eta, on_holidays = parts.fitted, parts.on_holidays
        return parts
    logs = np.log(np.where(rows.y > 0, rows.y, ZERO_SHARE * rows.y.mean())) - _offset(rows)
    parts = decompose(timeline, rows.values, replace(plain, y=logs), others, like)
    return replace(parts, log_likelihood=parts.log_likelihood - parts.target_sum)


def _explains_zeros(in_logs: Decomposition, rows: Batch) -> bool:
    """Zeros that come at random flatter a fit of the logarithm, and drag it far below the mean."""
    fitted = inverse_link("log", in_logs.fitted + _offset(rows))
    return bool(rows.y.all() or rows.weight @ fitted > LEAST_FITTED_SHARE * (rows.weight @ rows.y))


def _paired_with(timeline: Timeline, rows: Batch, features: list[Feature]) -> list[Feature]:
    """The features by which another may act differently: the series, and seasons with levels."""
    seasons = spanned_seasons(timeline, rows.values[timeline.time])
    paired: list[Feature] = [
        f for f in (*seasons.values(), timeline.series) if isinstance(f, Category)
    ]
    if {"hour", "day of year"} <= set(seasons):
        # Daylight moves the day's pattern through the year.
        paired += [f for f in features if (f.column, f.part) == (seasons["hour"].column, "month")]
    return paired


def _curves(
    data: Dataset, link: LinkName, rows: Batch, in_time: Floats, features: list[Feature]
) -> Model:
    rows = replace(rows, offset=_offset(rows) + in_time, fold=np.full(len(rows), UNJUDGED))
    # The time effects are of the middle of the errors, so these must be too.
    target = data.target
    target = replace(target, family_name="huber") if target.family_name == "quantile" else target
    preprocessor = replace(data.preprocessor, features=features, target=target, series=None)
    held = _InMemory(data.source, preprocessor, data.design, Folds(0), data.seed, rows)
    fit = fit_curves(held, link).fits["curves"]
    assert not isinstance(fit, str)
    return fit.model


def _centred(effects: list[Effect], rows: Batch) -> tuple[list[Effect], float]:
    """Each averages zero over the rows; with what that takes from them all."""
    means = [float(np.average(each.of(rows.values), weights=rows.weight)) for each in effects]
    return [Effect(e.axes, e.grid - m) for e, m in zip(effects, means, strict=True)], sum(means)


def _to_quantile(parts: Decomposition, residual: Floats, rows: Batch, quantile: float) -> Effect:
    """The residuals' quantile, in units of a forecast's spread, so that it moves out with time."""
    *shared, last = parts.variances
    variance = last.grid + sum(each.grid[:, None] for each in shared)
    scaled = residual / (np.sqrt(total(parts.variances, rows.values)) + 1e-100)
    size = weighted_quantile(scaled, rows.weight, quantile) / (scaled.std() or 1)
    return Effect(last.axes, size * np.sqrt(variance))


def _calibrated(model: Model, target: Target, rows: Batch) -> Model:
    """Moved from the middle of the errors to their mean."""
    predicted = model.predict(rows.values, rows.offset)
    error = rows.y - predicted
    if target.gaussian:
        usual = np.sort(np.abs(error))[-1 - min(TYPOS, int(TYPO_SHARE * len(error)))]
        error = error.clip(-usual, usual)
    bias = float(np.average(error, weights=rows.weight))
    if model.link == "log":
        factor = 1 + bias / np.average(predicted, weights=rows.weight)
        return replace(model, scale=max(factor, LEAST_MEAN_FACTOR))
    return replace(model, base=model.base + bias * target.gaussian)


def fit_series(
    data: Dataset, timeline: Timeline, rows: Batch, others: list[Feature], link: LinkName | None
) -> Model:
    """`others` are the features that are not the clock's. With no `link`, the likeliest is used."""
    coarse = screened(others, rows, min(MOST_COARSE, len(rows) // ROWS_PER_COARSE))
    links = [link] if link else data.target.links(rows.y)
    tried: dict[LinkName, Decomposition] = {}
    for each in links:
        tried[each] = _first_step(data.target, each, timeline, rows, coarse, tried.get(links[0]))
    if len(tried) > 1 and not _explains_zeros(tried["log"], rows):
        del tried["log"]
    link = max(tried, key=lambda each: tried[each].log_likelihood)
    parts, effects = tried[link], list[Effect]()

    hourly = "hour" in timeline.seasons
    features = others + _paired_with(timeline, rows, data.features) if others or hourly else []
    if features and np.ptp(rows.y):
        in_time = parts.mean + total(parts.effects, rows.values)
        # Fixed effects of time hold the other effects to rows of one period. No later period has
        # one, so the trend then takes their part.
        periods = [f for f in data.features if is_fixed_effect(f) and f not in features]
        curves = _curves(data, link, rows, in_time, features + periods)
        lasting = {feature.name for feature in features}
        effects = [
            effect
            for effect in effects_of(curves)
            if effect.grid.any() and all(axis.feature in lasting for axis in effect.axes)
        ]
        of_others = total(effects, rows.values)
        eta = in_time + curves.base + np.log(curves.scale) + of_others
        response = _working(data.target, link, rows, eta, parts.on_holidays)
        response = replace(response, y=response.y - of_others)
        parts = decompose(timeline, rows.values, response, [], parts)
    elif link == "log" and not rows.y.all():
        response = _working(data.target, link, rows, parts.fitted, parts.on_holidays)
        parts = decompose(timeline, rows.values, response, [], parts)

    if data.target.family_name == "quantile":
        residual = rows.y - parts.mean - total(effects + parts.effects, rows.values)
        effects.append(_to_quantile(parts, residual, rows, data.target.quantile))
    effects, shift = _centred(effects + parts.effects, rows)
    model = grids_model(effects, data.features, parts.mean + shift, link)
    variance = grids_model(parts.variances, data.features, 0.0, "identity")
    model = replace(model, variance=variance, uses_offset=rows.offset is not None)
    return _calibrated(model, data.target, rows)
