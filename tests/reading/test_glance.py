"""The shortcut for single rows agrees with the full reader."""

from datetime import datetime

import pytest
from numpy.testing import assert_array_equal

from slopewise.core.arrays import Labels
from slopewise.core.schema import Column, Schema
from slopewise.reading.files.source import array_of
from slopewise.reading.fresh import read_new

CELLS = [
    None,
    "",
    " NA ",
    "oops",
    "5",
    " 1.234",
    "1,234",
    "0,125",
    "1.234,5",
    "1e999",
    "(3)",
    "１２",
]
CELLS += ["1,656 kg", "2 lb", "$5", "-200", "-200.0", "Absent", "01/02/2023", "31/01/2023", "44931"]
CELLS += [
    "2023-02-30",
    "2023年1月5日",
    1.234,
    20.0,
    -200.0,
    7,
    float("inf"),
    datetime(2023, 1, 5, 8),
]


def numbers(decimal, *units):
    return [Column("x", "number", "x", rule={"decimal": decimal, "units": each}) for each in units]


def plain(values):
    if isinstance(values, Labels):
        return [values.names[code] if code >= 0 else None for code in values.codes]
    return values


@pytest.mark.parametrize("missing", [[], ["-200", "absent"]])
@pytest.mark.parametrize(
    "columns",
    [
        numbers(".", [""]),
        [Column("x", "number", "x", rule={"decimal": ".", "units": [""], "thousands": True})],
        numbers(",", ["", "kg"]),
        numbers(".", ["kg"], ["lb"]),
        [Column("x", "date", "x", rule={"order": None})],
        [Column("x", "date", "x", rule={"order": "mdy"})],
        [Column("x", "category", "x")],
    ],
)
def test_values_and_arrays_read_alike(columns, missing):
    schema = Schema("y", columns, {"missing": missing})
    for cell in CELLS:
        quick, why = read_new([cell], columns, schema)
        full, reason = read_new(array_of([cell]), columns, schema)
        for one, other in zip(quick, full, strict=True):
            assert_array_equal(plain(one), plain(other), err_msg=repr(cell))
        assert (why and why.names) == (reason and reason.names), cell
