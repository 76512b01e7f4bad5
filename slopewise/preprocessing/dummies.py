"""A category's dummies: which levels have their own, and which is the reference."""

import math
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Bools
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.names import match, nearest
from ..core.statistics import commonest, slots_of
from ..core.text import key, listed
from ..model.design import Basis
from ..model.features import MISSING, Category, Feature, distinct, public_level

# Of one category. Rarer levels share one dummy.
MOST_DUMMIES = 100
# A level needs this many rows for its own; in a small table, a hundredth of them, or two.
DUMMY_ROWS = 10
OTHER = "(other)"
# With this share of the rows in the pool, a column is no longer held fixed by its dummies.
LARGE_POOL = 0.2


def _spellings(level: str) -> set[str]:
    """A level of a column of numbers may be written 2 or 2.0."""
    try:
        return {key(level), f"{float(level):.15g}"}
    except ValueError:
        return {key(level)}


def reference_codes(features: list[Feature], reference: Mapping[str, str]) -> dict[str, int]:
    """By feature name: the level that features.reference asks for."""
    by_name, codes = {feature.name: feature for feature in features}, {}
    for name, level in reference.items():
        feature = by_name[match(name, by_name, "features.reference")]
        if not isinstance(feature, Category):
            raise UserError(
                f"features.reference: {name!r} is used as a number, so it has no levels. If its "
                "numbers are codes, list it in features.categorical."
            )
        spellings = _spellings(level)
        alike = [code for code, other in enumerate(feature.levels) if key(other) in spellings]
        if not alike:
            raise UserError(
                f"features.reference: no training row of {name!r} has the level {level!r}. "
                f"{nearest(level, feature.levels)}"
            )
        codes[feature.name] = feature.levels.index(level) if level in feature.levels else alike[0]
    return codes


def _own(feature: Category, reference: int | None) -> Bools:
    """The levels that are not pooled."""
    counts = np.array(feature.counts)
    common = commonest(counts, MOST_DUMMIES)
    fewest = min(max(math.ceil(counts.sum() / 100), 2), DUMMY_ROWS, counts.max())
    own = np.full(len(counts), feature.fixed_effect)
    own[common] |= counts[common] >= fewest
    own[-1] |= feature.levels[-1] == MISSING
    if reference is not None:
        own[reference] = True
    # A pool of one level would only hide its name.
    own |= np.sum(~own) == 1
    return own


def dummies(feature: Category, reference: int | None) -> tuple[Basis, list[int]]:
    """The basis, and the rows of each level that it pools."""
    counts, own = np.array(feature.counts), _own(feature, reference)
    codes = sorted(np.flatnonzero(own).tolist(), key=lambda code: code != reference)
    slots = slots_of(np.array(codes, int), len(counts))
    labels = distinct([public_level(feature, code) for code in codes] + [OTHER] * (not own.all()))
    shares = np.bincount(slots, counts) / counts.sum()
    basis = Basis(feature.name, "levels", shares[1:].tolist(), labels, [*(slots - 1).tolist(), -2])
    return basis, counts[~own].tolist()


def pooling_findings(pools: list[tuple[Category, list[int]]]) -> list[Finding]:
    """`pools` have the rows of each pooled level."""
    findings, small = [], {}
    for feature, pool in pools:
        # Levels of one row each could not be fixed effects.
        if (share := sum(pool) / sum(feature.counts)) < LARGE_POOL or max(pool) == 1:
            small[feature.column] = f"{len(pool):,} in {feature.column}"
            continue
        message = (
            f"The linear models pool {len(pool):,} of the {len(feature.levels):,} levels of "
            f"{feature.column} as (other), which is {share:.0%} of the rows. So the other "
            "coefficients are not within-level effects: they also carry the differences between "
            f"those levels. To give each its own intercept, list {feature.column} in "
            "features.fixed_effects."
        )
        findings.append(Finding("pooled-levels", "warning", [feature.column], message))
    if small:
        message = f"The linear models pool rare levels as (other): {listed(small.values())}."
        findings.append(Finding("rare-levels", "note", list(small), message))
    return findings
