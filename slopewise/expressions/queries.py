"""Run an expression on some rows of a table, in bounded memory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints
from ..core.parts import from_numpy, to_numpy
from .checking import Expression, Refusal, bracketed
from .database import QueryError, select
from .sizes import LEAST_CELL

# The most that one query's values could take, and that a part's columns may take together.
RUN_BYTES, PART_BYTES = 64_000_000, 512_000_000
# For so few rows, starting a query takes longer than running it.
ONE_QUERY_ROWS = 500

# As float64, milliseconds since 1970, string and boolean.
ResultKind = Literal["number", "date", "text", "flag"]
# By the name that an expression uses: the typed column, and the type that it is given as.
Inputs = dict[str, tuple[str, pa.DataType]]
Columns = Mapping[str, pa.Array]


@dataclass(frozen=True)
class Entries:
    """An expression's values: one for each row or, with `codes`, for each distinct input."""

    values: pa.Array
    codes: Ints | None = None

    def per_row(self, entries: pa.Array) -> pa.Array:
        return entries if self.codes is None else entries.take(from_numpy(self.codes))

    @property
    def verdicts(self) -> Ints:
        """Of a condition, for each row: 1 where it holds, 0 where it does not, and -1 for NULL."""
        return to_numpy(self.per_row(self.values.cast(pa.int8())), -1).astype(np.int8)


def arrays_of(table: pa.Table) -> dict[str, pa.Array]:
    return {name: table[name].combine_chunks() for name in table.column_names}


def input_table(inputs: Inputs, columns: Columns, rows: int) -> pa.Table:
    given = [columns[column] for column, _ in inputs.values()]
    plain = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in given]
    typed = [cells.cast(kind) for cells, (_, kind) in zip(plain, inputs.values(), strict=True)]
    # An expression of constants alone still needs its rows.
    return pa.Table.from_arrays(typed or [from_numpy(np.zeros(rows))], list(inputs) or ["_"])


def _text_lengths(cells: pa.Array | pa.ChunkedArray) -> Ints:
    is_text = pa.types.is_string(cells.type)
    return to_numpy(pc.binary_length(cells), 0) if is_text else np.zeros(len(cells), np.int8)


def _rows_that_fit(table: pa.Table, growth: float) -> int:
    """In one query, even if it makes the largest values that it could."""
    longest = max(int(_text_lengths(cells).max(initial=0)) for cells in table.columns)
    return int(RUN_BYTES / (growth * max(longest, LEAST_CELL)))


@dataclass(frozen=True, eq=False)
class Query:
    setting: str
    expression: Expression
    inputs: Inputs
    result: ResultKind
    # The expression, as a `result` that is NULL in a row where it fails.
    sql: str
    # The last levels that it was run on, and their values. A table's parts mostly share theirs.
    _last: list[tuple[pa.Array, pa.Array]] = field(default_factory=lambda: [(None, None)])

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for column, _ in self.inputs.values()))

    def _too_large(self) -> Refusal:
        return Refusal(self.setting, "its text would take too much memory. Cut long cells short")

    def _select(self, sql: str, columns: Columns, rows: int, room: int) -> pa.Array:
        table = input_table(self.inputs, columns, rows)
        if not (step := _rows_that_fit(table, self.expression.growth)):
            raise self._too_large()
        chunks: list[pa.Array] = []
        for start in range(0, rows, step):
            values = select(sql, table.slice(start, step), self.setting)[0]
            chunks += values.chunks
            if (room := room - values.nbytes) < 0:
                raise self._too_large()
        return pa.concat_arrays(chunks)

    def _by_level(self, cells: pa.DictionaryArray, room: int) -> Entries:
        """Once for each level of its one column, and for a gap."""
        order = pc.sort_indices(cells.dictionary)
        levels = pa.concat_arrays([cells.dictionary.take(order), pa.nulls(1, pa.string())])
        known, values = self._last[0]
        if known is None or not levels.equals(known):
            values = self._select(self.sql, {self.columns[0]: levels}, len(levels), room)
            self._last[0] = levels, values
        places = np.append(np.argsort(to_numpy(order)), len(order))
        codes = places[to_numpy(cells.indices, -1)]
        if self.result == "text" and _text_lengths(values)[codes].sum() > room:
            raise self._too_large()
        return Entries(values, codes)

    def run(self, columns: Columns, rows: int) -> Entries:
        """On one row or more. `columns` are typed, and hold its own."""
        room = PART_BYTES - sum(cells.nbytes for cells in columns.values())
        own = [columns[name] for name in self.columns]
        try:
            if len(own) == 1 and pa.types.is_dictionary(own[0].type):
                return self._by_level(own[0], room)
            return Entries(self._select(self.sql, columns, rows, room))
        except QueryError as error:
            raise Refusal(self.setting, str(error)) from None

    def never_valued(self, columns: Columns, rows: int) -> Refusal:
        """The error for a table in which it is always NULL, with DuckDB's reason in these rows."""
        why = ""
        try:
            self._select(bracketed(self.expression.text), columns, rows, PART_BYTES)
        except QueryError as error:
            why = f" ({error})"
        return Refusal(
            self.setting,
            f"it gives no value in any row{why}. Check it against the cells, which it reads as "
            "typed: a number has no unit, and text keeps its case",
        )


def run_together(queries: Sequence[Query], columns: Columns, rows: int) -> list[Entries]:
    """As each one's `run`, but for a few rows in a single query. None may read another."""
    inputs = {name: given for query in queries for name, given in query.inputs.items()}
    distinct = len({name.lower() for name in inputs}) == len(inputs)
    if queries[1:] and rows <= ONE_QUERY_ROWS and distinct:
        table = input_table(inputs, columns, rows)
        small = sum(cells.nbytes for cells in columns.values()) < RUN_BYTES
        if small and rows <= _rows_that_fit(table, sum(q.expression.growth for q in queries)):
            sql = ", ".join(f"{query.sql} AS _{at}" for at, query in enumerate(queries))
            # Alone, the one that fails will say so under its own name.
            with suppress(QueryError):
                found = select(sql, table, "data.derive")
                return [Entries(cells.combine_chunks()) for cells in found.columns]
    return [query.run(columns, rows) for query in queries]
