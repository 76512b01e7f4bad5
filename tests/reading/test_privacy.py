"""Git holds findings' messages and columns' names, so no cell's own words get into them."""

import pytest

NUMBERS = [str(n * 7 + 11) for n in range(40)]
LEVELS = ["Bonn", "Ulm"] * 20


@pytest.mark.parametrize(
    "cells",
    [
        {"x": [*NUMBERS, "refused, call Zelda"]},
        {"x": [*LEVELS, "Ulm"], "y": [*NUMBERS, "ask Zelda"]},
        {"x": [*LEVELS, "Zelda Roy", "ZELDA ROY"]},
        {"x": [*LEVELS, "Zelda Roy", "Zelda Roy."]},
        {"x": ["1", "2", "3"] * 9 + ["Zelda", "two", "two", "three"]},
        {"x": [*NUMBERS, "$5 owed by Zelda"]},
        {"x": [*NUMBERS, "5万 Zelda"]},
        {"x": [*NUMBERS, "5 k from Zelda"]},
        {"x": [*NUMBERS, "5 kg/Zelda"]},
        {"x": [*(f"{n}K" for n in NUMBERS), "2M", "5 M Zelda"]},
        {"x": [*NUMBERS, "<5 says Zelda"]},
    ],
)
def test_cells_are_quoted_apart_from_the_message(columns, cells):
    got = columns(cells)
    public = [got.schema, got.receipt, [(found.message, found.columns) for found in got.findings]]
    assert "zelda" not in repr(public).lower()
    assert any("Zelda" in found.quote for found in got.findings)
