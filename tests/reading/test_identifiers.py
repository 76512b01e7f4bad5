"""IDs, row numbers and free text, and the measurements that look like them."""

import random

import pytest

ROWS = range(60)
SHUFFLED = random.Random(0).sample(ROWS, len(ROWS))
OTHER = {"rooms": [row % 4 for row in ROWS]}


@pytest.mark.parametrize(
    ("name", "cells", "kind", "identifier", "row_number"),
    [
        ("instant", [row + 1 for row in ROWS], "number", True, True),
        ("", list(ROWS), "number", True, True),
        ("Unnamed: 0", [row % 30 for row in ROWS], "number", True, True),
        ("Id", [row + 1461 for row in SHUFFLED], "number", True, True),
        ("listingId", [row * 977 + 5 for row in SHUFFLED], "number", True, False),
        ("房源编号", [row * 977 + 5 for row in SHUFFLED], "number", True, False),
        ("parcel", [f"0{row * 977 + 10**8}" for row in ROWS], "text", True, False),
        ("ticket", [f"A{row:04d}" for row in ROWS], "text", True, False),
        ("title", [f"Sunny flat, {row} minutes from town" for row in ROWS], "text", False, False),
        ("estate", [f"Garden {row // 2} East" for row in ROWS], "category", False, False),
        ("population", [row * 977 + 5 for row in SHUFFLED], "number", False, False),
        ("paid", [row * 977 + 5 for row in SHUFFLED], "number", False, False),
        ("built", [row + 1950 for row in ROWS], "number", False, False),
        ("age", list(ROWS), "number", False, False),
        ("hr", [row % 24 for row in ROWS], "number", False, False),
        ("store_id", [row % 5 for row in ROWS], "number", False, False),
    ],
)
def test_identifiers(columns, name, cells, kind, identifier, row_number):
    column = columns({name: cells} | OTHER).schema.columns[0]
    assert (column.kind, column.identifier) == (kind, identifier)
    assert column.rule.get("row_number", False) == row_number


def test_the_target_and_an_only_feature_stay(columns):
    assert not columns({"No": list(ROWS)}).schema["No"].identifier
    assert not columns(OTHER | {"z": list(ROWS), "y": list(ROWS)}).schema["y"].identifier


def test_row_numbers_are_known_after_rows_are_dropped(columns):
    got = columns({"instant": list(ROWS), **OTHER, "y": [row % 7 or "" for row in ROWS]})
    assert got.schema["instant"].rule["row_number"]
