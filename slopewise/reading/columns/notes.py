"""Findings about how the columns were read. Git holds their messages, so cells go in `quote`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from ...core.findings import Finding
from ...core.schema import Column
from ...core.text import counted, key, listed, printable
from .cells import MARKERS
from .dates import SERIAL_2000, SERIAL_END_2035
from .durations import TWO_FIELDS
from .kinds import are_choices
from .scales import flags_among
from .tally import Tally
from .units import scale_in_name

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_TYPED = str.maketrans("‘’“”–—", "''\"\"--")


def quoted(cells: Iterable[str], most: int = 3) -> str:
    short = [printable(cell if len(cell) <= 30 else cell[:29] + "…") for cell in cells]
    return listed(map(repr, short[:most]))


def _scale(column: Column, tally: Tally) -> str:
    """What was done to bring the column's numbers to one scale."""
    rule = column.rule
    if rule.multiplier:
        said = " Its cells have different multipliers, which are converted to that one."
        if tally.units[""] and (rule.bare or 0) * rule.multiplier > 2:
            said += f" Those with none are in {scale_in_name(column.source)}, as its name says."
        return said
    if rule.seconds and tally.units[TWO_FIELDS]:
        parts = "hours and minutes" if rule.two_fields == "h:mm" else "minutes and seconds"
        return f" Its times of two fields are taken for {parts}."
    if not column.unit or not tally.units[""]:
        return ""
    bare = counted(tally.units[""], "cell")
    if rule.bare == 100:
        return f" Its {bare} with no % are taken for fractions, and multiplied by 100."
    return f" So are its {bare} with no unit."


def _remarks(column: Column, tally: Tally, is_target: bool) -> Iterator[Finding]:
    name = column.name
    if column.rule.outcomes:
        zero, one = column.rule.outcomes
        message = f"{name} has two values, which are read as 0 and 1."
        yield Finding(
            "outcomes", "note", [name], message, f"1 is {quoted([one])}, and 0 is {quoted([zero])}."
        )
    if column.rule.bounds:
        message = (
            f"{name}: {counted(tally['bounded'], 'cell')} with only a bound, read at the bound."
        )
        quote = f"Such as {quoted(tally.sample('bounded'))}."
        if is_target:
            message += " The model cannot tell what lies beyond: distrust predictions near it."
            yield Finding("capped-target", "warning", [name], message, quote)
        else:
            yield Finding("bounds", "note", [name], message, quote)
    if column.rule.flags:
        flags = sorted(flags_among(tally))
        count = tally["marked"] + sum(tally.units[flag] for flag in flags)
        message = (
            f"{name}: {counted(count, 'number')} with a flag or a footnote's mark, read without it."
        )
        yield Finding(
            "flags", "note", [name], message, f"Flags: {quoted(flags, 6)}." if flags else ""
        )


def _units(name: str, columns: list[Column], tally: Tally) -> Iterator[Finding]:
    names, units = [c.name for c in columns], [c.unit or "no unit" for c in columns]
    if len(columns) > 1:
        message = f"{name} mixes units ({listed(units)}), so each has a column of its own."
        yield Finding("mixed-units", "warning", names, message)
    elif columns[0].unit or columns[0].rule.multiplier:
        how = f"in {units[0]}" if columns[0].unit else "with no multiplier"
        message = f"{name} is read as numbers {how}.{_scale(columns[0], tally)}"
        yield Finding("unit", "note", names, message)
    low, high = tally.span("numbers")
    # The years 2000 to 2035, which few measurements stay within.
    recent = SERIAL_2000 <= low < high <= SERIAL_END_2035
    if recent and tally["whole"] == tally["numbers"] == tally.units[""]:
        message = (
            f"{name} is read as numbers, but they may be a spreadsheet's dates. "
            "If so, format them as dates, or put the word date in the column's name."
        )
        yield Finding("dates", "note", names, message)


def _dates(column: Column, tally: Tally) -> Iterator[Finding]:
    name, rule = column.name, column.rule
    zoned = "offsets" in tally.ranges or tally.sample("zones")
    ways = [
        _ORDERS.get(rule.order or "") if tally["dmy"] + tally["mdy"] + tally["ymd"] else None,
        tally["short year"] and f"two-digit years as {rule.first_year} to {rule.first_year + 99}",
        zoned and "times as their own zone's clock shows them",
        rule.months and "numbers such as 2015.12 as a year and a month",
        tally["serial"] and "plain numbers as a spreadsheet's serial dates or as yyyymmdd",
    ]
    if any(ways):
        message = f"{name} is read as dates: {listed(filter(None, ways))}."
        yield Finding("dates", "note", [name], message)


def _levels(name: str, tally: Tally, spellings: dict[str, str]) -> Iterator[Finding]:
    merged = [(old, new) for old, new in spellings.items() if new in tally.levels]
    if merged:
        message = f"{name}: spellings that differ only in case or spacing are one level."
        yield Finding("levels", "note", [name], message, f"Such as {quoted(merged[0])}.")
    plainer = ((level.rstrip(".。").translate(_TYPED), level) for level in tally.levels)
    if pair := next((p for p in plainer if p[0] != p[1] and p[0] in tally.levels), None):
        message = (
            f"{name} has levels that differ only in punctuation. "
            "Correct the file if they mean the same."
        )
        yield Finding("levels", "note", [name], message, f"Such as {quoted(pair)}.")
    if are_choices(tally):
        message = f"{name} is read as a category, because its commas seem to list several answers."
        yield Finding(
            "levels",
            "note",
            [name],
            message,
            f"Such as {quoted(tally.sample('bare commas') or tally.sample('words'))}.",
        )
    elif tally.units[""] > tally["words"] > 0 and not tally["padded"] + tally["long"]:
        message = (
            f"{name} is read as a category, because it has words among its numbers. "
            "List them in data.missing if they mean no value."
        )
        yield Finding(
            "levels", "note", [name], message, f"Such as {quoted(tally.sample('words'))}."
        )


def column_findings(
    columns: list[Column], tally: Tally, spellings: dict[str, str], is_target: bool
) -> Iterator[Finding]:
    """For the typed `columns` that one column of the file gives."""
    first = columns[0]
    if first.kind == "number" and not first.identifier:
        yield from _units(first.source, columns, tally)
        yield from _remarks(first, tally, is_target)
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
    marked = {}
    for name, cells in lost.items():
        common = [cell for cell, _ in cells.most_common()]
        if odd := [cell for cell in common if key(cell) not in MARKERS or "inf" in key(cell)]:
            message = (
                f"{name}: {counted(counts[name], 'unreadable cell')} taken as missing. "
                "Correct them, or list them in data.missing."
            )
            quote = f"Such as {quoted(dict.fromkeys(odd + common))}."
            yield Finding("unreadable", "warning", [name], message, quote)
        elif common:
            marked[name] = common[:2]
    if marked:
        columns = listed((f"{name} ({counts[name]:,})" for name in marked), 10)
        message = f"Markers of no value count as missing in {columns}."
        quote = f"Such as {quoted(dict.fromkeys(chain(*marked.values())), 6)}."
        yield Finding("missing-marker", "note", list(marked), message, quote)
