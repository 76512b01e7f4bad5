"""Smooth terms as columns of a design, with the prior variance of each column."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from .basis import Bases, MarginalBasis, Singles


@dataclass(frozen=True, eq=False)
class Smooth:
    """Column j is the product of function `picks[b, j]` of each of the `bases`.

    Its prior variance is `components @ profiles[:, j]`. Each variance component is learned, and
    its profile spreads it over the columns in one of the `kinds`, such as a line or a wiggle.
    A term with none has a flat prior, as the intercept does.
    """

    bases: Bases
    picks: Ints
    kinds: list[str]
    profiles: Floats
    components: Floats

    @property
    def width(self) -> int:
        return int(self.picks.shape[1])

    @property
    def functions(self) -> list[Floats]:
        """For each basis, (width, places)."""
        return [basis.functions[at] for basis, at in zip(self.bases, self.picks, strict=True)]

    def only(self, columns: slice | Bools) -> "Smooth":
        return replace(self, picks=self.picks[:, columns], profiles=self.profiles[:, columns])


def curve(basis: MarginalBasis, variance: float) -> Smooth:
    """With each variance component at `variance`, to start from."""
    picks = np.arange(len(basis.functions))
    if basis.fixed:
        return Smooth((basis,), picks[None], [], np.empty((0, len(picks))), np.empty(0))
    spectrum = np.pad(basis.spectrum, (0, len(basis.parametric)))
    profiles = {"wiggle": spectrum / 2} if "line" in basis.parametric else {"levels": spectrum}
    for place, kind in enumerate(basis.parametric, len(basis.spectrum)):
        profiles[kind] = 1.0 * (picks == place)
    kinds, stacked = list(profiles), np.array(list(profiles.values()))
    return Smooth((basis,), picks[None], kinds, stacked, np.full(len(kinds), variance))


def pair(bases: Bases, most: int, variance: float) -> Smooth:
    """A tensor product, of which the `most` broadest columns are kept."""
    products = np.outer(bases[0].spectrum, bases[1].spectrum)
    order = np.argsort(-products.ravel(), kind="stable")[:most]
    picks = np.array(np.unravel_index(order, products.shape))
    return Smooth(bases, picks, ["pair"], products.ravel()[None, order], np.array([variance]))


def placed(terms: list[Smooth]) -> list[tuple[Smooth, slice]]:
    """Each term with its columns in the design. Column 0 is the intercept."""
    ends = np.cumsum([1, *(term.width for term in terms)]).tolist()
    return list(zip(terms, map(slice, ends, ends[1:]), strict=True))


def design(terms: list[Smooth], rows: slice, root_weight: Floats) -> Singles:
    """(columns, rows), each row times its root weight. Single precision halves time and memory."""
    scale = root_weight.astype(np.float32)
    out = np.empty((1 + sum(term.width for term in terms), len(scale)), np.float32)
    out[0] = scale
    for term, where in placed(terms):
        np.multiply(term.bases[0].columns[term.picks[0], rows], scale, out=out[where])
        if term.bases[1:]:
            out[where] *= term.bases[1].columns[term.picks[1], rows]
    return out
