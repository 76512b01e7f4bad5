"""The index of features: all that is known of each column, in one place."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..core.findings import Finding
from ..core.text import are_years, counted, listed
from ..linear.coefficients import Coefficient
from ..model.features import CALENDAR, Category, Feature
from ..reading.receipt import ReceiptColumn
from ..study import Study
from .formats import cell

# A finding about more columns than this is named on each, and told once, among the findings.
MOST_SHARED = 3
# Of the products and powers that a feature is in. The full table has them all.
MOST_PRODUCTS = 12
# The features that are a place in a date's cycle, and have none of its range.
CALENDAR_PARTS = (*CALENDAR, "time of day", "day of year")
ROLE_REMARKS = {
    "target": "It is the target.",
    "weight": "It gives each row's weight, and is not a feature.",
    "exposure": "It is the exposure, and is not a feature.",
    "identifier": "It names the rows, and is not a feature.",
    "left out": "It is left out of the models.",
}
GLOSSES = {
    "collinear": "nearly repeats another column",
    "redundant": "follows from other columns, wholly or in part",
    "unstable-sign": "has a coefficient whose sign could go either way",
    "lasso-drops": "lasso drops a term of it",
    "missing": "has gaps",
    "rare-levels": "its rare levels share the coefficient (other)",
}


@dataclass(frozen=True)
class IndexEntry:
    name: str
    # Its id in the page.
    anchor: str
    # Type, unit, gaps and distribution.
    about: str
    # What else the models make of it.
    remarks: list[str]
    reference: str
    # With each one's label.
    coefficients: list[tuple[str, Coefficient]]
    # The finding's place among all, its kind, and what to say of it here.
    findings: list[tuple[int, str, str]]


def role(study: Study, column: ReceiptColumn) -> str:
    target = study.target
    roles = {target.name: "target", target.weights: "weight", target.exposure: "exposure"}
    used = column.name in study.feature_columns
    return roles.get(
        column.name, "feature" if used else "identifier" if column.identifier else "left out"
    )


def figures(study: Study, column: ReceiptColumn) -> list[str]:
    """Of a number or a date: mean, s.d., lowest, quartiles and highest."""
    if not (profile := study.eda.numbers.get(column.name)):
        return []
    moments = profile.moments
    places = [moments.mean, moments.low, *profile.quartiles, moments.high]
    if column.kind == "date":
        mean, *others = map(str, np.array(places).astype("datetime64[s]").astype("datetime64[D]"))
        return [mean, "-", *others]
    commas = not are_years(moments.low, moments.high)
    mean, *others = (cell(place, commas=commas) for place in places)
    return [mean, cell(moments.std), *others]


def levels(study: Study, column: str, most: int = 3) -> str:
    if not (profile := study.eda.categories.get(column)):
        return ""
    commonest = ", ".join(f"{level} ({rows:,})" for level, rows in profile.commonest[:most])
    return counted(profile.levels, "level") + f"; commonest: {commonest}" * bool(commonest)


def _about(study: Study, column: ReceiptColumn) -> str:
    said = [column.kind.capitalize() + f", in {column.unit}" * bool(column.unit)]
    said += [f"Derived as {column.expression}"] * bool(column.expression)
    if found := figures(study, column):
        said.append(f"From {found[2]} to {found[6]}, median {found[4]}")
    said += filter(None, [levels(study, column.name)])
    said += [f"Missing in {counted(column.missing, 'row')}"] * (column.missing > 0)
    return ". ".join(said) + "."


def _findings(findings: list[Finding]) -> dict[str, list[tuple[int, str, str]]]:
    by_column = defaultdict(list)
    for place, found in enumerate(findings):
        told = found.text if len(found.columns) <= MOST_SHARED else GLOSSES.get(found.kind, "")
        for column in found.columns:
            by_column[column].append((place, found.kind, told))
    return by_column


def _remarks(study: Study, feature: Feature, redundant: list[str]) -> list[str]:
    name, said = feature.name, []
    terms = [term for term in study.effects if name in (m.feature for m in term.margins)]
    if study.effects and not terms:
        said.append("Curves makes no use of it.")
    if partners := [m.feature for term in terms for m in term.margins if m.feature != name]:
        said.append(f"Curves pairs it with {listed(partners)}.")
    for driver in study.errors.drivers:
        if name in (tied := [driver.feature, *driver.along]) and driver.along:
            others = listed(other for other in tied if other != name)
            said.append(f"It moves with {others}: read their effects together.")
    if feature.column in study.fixed_effects:
        said.append("Each level has its own intercept (features.fixed_effects).")
    if redundant:
        said.append(f"No coefficient for {listed(redundant, 3)}: other terms give it exactly.")
    return said


def entries(study: Study) -> list[IndexEntry]:
    """The features, most important first, and then the other columns."""
    columns = {column.name: column for column in study.ingest.receipt.columns}
    findings, lines = _findings(study.findings), {c.term: c for c in study.refit.coefficients[1:]}
    terms = defaultdict(list)
    for term, behind in study.refit.terms.items():
        for name in behind:
            terms[name].append(term)
    leading = [term.margins[0].feature for term in study.effects if not term.margins[1:]]
    leading += [driver.feature for driver in study.errors.drivers if not study.no_signal]

    clock = series.clock.columns if (series := study.split.preprocessor.series) else []

    found: list[IndexEntry] = []
    for name in dict.fromkeys([*leading, *study.features]):
        feature = study.features[name]
        fitted = [lines[term] for term in terms[name] if term in lines]
        alone = [line for line in fitted if len(study.refit.terms[line.term]) == 1]
        products = [line for line in fitted if len(study.refit.terms[line.term]) > 1]
        labelled = [(line.term.removeprefix(f"{name}="), line) for line in alone]
        labelled += [(line.term, line) for line in products[:MOST_PRODUCTS]]
        redundant = [term for term in terms[name] if study.refit.coefficients and term not in lines]
        column = columns.get(feature.column)
        about = _about(study, column) if column else ""
        if feature.part in CALENDAR_PARTS:
            read = clock if feature.column in clock else [feature.column]
            about = f"The {feature.part}, from {listed(read)}."
        found.append(
            IndexEntry(
                name,
                f"feature-{len(found)}",
                about,
                _remarks(study, feature, redundant),
                alone[0].reference if alone and isinstance(feature, Category) else "",
                [("per unit" if line.term == name else label, line) for label, line in labelled],
                findings[feature.column],
            )
        )
    for name, column in columns.items():
        if (part := role(study, column)) != "feature":
            anchor, remark = f"feature-{len(found)}", ROLE_REMARKS[part]
            found.append(
                IndexEntry(name, anchor, _about(study, column), [remark], "", [], findings[name])
            )
    return found
