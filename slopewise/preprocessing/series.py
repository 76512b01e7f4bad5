"""The features of a series: its time, its seasons, and what tells several series apart."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..core.names import unused
from ..core.parts import to_rows
from ..core.statistics import level_counts
from ..core.table import Table
from ..model.features import (
    CALENDAR,
    DAY,
    MISSING,
    YEAR,
    Category,
    Feature,
    Number,
    labels_of,
    numbers_of,
)
from ..model.series import Series

# A season shows in rows whose step, in days, lies between these two.
SEASON_STEPS = {
    "month": (25, 200),
    "day of year": (0, 25),
    "weekday": (0, 4),
    "hour": (0, 0.9),
    "time of day": (0, 0.9 / 24),
}
_RANGES = {"day of year": 366, "time of day": 24}


def _category(name: str, column: str, part: str, counts: Counter[str]) -> Category:
    levels = sorted(set(counts) - {MISSING}) + [MISSING] * (MISSING in counts and not part)
    return Category(name, column, part, levels, [counts[level] for level in levels])


def learn_series(
    table: Table, series: Series, known: list[Feature], taken: set[str]
) -> tuple[Series, list[Feature]]:
    """With the features that it needs beside the `known` ones. `taken` are the columns' names."""
    series = series.only({feature.column for feature in known})
    clock, first = series.clock, series.clock.columns[0]
    seconds, keys = [], Counter[str]()
    for stored in table.parts:
        rows = series.combined(to_rows(stored.read(series.columns)))
        seconds.append(np.asarray(rows[first]))
        if series.keys:
            keys += level_counts(labels_of(rows[series.keys[0]], ""), MISSING)
    cells, added = np.concatenate(seconds), list[Feature]()

    def name_of(feature: Feature, read_as_it_is: bool) -> str:
        """A known feature serves if it reads the same cells in the same way."""
        for other in known if read_as_it_is else []:
            if (type(other), other.column, other.part) == (
                type(feature),
                feature.column,
                feature.part,
            ):
                return other.name
        names = taken - {feature.column} | {other.name for other in known + added}
        added.append(replace(feature, name=unused(feature.name, names)))
        return added[-1].name

    plain = len(clock.columns) == 1 and "period" not in clock.roles
    stem, part = first if len(clock.columns) == 1 else "time", "year" if clock.dated else ""
    times = np.unique(numbers_of(cells[~np.isnan(cells)], part))
    step, gaps = float(np.median(np.diff(times))), int(np.isnan(cells).sum())
    extent = float(times.mean()), float(times[0]), float(times[-1])
    # A fixed effect or a category of the column has taken its name.
    levels = any(isinstance(other, Category) and other.name == stem for other in known)
    time = name_of(Number(stem + " trend" * levels, first, part, *extent, gaps, len(cells)), plain)
    seasons = {}
    for part, (least, most) in SEASON_STEPS.items():
        if not (clock.dated and least < step * YEAR / DAY < most):
            continue
        if part not in CALENDAR:
            high = _RANGES[part]
            curve = Number(f"{stem} {part}", first, part, high / 2, 0, high, gaps, len(cells))
            seasons[part] = name_of(curve, plain)
        elif len(set(counts := level_counts(labels_of(cells, part), MISSING)) - {MISSING}) > 1:
            seasons[part] = name_of(_category(f"{stem} {part}", first, part, counts), plain)
    key = None
    if len(keys) > 1:
        key = name_of(
            _category(" / ".join(series.keys), series.keys[0], "", keys), not series.keys[1:]
        )
    return replace(series, time=time, seasons=seasons, key=key, step=step), added


def for_lines(added: list[Feature], known: list[Feature]) -> list[Feature]:
    """The time and the months of a column of periods, which the straight-line models lack."""
    read = {feature.column for feature in known}
    return [f for f in added if f.column not in read and f.part in ("", "year", "month")]
