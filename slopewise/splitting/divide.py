"""Part the table into training and test rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..core.parts import FOLD, ROW, from_numpy
from ..core.table import Part, Store, Table
from ..dataset import UNJUDGED, PlacedRows
from .assign import TEST_FOLD

SIDES = ("train", "test")
# From a side's name to the stores of its rows and of their placement.
Stores = Callable[[str], tuple[Store, Store]]


def _divide_part(
    stores: dict[str, tuple[Store, Store]], item: tuple[Part, int, dict[str, Ints]]
) -> dict[str, tuple[Part, Part]]:
    part, start, placed = item
    table, held = part.read(), placed["fold"] == TEST_FOLD
    placed = placed | {
        "row": np.arange(start, start + part.rows),
        "fold": np.where(held, np.int8(UNJUDGED), placed["fold"]),
    }
    placement = pa.Table.from_arrays(list(map(from_numpy, placed.values())), list(placed))
    # For people who open the files.
    numbered = table.append_column(ROW, placement["row"])
    cells = {"train": numbered.append_column(FOLD, placement["fold"]), "test": numbered}
    return {
        side: (
            stores[side][0].put(str(start), cells[side], chosen),
            stores[side][1].put(str(start), placement, chosen),
        )
        for side, chosen in zip(SIDES, (~held, held), strict=True)
        if chosen.any()
    }


def divide(table: Table, placed: dict[str, Ints], stores: Stores) -> tuple[PlacedRows, PlacedRows]:
    """The training rows and the test rows. `placed` are a Placement's columns."""
    by_side = {side: stores(side) for side in SIDES}
    items = [
        (part, start, {name: column[start : start + part.rows] for name, column in placed.items()})
        for part, start in table.numbered_parts
    ]
    made = list(table.map(partial(_divide_part, by_side), items, "Splitting"))

    def collected(side: str) -> PlacedRows:
        parts, (rows, placement) = [each[side] for each in made if side in each], by_side[side]
        return PlacedRows(rows.collect(p[0] for p in parts), placement.collect(p[1] for p in parts))

    return collected("train"), collected("test")
