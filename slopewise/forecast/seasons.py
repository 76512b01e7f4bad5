"""A series' seasons, as blocks of the mixed model."""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..model.features import CALENDAR, DAY, YEAR, Category, Feature, Values
from ..model.grids import Axis
from .mixed import Component, MixedBlock
from .timeline import Timeline
from .trend import GRADING, future, padded, walk

# The variance to expect of a pattern, and of its drift in one cycle, over the noise's.
SEASON = {"rough": 1.0, "smooth": 5.0}
DRIFT = {"rough": 0.1, "smooth": 0.2}
# The variance to expect of a curve through the year or the day, and of a day's own hours.
CURVED_SEASON = {"smooth": 3.0, "rough": 0.05}
WEEKEND_HOURS, WEEKDAY_HOURS = 1.0, 0.1
# How fast the harmonics fade, in a smooth pattern of levels and in a curve. Faster is smoother.
PATTERN_DECAY, CURVE_DECAY = 3, {"smooth": 4, "rough": 1}
# Drift counts in cycles, but a long series is taken to have this many.
DRIFT_UNITS = 20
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


def _crossed(down: Floats, across: Floats) -> Floats:
    """The covariance over a grid of two axes."""
    return np.asarray(np.kron(down, across), float)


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
    return padded(centre @ covariance @ centre.T)


def _named_season(
    part: str, feature: Category, timeline: Timeline, values: Values, times: Floats, drift: bool
) -> list[MixedBlock]:
    """The latest pattern of the months, weekdays or hours, and how it differed in the past."""
    count = len(feature.levels)
    period = len(CALENDAR[part])
    phase = _places(feature) / period
    seen = np.bincount(values[feature.name], minlength=count + 1)[:count].clip(max=1.0)
    shapes = {
        "rough": _centred(np.eye(count), seen),
        "smooth": _centred(_around(phase, period // 2, PATTERN_DECAY), seen),
    }
    latest = [Component(f"{k} {part}", shape, SEASON[k]) for k, shape in shapes.items()]
    blocks = [MixedBlock([level_axis(feature)], latest)]
    cycles = (times[-1] - times[0]) / CYCLES[part]
    if drift and cycles > 2:
        knots = int(min(DRIFT_PLACES[part] // count, cycles + 1))
        back = np.linspace(1, 0, knots) ** (GRADING if knots < cycles else 1) * (
            times[-1] - times[0]
        )
        at = np.append(times[-1] - back, future(times, timeline.step)[-1])
        t = (at - times[-1]) / (CYCLES[part] * max(1, cycles / DRIFT_UNITS))
        wander = padded(walk(t))
        drifts = [
            Component(f"{k} {part} drift", _crossed(wander, shape), DRIFT[k])
            for k, shape in shapes.items()
        ]
        blocks.append(
            MixedBlock([Axis(timeline.time, at.tolist(), []), level_axis(feature)], drifts)
        )
    return blocks


def _curved_season(part: str, feature: Feature) -> MixedBlock:
    """A curve that ends where it starts, with a knot each week or each quarter of an hour."""
    length, steps = {"day of year": (366, 52), "time of day": (24, 96)}[part]
    phase, seen = np.linspace(0, 1, steps + 1), np.append(np.ones(steps), 0)
    components = [
        Component(f"{k} {part}", _centred(_around(phase, steps // 2, CURVE_DECAY[k]), seen), usual)
        for k, usual in CURVED_SEASON.items()
    ]
    return MixedBlock([Axis(feature.name, (length * phase).tolist(), [])], components)


def _week_of_hours(weekday: Category, hour: Category) -> MixedBlock:
    """How each day's hours differ from the others', with the weekend's days alike."""
    days, hours = len(weekday.levels), len(hour.levels)
    weekend = 1.0 * is_weekend(weekday)
    by_hour = _centred(np.eye(hours), np.ones(hours))
    components = [
        Component(name, _crossed(_centred(by_day, np.ones(days)), by_hour), usual)
        for name, by_day, usual in [
            ("weekend hours", np.outer(weekend, weekend), WEEKEND_HOURS),
            ("weekday hours", np.eye(days), WEEKDAY_HOURS),
        ]
    ]
    return MixedBlock([level_axis(weekday), level_axis(hour)], components)


def spanned_seasons(timeline: Timeline, time: Floats) -> dict[str, Feature]:
    span = np.ptp(time) + timeline.step
    return {p: f for p, f in timeline.seasons.items() if span >= LEAST_CYCLES * CYCLES[p]}


def seasons(timeline: Timeline, values: Values, times: Floats, shared: bool) -> list[MixedBlock]:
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
