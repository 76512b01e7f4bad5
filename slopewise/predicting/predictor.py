"""Raw cells to predictions: the one implementation behind the stage, the command and Python."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Labels, Rows
from ..core.names import unused
from ..model.features import encode
from ..model.saved import Saved
from ..reading.fresh import Raw, read_new
from .doubts import Doubts, Typed
from .inputs import find_inputs

RESULTS = ("prediction", "lower", "upper", "warnings")


def clear_of(ours: Sequence[str], names: Sequence[str]) -> list[str]:
    """The user's `names`, with a suffix on those that are also `ours`."""
    return [unused(name, {*names, *ours}) if name in ours else name for name in names]


class Predictor:
    """A model, matched to the columns of one new table."""

    def __init__(self, saved: Saved, names: Sequence[str], table: str) -> None:
        self._saved = saved
        self._inputs = find_inputs(saved, names, table)
        self._doubts = Doubts(saved, self._inputs)
        # The columns to hand over, in this order.
        self.places = [each.place for each in self._inputs]

    def _read(self, cells: Sequence[Raw]) -> Typed:
        rows: Rows = {}
        reasons = {}
        for each, raw in zip(self._inputs, cells, strict=True):
            typed, why = read_new(raw, each.columns, self._saved.schema)
            for column, values in zip(each.columns, typed, strict=True):
                rows[column.name] = each.respelled(values) if isinstance(values, Labels) else values
            if why:
                reasons[each.name] = why
        return Typed(rows, encode(self._saved.features, rows), reasons)

    def predict(self, cells: Sequence[Raw]) -> tuple[Floats, pa.Array]:
        """For one row or more: the first three RESULTS as (3, rows), and the warnings."""
        typed = self._read(cells)
        # A value such as 1e300 gives no prediction, and is warned of as out of range.
        with np.errstate(over="ignore", invalid="ignore"):
            predicted = self._saved.model.predict(typed.values)
            predicted[np.isinf(predicted)] = np.nan
            figures = np.array([predicted, *self._saved.band.around(predicted)])
        return figures, self._doubts.of(typed, (predicted < 0) & (self._saved.lowest >= 0))

    def explain(self, cells: Sequence[Raw]) -> Floats:
        """(1 + terms, rows): the base, then each term's part."""
        with np.errstate(over="ignore", invalid="ignore"):
            base, parts = self._saved.model.explain(self._read(cells).values)
        return np.vstack([np.full(parts.shape[1], base), parts])
