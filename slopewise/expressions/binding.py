"""Match an expression to a table's columns, and find what it gives."""

import pyarrow as pa

from ..core.errors import UserError
from ..core.schema import Column, Schema
from ..core.text import key, listed
from .checking import Refusal, bracketed, check
from .database import QueryError, literal, select
from .functions import CHANGES, CLOCKS
from .ordering import setting_of
from .queries import Query, ResultKind, input_table
from .writing import quoting_advice, sql_name

_AS_RESULT: dict[str, tuple[ResultKind, str]] = {
    "number": ("number", "CAST({} AS DOUBLE)"),
    "span": ("number", "epoch({})"),
    "date": ("date", "CAST(epoch_ms(CAST({} AS TIMESTAMP)) AS DOUBLE)"),
    "text": ("text", "CAST({} AS VARCHAR)"),
    "flag": ("flag", "{}"),
}
_TYPES = {"number": pa.float64(), "date": pa.timestamp("us"), "flag": pa.bool_()}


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
    no_rows = input_table(inputs, {name: pa.nulls(0, kind) for name, kind in inputs.values()}, 0)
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
    result, template = _AS_RESULT[kind]
    return Query(setting, expression, inputs, result, f"TRY({template.format(bracketed(text))})")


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
