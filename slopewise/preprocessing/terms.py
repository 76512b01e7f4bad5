"""Lay out the linear models' design: dummies, indicators, powers and interactions."""

import itertools
import math

from ..core.errors import UserError
from ..core.findings import Finding
from ..core.params import FeatureParams
from ..core.schema import Schema
from ..core.text import counted, listed
from ..model.design import Basis, Design
from ..model.features import Category, Feature, Number, is_fixed_effect
from .dummies import dummies, pooling_findings, reference_codes
from .target_checks import LARGEST

# The factors' memory grows with the square of this, and the sweep's time with the cube.
MOST_TERMS = 2500


def _bases(features: list[Feature], params: FeatureParams) -> tuple[list[Basis], list[Finding]]:
    """Fixed effects come first, so that a column which they absorb is the one left out."""
    bases, pools, references = [], [], reference_codes(features, params.reference)
    for feature in sorted(features, key=lambda f: not is_fixed_effect(f)):
        if isinstance(feature, Category):
            basis, pool = dummies(feature, references.get(feature.name))
            bases.append(basis)
            pools += [(feature, pool)] if pool else []
            continue
        if feature.low < feature.high:
            bases.append(Basis(feature.name, "value", [feature.mean], [], []))
        if feature.missing:
            bases.append(Basis(feature.name, "gap", [0.0], [], []))
    return bases, pooling_findings(pools)


def _interactions(bases: list[Basis], schema: Schema, params: FeatureParams) -> list[list[int]]:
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


def _refuse_fixed_effects(fixed: list[Category]) -> None:
    for feature in fixed:
        if max(feature.counts) == 1:
            raise UserError(
                f"features.fixed_effects: every row has its own value of {feature.column!r}, so "
                "their intercepts would fit the target exactly. Name a column whose values repeat."
            )
    levels = listed(f"{feature.column!r} has {len(feature.levels):,} levels" for feature in fixed)
    _refuse_width(
        sum(len(feature.levels) - 1 for feature in fixed),
        f"features.fixed_effects: {levels}, whose intercepts need",
        "Use a coarser column or fewer of its levels, or subtract each level's means beforehand",
    )


def _refuse_degree(numbers: int, degree: int) -> None:
    """Counts the terms without making them."""
    cause = f"features.degree: {degree} on {counted(numbers, 'numeric column')} makes"
    fix = "Lower the degree, or list columns in features.drop"
    _refuse_width(math.comb(numbers + degree, degree) - 1, cause, fix)


def lay_out(
    features: list[Feature], schema: Schema, params: FeatureParams
) -> tuple[Design, list[Finding]]:
    """The design's `means` are left for the factors to give."""
    if not features:
        raise UserError(
            "No column is left to predict from: each is dropped, constant, free text or an "
            "identifier. See features.drop and features.keep."
        )
    refuse_columns(len({feature.column for feature in features}))
    _refuse_fixed_effects([f for f in features if isinstance(f, Category) and f.fixed_effect])
    _refuse_extremes(features, params.degree)
    bases, findings = _bases(features, params)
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
