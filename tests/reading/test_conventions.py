"""What a column's cells settle together: its decimal mark and its century."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slopewise.core.errors import UserError

SECONDS = [f"{2.1 + n * 0.013:.3f}" for n in range(60)]


@pytest.mark.parametrize(
    "answers",
    [
        ["4", "1,2", "2,4", "1", "3,4", "2"],
        ["1,2", "2,3", "1,3"],
        ["3,1", "2", "1,4", "4"],
        ["1,2,3", "1,2", "2", "2,3,4", "1,4", "3"],
        ["1,10", "2,11", "11", "3,7", "5", "9,12"],
    ],
)
def test_lists_of_answers_set_no_decimal_mark(columns, answers):
    cells = answers * (60 // len(answers))
    got = columns({"q": cells, "y": SECONDS})
    assert got.cells == {"q": cells, "y": [*map(float, SECONDS)]}


def test_a_few_values_with_commas_settle_no_other_column(columns):
    with pytest.raises(UserError, match=r"'y'.*data\.decimal"):
        columns({"q": ["1", "2", "1,3", "2,4", "4", "99"] * 10, "y": SECONDS})


@pytest.mark.parametrize(
    "cells",
    [
        ["1,5", "2", "2,5", "3,5", "5"],
        ["1,2", "1,4", "1,6", "2"],
        ["1,3", "1,7", "2,3", "3,3", "4"],
        ["12,5", "7,3", "18,1", "9"],
    ],
)
def test_few_decimals_are_no_lists(columns, cells):
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    assert columns({"x": cells * 12}).cells["x"] == numbers * 12


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("birth_date", range(1930, 2000)),
        ("x", range(1935, 2006)),
        ("DOB", range(1922, 1946)),
        ("born", range(1928, 2024)),
        ("x", range(1995, 2025)),
        ("matures", range(2024, 2046)),
        ("x", [1955, 2010]),
    ],
)
@pytest.mark.parametrize("form", ["%m/%d/%y", "%d-%b-%y"])
def test_the_century_keeps_a_columns_years_together(columns, small_blocks, name, years, form):
    days = [datetime(year, 3, day) for year in years for day in (13, 20, 25)]
    got = columns({name: [day.strftime(form) for day in days]})
    assert got.cells[name] == days
    assert f"two-digit years as {got.schema[name].rule.first_year} to" in got.said("dates")


def test_a_code_for_no_value_matches_in_single_precision(read, tmp_path):
    x = pa.array(np.array([1.5, -999.9, 9.96921e36, 2.5], np.float32))
    pq.write_table(pa.table({"x": x, "y": [3, 1, 2, 7]}), path := tmp_path / "t.parquet")
    assert read(path, missing=("-999.9", "9.96921e36")).cells["x"] == [1.5, None, None, 2.5]
    assert read("x,y\n100000000,1\n99999999,2\n", missing=("99999999",)).cells["x"] == [1e8, None]
