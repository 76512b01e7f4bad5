"""Days that differ from their neighbours year after year, found in a daily or finer series.

A fixed date, and a rule such as the fourth Thursday of November, are both rectangles in a grid of
the day of the year by the weekday. They are added one at a time, while the residuals call for one.
"""

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..model.features import DAY, YEAR, Category, Values
from ..model.grids import Axis, Effect
from .seasons import is_weekend, level_axis
from .timeline import Timeline

DAYS, MOST_RULES = 366, 80
# In standard errors. Some 5,000 rules are tried, and normal noise passes this in one series of 40.
HOLIDAY_Z = 4.5
# Squared residuals are capped at this quantile, so that the holidays do not count as noise.
ORDINARY_DAYS = 0.98
# A rule takes two days. By their weights they must be worth this many, or one alone decides.
LEAST_DAYS = 1.5
# A day with under this share of the mean weight is slight: it is fitted as nearly nothing.
SLIGHT_DAY = 0.25


def _rules(weekday: Category) -> list[tuple[int, Bools]]:
    """Each shape of rectangle: its length in days, and its weekdays."""
    weekend = np.append(is_weekend(weekday), False)
    each = np.eye(len(weekend), dtype=bool)[:-1]
    dates = [(1, weekend | ~weekend), (1, ~weekend), (1, weekend)]
    return dates + [(length, day) for length in (7, 1) for day in each]


def _in_windows(by_day: Floats | Ints, length: int) -> Floats:
    return np.convolve(by_day, np.ones(length))[length - 1 :]


def find_holidays(
    timeline: Timeline, values: Values, residual: Floats, weight: Floats
) -> Effect | None:
    day, weekday = timeline.seasons.get("day of year"), timeline.seasons.get("weekday")
    if day is None or not isinstance(weekday, Category):
        return None
    # Rows of one day share their weather and their news, so each day counts once, at the mean
    # of their weights.
    dates = np.floor((values[timeline.time] - 1970) * YEAR / DAY + 1e-6)
    _, first, date = np.unique(dates, return_index=True, return_inverse=True)
    left = np.bincount(date, weight * residual) / np.bincount(date, weight)
    day_weight = np.bincount(date, weight) / np.bincount(date)
    # What all the slight days share is no holiday. Under the log link every day that a shop is shut
    # has a working residual of -1, however near to zero its fit is.
    if (slight := day_weight < SLIGHT_DAY * day_weight.mean()).any():
        left[slight] -= np.average(left[slight], weights=day_weight[slight])
    down, across = values[day.name][first].astype(int), values[weekday.name][first]
    grid, rules = np.zeros((DAYS + 1, len(weekday.levels) + 1)), _rules(weekday)
    for _ in range(MOST_RULES):
        sizes = day_weight * left**2
        noise = np.mean(np.minimum(sizes, np.quantile(sizes, ORDINARY_DAYS))) + 1e-100
        parts = np.array([np.ones(len(left)), day_weight, day_weight**2, day_weight * left, sizes])
        best, found = 0.0, None
        for length, weekdays in rules:
            on = weekdays[across]
            count, mass, squared_mass, total, squares = (
                _in_windows(np.bincount(down[on], part, DAYS), length) for part in parts[:, on]
            )
            mean = total / (mass + 1e-100)
            # Years that disagree, as where one storm fell on the date, are no evidence.
            scatter = np.maximum((squares - total * mean) / np.maximum(count - 1, 1), noise)
            repeated = mass**2 > LEAST_DAYS * squared_mass
            clear = repeated & (total * mean > HOLIDAY_Z**2 * (noise + scatter) / 2)
            at = int(np.argmax(gain := total * mean * clear))
            if gain[at] > best:
                best, found = gain[at], (slice(at, min(at + length, DAYS)), weekdays, mean[at])
        if found is None:
            break
        change = np.zeros(grid.shape)
        change[found[:2]] = found[2]
        grid, left = grid + change, left - change[down, across]
    axes = [Axis(day.name, np.arange(float(DAYS)).tolist(), []), level_axis(weekday)]
    return Effect(axes, grid) if grid.any() else None
