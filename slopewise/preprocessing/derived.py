"""What data.derive and data.where mean for the choice of features."""

from collections.abc import Collection, Iterator

from ..core.errors import UserError
from ..core.findings import Finding, Severity
from ..core.schema import Schema
from ..core.text import listed
from ..model.target import Target


def _own(schema: Schema, name: str) -> set[str]:
    """The file's columns that `name` is, or is derived from."""
    return schema.with_sources([name]) & {column.name for column in schema.own_columns}


def _outcome(schema: Schema, keep: Collection[str]) -> set[str]:
    """The target, and the columns behind it that are not declared to be known before it."""
    known = schema.with_sources(set(keep) & schema.with_sources([schema.target]))
    return schema.with_sources([schema.target]) - known


def _refuse_leak(schema: Schema, name: str, keep: Collection[str]) -> None:
    why = "so it would give the answer away, and new rows could not have it"
    if schema.target in schema.with_sources([name]):
        raise UserError(
            f"data.derive.{name} is derived from the target, {schema.target!r}, {why}. Remove it; "
            "or, if it only serves a condition, list it in features.drop."
        )
    sources = _own(schema, schema.target)
    if name not in keep and sources <= _own(schema, name) and sources & _outcome(schema, keep):
        raise UserError(
            f"data.derive.{name} is derived from {listed(map(repr, sorted(sources)))}, as the "
            f"target is, {why}. Remove it, or list it in features.drop. If it is known before the "
            "target and tells nothing of it, list it in features.keep."
        )


def left_out_note(
    kind: str, names: list[str], why: str, severity: Severity = "note"
) -> Iterator[Finding]:
    if names:
        message = f"Left out {listed(names)}: {why}. features.keep overrules this."
        yield Finding(kind, severity, names, message)


def set_aside(
    schema: Schema, target: Target, usable: list[str], numbers: list[str], keep: Collection[str]
) -> list[Finding]:
    """The `usable` columns that are no features after all, as the findings' `columns`."""
    if target.exposure and schema.target in schema.with_sources([target.exposure]):
        raise UserError(
            f"data.exposure: {target.exposure!r} is derived from the target, so new rows could "
            "not have it. Name another column."
        )
    left, findings = [name for name in usable if name not in keep], list[Finding]()
    roles = {"the target": target.name, "data.weights": target.weights}
    for role, name in (roles | {"data.exposure": target.exposure}).items():
        sources = schema.with_sources([name] if name else [])
        why = f"{name}, which is {role}, is derived from there"
        # A column that tells how sure a row is, as in 1 / income, often bears on the target too.
        confounds = role == "data.weights"
        why += ". If it bears on the target too, other coefficients take its effect" * confounds
        names = [each for each in left if each in sources]
        findings += left_out_note("source", names, why, "warning" if confounds else "note")
        left = [each for each in left if each not in sources]
    behind, outcome = schema.with_sources([target.name]), _outcome(schema, keep)
    for name in filter(schema.formula_of, (*left, *(n for n in usable if n in keep))):
        if name not in behind:
            _refuse_leak(schema, name, keep)
    tainted = [name for name in left if outcome & schema.with_sources([name])]
    why = f"the target is derived from {listed(sorted(outcome - {target.name}))} too"
    findings += left_out_note("source", tainted, why)
    gone = {name for finding in findings for name in finding.columns}
    for formula in schema.derived:
        used = formula.rescales and formula.name in numbers and formula.name not in gone
        if used and (source := formula.inputs[0]) in numbers and source in left:
            why = f"{formula.name} only shifts or rescales it, and takes its place"
            findings += left_out_note("replaced", [source], why)
            left.remove(source)
    return findings


def flattering_where(schema: Schema, keep: Collection[str]) -> list[Finding]:
    outcome = _outcome(schema, keep)
    read = sorted(outcome & schema.with_sources(schema.where.inputs if schema.where else ()))
    if not read:
        return []
    what = "the target" if schema.target in read else f"{listed(read)}, from which the target comes"
    message = (
        f"data.where chooses rows by {what}. New rows cannot be chosen so, as their "
        f"{schema.target} is not known, and so the scores are better than new rows' will be. Move "
        "that condition to split.train_where, which keeps rows out of the fit but scores them."
    )
    return [Finding("target-filter", "serious", read, message)]
