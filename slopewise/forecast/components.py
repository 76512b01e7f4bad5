"""What a series is made of, as blocks of the mixed model: a trend, seasons and other columns.

Variances are relative to the noise's. The usual values are only where a weak prior is centred.
"""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..model.features import CALENDAR, DAY, YEAR, Category, Feature, Values
from ..model.grids import Axis
from ..model.series import reach_of
from .mixed import Block, Component
from .timeline import Timeline

# Each component's variance to expect, over the noise's. A weak prior is centred there.
LINE, LEVEL, SLOPE, SWING, SLOW_SWING = 0.1, 1.0, 0.02, 1.0, 0.1
SEASON = {"rough": 1.0, "smooth": 5.0}
DRIFT = {"rough": 0.1, "smooth": 0.2}
# In units of time: how long a change of slope, and a swing about the level, take to fade by 1/e.
SLOPE_MEMORY, SWING_MEMORY = 6.0, 4.0
# Time counts in steps, but a long series is taken to have this many units.
UNITS = 100
FUTURE_KNOTS = 24
# The length of each season, in years.
CYCLES = {
    "month": 1.0,
    "day of year": 1.0,
    "weekday": 7 * DAY / YEAR,
    "hour": DAY / YEAR,
    "time of day": DAY / YEAR,
}
# It takes more than one cycle to tell a season from the trend.
LEAST_CYCLES = 1.2
# The most places in the grid of a season's drift.
DRIFT_PLACES = {"month": 240, "weekday": 70, "hour": 144}
COVARIATE_KNOTS, COVARIATE_LEVELS = 6, 24


def graded(times: Floats, most: int) -> Floats:
    """At most that many of the sorted `times`: each of the latest, and ever fewer before them."""
    if len(times) <= most:
        return times
    even = np.arange(most)
    back = (
        even
        + (len(times) - most) * (np.maximum(even - most // 5, 0) / (most - 1 - most // 5)) ** 1.5
    )
    return np.asarray(times[::-1][back.round().astype(int)][::-1])


def future(times: Floats, step: float) -> Floats:
    """Knots after the last of `times`, ever further apart."""
    steps = (reach_of(times[0], times[-1], step) - times[-1]) / step
    return np.asarray(times[-1] + step * np.unique(np.geomspace(1, steps, FUTURE_KNOTS).round()))


def _padded(covariance: Floats) -> Floats:
    """With the last place of an axis, for a missing value or an unseen level."""
    return np.pad(covariance, (0, 1))


def _crossed(down: Floats, across: Floats) -> Floats:
    """The covariance over a grid of two axes."""
    return np.asarray(np.kron(down, across), float)


def _walk(t: Floats) -> Floats:
    """The covariance of a random walk that is 0 at time 0."""
    return np.asarray((np.abs(t)[:, None] + np.abs(t) - np.abs(t[:, None] - t)) / 2)


def _drifted(lag: Floats) -> Floats:
    """The variogram of the integral of a slope that reverts to zero."""
    fades = np.abs(lag) / SLOPE_MEMORY
    return np.asarray(SLOPE_MEMORY**3 / 2 * (fades + np.expm1(-fades)))


def trend(timeline: Timeline, times: Floats, knots: int) -> Block:
    """A line, a level that wanders, a slope that drifts about the line's, and passing swings."""
    at = np.append(graded(times, knots), future(times, timeline.step))
    steps = max(1, (times[-1] - times[0]) / timeline.step / UNITS)
    t = (at - times[-1]) / timeline.step / steps
    lag = np.abs(t[:, None] - t)
    components = [
        Component("line", np.outer(t, t), LINE),
        Component("level", _walk(t), LEVEL),
        Component("slope", _drifted(t)[:, None] + _drifted(t) - _drifted(lag), SLOPE),
        Component("swing", np.exp(-lag * steps / SWING_MEMORY), SWING),
    ]
    if steps > SWING_MEMORY:
        components.append(Component("slow swing", np.exp(-lag), SLOW_SWING))
    padded = [c._replace(covariance=_padded(c.covariance)) for c in components]
    return Block([Axis(timeline.time, at.tolist(), [])], padded)


def level_axis(feature: Category) -> Axis:
    return Axis(feature.name, [], list(range(len(feature.levels) + 1)))


def _places(season: Category) -> Ints:
    """Of each level in the calendar. No row that is fitted has the level of a missing time."""
    order = {level: place for place, level in enumerate(CALENDAR[season.part])}
    return np.array([order.get(level, 0) for level in season.levels])


def is_weekend(weekday: Category) -> Bools:
    return np.asarray(_places(weekday) >= CALENDAR["weekday"].index("6 Sat"))


def _around(phase: Floats, harmonics: int, decay: float) -> Floats:
    """The covariance of a periodic curve, whose k-th harmonic has variance k^-decay."""
    k = np.arange(1.0, harmonics + 1)
    waves = np.exp(2j * np.pi * phase[:, None] * k) * k ** (-decay / 2)
    return np.asarray((waves @ waves.conj().T).real / np.sum(k**-decay))


def _centred(covariance: Floats, seen: Floats) -> Floats:
    """Of a season that averages zero over the places seen, and so takes nothing from the level."""
    centre = np.eye(len(seen)) - seen / seen.sum()
    return _padded(centre @ covariance @ centre.T)


def _named_season(
    part: str, feature: Category, timeline: Timeline, values: Values, times: Floats, drift: bool
) -> list[Block]:
    """The latest pattern of the months, weekdays or hours, and how it differed in the past."""
    count = len(feature.levels)
    period = len(CALENDAR[part])
    phase = _places(feature) / period
    seen = np.bincount(values[feature.name], minlength=count + 1)[:count].clip(max=1.0)
    shapes = {
        "rough": _centred(np.eye(count), seen),
        "smooth": _centred(_around(phase, period // 2, 3), seen),
    }
    latest = [Component(f"{k} {part}", shape, SEASON[k]) for k, shape in shapes.items()]
    blocks = [Block([level_axis(feature)], latest)]
    cycles = (times[-1] - times[0]) / CYCLES[part]
    if drift and cycles > 2:
        knots = int(min(DRIFT_PLACES[part] // count, cycles + 1))
        back = np.linspace(1, 0, knots) ** (1.5 if knots < cycles else 1) * (times[-1] - times[0])
        at = np.append(times[-1] - back, future(times, timeline.step)[-1])
        t = (at - times[-1]) / (CYCLES[part] * max(1, cycles / 20))
        walk = _padded(_walk(t))
        drifts = [
            Component(f"{k} {part} drift", _crossed(walk, shape), DRIFT[k])
            for k, shape in shapes.items()
        ]
        blocks.append(Block([Axis(timeline.time, at.tolist(), []), level_axis(feature)], drifts))
    return blocks


def _curved_season(part: str, feature: Feature) -> Block:
    """A curve that ends where it starts, with a knot each week or each quarter of an hour."""
    length, steps = {"day of year": (366, 52), "time of day": (24, 96)}[part]
    phase, seen = np.linspace(0, 1, steps + 1), np.append(np.ones(steps), 0)
    components = [
        Component(f"{kind} {part}", _centred(_around(phase, steps // 2, decay), seen), usual)
        for kind, decay, usual in [("smooth", 4, 3.0), ("rough", 1, 0.05)]
    ]
    return Block([Axis(feature.name, (length * phase).tolist(), [])], components)


def _week_of_hours(weekday: Category, hour: Category) -> Block:
    """How each day's hours differ from the others', with the weekend's days alike."""
    days, hours = len(weekday.levels), len(hour.levels)
    weekend = 1.0 * is_weekend(weekday)
    by_hour = _centred(np.eye(hours), np.ones(hours))
    components = [
        Component(name, _crossed(_centred(by_day, np.ones(days)), by_hour), usual)
        for name, by_day, usual in [
            ("weekend hours", np.outer(weekend, weekend), 1.0),
            ("weekday hours", np.eye(days), 0.1),
        ]
    ]
    return Block([level_axis(weekday), level_axis(hour)], components)


def spanned_seasons(timeline: Timeline, time: Floats) -> dict[str, Feature]:
    span = np.ptp(time) + timeline.step
    return {p: f for p, f in timeline.seasons.items() if span >= LEAST_CYCLES * CYCLES[p]}


def seasons(timeline: Timeline, values: Values, times: Floats, shared: bool) -> list[Block]:
    """Those that the rows span. Only a `shared` part can pair two seasons."""
    spanned = spanned_seasons(timeline, times)
    blocks = []
    for part, feature in spanned.items():
        if isinstance(feature, Category):
            drift = shared or part == "month"
            blocks += _named_season(part, feature, timeline, values, times, drift)
        else:
            blocks.append(_curved_season(part, feature))
    weekday, hour = spanned.get("weekday"), spanned.get("hour")
    if shared and isinstance(weekday, Category) and isinstance(hour, Category):
        blocks.append(_week_of_hours(weekday, hour))
    return blocks


def _common_levels(feature: Category, codes: Ints) -> Axis:
    counts = np.bincount(codes, minlength=len(feature.levels) + 1)
    own = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), COVARIATE_LEVELS)]
    slots = np.full(len(counts), len(own))
    slots[own] = np.arange(len(own))
    return Axis(feature.name, [], slots.tolist())


def covariate(feature: Feature, values: Values) -> Block:
    """A coarse effect of another column, so that the trend and seasons do not take its part."""
    column = values[feature.name]
    if isinstance(feature, Category):
        axis = _common_levels(feature, column)
        return Block([axis], [Component("levels", np.eye(axis.size), 0.1)])
    known = column[~np.isnan(column)] if not np.isnan(column).all() else np.zeros(1)
    shares = np.linspace(0.01, 0.99, COVARIATE_KNOTS)
    knots = np.unique(np.quantile(known, shares, method="nearest"))
    knots = knots if len(knots) > 1 else np.unique([known.min(), known.max()])
    x = (knots - knots.mean()) / (np.ptp(knots) or 1)
    bends = _padded(1 - np.abs(x[:, None] - x))
    bends[-1, -1] = 1
    components = [
        Component("lines", _padded(np.outer(x, x)), 1.0),
        Component("bends", bends, 0.3),
    ]
    return Block([Axis(feature.name, knots.tolist(), [])], components)
