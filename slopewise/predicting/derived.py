"""Replay data.derive and data.where on new rows."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.parts import from_numpy, to_values
from ..core.schema import Schema
from ..expressions.ordering import setting_of
from ..expressions.queries import Query, bind, bind_condition
from ..reading.deriving.derivation import Derivation, as_arrow
from ..reading.deriving.spelling import respell
from .inputs import Input


class Replay:
    """Derives those of the `wanted` columns that the file's `given` columns allow."""

    def __init__(self, schema: Schema, given: Collection[str], wanted: Collection[str]) -> None:
        self._kinds = {column.name: column.kind for column in schema.columns}
        self._spellings = {spelling.column: spelling for spelling in schema.spellings}
        self._derivations: list[Derivation] = []
        known, where = set(given), schema.where
        needed = schema.with_sources([*wanted, *(where.inputs if where else ())])
        for formula in schema.derived:
            columns = [column for column in schema.columns if column.source == formula.name]
            if known.issuperset(formula.inputs) and any(c.name in needed for c in columns):
                query = bind(formula.expression, setting_of(formula.name), schema)
                self._derivations.append(Derivation(query, columns))
                known.update(column.name for column in columns)
        self._where = None
        if where and known.issuperset(where.inputs):
            self._where = bind_condition(where.expression, where.name, schema)

    @property
    def inputs(self) -> list[Input]:
        """The derived columns, as inputs that have no place in the new table."""
        return [Input(each.columns[0].source, -1, each.columns, []) for each in self._derivations]

    def _as_trained(self, name: str, cells: Floats | Labels) -> pa.Array:
        """The column as the typed table would hold it."""
        if not isinstance(cells, Labels):
            dated = self._kinds[name] == "date"
            return as_arrow(np.rint(cells * 1000) if dated else cells, self._kinds[name])
        spelling = self._spellings.get(name)
        levels = respell(cells, spelling) if spelling else [*cells.names, None]
        coded = pa.array(levels, pa.string()).dictionary_encode()
        return coded.take(from_numpy(cells.codes % len(levels)))

    def _cells(self, query: Query, rows: Rows, held: dict[str, pa.Array]) -> Mapping[str, pa.Array]:
        held |= {n: self._as_trained(n, rows[n]) for n in query.columns if n not in held}
        return held

    def run(self, rows: Rows, count: int) -> tuple[Rows, Ints | None]:
        """With the derived columns; and data.where's verdicts, if the rows have its columns."""
        rows, held = dict(rows), dict[str, pa.Array]()
        for derivation in self._derivations:
            made = derivation.run(self._cells(derivation.query, rows, held), count)
            rows |= {name: to_values(cells) for name, cells in made.items()}
        if self._where is None:
            return rows, None
        return rows, self._where.verdicts(self._cells(self._where, rows, held), count)
