"""Raw cells to predictions: the one implementation behind the stage, the command and Python."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats
from ..core.names import unused
from ..model.band import bounds
from ..model.features import distinct
from ..model.saved import SavedModel
from ..reading.orders import Orders
from .derived import Replay
from .doubts import Doubts, Typed
from .inputs import find_inputs, read_inputs
from .outcomes import Outcomes, outcomes_of

RESULTS = ("prediction", "lower", "upper", "warnings")


def clear_of(ours: Sequence[str], names: Sequence[str]) -> list[str]:
    """The user's `names`, with a suffix on those that are also `ours`."""
    return [unused(name, {*names, *ours}) if name in ours else name for name in names]


class Predictions(NamedTuple):
    # The first three RESULTS, as (3, rows).
    figures: Floats
    warnings: pa.Array
    # Against the target, if the rows hold it and it was asked for.
    outcomes: Outcomes
    # For `check_orders`, once the whole table has been read.
    orders: dict[str, Orders]


class Predictor:
    """A model, matched to the columns of one new table. With `scored`, it reads any target too."""

    def __init__(
        self, saved: SavedModel, names: Sequence[str], table: str, scored: bool = False
    ) -> None:
        self._saved = saved
        self._inputs = find_inputs(saved, names, table, scored)
        given = [column.name for each in self._inputs for column in each.columns]
        subject = [saved.subjects.known.column] if saved.subjects else []
        self._replay = Replay(saved.schema, given, saved.preprocessor.columns + subject)
        self._doubts = Doubts(saved, self._inputs + self._replay.inputs)
        exposure = saved.preprocessor.target.exposure
        self._exposure = [exposure] if exposure and saved.model.uses_offset else []
        # The columns to hand over, in this order.
        self.places = [each.place for each in self._inputs]
        # What `explain` gives after the base.
        self.parts = distinct(saved.model.names + self._exposure)

    def _read(self, cells: Sequence[pa.Array]) -> tuple[Typed, dict[str, Orders]]:
        rows, reasons, orders = read_inputs(self._inputs, cells, self._saved.schema)
        rows, verdicts = self._replay.run(rows, len(cells[0]))
        return Typed(rows, self._saved.preprocessor.encode(rows), reasons, verdicts), orders

    def _offset(self, typed: Typed) -> Floats | None:
        return self._saved.preprocessor.offset(typed.rows) if self._exposure else None

    def predict(self, cells: Sequence[pa.Array]) -> Predictions:
        """For one row or more."""
        saved, model = self._saved, self._saved.model
        typed, orders = self._read(cells)
        # A value such as 1e300 gives no prediction, and is warned of as out of range.
        with np.errstate(over="ignore", invalid="ignore"):
            predicted = model.predict(typed.values, offset := self._offset(typed))
            predicted[np.isinf(predicted)] = np.nan
            lower, upper = bounds(saved.band, predicted, model.spread(typed.values, predicted))
            if saved.subjects:
                lower, upper = saved.subjects.widened(typed.rows, predicted, lower, upper)
            figures = np.array([predicted, lower, upper])
            capped = model.capped(predicted, offset)
            if offset is not None:
                # With an exposure of 0, a count is 0 for certain.
                figures[:, offset == -np.inf], capped[offset == -np.inf] = 0, False
            outcomes = outcomes_of(saved.preprocessor.target, typed.rows, figures)
        warnings = self._doubts.of(typed, predicted, capped, offset)
        return Predictions(figures, warnings, outcomes, orders)

    def explain(self, cells: Sequence[pa.Array]) -> tuple[Floats, dict[str, Orders]]:
        """(1 + parts, rows): the base, then each part. And the orders, as in Predictions."""
        typed, orders = self._read(cells)
        with np.errstate(over="ignore", invalid="ignore"):
            base, parts = self._saved.model.explain(typed.values)
        exposure = [] if (offset := self._offset(typed)) is None else [np.exp(offset)]
        return np.vstack([np.full(parts.shape[1], base), parts, *exposure]), orders
