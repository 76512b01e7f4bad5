"""Replay data.derive and data.where on new rows."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Labels, Rows
from ..core.parts import from_numpy, to_values
from ..core.schema import Schema
from ..expressions.binding import bind, bind_condition
from ..expressions.ordering import setting_of
from ..expressions.queries import run_together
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

    def run(self, rows: Rows, count: int) -> tuple[Rows, Ints | None]:
        """With the derived columns; and data.where's verdicts, if the rows have its columns."""
        rows, cells, verdicts = dict(rows), dict[str, pa.Array](), None
        waiting = [each.query for each in self._derivations] + [*filter(None, [self._where])]
        derivations = {each.query.setting: each for each in self._derivations}
        while ready := [query for query in waiting if rows.keys() >= set(query.columns)]:
            waiting = [query for query in waiting if query not in ready]
            unread = {name for query in ready for name in query.columns} - cells.keys()
            cells |= {name: self._as_trained(name, rows[name]) for name in unread}
            for query, found in zip(ready, run_together(ready, cells, count), strict=True):
                if query is self._where:
                    verdicts = found.verdicts
                    continue
                made = derivations[query.setting].typed(found)
                rows |= {name: to_values(column) for name, column in made.items()}
        return rows, verdicts
