"""An expression's values as typed columns: the same for the training table and for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats
from ...core.parts import to_numpy
from ...core.schema import Column
from ...expressions.queries import Entries, Query
from ..columns.cells import Cells
from ..columns.convert import text_of, to_arrow, values_of
from ..columns.shapes import buffers
from ..limits import CELL_BYTES, cell_too_long


def as_arrow(values: Floats, kind: str) -> pa.Array:
    """Numbers, or dates in milliseconds, with null where they are not finite."""
    gaps = ~np.isfinite(values)
    if kind == "date":
        return pa.array(np.where(gaps, 0, values).astype(np.int64), pa.timestamp("ms"), mask=gaps)
    return pa.array(values, mask=gaps if gaps.any() else None)


def _distinct(found: Entries) -> Entries:
    coded = found.values.cast(pa.string()).dictionary_encode(null_encoding="encode")
    codes = to_numpy(coded.indices)
    return Entries(coded.dictionary, codes if found.codes is None else codes[found.codes])


@dataclass(frozen=True)
class Derivation:
    """How one entry of data.derive gives its typed columns: one, or one for each unit."""

    query: Query
    columns: list[Column]
    # The levels to store under another spelling.
    spellings: Mapping[str, str] = field(default_factory=dict)

    def _from_text(self, found: Entries) -> list[pa.Array]:
        if np.diff(buffers(found.values)[0]).max(initial=0) > CELL_BYTES:
            raise cell_too_long(self.query.setting)
        rule = self.columns[0].rule
        cells = Cells(found.values, (), rule.outcomes, rule.normalised)
        if self.columns[0].kind in ("category", "text"):
            return [text_of(cells, self.spellings).dictionary_encode()]
        return [to_arrow(cells, values_of(cells, column), column) for column in self.columns]

    def run(self, typed: Mapping[str, pa.Array], rows: int) -> dict[str, pa.Array]:
        """The new columns of one row or more."""
        return self.typed(self.query.run(typed, rows))

    def typed(self, found: Entries) -> dict[str, pa.Array]:
        kind = self.columns[0].kind
        if self.query.result == "text" or kind == "category":
            found = _distinct(found)
            made = self._from_text(found)
        else:
            made = [as_arrow(to_numpy(found.values.cast(pa.float64())), kind)]
        return {c.name: found.per_row(each) for c, each in zip(self.columns, made, strict=True)}
