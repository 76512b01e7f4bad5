"""A derived target is in no header, so the file is read by one of the columns behind it."""

import numpy as np

from ...core.errors import UserError
from ...core.names import nearest
from ...core.params import DataParams
from ...core.text import key
from ...expressions.ordering import among, before_unit, names_behind
from ...expressions.writing import quoting_advice
from ..columns.cells import Cells
from ..files.source import Source, readable


def derived_target(data: DataParams) -> str | None:
    """Its name in data.derive, if the target is derived."""
    return next((name for name in data.derive if key(name) == key(data.target)), None)


def header_names(data: DataParams) -> tuple[str, ...]:
    """Those by which the file's header is known."""
    if (target := derived_target(data)) is None:
        return (data.target,)
    if not (names := names_behind(target, data.derive)):
        raise UserError(f"data.target: {target!r} reads no column of the file. Correct it.")
    return tuple(dict.fromkeys([*names, *map(before_unit, names)]))


def find_anchor(source: Source, target: str, data: DataParams) -> str:
    """The first that holds mostly numbers, as totals are known by their figures; else the first."""
    wanted = names_behind(target, data.derive)
    if not (present := list(filter(None, (among(name, source.names) for name in wanted)))):
        advice = quoting_advice(data.derive[target], source.names)
        raise UserError(
            f"data.derive.{target}: there is no column {wanted[0]!r}. "
            f"{advice or nearest(wanted[0], source.names)}"
        )
    block = next(source.blocks())()
    for name in present:
        cells = Cells(readable(block.columns[source.names.index(name)]), data.missing)
        if 2 * cells.count(~np.isnan(cells.numbers)) > cells.count(cells.filled):
            return name
    return present[0]
