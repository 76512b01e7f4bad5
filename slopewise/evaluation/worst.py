"""The held-out rows that the model missed most: their table, and the story of the first few."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints
from ..core.export import csv_bytes
from ..core.names import unused
from ..core.parallel import each, on_threads
from ..core.parts import FOLD, ROW, plain_text, read_part
from ..core.text import number
from ..model.band import Band
from ..model.features import MISSING, Category, Feature
from ..model.saved import Fit
from ..model.training import Training

RARE, MOST_DRIVERS, MOST_ODDITIES = 10, 3, 5


def _rows_in(part: Path, wanted: Ints) -> pa.Table:
    table = read_part(part)
    row = table[ROW].to_numpy()
    inside = wanted[np.searchsorted(wanted, row[0]) : np.searchsorted(wanted, row[-1], "right")]
    return plain_text(table.take(np.searchsorted(row, inside)))


def fetch_rows(parts: list[Path], row: Ints) -> pa.Table:
    """Those rows of the table, in that order."""
    wanted = np.sort(row)
    found = pa.concat_tables(each(partial(_rows_in, wanted=wanted), parts, "Fetching rows"))
    return found.take(np.searchsorted(wanted, row))


def _readable(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dates without a time of day, where none has one."""
    if pa.types.is_timestamp(cells.type):
        for unit, kind in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.floor_temporal(cells, unit=unit).equals(cells):
                return cells.cast(kind)
    return cells


def write_errors(path: Path, table: pa.Table, points: Floats, band: Band) -> None:
    _, actual, predicted = points
    columns = {ROW: table[ROW], "actual": actual, "predicted": predicted}
    columns["abs_error"] = np.abs(actual - predicted)
    columns["lower"], columns["upper"] = band.around(predicted)
    for name in table.column_names:
        if name not in (ROW, FOLD):
            free = unused(name, [*columns, *table.column_names]) if name in columns else name
            columns[free] = _readable(table[name])
    errors, step = pa.table(columns), 200_000 // len(columns) + 1
    with path.open("wb") as file:
        starts = range(0, len(errors), step)
        file.writelines(on_threads(lambda at: csv_bytes(errors.slice(at, step), at == 0), starts))


@dataclass(frozen=True)
class Story:
    row: int
    actual: float
    predicted: float
    drivers: list[str]
    unusual: list[str]


def _oddity(feature: Feature, value: float) -> str | None:
    name = feature.name
    if isinstance(feature, Category):
        if value == len(feature.levels):
            return f"{name} has a level that training never saw"
        level, count = feature.levels[int(value)], feature.counts[int(value)]
        if level == MISSING:
            return f"{name} is missing"
        rare = count < min(RARE, sum(feature.counts) / 20)
        return f"{name} is the rare level {level} ({count} in training)" if rare else None
    if np.isnan(value):
        return f"{name} is missing"
    if not feature.low <= value <= feature.high:
        span = f"{number(feature.low, 5)} to {number(feature.high, 5)}"
        return f"{name} is {number(value, 5)}, outside the training range of {span}"
    return None


def _shown(feature: Feature, value: float) -> str:
    if isinstance(feature, Category):
        return feature.levels[int(value)] if value < len(feature.levels) else "(unseen)"
    return MISSING if np.isnan(value) else number(value, 5 if feature.part else 4)


def tell_stories(table: pa.Table, training: Training, fit: Fit, caps: list[float]) -> list[Story]:
    stories, batch = [], training.batch(table)
    for index, fold in enumerate(batch.fold):
        one, model = (
            batch.take(slice(index, index + 1)),
            fit.folds[fold] if fold >= 0 else fit.model,
        )
        cells = {
            f.name: f"{f.name} = {_shown(f, one.values[f.name][0])}" for f in training.features
        }
        parts = model.explain(one.values)[1][:, 0]
        sizes = np.abs(parts - 1 if model.log else parts)
        drivers = [
            f"{cells.get(name := model.recipe.names[term], name)}: "
            + (f"×{number(parts[term])}" if model.log else number(parts[term], sign="+"))
            for term in np.argsort(-sizes, kind="stable")[:MOST_DRIVERS]
            if sizes[term] > 0
        ]
        unusual = [f"{training.target} is at its cap"] * (one.y[0] in caps)
        unusual += filter(None, (_oddity(f, one.values[f.name][0]) for f in training.features))
        predicted = model.predict(one.values)[0]
        stories.append(Story(one.row[0], one.y[0], predicted, drivers, unusual[:MOST_ODDITIES]))
    return stories
