"""Smooth terms as columns of a design, with the prior variance of each column."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..model.grids import Axis, Effect
from .basis import Bases, BasisColumns, MarginalBasis, PriorKind, Singles

# Next to no penalty, for a linear predictor whose variance is near 1. It keeps the fixed effect of
# a level with no events finite.
FLAT_VARIANCE = 100.0


@dataclass(frozen=True, eq=False)
class Smooth:
    """Column j is the product of function `picks[b, j]` of each of the `bases`.

    Its prior variance is `spectrum[j]` times its variance component, `components[kinds[j]]`.
    """

    bases: Bases
    picks: Ints
    kinds: Ints
    spectrum: Floats
    components: Floats

    @property
    def width(self) -> int:
        return len(self.kinds)

    @property
    def axes(self) -> list[Axis]:
        return [basis.axis for basis in self.bases]

    @property
    def functions(self) -> list[Floats]:
        """For each basis, (width, places)."""
        return [basis.functions[at] for basis, at in zip(self.bases, self.picks, strict=True)]

    def only(self, kept: slice | Bools) -> "Smooth":
        kinds, spectrum = self.kinds[kept], self.spectrum[kept]
        return replace(self, picks=self.picks[:, kept], kinds=kinds, spectrum=spectrum)

    def design(self, columns: BasisColumns) -> Singles:
        """(width, rows), from each basis at those rows."""
        first, *second = (columns[b][at] for b, at in zip(self.bases, self.picks, strict=True))
        return np.asarray(first * second[0] if second else first)

    def effect(self, coef: Floats) -> Effect:
        first, *second = self.functions
        return Effect(self.axes, (first.T * coef) @ second[0] if second else coef @ first)

    def moments(self, grid: Floats) -> Floats:
        """The transpose of `effect`: X'r, from the sums of r at each place."""
        first, *second = self.functions
        return np.asarray(np.sum(first @ grid * second[0], axis=1) if second else first @ grid)


def curve(basis: MarginalBasis, variance: float) -> Smooth:
    """With its variance components near `variance`, to start from."""
    picks = np.arange(len(basis.kinds))
    spectrum = np.append(basis.spectrum, np.ones(len(picks) - len(basis.spectrum)))
    components = np.full(len(PriorKind), variance)
    # A curve is taken to be straighter than it is bent, until the rows say otherwise.
    components[PriorKind.WIGGLE] /= 2
    return Smooth((basis,), picks[None], basis.kinds, spectrum, components)


def pair(bases: Bases, most: int, variance: float) -> Smooth:
    """A tensor product, of which the `most` broadest columns are kept."""
    products = np.outer(bases[0].spectrum, bases[1].spectrum)
    order = np.argsort(-products.ravel(), kind="stable")[:most]
    picks = np.array(np.unravel_index(order, products.shape))
    kinds, components = np.full(len(order), PriorKind.PAIR), np.full(len(PriorKind), variance)
    return Smooth(bases, picks, kinds, products.ravel()[order], components)


def prior_variances(terms: list[Smooth]) -> Floats:
    """Of each column of the design."""
    columns = (term.components[term.kinds] * term.spectrum + 1e-30 for term in terms)
    return np.concatenate([[FLAT_VARIANCE], *columns])


def placed(terms: list[Smooth]) -> list[tuple[Smooth, slice]]:
    """Each term with its columns in the design. Column 0 is the intercept."""
    ends = np.cumsum([1, *(term.width for term in terms)]).tolist()
    return list(zip(terms, map(slice, ends, ends[1:]), strict=True))
