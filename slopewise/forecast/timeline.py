"""The features through which a model sees time."""

from dataclasses import dataclass, field

from ..model.features import Category, Feature
from ..model.series import Series

# More series than this share one trend, and differ only by the level that `curves` gives each.
MOST_SERIES = 2000


@dataclass(frozen=True)
class Timeline:
    # The feature that holds each row's time: in years, if the clock is a calendar's.
    time: str
    # The usual distance between two times.
    step: float
    # By part of the calendar: month, weekday, hour, day of year, time of day.
    seasons: dict[str, Feature] = field(default_factory=dict)
    # What tells several series apart.
    series: Category | None = None


def timeline_of(series: Series, features: list[Feature]) -> Timeline:
    by_name = {feature.name: feature for feature in features}
    key = by_name.get(series.key or "")
    seasons = {part: by_name[name] for part, name in series.seasons.items()}
    several = key if isinstance(key, Category) and len(key.levels) <= MOST_SERIES else None
    return Timeline(series.time, series.step, seasons, several)
