"""Which columns a model may use."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import FeatureParams, Params
from ..core.schema import Column, Schema
from ..core.text import key
from ..model.series import Series
from ..model.target import Target
from .derived import flattering_where, left_out_note, set_aside


class UsableColumns(NamedTuple):
    numbers: list[str]
    categories: list[str]
    dates: list[str]
    # Among the categories.
    fixed_effects: list[str]
    findings: list[Finding]


def _named(schema: Schema, names: Iterable[str], setting: str) -> set[str]:
    found = {column.name for name in names for column in schema.find(name, setting)}
    if schema.target in found:
        raise UserError(f"{setting} names the target, {schema.target!r}. Take it out of there.")
    return found


def undropped(series: Series | None, schema: Schema, features: FeatureParams) -> Series | None:
    """Without the columns of features.drop. With no clock left, the models see no series."""
    drop = _named(schema, features.drop, "features.drop")
    if not series or series.clock.columns[0] in drop:
        return None
    return series.only({column.name for column in schema.columns} - drop)


def _reason(column: Column, groups: set[str]) -> str | None:
    if column.name in groups:
        return "group"
    return "identifier" if column.identifier else "free-text" if column.kind == "text" else None


_WHY = {
    "group": "it is split.group, so held-out rows never share its values with training rows",
    "identifier": "row numbers and IDs name a row and say nothing about a new one",
    "free-text": "free text has too few repeats to learn from",
}


def _unknown_intercepts(name: str) -> Finding:
    message = (
        f"{name} is both split.group and a fixed effect, so every score is for a level whose "
        "intercept is unknown, and says little of the effects within levels. If you only want "
        f"clustered errors, set features.cluster: {name} in place of split.group. To predict new "
        "levels, take it out of features.fixed_effects."
    )
    return Finding("new-levels", "serious", [name], message)


def _with_derived(
    choice: UsableColumns, schema: Schema, target: Target, keep: set[str]
) -> UsableColumns:
    kinds = choice.numbers, choice.categories, choice.dates
    aside = set_aside(schema, target, [*chain(*kinds)], choice.numbers, keep)
    gone = {name for finding in aside for name in finding.columns}
    numbers, categories, dates = ([name for name in each if name not in gone] for each in kinds)
    findings = choice.findings + aside + flattering_where(schema, keep)
    return choice._replace(numbers=numbers, categories=categories, dates=dates, findings=findings)


def with_codes(params: Params, schema: Schema, names: Iterable[str]) -> Params:
    """With these columns in features.categorical, unless that would overrule another setting."""

    def meant(given: Iterable[object]) -> set[str]:
        keys = {key(name) for name in given if isinstance(name, str)}
        return {column.name for column in schema.columns if key(column.name) in keys}

    data, split = params.data, params.split
    roles = meant([schema.target, data.weights, data.exposure, split.group, split.time])
    free = meant(names) - schema.with_sources(roles)
    codes = [
        c.name for c in schema.columns if c.name in free and c.kind == "number" and not c.identifier
    ]
    features = replace(params.features, categorical=(*params.features.categorical, *codes))
    return replace(params, features=features)


def choose(
    schema: Schema,
    target: Target,
    features: FeatureParams,
    group: str | None,
    series: Series | None = None,
) -> UsableColumns:
    drop = _named(schema, features.drop, "features.drop")
    codes = _named(schema, features.categorical, "features.categorical")
    keep = codes | _named(schema, features.keep, "features.keep")
    fixed = _named(schema, features.fixed_effects, "features.fixed_effects")
    if barred := sorted(fixed & {*drop, *target.columns}):
        raise UserError(
            f"features.fixed_effects: {barred[0]!r} is in features.drop, or is the weights or the "
            "exposure, so it is no feature. Take it out of one of them."
        )
    groups = _named(schema, [group] if group else [], "split.group")
    if series:
        # A period's label is read as a time alone, and a series' number as a name.
        drop |= {name for role, name in series.clock.roles.items() if role == "period"}
        codes |= {name for name in series.keys if schema[name].kind != "date"}
        keep |= set(series.columns)
    choice = UsableColumns([], [], [], sorted(fixed), [])
    left_out: dict[str, list[str]] = {}
    for column in schema.columns:
        if column.name in fixed:
            choice.categories.append(column.name)
        elif column.name in target.columns or column.name in drop:
            continue
        elif column.name not in keep and (reason := _reason(column, groups)):
            left_out.setdefault(reason, []).append(column.name)
        elif column.kind == "date":
            if column.name in codes:
                raise UserError(f"features.categorical: {column.name!r} holds dates, not codes.")
            choice.dates.append(column.name)
        elif column.kind == "number" and column.name not in codes:
            choice.numbers.append(column.name)
        else:
            choice.categories.append(column.name)
    for reason, names in left_out.items():
        choice.findings.extend(left_out_note(reason, names, _WHY[reason]))
    choice.findings.extend(map(_unknown_intercepts, sorted(fixed & groups)))
    return (
        _with_derived(choice, schema, target, keep | fixed)
        if schema.derived or schema.where
        else choice
    )
