"""An expression matched to a table's columns, and run on some of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints
from ..core.errors import UserError
from ..core.parts import from_numpy, to_numpy
from ..core.schema import Column, Schema
from ..core.text import key, listed
from .checking import Expression, Refusal, bracketed, check
from .database import QueryError, literal, select
from .functions import CHANGES, CLOCKS
from .ordering import setting_of
from .sizes import LEAST_CELL
from .writing import quoting_advice, sql_name

# The most that one query's values could take, and that a part's columns may take together.
RUN_BYTES, PART_BYTES = 64_000_000, 512_000_000

# As float64, milliseconds since 1970, string and boolean.
Result = Literal["number", "date", "text", "flag"]
_AS_RESULT: dict[str, tuple[Result, str]] = {
    "number": ("number", "CAST({} AS DOUBLE)"),
    "span": ("number", "epoch({})"),
    "date": ("date", "CAST(epoch_ms(CAST({} AS TIMESTAMP)) AS DOUBLE)"),
    "text": ("text", "CAST({} AS VARCHAR)"),
    "flag": ("flag", "{}"),
}
_TYPES = {"number": pa.float64(), "date": pa.timestamp("us"), "flag": pa.bool_()}


@dataclass(frozen=True)
class Entries:
    """An expression's values: one for each row or, with `codes`, for each distinct input."""

    values: pa.Array
    codes: Ints | None = None

    def per_row(self, entries: pa.Array) -> pa.Array:
        return entries if self.codes is None else entries.take(from_numpy(self.codes))


def _text_lengths(cells: pa.Array) -> Ints:
    if not pa.types.is_string(cells.type):
        return np.zeros(len(cells), int)
    return to_numpy(pc.binary_length(cells), 0)


@dataclass(frozen=True)
class Query:
    setting: str
    expression: Expression
    # By the name that the expression uses: the typed column, and the type that it is given as.
    inputs: dict[str, tuple[str, pa.DataType]]
    result: Result
    # Around the expression, what makes its value a `result`.
    template: str

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for column, _ in self.inputs.values()))

    def _table(self, columns: Mapping[str, pa.Array], rows: int) -> pa.Table:
        given = [columns[column] for column, _ in self.inputs.values()]
        plain = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in given]
        typed = [c.cast(kind) for c, (_, kind) in zip(plain, self.inputs.values(), strict=True)]
        return _table_of(typed, list(self.inputs), rows)

    def _too_large(self) -> Refusal:
        return Refusal(self.setting, "its text would take too much memory. Cut long cells short")

    def _select(self, sql: str, table: pa.Table, room: int) -> pa.Array:
        """In runs so short that even the largest values that it could make fit in memory."""
        lengths = (_text_lengths(cells.combine_chunks()) for cells in table.columns)
        longest = max(LEAST_CELL, *(int(each.max(initial=0)) for each in lengths))
        if not (step := int(RUN_BYTES / (self.expression.growth * longest))):
            raise self._too_large()
        chunks: list[pa.Array] = []
        for start in range(0, max(len(table), 1), step):
            values = select(sql, table.slice(start, step), self.setting)[0]
            chunks += values.chunks or [pa.nulls(0, values.type)]
            if (room := room - values.nbytes) < 0:
                raise self._too_large()
        return pa.concat_arrays(chunks)

    def run(self, columns: Mapping[str, pa.Array], rows: int) -> Entries:
        """`columns` are typed, and hold its own. A row on which it fails gets NULL."""
        room = PART_BYTES - sum(cells.nbytes for cells in columns.values())
        codes, first = None, columns[self.columns[0]] if self.inputs else None
        if first is not None and not self.columns[1:] and pa.types.is_dictionary(first.type):
            # Once for each level, and for a gap.
            levels = pa.concat_arrays([first.dictionary, pa.nulls(1, first.dictionary.type)])
            columns, rows = {self.columns[0]: levels}, len(levels)
            codes = to_numpy(first.indices, rows - 1)
        sql = f"TRY({self.template.format(bracketed(self.expression.text))})"
        try:
            values = self._select(sql, self._table(columns, rows), room)
        except QueryError as error:
            raise Refusal(self.setting, str(error)) from None
        if codes is not None and _text_lengths(values)[codes].sum() > room:
            raise self._too_large()
        return Entries(values, codes)

    def never_valued(self, columns: Mapping[str, pa.Array], rows: int) -> Refusal:
        """The error for a table in which it is always NULL, with DuckDB's reason in these rows."""
        why = ""
        try:
            self._select(bracketed(self.expression.text), self._table(columns, rows), PART_BYTES)
        except QueryError as error:
            why = f" ({error})"
        return Refusal(
            self.setting,
            f"it gives no value in any row{why}. Check it against the cells, which it reads as "
            "typed: a number has no unit, and text keeps its case",
        )

    def verdicts(self, columns: Mapping[str, pa.Array], rows: int) -> Ints:
        """For a condition: 1 where it holds, 0 where it does not, and -1 where it is NULL."""
        found = self.run(columns, rows)
        verdicts = to_numpy(found.values.cast(pa.int8()), -1)
        return verdicts if found.codes is None else verdicts[found.codes]


def _table_of(columns: list[pa.Array], names: list[str], rows: int) -> pa.Table:
    """An expression of constants alone still needs its rows."""
    return pa.Table.from_arrays(columns or [from_numpy(np.zeros(rows))], names or ["_"])


def arrays_of(table: pa.Table) -> dict[str, pa.Array]:
    return {name: table[name].combine_chunks() for name in table.column_names}


def _column(name: str, text: str, setting: str, schema: Schema) -> Column:
    if name.lower() in CLOCKS and name.lower() not in (key(c.name) for c in schema.columns):
        raise Refusal(setting, f"{name} {CHANGES}")
    try:
        found = schema.find(name, setting)
    except UserError as error:
        advice = quoting_advice(text, [column.name for column in schema.columns])
        if not advice and f'"{name}"' in text:
            advice = f"If it is text, write {literal(name)}."
        raise UserError(f"{error} {advice}".rstrip()) from None
    # Of a column that mixes units, the bare numbers keep its name, and are not all of it.
    if found[1:] and name not in (column.name for column in found):
        each = listed(sql_name(column.name) for column in found)
        raise Refusal(setting, f"{name} mixes units, so it is read as {each}. Name one of those")
    exact = [column for column in found if column.name == name]
    return (exact or found)[0]


def _kind(kind: pa.DataType) -> str | None:
    types = pa.types
    tests = {
        "flag": [types.is_boolean],
        "number": [types.is_integer, types.is_floating, types.is_decimal, types.is_null],
        "span": [types.is_interval, types.is_time],
        "date": [types.is_timestamp, types.is_date],
        "text": [types.is_string, types.is_large_string],
    }
    return next((name for name, some in tests.items() if any(test(kind) for test in some)), None)


def _types_advice(columns: dict[str, Column], error: QueryError) -> str:
    kinds = {"number": "a number (DOUBLE)", "date": "a date (TIMESTAMP)"}
    told = listed(f"{name} is {kinds.get(c.kind, 'text (VARCHAR)')}" for name, c in columns.items())
    cast = ": write x::INT for a whole number, or x::TEXT for text" * ("DOUBLE" in str(error))
    return f"Here {told}{cast}" if columns else ""


def bind(text: str, setting: str, schema: Schema) -> Query:
    """Check the expression, and find its columns and its type. It is run on no rows."""
    expression = check(text, setting, [column.name for column in schema.columns])
    columns = {name: _column(name, text, setting, schema) for name in expression.names}
    # DuckDB cannot tell `T` from `t`.
    spelled: dict[bytes, str] = {}
    for name, column in columns.items():
        first = spelled.setdefault(name.encode().lower(), name)
        if columns[first] != column:
            cause = f"SQL cannot tell {first} from {name}. Derive a copy of one under another name"
            raise Refusal(setting, cause)
    flags = {formula.name for formula in schema.derived if formula.flag}
    inputs = {
        name: (c.name, _TYPES.get("flag" if c.name in flags else c.kind, pa.string()))
        for name in spelled.values()
        for c in [columns[name]]
    }
    no_rows = _table_of([pa.nulls(0, kind) for _, kind in inputs.values()], list(inputs), 0)
    try:
        given = select(f"TRY({bracketed(text)})", no_rows, setting).schema.types[0]
    except QueryError as error:
        cause = str(error).partition(". You might need")[0].rstrip(".")
        raise Refusal(setting, f"{cause}. {_types_advice(columns, error)}".rstrip()) from None
    if (kind := _kind(given)) is None:
        cause = (
            "expected a number, a date, text, or true or false, not a list. Take an item with [1]"
        )
        raise Refusal(setting, cause)
    return Query(setting, expression, inputs, *_AS_RESULT[kind])


def bind_condition(text: str, setting: str, schema: Schema) -> Query:
    query = bind(text, setting, schema)
    if query.result != "flag":
        raise Refusal(
            setting, f"expected a condition, such as x > 0, but it gives a {query.result}"
        )
    return query


def check_saved(schema: Schema) -> None:
    """A saved model's expressions pass the same check as those of params.yaml."""
    known = {column.name for column in schema.own_columns}
    for formula in (*schema.derived, *filter(None, [schema.where])):
        setting = formula.name if formula is schema.where else setting_of(formula.name)
        read = bind(formula.expression, setting, schema).columns
        if tuple(read) != formula.inputs or not known.issuperset(read):
            raise Refusal(setting, "it does not read the columns that the model says it does")
        known.update(column.name for column in schema.columns if column.source == formula.name)
