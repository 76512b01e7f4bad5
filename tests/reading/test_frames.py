"""A pandas frame is read as its file would be."""

import io
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from slopewise.core.errors import UserError
from slopewise.core.params import DataParams
from slopewise.core.table import Memory
from slopewise.reading.ingest import ingest


def typed(frame, target="y"):
    found = ingest(DataParams(target=target), Memory(), frame)
    return found.schema, pa.concat_tables(part.read() for part in found.table.parts).to_pydict()


def test_a_frame_of_a_clean_file_gives_the_files_table(read, small_blocks):
    rows = (
        f"{n},{n * 0.37:.3f},{n % 7 or ''},{'ab'[n % 2]},{n % 3 == 0},2023-01-{n % 28 + 1:02},"
        f"{n + 40} sqft,{n * n % 97}\n"
        for n in range(200)
    )
    text = "id,x,gaps,kind,flag,day,area,y\n" + "".join(rows)
    from_file = read(text)
    for options in ({}, {"parse_dates": ["day"]}, {"dtype_backend": "pyarrow"}, {"dtype": str}):
        schema, cells = typed(pd.read_csv(io.StringIO(text), **options))
        assert cells == from_file.cells
        assert [(c.kind, c.unit, c.identifier) for c in schema.columns] == [
            (c.kind, c.unit, c.identifier) for c in from_file.schema.columns
        ]


MONTHS = [datetime(2023, 1, 1), None, datetime(2023, 3, 1)]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Categorical(["b", None, "a"]), ["b", None, "a"]),
        (pd.cut([1, float("nan"), 7], [0, 5, 10]), ["(0, 5]", None, "(5, 10]"]),
        (pd.array([True, None, False], "boolean"), ["true", None, "false"]),
        ([True, None, False], ["true", None, "false"]),
        (pd.array([1, None, 5], "Int64"), [1, None, 5]),
        (pd.array([1.5, None, 5], "Float32"), [1.5, None, 5]),
        (pd.array(["a", None, "b"], "string"), ["a", None, "b"]),
        (pd.arrays.SparseArray([1.5, None, 0.0], dtype=float), [1.5, None, 0]),
        ([Decimal("1.125"), None, Decimal(2)], [1.125, None, 2]),
        ([1.125, pd.NA, "2,500.5"], [1.125, None, 2500.5]),
        (pd.to_timedelta(["90s", None, "25h"]), [90, None, 90_000]),
        (pd.PeriodIndex(["2023-01", None, "2023-03"], freq="M"), MONTHS),
        (pd.DatetimeIndex(MONTHS).tz_localize("Asia/Shanghai"), MONTHS),
        (
            [date(2023, 1, 1), pd.NaT, datetime(2023, 3, 1, 8)],
            [*MONTHS[:2], datetime(2023, 3, 1, 8)],
        ),
    ],
)
def test_dtypes(column, expected):
    frame = pd.DataFrame({"x": column, "y": [3, 1, 2]})
    before = frame.copy()
    assert typed(frame)[1] == {"x": expected, "y": [3, 1, 2]}
    pd.testing.assert_frame_equal(frame, before)


def test_labels_become_names_and_the_index_is_left_out():
    frame = pd.DataFrame([[1, 5, 3], [4, 2, 9]], pd.Index(["a", "a"], name="key"))
    assert typed(frame, "2")[1] == {"0": [1, 4], "1": [5, 2], "2": [3, 9]}
    frame.columns = pd.MultiIndex.from_tuples([("x", "min"), ("x", "max"), ("y", "")])
    assert list(typed(frame)[1]) == ["x min", "x max", "y"]


def test_an_empty_frame_is_refused():
    with pytest.raises(UserError, match="no rows"):
        typed(pd.DataFrame({"x": [], "y": []}))
