"""What data.derive and data.where did."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ...core.findings import Finding, Severity
from ...core.schema import Schema
from ...core.text import counted, listed, printable
from ...expressions.writing import derive_line, sql_name
from ..blocks import NO_TARGET, Account

# Why a row is left out.
OUTSIDE, UNDECIDED = "outside data.where", "data.where is NULL"
# A larger share of the rows is more than a few odd ones.
MANY_LOST = 0.05
_KINDS = {"number": "numbers", "date": "dates", "category": "a category", "text": "free text"}


def _severity(rows: int, account: Account) -> Severity:
    return "warning" if rows > MANY_LOST * account.used else "note"


def derived_findings(schema: Schema, account: Account, failed: Counter[str]) -> Iterator[Finding]:
    """`failed` counts the rows that have every input and yet no value."""
    for formula in schema.derived:
        columns = [column for column in schema.columns if column.source == formula.name]
        names, text = [column.name for column in columns], printable(formula.expression).strip()
        message = f"{formula.name} is derived, as {_KINDS[columns[0].kind]}: {text}"
        yield Finding("derived", "note", names, message)
        if count := failed[formula.name]:
            message = (
                f"{formula.name} is missing in {counted(count, 'row')} where its expression fails, "
                "or gives nothing or no finite value, although every column that it reads has one."
            )
            yield Finding("derived-missing", _severity(count, account), names, message)
    if count := account.dropped[NO_TARGET]:
        message = f"{counted(count, 'row')} left out: {schema.target} has no finite value there."
        yield Finding("dropped-rows", _severity(count, account), [schema.target], message)


def with_merging_advice(finding: Finding, schema: Schema) -> Finding:
    """For a column of several units: the line that makes it one, unless that has been done."""
    if finding.kind != "mixed-units":
        return finding
    if any(set(finding.columns) <= set(formula.inputs) for formula in schema.derived):
        return replace(finding, severity="note")
    first, *others = map(sql_name, finding.columns)
    name = schema[finding.columns[0]].source
    merged = f"coalesce({', '.join([first, *(f'1 * {other}' for other in others)])})"
    advice = (
        f"If they measure the same thing, {derive_line({f'{name}_all': merged}, schema)} with the "
        f"conversion factor in place of 1, and list {name} in features.drop."
    )
    return replace(finding, message=f"{finding.message} {advice}")


def where_findings(schema: Schema, account: Account) -> Iterator[Finding]:
    if schema.where is None:
        return
    columns, text = list(schema.where.inputs), printable(schema.where.expression).strip()
    outside, undecided = account.dropped[OUTSIDE], account.dropped[UNDECIDED]
    if outside:
        message = f"data.where leaves out {counted(outside, 'row')}. The study is about: {text}"
        yield Finding("where", "note", columns, message)
    else:
        message = (
            "data.where is false in no row. If it should be, check its spelling: text is compared "
            "exactly, case included."
        )
        yield Finding("where", "warning", columns, message)
    if undecided:
        gaps = f", as where {listed(columns).replace(' and ', ' or ')} is missing" * bool(columns)
        message = (
            f"data.where is NULL in {counted(undecided, 'row')}{gaps}, and those are left out too. "
            "To keep them, write coalesce(…, true) around the condition."
        )
        yield Finding("where", "warning", columns, message)
