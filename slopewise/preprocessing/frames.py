"""A frame whose dtypes are taken at their word, as a Dataset: no cell is parsed, none left out."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from ..core.arrays import Floats, Labels, Rows
from ..core.errors import UserError
from ..core.parallel import on_threads
from ..core.params import DataParams, FeatureParams, SplitParams
from ..core.parts import PART_CELLS, from_numpy
from ..core.schema import Column, Kind, Rule, Schema
from ..core.table import MemoryPart, Part, Table
from ..dataset import Dataset, Folds, PlacedRows
from ..model.clock import HOUR, hours_behind, offsets_of
from ..model.design import Design
from ..model.features import MISSING, Category, Feature, Number
from ..model.preprocessor import Preprocessor
from ..model.target import Target
from ..splitting.placing import place_rows
from .choice import choose
from .features import column_statistics, learn_features
from .target_checks import check_rows

# By pandas' names for what a column holds. Anything else is a category.
_DURATIONS = ("timedelta", "timedelta64")
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
_DATES = ("datetime", "datetime64", "date", "period")


def _kind(column: "pd.Series[Any]") -> Kind:
    if (held := infer_dtype(column)) == "complex":
        raise UserError(f"Complex data not supported: {column.name!r}. Use its parts or its size.")
    return "number" if held in _NUMBERS + _DURATIONS else "date" if held in _DATES else "category"


def _shown(cells: "pd.Series[Any]") -> tuple[Floats, Floats]:
    """Dates as their clocks show them, in seconds; and their offsets in hours, NaN for none."""
    cells = cells.dt.start_time if isinstance(cells.dtype, pd.PeriodDtype) else cells
    utc = pd.to_datetime(cells, utc=True).dt.as_unit("ms").dt.tz_localize(None).to_numpy()
    offsets: Any = np.full(len(cells), None, "timedelta64[ms]")
    if cells.dtype.kind != "M":
        # Each may have a zone of its own.
        stamps: Any = map(pd.Timestamp, cells[known := ~np.isnat(utc)])
        offsets[known] = [stamp.utcoffset() for stamp in stamps]
    elif cells.dt.tz:
        # Through NumPy's dtype, as Arrow's would drop the zone and keep UTC.
        zoned = pd.DatetimeIndex(utc, tz="UTC").tz_convert(cells.dt.tz)
        offsets = zoned.tz_localize(None).to_numpy() - utc
    hours = offsets / np.timedelta64(1, "h")
    seconds = (utc - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
    return seconds + np.rint(np.nan_to_num(hours) * HOUR), hours


def _column(name: str, cells: "pd.Series[Any]") -> Column:
    if (kind := _kind(cells)) != "date":
        return Column(name, kind, name)
    offsets = offsets_of(np.unique(_shown(cells)[1]).tolist())
    return Column(name, kind, name, rule=Rule(offsets=offsets))


def schema_of(frame: pd.DataFrame, names: list[str], others: list[str]) -> Schema:
    """The frame's columns by their `names`, and then `others`: the target and any weights."""
    columns = [_column(name, cells) for name, (_, cells) in zip(names, frame.items(), strict=True)]
    return Schema(others[0], columns + [Column(name, "number", name) for name in others])


def _labels(column: "pd.Series[Any]") -> Labels:
    codes, levels = pd.factorize(
        column.astype(str).mask(column.isna()) if _mixed(column) else column
    )
    # A gap turns a column of whole numbers into floats, which must name the same levels.
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in levels.tolist())
    return Labels(codes, list(map(str, whole)))


def _mixed(column: "pd.Series[Any]") -> bool:
    """Such cells may be lists or dicts, which have no hash."""
    return infer_dtype(column).startswith("mixed") and infer_dtype(column) not in _NUMBERS


def _values(cells: "pd.Series[Any]", column: Column) -> Floats | Labels:
    """Dates and durations are in seconds."""
    if column.kind == "category":
        return _labels(cells)
    try:
        if column.kind == "date":
            seconds, offsets = _shown(cells)
            return seconds + np.rint(hours_behind(offsets, column.rule.offsets) * HOUR)
        if infer_dtype(cells) in _DURATIONS:
            cells = pd.to_timedelta(cells).dt.total_seconds()
        numbers = np.ascontiguousarray(cells.to_numpy(float, na_value=np.nan))
    except (ValueError, TypeError) as error:
        raise UserError(
            f"Column {column.name!r}: expected {column.kind}s, as in fit: {error}"
        ) from None
    if np.isinf(numbers).any():
        raise UserError(f"Column {column.name!r} holds infinity. Use a number, or NaN for none.")
    return numbers


def typed_rows(frame: pd.DataFrame, schema: Schema) -> Rows:
    """The frame's columns are the schema's first, in order."""
    pairs = zip(frame.items(), schema.columns, strict=False)
    return {column.name: _values(cells, column) for (_, cells), column in pairs}


def runs_of(frame: pd.DataFrame) -> list[slice]:
    """The rows of each part."""
    step = PART_CELLS // frame.shape[1] + 1
    return [slice(start, start + step) for start in range(0, max(len(frame), 1), step)]


def _part(columns: dict[str, Any]) -> Part:
    arrays = [
        pa.DictionaryArray.from_arrays(
            cells.codes, pa.array(cells.names, pa.string()), cells.codes < 0
        )
        if isinstance(cells, Labels)
        else from_numpy(cells)
        for cells in columns.values()
    ]
    return MemoryPart(pa.Table.from_arrays(arrays, list(columns)))


def _constant(column: Column) -> Feature:
    """Where no column varies: a model needs one feature, though it learns nothing from it."""
    if column.kind == "category":
        return Category(column.name, column.name, "", [MISSING], [0])
    return Number(column.name, column.name, "", 0.0, 0.0, 0.0, 0)


def dataset_of(
    frame: pd.DataFrame, others: dict[str, Floats], schema: Schema, params: DataParams, seed: int
) -> Dataset:
    """Every row, with no validation, and no design for straight-line models."""

    def cut(columns: dict[str, Any], run: slice) -> dict[str, Any]:
        return {name: column[run] for name, column in columns.items()}

    def part(run: slice) -> Part:
        return _part(typed_rows(frame.iloc[run], schema) | cut(others, run))

    table = Table(list(on_threads(part, runs := runs_of(frame))))
    check_rows(table, schema, params)
    # Folds are not used, but the blocks that come with them make the inner folds.
    placed = place_rows(
        table, schema, SplitParams(test_size=0, seed=seed, folds=2, time=False)
    ).columns
    placed["row"] = np.arange(len(frame))
    placement = Table([_part(cut(placed, run)) for run in runs])

    assert params.family != "auto"
    target = Target(
        schema.target,
        params.family,
        weights=params.weights,
        mean_weight=float(others[params.weights].mean()) if params.weights else 1.0,
        quantile=params.quantile,
        spread=float(others[schema.target].std()) or 1.0,
    )
    if not target.mean_weight:
        raise UserError("Every sample weight is zero. Give some row a weight above that.")
    found = column_statistics(table, choose(schema, target, FeatureParams(), None), target)
    features = learn_features(found, schema, target)[0] or [_constant(schema.columns[0])]
    preprocessor = Preprocessor(schema, features, target)
    return Dataset(PlacedRows(table, placement), preprocessor, Design([], [], []), Folds(0), seed)
