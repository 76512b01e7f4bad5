"""Raw cells to predictions: the one implementation behind the stage, the command and Python."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats
from ..core.names import unused
from ..model.band import bounds
from ..model.saved import Saved
from .derived import Replay
from .doubts import Doubts, Typed
from .inputs import find_inputs, read_inputs

RESULTS = ("prediction", "lower", "upper", "warnings")


def clear_of(ours: Sequence[str], names: Sequence[str]) -> list[str]:
    """The user's `names`, with a suffix on those that are also `ours`."""
    return [unused(name, {*names, *ours}) if name in ours else name for name in names]


class Predictor:
    """A model, matched to the columns of one new table."""

    def __init__(self, saved: Saved, names: Sequence[str], table: str) -> None:
        self._saved = saved
        self._inputs = find_inputs(saved, names, table)
        given = [column.name for each in self._inputs for column in each.columns]
        self._replay = Replay(saved.schema, given, saved.preprocessor.columns)
        self._doubts = Doubts(saved, self._inputs + self._replay.inputs)
        # The columns to hand over, in this order.
        self.places = [each.place for each in self._inputs]

    def _read(self, cells: Sequence[pa.Array]) -> Typed:
        rows, reasons = read_inputs(self._inputs, cells, self._saved.schema)
        rows, verdicts = self._replay.run(rows, len(cells[0]))
        return Typed(rows, self._saved.preprocessor.encode(rows), reasons, verdicts)

    def predict(self, cells: Sequence[pa.Array]) -> tuple[Floats, pa.Array]:
        """For one row or more: the first three RESULTS as (3, rows), and the warnings."""
        typed = self._read(cells)
        # A value such as 1e300 gives no prediction, and is warned of as out of range.
        with np.errstate(over="ignore", invalid="ignore"):
            model, offset = self._saved.model, self._saved.preprocessor.offset(typed.rows)
            predicted = model.predict(typed.values, offset)
            predicted[np.isinf(predicted)] = np.nan
            spread = model.spread(typed.values, predicted)
            figures = np.array([predicted, *bounds(self._saved.band, predicted, spread)])
        return figures, self._doubts.of(typed, predicted, model.capped(predicted, offset))

    def explain(self, cells: Sequence[pa.Array]) -> Floats:
        """(1 + terms, rows): the base, then each term's part."""
        with np.errstate(over="ignore", invalid="ignore"):
            base, parts = self._saved.model.explain(self._read(cells).values)
        return np.vstack([np.full(parts.shape[1], base), parts])
