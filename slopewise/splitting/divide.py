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
    made = {}
    for side, rows in zip(SIDES, (np.flatnonzero(~held), np.flatnonzero(held)), strict=True):
        if not len(rows):
            continue
        placement = {name: from_numpy(column[rows]) for name, column in placed.items()}
        # For people who open the files.
        cells = table.take(from_numpy(rows)).append_column(ROW, placement["row"])
        cells = cells.append_column(FOLD, placement["fold"]) if side == "train" else cells
        placement_table = pa.Table.from_arrays(list(placement.values()), list(placement))
        made[side] = (
            stores[side][0].put(str(start), cells),
            stores[side][1].put(str(start), placement_table),
        )
    return made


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
