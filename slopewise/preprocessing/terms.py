"""Lay out the linear models' design: dummies, indicators, powers and interactions."""

import itertools
import math

import numpy as np

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import Features
from ..core.schema import Schema
from ..core.statistics import commonest
from ..core.text import counted, listed
from ..model.design import Basis, Design
from ..model.features import MISSING, Category, Feature, Number, distinct, public_level
from .target import LARGEST

# The factors' memory grows with the square of this, and the sweep's time with the cube.
MOST_TERMS = 2500
# Of one category. Rarer levels share one dummy.
MOST_DUMMIES = 100
OTHER = "(other)"


def _dummies(feature: Category) -> tuple[Basis, int]:
    """The basis, and how many levels it pools."""
    counts = np.array(feature.counts)
    common = commonest(counts, MOST_DUMMIES)
    fewest = min(max(math.ceil(counts.sum() / 100), 2), 10, counts.max())
    own = np.zeros(len(counts), bool)
    own[common] = counts[common] >= fewest
    own[-1] |= feature.levels[-1] == MISSING
    # A pool of one level would only hide its name.
    own |= np.sum(~own) == 1
    labels = [public_level(feature, code) for code in np.flatnonzero(own).tolist()]
    slots = np.where(own, np.cumsum(own) - 1, len(labels))
    labels = distinct(labels + ([] if own.all() else [OTHER]))
    shares = np.bincount(slots, counts) / counts.sum()
    basis = Basis(feature.name, "levels", shares[1:].tolist(), labels, [*(slots - 1).tolist(), -2])
    return basis, int(np.sum(~own))


def _bases(features: list[Feature]) -> tuple[list[Basis], list[Finding]]:
    bases, pooled = [], {}
    for feature in features:
        if isinstance(feature, Category):
            basis, count = _dummies(feature)
            bases.append(basis)
            pooled.update({feature.column: count} if count else {})
            continue
        if feature.low < feature.high:
            bases.append(Basis(feature.name, "value", [feature.mean], [], []))
        if feature.missing:
            bases.append(Basis(feature.name, "gap", [0.0], [], []))
    message = (
        f"The linear models pool rare levels as (other): "
        f"{listed(f'{count:,} in {name}' for name, count in pooled.items())}."
    )
    return bases, [Finding("rare-levels", "note", list(pooled), message)] if pooled else []


def _interactions(bases: list[Basis], schema: Schema, params: Features) -> list[list[int]]:
    first = {basis.feature: index for index, basis in reversed(list(enumerate(bases)))}

    def named(name: str) -> list[int]:
        columns = schema.find(name, "features.interactions")
        if found := [first[column.name] for column in columns if column.name in first]:
            return found
        raise UserError(
            f"features.interactions: {name!r} is not a feature, being the target, dropped, "
            "constant or left out. Remove the pair, or see features.drop and features.keep."
        )

    pairs = [[a, b] for x, y in params.interactions for a in named(x) for b in named(y)]
    for a, b in pairs:
        if a == b and bases[a].kind != "value":
            raise UserError(f"features.interactions pairs {bases[a].feature!r} with itself.")
    return pairs


def _refuse_extremes(features: list[Feature], power: int) -> None:
    for feature in features:
        if isinstance(feature, Number):
            value = max(feature.low, feature.high, key=abs)
            if abs(value) > min(LARGEST, LARGEST ** (2 / power)):
                raise UserError(
                    f"{feature.name!r} holds {value:g}, too large to compute with. If it means "
                    "'no value', list it in data.missing; if not, rescale or drop the column, "
                    "or lower features.degree."
                )


def _refuse_width(width: int, cause: str, fix: str) -> None:
    if width > MOST_TERMS:
        raise UserError(f"{cause} {width:,} terms; the limit is {MOST_TERMS:,}. {fix}.")


def refuse_columns(count: int) -> None:
    """For `count` columns that vary. It needs no design, so it can come before any slow work."""
    excess = counted(count - MOST_TERMS, "column")
    fix = f"Remove {excess} from the file, or list them in features.drop"
    _refuse_width(count, "The table's columns alone make", fix)


def _refuse_degree(numbers: int, degree: int) -> None:
    """Counts the terms without making them."""
    cause = f"features.degree: {degree} on {counted(numbers, 'numeric column')} makes"
    fix = "Lower the degree, or list columns in features.drop"
    _refuse_width(math.comb(numbers + degree, degree) - 1, cause, fix)


def lay_out(
    features: list[Feature], schema: Schema, params: Features
) -> tuple[Design, list[Finding]]:
    """The design's `means` are left for the factors to give."""
    if not features:
        raise UserError(
            "No column is left to predict from: each is dropped, constant, free text or an "
            "identifier. See features.drop and features.keep."
        )
    refuse_columns(len({feature.column for feature in features}))
    _refuse_extremes(features, params.degree)
    bases, findings = _bases(features)
    numbers = [index for index, basis in enumerate(bases) if basis.kind == "value"]
    _refuse_degree(len(numbers), params.degree)
    terms = [[index] for index in range(len(bases))]
    for degree in range(2, params.degree + 1):
        terms += map(list, itertools.combinations_with_replacement(numbers, degree))
    for pair in _interactions(bases, schema, params):
        terms += [] if pair in terms or pair[::-1] in terms else [pair]
    design = Design(bases, terms, [])
    fixes = ["List columns of many levels in features.drop"]
    fixes += ["lower features.degree"] * (params.degree > 1)
    fixes += ["remove features.interactions"] * bool(params.interactions)
    _refuse_width(design.width, "With its dummies, the design has", ", or ".join(fixes))
    return design, findings
