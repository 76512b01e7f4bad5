"""Predict and explain pandas frames."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ..core.parallel import on_threads
from ..model.saved import SavedModel
from ..reading.frame import label_text, to_array
from ..reading.orders import check_orders
from .inputs import known_names
from .predictor import RESULTS, Predictor, clear_of

Output = TypeVar("Output")

# Longer frames go to threads, in runs of so many rows.
_RUN = 65_536


def _in_runs(
    frame: pd.DataFrame, places: list[int], work: Callable[[list[pa.Array]], Output]
) -> list[Output]:
    series = [column for _, column in frame.items()]
    columns = [to_array(series[place]) for place in places]
    if len(frame) <= _RUN:
        return [work(columns)] if len(frame) else []
    starts = range(0, len(frame), _RUN)
    return list(on_threads(lambda at: work([cells.slice(at, _RUN) for cells in columns]), starts))


class LoadedModel:
    """A fitted model. Frames may hold cells as the training file spelled them, or typed ones."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved
        self._matched = lru_cache(maxsize=16)(self._match)

    def __reduce__(self) -> tuple[Any, ...]:
        return LoadedModel, (self._saved,)

    def __repr__(self) -> str:
        return f"<slopewise {self._saved.name} model of {self._saved.schema.target}>"

    def _match(self, names: tuple[Hashable, ...]) -> tuple[Predictor, "pd.Index[Any]"]:
        """The predictor for a frame with these columns, and the columns of the result."""
        text = [label_text(name) for name in names]
        own = [
            name if new == label_text(name) else new
            for name, new in zip(names, clear_of(RESULTS, text), strict=True)
        ]
        predictor = Predictor(self._saved, known_names(self._saved.schema, text), "The frame")
        return predictor, pd.Index([*own, *RESULTS])

    def _for(self, frame: pd.DataFrame) -> tuple[Predictor, "pd.Index[Any]"]:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"Expected a pandas DataFrame, found {type(frame).__name__}.")
        return self._matched(tuple(frame.columns.tolist()))

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame's index and columns, then `prediction`, `lower`, `upper` and `warnings`."""
        predictor, columns = self._for(frame)
        runs = _in_runs(frame, predictor.places, predictor.predict)
        check_orders((run.orders for run in runs), "The frame")
        figures = np.hstack([np.empty((3, 0)), *(run.figures for run in runs)])
        warnings = pd.array(pa.chunked_array([run.warnings for run in runs], pa.string()), "str")
        ours: list[Any] = [
            pd.DataFrame(figures.T, frame.index, copy=False),
            pd.Series(warnings, frame.index, copy=False),
        ]
        result: pd.DataFrame = pd.concat([frame, *ours], axis=1, ignore_index=True)
        result.columns = columns
        return result

    def explain(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`base` and each term's part. Their sum is the prediction; under a log, their product."""
        predictor, _ = self._for(frame)
        names = ["base", *clear_of(["base"], predictor.parts)]
        runs = _in_runs(frame, predictor.places, predictor.explain)
        check_orders((orders for _, orders in runs), "The frame")
        parts = np.hstack([np.empty((len(names), 0)), *(parts for parts, _ in runs)])
        return pd.DataFrame(parts.T, frame.index, names, copy=False)
