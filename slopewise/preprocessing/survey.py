"""Learn each feature's fill value, range and levels from the training rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Rows
from ..core.findings import Finding
from ..core.names import unused
from ..core.schema import Schema
from ..core.text import listed
from ..model.features import CALENDAR, MISSING, Category, Feature, Number, labels_of, numbers_of
from .choice import Choice

# The years that dates must span, and the values that must occur, for each cycle to be learned.
_CYCLES = {"month": (1.5, 4), "weekday": (0.08, 2), "hour": (0.008, 2)}
_ROWS_PER_LEVEL = 8


class Extent(NamedTuple):
    known: int = 0
    total: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    def merged(self, other: "Extent") -> "Extent":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Extent(self.known + other.known, self.total + other.total, low, high)


def _extent(values: Floats) -> Extent:
    if np.isnan(values).any():
        values = values[~np.isnan(values)]
    if not len(values):
        return Extent()
    with np.errstate(over="ignore", invalid="ignore"):
        return Extent(len(values), float(values.sum()), float(values.min()), float(values.max()))


@dataclass
class Survey:
    """Sums over rows, by column and part of it."""

    rows: int = 0
    extents: dict[tuple[str, str], Extent] = field(default_factory=dict)
    levels: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)

    def add(self, other: "Survey") -> None:
        self.rows += other.rows
        for name, extent in other.extents.items():
            self.extents[name] = self.extents.get(name, Extent()).merged(extent)
        for name, counts in other.levels.items():
            self.levels.setdefault(name, Counter()).update(counts)


def survey_rows(rows: Rows, choice: Choice, target: str) -> Survey:
    survey = Survey(len(numbers_of(rows[target], "")))
    numbers = [(name, "") for name in (target, *choice.numbers)]
    for column, part in numbers + [(name, "year") for name in choice.dates]:
        survey.extents[column, part] = _extent(numbers_of(rows[column], part))
    for name in choice.dates:
        days = numbers_of(rows[name], "").astype("datetime64[s]").astype("datetime64[D]")
        survey.extents[name, "day"] = _extent(
            (days - days.astype("datetime64[M]")) / np.timedelta64(1, "D")
        )
    cycles = [(name, part) for name in choice.dates for part in CALENDAR]
    for column, part in [(name, "") for name in choice.categories] + cycles:
        labels = labels_of(rows[column], part)
        counts = survey.levels[column, part] = Counter()
        found = np.bincount(labels.codes + 1).tolist()
        for level, count in zip([MISSING, *labels.names], found, strict=False):
            if count:
                counts[level] += count
    return survey


def _number(survey: Survey, name: str, column: str, part: str) -> Number | None:
    known, total, low, high = survey.extents[column, part]
    if not known:
        return None
    # Values that differ only by rounding are one value.
    high = low if high - low <= 1e-14 * abs(high) else high
    if low == high and known == survey.rows:
        return None
    mean = min(max(total / known, low), high)
    return Number(name, column, part, mean, low, high, survey.rows - known)


def _category(survey: Survey, name: str, column: str, part: str, numeric: bool) -> Category | None:
    counts = survey.levels[column, part]
    levels = sorted(set(counts) - {MISSING}, key=float if numeric else str)
    levels += [MISSING] * (MISSING in counts)
    return Category(name, column, part, levels, [counts[n] for n in levels]) if levels[1:] else None


def _of_date(survey: Survey, column: str, taken: set[str]) -> list[Feature | None]:
    elapsed = _number(survey, column, column, "year")
    made: list[Feature | None] = [elapsed]
    for part, (years, fewest) in _CYCLES.items():
        seen = len(set(survey.levels[column, part]) - {MISSING})
        supported = seen >= fewest and survey.rows >= _ROWS_PER_LEVEL * seen
        if part == "weekday":
            # Monthly dates fall on one day of the month, whose weekday means nothing.
            supported &= survey.extents[column, "day"].high - survey.extents[column, "day"].low > 3
        if elapsed and supported and elapsed.high - elapsed.low >= years:
            made.append(_category(survey, unused(f"{column} {part}", taken), column, part, False))
    return made


def learn_features(survey: Survey, schema: Schema) -> tuple[list[Feature], list[Finding]]:
    """In the table's order."""
    features: list[Feature] = []
    findings, constant = [], []
    taken = {column.name for column in schema.columns}
    for column in schema.columns:
        name = column.name
        if (name, "year") in survey.extents:
            made = _of_date(survey, name, taken)
            if parts := [feature.part for feature in made if feature]:
                used = listed(["elapsed years", *parts[1:]])
                findings.append(Finding("date", "note", [name], f"{name} is used as {used}."))
        elif (name, "") in survey.levels:
            made = [_category(survey, name, name, "", column.kind == "number")]
        elif (name, "") in survey.extents and name != schema.target:
            made = [_number(survey, name, name, "")]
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
