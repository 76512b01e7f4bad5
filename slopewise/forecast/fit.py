"""One model of a series: its trend and seasons, in turns with the curves of the other columns.

1. The mixed model is fitted with a coarse effect of each other column, under each link.
2. Curves and pairs are fitted to what its time effects leave.
3. The mixed model is fitted again to what those leave.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats
from ..curves.assemble import effects_of, grids_model
from ..curves.screen import screened
from ..curves.train import fit_curves
from ..dataset import UNJUDGED, Batch, Dataset, Folds
from ..families import LinkName, apply_link, inverse_link
from ..model.features import Category, Feature
from ..model.grids import Effect
from ..model.model import Model
from ..model.target import Target
from .decompose import Decomposition, decompose, total
from .timeline import Timeline

Result = TypeVar("Result")

# The other columns that have a coarse effect in the first step: at most, and rows to each.
MOST_COARSE, ROWS_PER_COARSE = 12, 4
# Steps of IRLS for a family that is not least squares.
IRLS_STEPS = 2
# A zero has no logarithm, so it starts as this share of the mean.
ZERO = 0.01
# A working residual is cut off here: a step on the scale of logarithms that is already too long.
LONGEST_STEP = 5.0


@dataclass(frozen=True)
class _Detrended(Dataset):
    """Rows in memory, as the curves learner takes them."""

    held: Batch

    @property
    def rows(self) -> int:
        return len(self.held)

    def batches(self) -> Iterator[Batch]:
        return iter([self.held])

    def map(self, work: Callable[[Batch], Result], label: str) -> Iterator[Result]:
        return map(work, self.batches())


def _offset(rows: Batch) -> Floats:
    return np.zeros(len(rows)) if rows.offset is None else rows.offset


def _working(target: Target, link: LinkName, rows: Batch, eta: Floats) -> tuple[Floats, Floats]:
    """The working response and weights of IRLS about `eta`, which lacks the offset."""
    if link == "identity":
        return rows.y, rows.weight
    mu = inverse_link(link, eta + _offset(rows))
    step, weight = (
        target.family.working(rows.y, mu) if not target.gaussian else (rows.y / mu - 1, 1)
    )
    if target.gaussian and rows.y.min() > 0:
        step = np.log(rows.y / mu)
    return eta + np.clip(step, -LONGEST_STEP, LONGEST_STEP), rows.weight * (weight + 1e-9)


def _first_step(
    target: Target, link: LinkName, timeline: Timeline, rows: Batch, others: list[Feature]
) -> tuple[Decomposition, float]:
    """With the log likelihood of the target itself, whatever the link."""
    y, weight = rows.y, rows.weight
    if link == "identity":
        parts = decompose(timeline, rows.values, y, weight, others)
        return parts, parts.log_likelihood
    if target.family_name in ("poisson", "binomial"):
        rate = np.clip(y.sum() / np.exp(_offset(rows)).sum(), 1e-3, None)
        eta = np.full(
            len(y), apply_link(link, np.minimum(rate, 0.999) if link == "logit" else rate)
        )
        if link == "log":
            eta = np.log((y / np.exp(_offset(rows)) + rate) / 2)
        for _ in range(IRLS_STEPS + 1):
            parts = decompose(timeline, rows.values, *_working(target, link, rows, eta), others)
            eta = parts.fitted
        return parts, 0.0
    logs = np.log(np.where(y > 0, y, ZERO * y.mean())) - _offset(rows)
    parts = decompose(timeline, rows.values, logs, weight, others)
    # The Jacobian, for as many rows as the likelihood counts: each series' mean takes one.
    means = len(np.unique(rows.values[timeline.series.name])) if timeline.series else 1
    return parts, parts.log_likelihood - parts.cleaned.mean() * (len(y) - means)


def _curves(
    data: Dataset, link: LinkName, rows: Batch, parts: Decomposition, features: list[Feature]
) -> Model:
    """Of what the time effects leave, on the link's scale."""
    in_time, weight = parts.mean + total(parts.effects, rows.values), rows.sample_weight
    own_link: LinkName = link if data.target.gaussian else "identity"
    if own_link == "log":
        y = rows.y / np.exp(in_time)
    else:
        y, weight = _working(data.target, link, rows, parts.fitted)
        y = y - in_time
    unjudged = np.full(len(y), UNJUDGED)
    left = replace(rows, y=y, sample_weight=weight, offset=None, fold=unjudged)
    target = Target(data.target.name, low=float(y.min()), high=float(y.max()))
    preprocessor = replace(data.preprocessor, features=features, target=target, series=None)
    detrended = _Detrended(data.source, preprocessor, data.design, Folds(0), data.seed, left)
    fit = fit_curves(detrended, own_link).fits["curves"]
    assert not isinstance(fit, str)
    return fit.model


def _centred(effects: list[Effect], rows: Batch) -> tuple[list[Effect], float]:
    """Each averages zero over the rows; with what that takes from them all."""
    means = [float(each.of(rows.values).mean()) for each in effects]
    return [Effect(e.axes, e.grid - m) for e, m in zip(effects, means, strict=True)], sum(means)


def _calibrated(model: Model, target: Target, rows: Batch) -> Model:
    """Moved from the middle of the errors to what the family predicts."""
    predicted = model.predict(rows.values, rows.offset)
    if target.family_name == "quantile":
        shift = np.quantile(rows.y - predicted, target.quantile)
        return replace(model, base=model.base + float(shift))
    if model.link != "log" or not rows.y.any():
        return model
    return replace(model, scale=float(rows.weight @ rows.y / (rows.weight @ predicted)))


def links_to_try(target: Target, y: Floats) -> list[LinkName]:
    if target.log_transform:
        return ["log"]
    return (
        ["identity", "log"]
        if target.gaussian and y.min() >= 0 and y.any()
        else [target.family.link]
    )


def fit_series(
    data: Dataset, timeline: Timeline, rows: Batch, others: list[Feature], link: LinkName | None
) -> Model:
    """`others` are the features that are not the clock's. With no `link`, the likeliest is used."""
    target, most = data.target, min(MOST_COARSE, len(rows) // ROWS_PER_COARSE)
    coarse = screened(others, rows, most)
    links = [link] if link else links_to_try(target, rows.y)
    tried = {each: _first_step(target, each, timeline, rows, coarse) for each in links}
    link = max(tried, key=lambda each: tried[each][1])
    parts, effects, base = tried[link][0], [], 0.0

    of_others = np.zeros(len(rows))
    if others and np.ptp(rows.y):
        # With these, a column can act differently by season or by series.
        named = [
            f for f in (*timeline.seasons.values(), timeline.series) if isinstance(f, Category)
        ]
        curves = _curves(data, link, rows, parts, others + named)
        effects = effects_of(curves)
        of_others = total(effects, rows.values)
        eta = parts.mean + total(parts.effects, rows.values) + curves.base + of_others
        z, weight = _working(target, link, rows, eta)
        parts = decompose(timeline, rows.values, z - of_others, weight, [])
    elif link == "log" and target.gaussian and not rows.y.all():
        parts = decompose(timeline, rows.values, *_working(target, link, rows, parts.fitted), [])

    effects, shift = _centred(effects + parts.effects, rows)
    model = grids_model(effects, data.features, base + parts.mean + shift, link)
    variance = grids_model(parts.variances, data.features, 0.0, "identity")
    model = replace(model, variance=variance, uses_offset=rows.offset is not None)
    return _calibrated(model, target, rows)
