"""Learn each feature's fill value, range and levels from the training rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from ..core.findings import Finding
from ..core.names import unused
from ..core.parts import to_rows
from ..core.schema import Schema
from ..core.statistics import ColumnStatistics, known, level_counts, moments_of
from ..core.table import Part, Table
from ..core.text import listed
from ..model.features import (
    BLANKED,
    CALENDAR,
    MISSING,
    Category,
    Feature,
    Number,
    labels_of,
    month_and_day,
    numbers_of,
)
from ..model.target import Target
from .choice import UsableColumns

# The years that dates must span, and the values that must occur, for each cycle to be learned.
_CYCLES = {"month": (1.5, 4), "weekday": (0.08, 2), "hour": (0.008, 2)}
_ROWS_PER_LEVEL = 8
# Above this share of the rows, `NA` beside empty cells may well mean something else.
_RARE_SPELLING = 0.05


# By column, and by the part of it that a feature reads, such as a date's month.
FeatureStatistics = ColumnStatistics[tuple[str, str]]


def _part_statistics(choice: UsableColumns, target: Target, stored: Part) -> FeatureStatistics:
    rows = to_rows(
        stored.read([*target.columns, *choice.numbers, *choice.categories, *choice.dates])
    )
    found = FeatureStatistics(stored.rows)
    numbers = [(name, "") for name in (*target.columns, *choice.numbers)]
    for column, part in numbers + [(name, "year") for name in choice.dates]:
        found.moments[column, part] = moments_of(numbers_of(rows[column], part))
    for name in choice.dates:
        day = month_and_day(known(numbers_of(rows[name], "")))[1]
        found.moments[name, "day"] = moments_of(day.astype(float))
    cycles = [(name, part) for name in choice.dates for part in CALENDAR]
    for column, part in [(name, "") for name in choice.categories] + cycles:
        found.levels[column, part] = level_counts(labels_of(rows[column], part), MISSING)
    return found


def column_statistics(table: Table, choice: UsableColumns, target: Target) -> FeatureStatistics:
    total = FeatureStatistics()
    for some in table.map(partial(_part_statistics, choice, target), table.parts, "Measuring"):
        total.add(some)
    return total


def _number(found: FeatureStatistics, name: str, column: str, part: str) -> Number | None:
    moments = found.moments[column, part]
    missing = found.rows - moments.count
    if not moments.count or not (moments.varies or missing):
        return None
    low, high = moments.low, moments.high if moments.varies else moments.low
    return Number(
        name, column, part, min(max(moments.mean, low), high), low, high, missing, found.rows
    )


def _merge_gaps(counts: Counter[str]) -> tuple[Counter[str], str | None]:
    """Fold rare spellings of "nothing" into the commonest, which is returned too.

    pandas reads them all as missing, and its frames must predict as the file does.
    """
    if not (spellings := [level for level in (MISSING, *BLANKED) if level in counts]):
        return counts, None
    gap, merged = max(spellings, key=counts.__getitem__), counts.copy()
    for level in spellings:
        if level != gap and counts[level] < _RARE_SPELLING * counts.total():
            merged[gap] += merged.pop(level)
    return merged, gap


def _category(
    found: FeatureStatistics, name: str, column: str, part: str, numeric: bool
) -> Category | None:
    counts, gap = _merge_gaps(found.levels[column, part])
    levels = sorted(set(counts) - {MISSING}, key=float if numeric else str)
    levels += [MISSING] * (MISSING in counts)
    if len(levels) < 2:
        return None
    return Category(name, column, part, levels, [counts[level] for level in levels], gap)


def _of_date(found: FeatureStatistics, column: str, taken: set[str]) -> list[Feature | None]:
    elapsed = _number(found, column, column, "year")
    made: list[Feature | None] = [elapsed]
    for part, (years, fewest) in _CYCLES.items():
        seen = len(set(found.levels[column, part]) - {MISSING})
        supported = seen >= fewest and found.rows >= _ROWS_PER_LEVEL * seen
        if part == "weekday":
            # Monthly dates fall on one day of the month, whose weekday means nothing.
            supported &= found.moments[column, "day"].high - found.moments[column, "day"].low > 3
        if elapsed and supported and elapsed.high - elapsed.low >= years:
            made.append(_category(found, unused(f"{column} {part}", taken), column, part, False))
    return made


def learn_features(
    found: FeatureStatistics, schema: Schema, target: Target, fixed_effects: Collection[str] = ()
) -> tuple[list[Feature], list[Finding]]:
    """In the table's order."""
    features: list[Feature] = []
    findings, constant = [], []
    taken = {column.name for column in schema.columns}
    for column in schema.columns:
        name = column.name
        if (name, "year") in found.moments:
            made = _of_date(found, name, taken)
            if parts := [feature.part for feature in made if feature]:
                used = listed(["elapsed years", *parts[1:]])
                findings.append(Finding("date", "note", [name], f"{name} is used as {used}."))
        elif (name, "") in found.levels:
            category = _category(found, name, name, "", column.kind in ("number", "date"))
            made = [category and replace(category, fixed_effect=name in fixed_effects)]
        elif (name, "") in found.moments and name not in target.columns:
            made = [_number(found, name, name, "")]
        else:
            continue
        features += filter(None, made)
        constant += [] if made[0] else [name]
    if constant:
        message = (
            f"Left out {listed(constant)}: with one value or none in the training rows, there is "
            "nothing to learn. Check that this is meant."
        )
        findings.append(Finding("constant", "note", constant, message))
    if gaps := [f for f in features if isinstance(f, Number) and f.missing]:
        message = (
            f"Missing values in {listed(f'{f.name} ({f.missing:,})' for f in gaps)} are filled "
            "with the training mean, and an indicator lets the fit treat those rows apart."
        )
        findings.append(Finding("missing", "note", [f.column for f in gaps], message))
    return features, findings
