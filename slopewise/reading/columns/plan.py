"""From what each column holds to the rules for reading it."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from ...core.names import unused
from ...core.params import DataParams
from ...core.parts import FOLD, ROW
from ...core.schema import Column, Rule
from ...core.text import listed
from ...model.clock import offsets_of
from ..files.source import Source
from .conventions import Conventions, conventions, first_year
from .dates import AMERICAN, ZONES
from .identifiers import names_rows, numbers_rows, text_names_rows
from .kinds import kind_of, months_in
from .levels import is_prose, spellings
from .notes import quoted
from .quantities import quantities_of
from .scales import Quantity, flags_among
from .tally import Tally


@dataclass
class ReadingPlan:
    # By the file's column: the typed columns that it gives, and the levels to respell.
    columns: dict[str, list[Column]] = field(default_factory=dict)
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    # What only the user can settle, unless later rows do.
    problems: list[str] = field(default_factory=list)

    def as_text(self, name: str) -> bool:
        return any(column.kind in ("category", "text") for column in self.columns.get(name, ()))


def _target_problem(name: str, tally: Tally, units: list[Quantity]) -> str | None:
    numbers = sum(unit.count for unit in units)
    choose = "Choose a column of numbers."
    if tally["dates"] > numbers:
        return f"holds dates, such as {quoted(tally.sample('dates'), 1)}. {choose}"
    if tally["filled"] == tally["markers"]:
        return f"has no values. {choose}"
    if 2 * numbers < tally["filled"] - tally["markers"] and kind_of("", tally, units) != "number":
        words = tally.sample("words") or [f"… {unit}" for unit in tally.units if unit]
        return f"holds text, such as {quoted(words)}. {choose}"
    if len(units) > 1:
        found = listed(f"{unit.shown or 'no unit'} ({unit.count:,})" for unit in units)
        return f"mixes units: {found}. Convert it to one unit in the file."
    low, high = tally.span("numbers")
    if low == high and numbers > 1 and not units[0].rule.multiplier:
        return f"is constant: every row has {low:g}. Choose a column that varies."
    return None


def _numbers(
    plan: ReadingPlan, name: str, tally: Tally, units: list[Quantity], usual: Conventions
) -> list[Column]:
    decimal = usual.decimal(tally)
    if decimal is None:
        plan.problems.append(
            f"Column {name!r}: the mark in {quoted(tally.sample(',?') or tally.sample('.?'), 1)} "
            'may separate thousands or decimals. Set data.decimal to the decimal mark, "." or ",".'
        )
    rule = partial(
        replace,
        decimal=decimal or ".",
        thousands=tally["whole"] == tally["numbers"] and tally.span("numbers")[1] >= 1000,
        bounds=bool(tally["bounded"]),
        flags=bool(tally["marked"] or flags_among(tally)),
        small_percents=0 < tally.sizes("%")[0] < 1,
    )
    return [
        Column(
            f"{name} ({unit.shown})" if units[1:] and unit.shown else name,
            "number",
            name,
            unit.shown,
            rule=rule(unit.rule),
        )
        for unit in units or [Quantity("", [""], 0, Rule())]
    ]


def _date(plan: ReadingPlan, name: str, tally: Tally, usual: Conventions) -> Column:
    order = usual.order(tally)
    if order is None and tally["dmy only"] and tally["mdy only"]:
        both = quoted([tally.sample("dmy only")[0], tally.sample("mdy only")[0]])
        plan.problems.append(
            f"Column {name!r} has dates with the day first and with the month first: {both}. "
            "Correct them, or set data.dayfirst to true or false."
        )
    elif order is None and tally["either order"]:
        plan.problems.append(
            f"Column {name!r}: {quoted(tally.sample('either order'), 1)} may have the day or the "
            "month first. Set data.dayfirst to true or false."
        )
    years = {year for under, year in tally.years if under == (order or "dmy")}
    months, spelled = months_in(name, tally), tally.sample("months")
    if months == "unpadded" and "1" in spelled and "10" not in spelled:
        plan.problems.append(
            f"Column {name!r} holds months such as 2015.11, but those like 2015.1 may be January "
            "or October: a spreadsheet or a column of floats drops the zero of 2015.10. Write "
            "them as 2015-01 and 2015-10, or read the column as text."
        )
    zones: Literal["american", "world"] = (
        "american" if AMERICAN.keys() & tally.sample("zones") else "world"
    )
    named = [ZONES[zones][zone] for zone in tally.sample("zones") if zone in ZONES[zones]]
    rule = Rule(
        order=order,
        first_year=first_year(name, years),
        zones=zones,
        offsets=offsets_of([*tally.ranges.get("offsets", ()), *named]),
        months=months,
    )
    return Column(name, "date", name, rule=rule)


def _text(plan: ReadingPlan, name: str, tally: Tally) -> Column:
    if is_prose(tally):
        return Column(name, "text", name)
    if changed := spellings(tally.levels):
        plan.spellings[name] = changed
    return Column(name, "category", name)


def _with_identifier(column: Column, tally: Tally, rows: int) -> Column:
    if column.kind != "date" and numbers_rows(column.source, tally, rows):
        return replace(column, identifier=True)
    if column.kind in ("category", "text"):
        prose = column.kind == "text"
        return replace(column, identifier=text_names_rows(column.source, tally, prose))
    return replace(column, identifier=column.kind == "number" and names_rows(column.source, tally))


def make_plan(
    source: Source,
    target: str | None,
    tallies: dict[str, Tally],
    data: DataParams,
    outcomes: tuple[str, str] | None,
) -> ReadingPlan:
    """`target` is None where none of these columns is the target."""
    # A separator at the end of each line leaves a column with no name and no values.
    unnamed = source.unnamed - {target}
    tallies = {name: t for name, t in tallies.items() if t["filled"] or name not in unnamed}
    units = {name: quantities_of(name, tally, name == target) for name, tally in tallies.items()}
    kinds = {name: kind_of(name, tally, units[name]) for name, tally in tallies.items()}
    if target is not None:
        kinds[target] = "number"
    numbers, dates = ([t for n, t in tallies.items() if kinds[n] == k] for k in ("number", "date"))
    usual = conventions(numbers, dates, data, source.separator)

    rows = max((tally["rows"] for tally in tallies.values()), default=0)
    plan, taken = ReadingPlan(), {ROW, FOLD, *tallies}
    if target is not None and (problem := _target_problem(target, tallies[target], units[target])):
        plan.problems.append(f"data.target: {target!r} {problem}")
    for name, tally in tallies.items():
        if name == target and outcomes:
            columns = [Column(name, "number", name, rule=Rule(outcomes=outcomes))]
        elif kinds[name] == "number":
            columns = _numbers(plan, name, tally, units[name], usual)
        elif kinds[name] == "date":
            columns = [_date(plan, name, tally, usual)]
        else:
            columns = [_text(plan, name, tally)]
        columns = [replace(c, rule=replace(c.rule, normalised=True)) for c in columns]
        # A table's only feature stays, whatever it looks like.
        if name != target and len(tallies) > 2:
            columns = [_with_identifier(c, tally, rows) for c in columns]
        for index, column in enumerate(columns):
            if column.name != name or name in (ROW, FOLD):
                columns[index] = replace(column, name=unused(column.name, taken))
                taken.add(columns[index].name)
        plan.columns[name] = columns
    return plan
