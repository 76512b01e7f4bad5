"""What is doubtful about each new row, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..core.arrays import Bools, Floats, Ints, Labels, Rows
from ..model.features import MISSING, Category, Feature, Number, Values, labels_of
from ..model.grids import Grids
from ..model.model import Recipe
from ..model.saved import SavedModel
from ..model.series import reach_of
from ..model.unusual import Oddity, gaps_are_usual, oddities, written_range
from ..reading.columns.notes import quoted
from .inputs import Input

# Some rows, and for each its place in a list of messages.
Doubt = tuple[Ints, Ints | int, list[str]]
# In standard deviations of the target. A fit of a median of 0 comes this close to it.
_AS_GOOD_AS_ZERO = 1e-3
_ABOVE_ONE = "prediction: above 1, which no probability is"
_NEGATIVE = "prediction: below zero, which the target never was"
_OUTSIDE = [
    "data.where: outside the rows that the model is about",
    "data.where: cannot tell whether the model is about this row",
]
_CAPPED = "prediction: capped, being far above any training target"


@dataclass(frozen=True)
class Typed:
    """New rows as a model takes them, and what was wrong with cells, by the input's name."""

    rows: Rows
    values: Values
    reasons: dict[str, Labels]
    # Of data.where, if the rows have its columns: 1 true, 0 false, -1 NULL.
    verdicts: Ints | None = None


def _empty(cells: Rows, source: Input) -> Bools:
    first = cells[source.columns[0].name]
    if isinstance(first, Labels):
        return first.codes < 0
    return np.asarray(np.isnan(np.array([cells[c.name] for c in source.columns])).all(axis=0))


def _gaps(source: Input, typed: Typed, usual: bool) -> Doubt:
    """Cells that could not be read, and empty ones unless those are `usual`."""
    empty, reasons = _empty(typed.rows, source) & (not usual), typed.reasons.get(source.name)
    rows = np.flatnonzero(empty | (reasons.codes >= 0) if reasons else empty)
    messages = [*(reasons.names if reasons else ()), "missing value"]
    codes = reasons.codes[rows] if reasons else 0
    return rows, codes, [f"{source.name}: {message}" for message in messages]


def _joined(doubts: list[Doubt], count: int) -> pa.Array:
    """Each row points at its text so far, so rows with the same doubts share the work."""
    texts, pointers = [""], np.zeros(count, np.int64)
    for rows, codes, messages in doubts:
        if not len(rows):
            continue
        # The code -1 is the last message.
        pairs = pointers[rows] * len(messages) + codes % len(messages)
        pairs, places = np.unique(pairs, return_inverse=True) if len(rows) > 1 else (pairs, 0)
        pointers[rows] = len(texts) + places
        for before, added in (divmod(pair, len(messages)) for pair in pairs.tolist()):
            texts.append(f"{texts[before]}; {messages[added]}" if before else messages[added])
    return pa.array(texts, pa.string()).take(pointers)


def _as_drawn(feature: Number, recipe: Recipe) -> Number:
    """With the range of its curve, if that stops well short of a thin tail."""
    axes = recipe.axes if isinstance(recipe, Grids) else []
    knots = [knot for axis in axes if axis.feature == feature.name for knot in axis.knots]
    if len(knots) < 2:
        return feature
    low, high = min(knots), max(knots)
    short = (high - low) / 4
    return replace(
        feature,
        low=low if low - feature.low > short else feature.low,
        high=high if feature.high - high > short else feature.high,
    )


class Doubts:
    """All the features are screened at once, so that a sound row costs a few calls."""

    def __init__(self, saved: SavedModel, inputs: Sequence[Input]) -> None:
        self._series, self._target = saved.preprocessor.series, saved.preprocessor.target
        self._ignores_exposure = bool(self._target.exposure) and not saved.model.uses_offset
        self._features = features = saved.preprocessor.screened
        self._numbers = [feature for feature in features if isinstance(feature, Number)]
        self._categories = [feature for feature in features if isinstance(feature, Category)]
        self._drawn = {f.name: _as_drawn(f, saved.model.recipe) for f in self._numbers}
        self._low = np.array([[feature.low] for feature in self._drawn.values()])
        self._high = np.array([[feature.high] for feature in self._drawn.values()])
        self._seen = np.array([[len(f.levels) - (MISSING in f.levels)] for f in self._categories])
        self._inputs = {column.name: each for each in inputs for column in each.columns}
        schema = saved.schema
        used = {feature.column for feature in saved.features}
        behind = schema.with_sources(used)
        # The columns that reach the model only through derived ones.
        self._sources = [i for i in inputs if any(c.name in behind - used for c in i.columns)]
        # Where it reads the target, new rows leave data.where open as a matter of course.
        where = schema.with_sources(schema.where.inputs if schema.where else ())
        self._open_where = bool(where & (schema.with_sources([schema.target]) - behind))
        self._time = next(
            (f for f in saved.features if self._series and f.name == self._series.time), None
        )
        self._usual_gaps = {
            each.name: gaps_are_usual([f for f in features if self._inputs[f.column] is each])
            for each in inputs
        }
        self._outside = {feature.name: self._range_warnings(feature) for feature in self._numbers}

    def _range_warnings(self, feature: Number) -> list[str]:
        name, drawn = self._inputs[feature.column].name, self._drawn[feature.name]
        return [
            f"{name}: beyond its curve ({written_range(drawn)}), where few rows lie",
            f"{name}: outside the training range ({written_range(feature)})",
        ]

    def _suspects(self, values: Values) -> Iterator[Feature]:
        if self._numbers:
            numbers = np.array([values[feature.name] for feature in self._numbers])
            low, high = numbers.min(axis=1, keepdims=True), numbers.max(axis=1, keepdims=True)
            sound = (low >= self._low) & (high <= self._high)
            yield from (self._numbers[at] for at in np.flatnonzero(~sound))
        if self._categories:
            codes = np.array([values[feature.name] for feature in self._categories])
            odd = codes.max(axis=1, keepdims=True) >= self._seen
            yield from (self._categories[at] for at in np.flatnonzero(odd))

    def _beyond(self, feature: Feature, typed: Typed) -> Doubt:
        values = typed.values[feature.name]
        if isinstance(feature, Number):
            rows = np.flatnonzero(oddities(self._drawn[feature.name], values) == Oddity.OUTSIDE)
            outside = oddities(feature, values[rows]) == Oddity.OUTSIDE
            return rows, outside.astype(int), self._outside[feature.name]
        labels = labels_of(typed.rows[feature.column], feature.part)
        rows = np.flatnonzero((oddities(feature, values) == Oddity.UNSEEN) & (labels.codes >= 0))
        if not len(rows):
            return rows, 0, []
        unseen, codes = np.unique(labels.codes[rows], return_inverse=True)
        levels = (quoted([labels.names[at]]) for at in unseen)
        return rows, codes, [f"{feature.name}: unseen level {level}" for level in levels]

    def _in_time(self, typed: Typed) -> list[Doubt]:
        if not (self._series and isinstance(self._time, Number)):
            return []
        feature, time = self._time, typed.values[self._time.name]
        reach = reach_of(feature.low, feature.high, self._series.step)
        said = {
            "not known, so no trend or season applies": np.isnan(time),
            f"before the training range ({written_range(feature)})": time < feature.low,
            "so far ahead that the trend is no longer continued": time > reach,
        }
        return [(np.flatnonzero(rows), 0, [f"{feature.name}: {why}"]) for why, rows in said.items()]

    def of(self, typed: Typed, predicted: Floats, capped: Bools, offset: Floats | None) -> pa.Array:
        """Each row's warnings, or an empty text. Their order does not depend on the other rows."""
        suspects = {feature.name for feature in self._suspects(typed.values)}
        doubts, done = [], set()
        for feature in self._features:
            source = self._inputs[feature.column]
            if feature.name in suspects or source.name in typed.reasons:
                if source.name not in done:
                    done.add(source.name)
                    doubts.append(_gaps(source, typed, self._usual_gaps[source.name]))
                doubts.append(self._beyond(feature, typed))
        unread = (s for s in self._sources if s.name in typed.reasons and s.name not in done)
        doubts += [_gaps(source, typed, True) for source in unread]
        doubts += self._in_time(typed)
        if (verdicts := typed.verdicts) is not None:
            rows = np.flatnonzero(verdicts == 0 if self._open_where else verdicts < 1)
            doubts.append((rows, -verdicts[rows].astype(int), _OUTSIDE))
        negative = predicted < -_AS_GOOD_AS_ZERO * self._target.spread
        doubts.append((np.flatnonzero(negative & (self._target.low >= 0)), 0, [_NEGATIVE]))
        if self._target.family_name == "binomial":
            doubts.append((np.flatnonzero(predicted > 1), 0, [_ABOVE_ONE]))
        if self._ignores_exposure:
            message = f"{self._target.exposure}: left out by this model, which is least squares"
            doubts.append((np.arange(len(predicted)), 0, [message]))
        if offset is not None:
            message = f"{self._target.exposure}: missing or negative, so there is no prediction"
            doubts.append((np.flatnonzero(np.isnan(offset)), 0, [message]))
        doubts.append((np.flatnonzero(capped), 0, [_CAPPED]))
        return _joined(doubts, len(predicted))
