"""What an expression may not do. Each is refused from its text, before anything is run."""

import os
import subprocess
import sys
import threading

import duckdb
import pyarrow as pa
import pytest

from benchmarks.projects import ROOT
from slopewise.core.errors import UserError
from slopewise.core.schema import Column, Schema
from slopewise.expressions import binding, database, functions, queries
from slopewise.expressions.binding import bind, bind_condition
from slopewise.expressions.checking import check
from slopewise.expressions.ordering import in_order
from slopewise.expressions.writing import RESERVED

KINDS = {"x": "number", "s": "category", "d": "date", "Living Area": "number", "group": "category"}
KINDS |= {"Sepal.Length": "number", "T": "number", "t": "number", "km_driven": "number"}
UNITS = [Column(f"mileage ({unit})", "number", "mileage") for unit in ("kmpl", "km/kg")]
SCHEMA = Schema("x", [*(Column(name, kind, name) for name, kind in KINDS.items()), *UNITS])


def nested(outer, depth, inner="s"):
    for _ in range(depth):
        inner = outer.format(inner)
    return inner


@pytest.fixture
def nothing_runs(monkeypatch):
    monkeypatch.setattr(binding, "select", lambda *_: pytest.fail("it was run"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x - avg(x)", r"avg\(\) reads other rows"),
        ("max(x)", r"max\(\) reads other rows.*greatest"),
        ("geomean(x)", r"geomean\(\) calls avg\(\), which reads other rows"),
        ("lag(x) OVER ()", r"window lag\(\)"),
        ("sum(x) OVER (PARTITION BY s)", r"window sum\(\)"),
        ("(SELECT 1)", "subquery"),
        ("x IN (SELECT 1)", "subquery"),
        ("x + RANDOM()", r"random\(\) is not the same each time"),
        ("CASE WHEN x > 0 THEN year(now()) END", r"now\(\) is not the same each time"),
        ("uuid()", r"uuid\(\) is not the same"),
        ("year(current_date)", "current_date is not the same"),
        ("CURRENT_TIMESTAMP", "(?i:current_timestamp).* is not the same"),
        ("age(d)", r"age\(\) of one date"),
        ("current_localtimestamp()", r"current_localtimestamp\(\)"),
        ("current_setting('threads')", r"current_setting\(\)"),
        ("current_user", "no column 'current_user'"),
        ("version()", r"version\(\)"),
        ("getenv('HOME')", r"getenv\(\)"),
        ("unnest([x, x])", r"unnest\(\)"),
        ("log(x)", r"base 10.*ln\(\).*log10\(\)"),
        ("1 + LOG(2, x)", "base 10"),
        ("log1p(x)", r"ln\(1 \+ x\)"),
        ("s = ‘a’", "only plain quotes"),
        ("ln（x）", "only plain quotes, brackets"),
        ("x // 10", r"floor\(a / b\)"),
        ("sqtr(x)", r"sqtr\(\).*nearest is sqrt\(\)"),
        ("system.main.ln(x)", r"write ln\(x\)"),
        ("COLUMNS('x')", "several columns"),
        ("#1", "positional"),
        ("?", "parameter"),
        ("x, x", "one expression"),
        ("x AS y", "one expression"),
        ("x FROM t", "one expression"),
        ("x; SELECT 1", "one expression"),
        ("x UNION SELECT 1", "one expression"),
        ("x) + (x", "not valid SQL"),
        ("x +", "not valid SQL"),
        (" ", "expected an expression"),
        ("x + 1" * 5000, "20,000 characters"),
        ("x" + " + 1" * 150, "nested more than 100 deep"),
        # Time and memory.
        ("repeat(s, 100000000)", "times as long"),
        ("repeat(s, x::INT)", "whole number, written out"),
        ("lpad(s, 999999999, ' ')", "times as long"),
        ("printf('%999999999d', 1)", "times as long"),
        ("format('{:{}}', s, x::INT)", "times as long"),
        ("replace(s, 'a', s)", "argument 3 of replace"),
        (nested("replace({}, 'a', 'aaaaaaaaaa')", 4), "times as long"),
        (nested(r"regexp_replace({}, '.*', '\0\0\0\0')", 6), "times as long"),
        (nested("nullif({}, 'a')", 30), "too many calls"),
        ("len(range(1000000000))", r"range\(\)"),
        ("levenshtein(s, s)", r"levenshtein\(\)"),
        ("s LIKE '%a%a%a%a%a%_b'", "at most 3 %"),
        ("NULL::INT[100000][100000]", "a cast to"),
        ("CASE CASE x WHEN 1 THEN 2 END WHEN 2 THEN 3 END", "between CASE and WHEN"),
        # Columns.
        ("ln(km_drivn)", "no column 'km_drivn'. Did you mean 'km_driven'"),
        ('s = "Petrol"', "If it is text, write 'Petrol'"),
        ("Living Area / 2", '"Living Area" needs its double quotes'),
        ("Living Area", '"Living Area" needs its double quotes'),
        ("group = 'a'", '"group" needs its double quotes'),
        ("Sepal.Length", '"Sepal.Length" needs its double quotes'),
        ("mileage (kmpl) * 2", r'"mileage \(kmpl\)" needs its double quotes'),
        ("mileage * 2", r'mixes units.*"mileage \(kmpl\)" and "mileage \(km/kg\)"'),
        ("T * t", "cannot tell T from t"),
    ],
)
def test_refused_by_name(nothing_runs, text, said):
    with pytest.raises(UserError, match=f"^data.derive.new: .*{said}"):
        bind(text, "data.derive.new", SCHEMA)


def test_files_are_out_of_reach(nothing_runs, tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    for text in (
        f"(SELECT a FROM '{secret}')",
        f"read_text('{secret}')",
        f"1; COPY (SELECT 1) TO '{tmp_path}/out.csv'",
        f"1; ATTACH '{tmp_path}/out.db'",
    ):
        with pytest.raises(UserError):
            bind(text, "data.where", SCHEMA)
    assert list(tmp_path.iterdir()) == [secret]


def test_the_database_is_locked_behind_the_check(tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    for query in (f"FROM '{secret}'", "SET threads = 2", "SET enable_external_access = true"):
        with pytest.raises(database.QueryError, match=r"disabled|locked|running"):
            database.lookup(query, "test")
    settings = dict(database.lookup("SELECT name, value FROM duckdb_settings()", "test"))
    assert settings["autoload_known_extensions"] == "false"
    assert settings["autoinstall_known_extensions"] == "false"
    assert settings["temp_directory"] == ""


def test_the_catalogue_has_nothing_against_an_allowed_function():
    # As DuckDB's catalogue is slow to ask, the functions that it could object to are found first.
    doubtful = duckdb.sql(
        "SELECT DISTINCT function_name FROM duckdb_functions() "
        "WHERE function_type <> 'scalar' OR stability = 'VOLATILE'"
    ).fetchall()
    names = {name for (name,) in doubtful} & functions.ALLOWED
    assert {"split_part", "nullif"} <= names
    faults = {name: functions.catalogued_fault(name, "test") for name in names}
    assert not any(faults.values()), faults


def test_reserved_words_cover_duckdbs():
    query = "FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
    assert {word for word, _ in duckdb.sql(query).fetchall()} <= RESERVED


def test_a_slow_query_is_given_up(monkeypatch):
    monkeypatch.setattr(database, "MOST_SECONDS", 0.01)
    done = threading.Event()
    with pytest.raises(UserError, match=r"data\.where was stopped after"):
        database.in_time(lambda _: done.wait(), "data.where")
    done.set()


def test_text_that_grows_is_run_in_pieces_and_refused_past_the_limit(monkeypatch):
    query = bind("repeat(s, 100)", "data.derive.new", SCHEMA)
    cells = [f"{row:040d}" for row in range(100)]
    monkeypatch.setattr(queries, "RUN_BYTES", 30_000)
    assert query.run({"s": pa.array(cells)}, 100).values.to_pylist() == [c * 100 for c in cells]
    monkeypatch.setattr(queries, "PART_BYTES", 100_000)
    for column in (pa.array(cells), pa.array(cells[:1] * 100).dictionary_encode()):
        with pytest.raises(UserError, match="too much memory"):
            query.run({"s": column}, 100)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("upper(x)", r"upper\(DOUBLE\).*x is a number.*x::TEXT"),
        ("s + 1", "s is text"),
        ("string_split(s, ' ')", r"not a list.*\[1\]"),
    ],
)
def test_a_wrong_type_is_named(text, said):
    with pytest.raises(UserError, match=said):
        bind(text, "data.derive.new", SCHEMA)


def test_a_condition_must_be_true_or_false():
    with pytest.raises(UserError, match=r"data\.where: expected a condition"):
        bind_condition("x + 1", "data.where", SCHEMA)


def test_order_follows_dependency_and_not_the_keys():
    derive = {"a": "C + b", "b": "c * 2", "c": "x", "price": '"price (USD)" * 7'}
    for given in (derive, dict(reversed(derive.items()))):
        assert in_order(given, ["x", "price (USD)"]) == ["c", "price", "b", "a"]
    with pytest.raises(UserError, match=r"(a reads b reads a|b reads a reads b)"):
        in_order({"a": "b + 1", "b": "a + 1"}, ["x"])


def test_a_comment_or_a_keyword_in_text_is_harmless():
    assert check("x -- avg(x); now()", "test").names == ("x",)
    assert check("s = 'case case (select 1)'", "test").names == ("s",)


def test_the_machines_time_zone_changes_nothing():
    code = (
        "import pyarrow as pa; from slopewise.core.schema import Schema;"
        "from slopewise.expressions.binding import bind;"
        "text = \"hour(to_timestamp(0)) + 100 * hour('2020-01-01 03:00:00+01'::TIMESTAMPTZ)\";"
        "print(bind(text, 'test', Schema('x', [])).run({}, 1).values[0])"
    )
    env = os.environ | {"TZ": "Asia/Shanghai"}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=env) == b"200.0\n"
