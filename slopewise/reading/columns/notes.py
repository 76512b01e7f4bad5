"""Findings about how the columns were read. They quote a few short cells, and never a row."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ...core.findings import Finding
from ...core.schema import Column
from ...core.text import counted, key, listed, printable
from .cells import MARKERS
from .dates import PIVOT
from .tally import Tally

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_TYPED = str.maketrans("‘’“”–—", "''\"\"--")


def quoted(cells: Iterable[str], most: int = 3) -> str:
    short = [printable(cell if len(cell) <= 30 else cell[:29] + "…") for cell in cells]
    return listed(map(repr, short[:most]))


def _units(name: str, columns: list[Column], tally: Tally) -> Iterator[Finding]:
    names, units = [c.name for c in columns], [c.unit or "no unit" for c in columns]
    if len(columns) > 1:
        message = (
            f"{name} mixes units ({listed(units)}), so each has a column of its own. "
            "Convert them to one unit in the file if they measure the same thing."
        )
        yield Finding("mixed-units", "warning", names, message)
    elif columns[0].unit:
        bare = f" So are its {counted(tally.units[''], 'cell')} with no unit." * bool(
            tally.units[""]
        )
        yield Finding("unit", "note", names, f"{name} is read as numbers in {units[0]}.{bare}")
    low, high = tally.span("numbers")
    # The years 2000 to 2035, which few measurements stay within.
    if 36_526 <= low < high <= 49_674 and tally["whole"] == tally["numbers"] == tally.units[""]:
        message = (
            f"{name} is read as numbers, but they may be a spreadsheet's dates. "
            "If so, format them as dates, or put the word date in the column's name."
        )
        yield Finding("dates", "note", names, message)


def _dates(column: Column, tally: Tally) -> Iterator[Finding]:
    ways = [
        _ORDERS.get(column.rule.order or "")
        if tally["dmy"] + tally["mdy"] + tally["ymd"]
        else None,
        tally["short year"] and f"two-digit years as {1900 + PIVOT} to {1999 + PIVOT}",
        tally["zoned"] and "times with a zone in UTC",
        tally["serial"] and "plain numbers as a spreadsheet's serial dates or as yyyymmdd",
    ]
    if any(ways):
        message = f"{column.name} is read as dates: {listed(filter(None, ways))}."
        yield Finding("dates", "note", [column.name], message)


def _levels(name: str, tally: Tally, spellings: dict[str, str]) -> Iterator[Finding]:
    merged = [(old, new) for old, new in spellings.items() if new in tally.levels]
    if merged:
        message = (
            f"{name}: spellings that differ only in case or spacing are one level, "
            f"such as {quoted(merged[0])}."
        )
        yield Finding("levels", "note", [name], message)
    plainer = ((level.rstrip(".。").translate(_TYPED), level) for level in tally.levels)
    if pair := next((p for p in plainer if p[0] != p[1] and p[0] in tally.levels), None):
        message = f"{name}: {quoted(pair)} are two levels. Correct the file if they mean the same."
        yield Finding("levels", "note", [name], message)
    if tally.units[""] > tally["words"] > 0 and not tally["padded"] + tally["long"]:
        message = (
            f"{name} is read as a category, because it has words such as "
            f"{quoted(tally.sample('words'))} among its numbers. "
            "List them in data.missing if they mean no value."
        )
        yield Finding("levels", "note", [name], message)


def column_findings(
    columns: list[Column], tally: Tally, spellings: dict[str, str]
) -> Iterator[Finding]:
    """For the typed `columns` that one column of the file gives."""
    first = columns[0]
    if first.kind == "number" and not first.identifier:
        yield from _units(first.source, columns, tally)
    elif first.kind == "date":
        yield from _dates(first, tally)
    elif first.kind == "category":
        yield from _levels(first.name, tally, spellings)


def decimal_finding(columns: Iterable[Column], tallies: dict[str, Tally]) -> Iterator[Finding]:
    names = [
        column.name
        for column in columns
        if column.rule.decimal == "," and any(tallies[column.source][t] for t in (",", ",?", ".?"))
    ]
    if names:
        message = f"The decimal mark is a comma in {listed(names)}, so 1.234 is 1234."
        yield Finding("decimal", "note", names, message)


def lost_findings(lost: dict[str, Counter[str]], counts: Counter[str]) -> Iterator[Finding]:
    """`lost` has the commonest cells that became missing in each column, `counts` how many did."""
    marked = []
    for name, cells in lost.items():
        common = [cell for cell, _ in cells.most_common()]
        if odd := [cell for cell in common if key(cell) not in MARKERS or "inf" in key(cell)]:
            message = (
                f"{name}: {counted(counts[name], 'unreadable cell')} taken as missing, "
                f"such as {quoted(dict.fromkeys(odd + common))}. "
                "Correct them, or list them in data.missing."
            )
            yield Finding("unreadable", "warning", [name], message)
        elif common:
            marked.append((name, f"{name} ({counts[name]:,}: {quoted(common, 2)})"))
    if marked:
        message = f"Markers count as missing in {listed((text for _, text in marked), 10)}."
        yield Finding("missing-marker", "note", [name for name, _ in marked], message)
