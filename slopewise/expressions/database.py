"""The one DuckDB that expressions run in: in memory, locked, and the same on every machine."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from ..core.errors import UserError
from ..core.text import printable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Output = TypeVar("Output")

# For one query, on at most one part of a table. An ordinary one takes a hundredth of a second.
MOST_SECONDS = 30
_CONFIG: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    # With no folder, nothing spills to disk.
    "temp_directory": "",
    "memory_limit": "1GB",
    # The caller's threads share the parts out.
    "threads": 1,
}
_SETTINGS = (
    "TimeZone = 'UTC'",
    "Calendar = 'gregorian'",
    # So that 0 / 0 is NULL.
    "ieee_floating_point_ops = false",
    # In DuckDB 1.4 it lifts a repeated term out of TRY, where one bad row stops the query.
    "disabled_optimizers = 'common_subexpressions'",
)
# These give NULL outside their domain. DuckDB's own raise an error, which takes 20 times as long to
# pass over, or give NaN, which compares as greater than any number.
TOTAL_FUNCTIONS = {
    **dict.fromkeys(["ln", "log2", "log10"], "(x) AS {0}(CASE WHEN x > 0 THEN x END)"),
    "sqrt": "(x) AS {0}(CASE WHEN x >= 0 THEN x END)",
    **dict.fromkeys(
        ["pow", "power", "^", "**"],
        "(x, y) AS {0}(CASE WHEN x > 0 OR (x = 0 AND y >= 0) OR (x < 0 AND y = floor(y)) "
        "THEN x END, y)",
    ),
}


class QueryError(Exception):
    """DuckDB's reason for not running a query."""


@cache
def _database() -> "DuckDBPyConnection":
    import duckdb

    database = duckdb.connect(":memory:", config=_CONFIG)
    for setting in _SETTINGS:
        database.execute(f"SET GLOBAL {setting}")
    for name, body in TOTAL_FUNCTIONS.items():
        database.execute(f'CREATE MACRO "{name}"' + body.format(f'system.main."{name}"'))
    database.execute("SET lock_configuration = true")
    return database


def _reason(error: Exception) -> str:
    """Without DuckDB's kind of error, its list of candidates, and its copy of our query."""
    return printable(str(error).split("\n")[0].partition("Error: ")[2] or str(error))[:300]


def in_time(work: Callable[["DuckDBPyConnection"], Output], setting: str) -> Output:
    """On a thread of its own, since DuckDB cannot be interrupted in the middle of a function."""
    import duckdb

    cursor, outcome = _database().cursor(), Future[Output]()

    def run() -> None:
        try:
            outcome.set_result(work(cursor))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(MOST_SECONDS)
    except TimeoutError:
        raise UserError(
            f"{setting} was stopped after {MOST_SECONDS} seconds on one part of the table. "
            "Simplify it."
        ) from None
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise QueryError(_reason(error)) from None
    finally:
        if not outcome.done():
            cursor.interrupt()


def lookup(query: str, setting: str) -> list[tuple[Any, ...]]:
    return in_time(lambda cursor: cursor.execute(query).fetchall(), setting)


def literal(text: str) -> str:
    """Text as SQL spells it. A query's parameter would do too, but makes DuckDB import pandas."""
    return "'" + text.replace("'", "''") + "'"


def parse(text: str, setting: str) -> list[dict[str, Any]]:
    """The trees of the statements in `SELECT text`. Nothing is run."""
    query = f"SELECT json_serialize_sql({literal(f'SELECT {text}')})"
    tree = json.loads(lookup(query, setting)[0][0])
    if tree["error"]:
        raise QueryError(printable(tree["error_message"].split("\n")[0]))
    return [statement["node"] for statement in tree["statements"]]


def keywords_in(text: str) -> list[str]:
    """The first four letters of each, in lower case."""
    import duckdb

    spelled = text.encode()
    starts = (start for start, kind in duckdb.tokenize(text) if kind == duckdb.token_type.keyword)
    return [spelled[start : start + 4].decode(errors="replace").lower() for start in starts]


class _Stream:
    """Given an Arrow table as it is, DuckDB imports pyarrow.dataset, and with that pandas."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__()

    def __arrow_c_schema__(self) -> object:
        return self.table.schema.__arrow_c_schema__()


def select(sql: str, table: pa.Table, setting: str) -> pa.Table:
    """`SELECT sql FROM table`, in the table's order."""

    def work(cursor: "DuckDBPyConnection") -> pa.Table:
        rows = cursor.from_arrow(_Stream(table)).project(sql)
        return pa.RecordBatchReader.from_stream(rows).read_all()

    return in_time(work, setting)
