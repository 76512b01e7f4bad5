"""IDs, row numbers and free text, and the measurements that look like them."""

import random

import pytest

ROWS = range(60)
SHUFFLED = random.Random(0).sample(ROWS, len(ROWS))
PHONES = random.Random(0).sample(range(13 * 10**9, 19 * 10**9), len(ROWS))
OTHER = {"rooms": [row % 4 for row in ROWS]}


@pytest.mark.parametrize(
    ("name", "cells", "kind", "identifier"),
    [
        ("instant", [row + 1 for row in ROWS], "number", True),
        ("", list(ROWS), "number", True),
        ("Unnamed: 0", [row % 30 for row in ROWS], "number", True),
        ("Id", [row + 1461 for row in SHUFFLED], "number", True),
        ("listingId", [row * 977 + 5 for row in SHUFFLED], "number", True),
        ("IDpol", [row * 977 + 5 for row in SHUFFLED], "number", True),
        ("Idle", [row * 977 + 5 for row in SHUFFLED], "number", False),
        ("房源编号", [row * 977 + 5 for row in SHUFFLED], "number", True),
        ("parcel", [f"0{row * 977 + 10**8}" for row in ROWS], "text", True),
        ("ticket", [f"A{row:04d}" for row in ROWS], "text", True),
        ("title", [f"Sunny flat, {row} minutes from town" for row in ROWS], "text", False),
        ("estate", [f"Garden {row // 2} East" for row in ROWS], "category", False),
        ("population", [row * 977 + 5 for row in SHUFFLED], "number", False),
        ("paid", [row * 977 + 5 for row in SHUFFLED], "number", False),
        ("built", [row + 1950 for row in ROWS], "number", False),
        ("age", list(ROWS), "number", False),
        ("hr", [row % 24 for row in ROWS], "number", False),
        ("手机", PHONES, "number", True),
        ("contact", [*PHONES[1:], 0], "number", True),
        ("account", [phone // 3 for phone in PHONES], "number", True),
        ("手机", PHONES[:12] * 5, "number", True),
        ("Tel", [phone // 1000 for phone in PHONES], "number", True),
        ("手机", [row * 977 + 5 for row in SHUFFLED], "number", False),
        ("hotel", [phone // 1000 for phone in PHONES], "number", False),
        ("seen", [phone // 10 for phone in PHONES], "number", False),
        ("seen", [phone * 100 + 7 for phone in PHONES], "number", False),
        ("seen", [20230105140000 + row for row in range(0, 600, 10)], "number", False),
        ("总市值", PHONES, "number", False),
        ("revenue", PHONES, "number", False),
        ("output", [f"{phone:,}" for phone in PHONES], "number", False),
        ("output", [round(phone, -4) for phone in PHONES], "number", False),
        ("output", [int(1.1**row * 10**9) + 10**9 for row in SHUFFLED], "number", False),
        ("store_id", [row % 5 for row in ROWS], "number", False),
    ],
)
def test_identifiers(columns, name, cells, kind, identifier):
    column = columns({name: cells} | OTHER).schema.columns[0]
    assert (column.kind, column.identifier) == (kind, identifier)


def test_the_target_and_an_only_feature_stay(columns):
    assert not columns({"No": list(ROWS)}).schema["No"].identifier
    assert not columns(OTHER | {"z": list(ROWS), "y": list(ROWS)}).schema["y"].identifier


def test_row_numbers_are_known_after_rows_are_dropped(columns):
    got = columns({"instant": list(ROWS), **OTHER, "y": [row % 7 or "" for row in ROWS]})
    assert got.schema["instant"].identifier


def test_a_short_run_is_a_measurement_unless_it_is_named_as_an_id(columns):
    got = columns({"楼层": list(range(1, 19)), "No": list(range(1, 19))}).schema
    assert [got["楼层"].identifier, got["No"].identifier] == [False, True]
