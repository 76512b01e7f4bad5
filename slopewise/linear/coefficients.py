"""A straight-line model's table of coefficients."""

from typing import NamedTuple

from ..core.arrays import Floats
from ..dataset import Dataset
from ..model.design import Design
from ..model.features import Number


class Coefficient(NamedTuple):
    """In original units. NaN is undefined."""

    term: str
    estimate: float
    std_error: float
    robust_std_error: float
    t: float
    p: float
    ci_low: float
    ci_high: float
    standardized: float
    vif: float
    rows: int
    # The level that this one is measured against.
    reference: str


def rows_behind(data: Dataset, kept: list[int], nonzero: Floats) -> list[int]:
    """For each kept column of [1 | X]: the rows where an indicator is on, or a number is known."""
    support = [data.rows]
    known = {f.name: data.rows - f.missing for f in data.features if isinstance(f, Number)}
    for column, count in zip(kept[1:], nonzero[1:], strict=True):
        bases = data.design.bases_of(column - 1)
        numeric = all(basis.kind == "value" for basis in bases)
        support.append(min(known[basis.feature] for basis in bases) if numeric else int(count))
    return support


def references(design: Design, kept: list[int]) -> list[str]:
    """For each kept column of [1 | X]: the reference level of each category in it."""
    levels = ([b.labels[0] for b in design.bases_of(column - 1) if b.labels] for column in kept[1:])
    return ["", *map(":".join, levels)]


def quotable(design: Design) -> list[str]:
    """The terms whose coefficient is their feature's whole effect."""
    entangled = {basis for term in design.terms if term[1:] for basis in term}
    return [
        name
        for term, start, end in zip(design.terms, design.offsets, design.offsets[1:], strict=False)
        if term[0] not in entangled and design.bases[term[0]].kind != "gap"
        for name in design.columns[start:end]
    ]
