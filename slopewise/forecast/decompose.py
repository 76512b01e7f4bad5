"""Fit a trend and seasons to one series or several, on the scale on which they add up.

With several, one part is shared by all, and each series has a part of its own on top of that.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..model.features import Feature, Values, take
from ..model.grids import Axis, Effect, locate
from .covariates import covariate
from .holidays import find_holidays
from .mixed import MixedBlock, System, learn_variances
from .outliers import drawn_in, excess_of, lone_rows
from .seasons import level_axis, seasons
from .timeline import Timeline
from .trend import future, trend

# The trend's knots in the past: a search costs their cube. All series' own trends share a budget.
TREND_KNOTS, FEWEST_KNOTS, OWN_KNOTS = 200, 30, 4000
# Rounds of fitting, between which holidays are sought and outliers drawn in.
ROUNDS = 3
# Trends seldom last, so a forecast gives up this share of its trend; but no more than this many
# of its standard errors, so that an exact line goes on.
TREND_DAMPING, TREND_DAMPING_LIMIT = 0.1, 0.5
# The variances of the series' own parts are learned from this many sets of times.
MOST_PATTERNS = 8
# A series with fewer rows says too little about the size of its own errors.
LEAST_ROWS = 6
# This share of the mean variance is added to each series' own, or a flat one would outweigh all.
POOLED_SHARE = 0.1


@dataclass(frozen=True)
class LinkedTarget:
    """The target on the scale on which its effects add up."""

    y: Floats
    weight: Floats
    # Each row's if its day were no holiday. In IRLS a holiday that is fitted as nearly zero has
    # hardly any weight, and could not be found again by that.
    ordinary_weight: Floats
    # The least variance that the family allows a row of weight 1.
    least_noise: float = 0.0

    def reweighted(self, factor: Floats | float) -> "LinkedTarget":
        """With weights that average 1."""
        factor = factor / np.mean(factor * self.weight)
        least = self.least_noise * float(np.min(factor))
        return LinkedTarget(self.y, factor * self.weight, factor * self.ordinary_weight, least)


@dataclass(frozen=True)
class Decomposition:
    """A row's fit is `mean` plus the `effects`, and its variance the sum of the `variances`."""

    mean: float
    effects: list[Effect]
    variances: list[Effect]
    # Of the target with its outliers drawn in. For a Jacobian: that target's sum over the rows
    # that the likelihood counts, which is one fewer than each series has.
    log_likelihood: float
    target_sum: float
    # Of each row, with the other columns' part; and the holidays' part of that.
    fitted: Floats
    on_holidays: Floats
    # Of the shared part, by name. A like fit can start from these.
    components: dict[str, float]


def total(effects: list[Effect], values: Values) -> Floats:
    return np.asarray(sum(each.of(values) for each in effects), float)


def _variance_ahead(blocks: list[MixedBlock], uncertainty: list[Floats], ahead: Axis) -> Floats:
    """Of the effects' sum at each place of `ahead`, over the scale. Seasons count on average."""
    variance = np.zeros(ahead.size)
    for block, by_place in zip(blocks, uncertainty, strict=False):
        grid = by_place.reshape(block.axes[0].size, -1)
        if block.axes[0].feature != ahead.feature:
            variance += np.median(grid)
        else:
            by_time = np.median(grid[:-1], axis=1)
            variance += np.interp([*ahead.knots, np.inf], block.axes[0].knots, by_time)
    return variance


def _damped(effect: Effect, last: float, variance: Floats) -> Effect:
    """A trend with its future drawn towards its last level. `variance` is (places, series)."""
    grid, now = effect.grid.reshape(len(effect.grid), -1).copy(), effect.axes[0].knots.index(last)
    most = TREND_DAMPING_LIMIT * np.sqrt(variance[:-1].clip(0))
    grid[now + 1 : -1] -= np.clip(TREND_DAMPING * (grid[now + 1 : -1] - grid[now + 1]), -most, most)
    return Effect(effect.axes, grid.reshape(effect.grid.shape))


def _shared(
    timeline: Timeline,
    values: Values,
    response: LinkedTarget,
    others: list[Feature],
    variances: dict[str, float],
) -> Decomposition:
    """The `others` take their part, but are no part of the result."""
    times = np.unique(values[timeline.time])
    blocks = [trend(timeline, times, TREND_KNOTS), *seasons(timeline, values, times, shared=True)]
    y, weight = response.y, response.weight
    latest = np.argsort(values[timeline.time], kind="stable")[-TREND_KNOTS:]
    coarse = [covariate(feature, values) for feature in others]
    system = System(blocks + coarse, values, weight, response.least_noise)
    holidays, on_holidays, excess = None, np.zeros(len(y)), np.zeros(len(y))
    for left in reversed(range(ROUNDS)):
        target = (y - on_holidays - excess)[:, None]
        variances = learn_variances([(system, target)], variances)
        posterior = system.solve(variances, target)
        if left:
            lone = lone_rows(system, posterior, target, (y - on_holidays)[:, None], latest)
            if len(lone.expected):
                target[lone.places] = lone.expected
                posterior = system.solve(variances, target)
            residual = y - posterior.fitted[:, 0]
            holidays = find_holidays(timeline, values, residual, response.ordinary_weight)
            on_holidays = total([holidays], values) if holidays else np.zeros(len(y))
            excess = excess_of(residual - on_holidays, weight)
            # Such a row widens the variances, and so its limit, until they are learned without it.
            excess[lone.places[0]] = lone.excess((y - on_holidays)[:, None], wholly=left > 1)
        if not (holidays or excess.any()):
            break
    effects = [
        Effect(block.axes, grid.reshape([axis.size for axis in block.axes]))
        for block, grid in zip(blocks, posterior.grids, strict=False)
    ]
    ahead = Axis(timeline.time, future(times, timeline.step).tolist(), [])
    variance = _variance_ahead(blocks, system.uncertainty(variances), ahead)
    effects[0] = _damped(effects[0], times[-1], variance[:, None] * posterior.scale)
    variance += 0 if timeline.series else posterior.noise
    return Decomposition(
        float(posterior.mean[0]),
        [*effects, holidays] if holidays else effects,
        [Effect([ahead], variance * posterior.scale[0])],
        posterior.log_likelihood,
        float(np.mean(y - excess)) * system.freedom,
        on_holidays + posterior.fitted[:, 0],
        on_holidays,
        variances,
    )


def _patterns(code: Ints, time: Floats, weight: Floats) -> list[Ints]:
    """The rows of series that have the same times and weights, each as (rows, series)."""
    order = np.lexsort([time, code])
    alike: dict[bytes, list[Ints]] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(code[order])) + 1):
        alike.setdefault(time[rows].tobytes() + weight[rows].tobytes(), []).append(rows)
    return sorted((np.array(same).T for same in alike.values()), key=lambda rows: -rows.size)


def _own_variances(observed: list[tuple[System, Floats]]) -> dict[str, float]:
    """Learned again without the lone rows, which would pass for a trend that moves fast."""
    variances = learn_variances(observed)
    tamed = [
        (system, drawn_in(system, system.solve(variances, y), y, TREND_KNOTS, wholly=True))
        for system, y in observed
    ]
    return learn_variances(tamed, variances)


def _own(
    timeline: Timeline, values: Values, response: LinkedTarget, shared: Decomposition
) -> Decomposition:
    """With each series' departure from the `shared` part. Their variances differ by a scale."""
    assert timeline.series
    y = response.y - shared.fitted
    key, code = level_axis(timeline.series), values[timeline.series.name]
    times = np.unique(values[timeline.time])
    mean_weight = (np.bincount(code, response.weight) / np.bincount(code).clip(1))[code]
    weight = response.weight / mean_weight
    patterns = _patterns(code, values[timeline.time], weight.round(9))
    knots = int(np.clip(OWN_KNOTS // key.size, FEWEST_KNOTS, TREND_KNOTS))
    blocks = [trend(timeline, times, knots), *seasons(timeline, values, times, shared=False)]

    def system_of(rows: Ints) -> System:
        least_noise = response.least_noise / mean_weight[rows[0]].max()
        return System(blocks, take(values, rows[:, 0]), weight[rows[:, 0]], least_noise)

    variances = _own_variances([(system_of(rows), y[rows]) for rows in patterns[:MOST_PATTERNS]])
    ahead = Axis(timeline.time, future(times, timeline.step).tolist(), [])
    grids = [np.zeros((len(block.components[0].covariance), key.size)) for block in blocks]
    means, noise = np.zeros((2, key.size))
    variance = np.full((ahead.size, key.size), np.nan)
    (fitted, excess, counted), log_likelihood = np.zeros((3, len(y))), 0.0
    for rows in patterns:
        system, which = system_of(rows), code[rows[0]]
        posterior = system.solve(variances, y[rows])
        tame = drawn_in(system, posterior, y[rows], TREND_KNOTS, wholly=False)
        excess[rows] = y[rows] - tame
        if excess[rows].any():
            posterior = system.solve(variances, tame)
        for grid, solved in zip(grids, posterior.grids, strict=True):
            grid[:, which] = solved
        means[which], fitted[rows] = posterior.mean, posterior.fitted
        if len(rows) >= min(LEAST_ROWS, len(patterns[0])):
            relative = _variance_ahead(blocks, system.uncertainty(variances), ahead)
            variance[:, which] = np.outer(relative + posterior.noise, posterior.scale)
            noise[which] = posterior.noise * posterior.scale
            log_likelihood += posterior.log_likelihood
            counted[rows] = 1 - 1 / len(rows)
    # A series too short to tell is like the others. One never seen also has an unknown mean.
    unknown = np.nanmedian(variance, axis=1)[:, None] + means[code].var() * _unseen(code, key)
    variance = np.where(np.isnan(variance), unknown, variance)

    solved_blocks = zip(blocks, grids, strict=True)
    effects = [Effect([*b.axes, key], grid) for b, grid in solved_blocks if len(b.axes) == 1]
    effects.append(Effect([key], means))
    # A season's drift would need a third axis, so its past goes into the series' trend.
    cells, drift = locate(effects[0].axes, values), fitted - total(effects, values)
    with_drift = effects[0].grid + cells.sums(drift) / np.maximum(cells.sums(), 1)
    effects[0] = _damped(Effect(effects[0].axes, with_drift), times[-1], variance - noise)
    return Decomposition(
        shared.mean,
        shared.effects + effects,
        [*shared.variances, Effect([ahead, key], variance)],
        log_likelihood,
        float(counted @ (response.y - excess)),
        shared.fitted + fitted,
        shared.on_holidays,
        shared.components,
    )


def _unseen(code: Ints, key: Axis) -> Bools:
    return np.asarray(np.bincount(code, minlength=key.size) == 0)


def decompose(
    timeline: Timeline,
    values: Values,
    response: LinkedTarget,
    others: list[Feature],
    like: Decomposition | None,
) -> Decomposition:
    """The search for the variances starts from those of a `like` fit."""
    response, start = response.reweighted(1.0), like.components if like else {}
    if timeline.series is None:
        return _shared(timeline, values, response, others, start)
    y, code = response.y, values[timeline.series.name]
    counts = np.maximum(np.bincount(code), 1)
    means = (np.bincount(code, y) / counts)[code] - y.mean()
    spread = (np.bincount(code, (y - y.mean() - means) ** 2) / counts)[code]
    # Else the widest series would shape the shared part, and lend their swings to the others.
    calm = response.reweighted(1 / (spread + POOLED_SHARE * spread.mean() + 1e-100))
    shared = _shared(timeline, values, replace(calm, y=y - means), others, start)
    return _own(timeline, values, response, shared)
