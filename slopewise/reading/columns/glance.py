"""A shortcut for a few sound cells, where Arrow's fixed costs would be most of the work.

It gives what `Cells` and `values_of` would, and leaves any cell that needs thought to them.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Labels
from ...core.schema import Column
from ..files.source import spell
from .cells import MARKERS, form_of, missing_codes, trimmed
from .dates import Date
from .plain import PLAIN
from .shapes import shape_of
from .units import unit_key

_PLAIN = re.compile(PLAIN)


def _spelled(cell: str, columns: Sequence[Column]) -> tuple[float, str] | None:
    """A cell's value and its unit's key."""
    rule, form = columns[0].rule, form_of(shape_of(cell)) if len(cell) < 64 else None
    if form is None or isinstance(form, Date) != (columns[0].kind == "date"):
        return None
    row = np.frombuffer(cell.encode(), np.uint8)[None]
    if isinstance(form, Date):
        return (
            (form.values(row, rule["order"])[0] / 1000, "")
            if form.ordered or rule["order"]
            else None
        )
    value = form.values(row)[0]
    thousands = form.doubt not in ("", rule["decimal"]) and abs(value) >= 1
    return round(value * 1000) if thousands else value, unit_key(form.unit(cell.encode()))


def _value(cell: object, columns: Sequence[Column]) -> tuple[float, str | None] | None:
    decimal = columns[0].rule.get("decimal")
    if decimal and (isinstance(cell, float) or type(cell) is int):
        return (cell, "") if abs(cell) < 1e15 else None
    text = trimmed(spell(cell))
    if not text or text.lower() in MARKERS:
        return math.nan, None
    if columns[0].rule.get("thousands") and str(decimal) in text:
        return None
    found = (float(text), "") if decimal == "." and _PLAIN.match(text) else _spelled(text, columns)
    return found if found and math.isfinite(found[0]) else None


def at_a_glance(
    cells: list[object], columns: Sequence[Column], missing: tuple[str, ...]
) -> list[Floats | Labels] | None:
    words, numbers = missing_codes(missing)
    if words and any(trimmed(spell(cell)).lower() in words for cell in cells):
        return None
    if columns[0].kind in ("category", "text"):
        names = [trimmed(cell if type(cell) is str else spell(cell)) for cell in cells]
        if numbers and any(form_of(shape_of(name)) for name in names):
            return None
        return [Labels(np.array([at if name else -1 for at, name in enumerate(names)]), names)]
    rows = []
    for cell in cells:
        found = _value(cell, columns)
        if found is None or found[0] in numbers:
            return None
        ours = [found[1] in column.rule.get("units", [""]) for column in columns]
        if found[1] is not None and not any(ours):
            return None
        rows.append([found[0] if own else math.nan for own in ours])
    return [np.array(values, float) for values in zip(*rows, strict=True)]
