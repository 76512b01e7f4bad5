"""Smooth terms as columns of a design, with the prior variance of each column."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints
from .basis import MarginalBasis, Singles

# A pair with fewer could not follow its features beyond their trends.
FEWEST_COLUMNS = 12


@dataclass(frozen=True, eq=False)
class Smooth:
    """Column j is the product of function `picks[b, j]` of each of the `bases`.

    Its prior variance is `components @ profiles[:, j]`. Each variance component is learned, and
    its profile spreads it over the columns in one of the `kinds`, such as a line or a wiggle.
    """

    bases: tuple[MarginalBasis, ...]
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

    def only(self, columns: Ints) -> "Smooth":
        return replace(self, picks=self.picks[:, columns], profiles=self.profiles[:, columns])


def curve(basis: MarginalBasis, variance: float, pool: str) -> Smooth:
    """With each variance component at `variance`, to start from. Only a `pool` shares kinds."""
    parametric, knots = basis.parametric, len(basis.axis.knots)
    # With one or two knots, the parametric functions can do all that there is to do.
    picks = np.arange(len(parametric if 0 < knots < 3 else basis.functions))
    profiles = {kind: 1.0 * (picks == place) for place, kind in enumerate(parametric)}
    if not 0 < knots < 3:
        spectrum = np.append(np.zeros(len(parametric)), basis.spectrum)
        profiles |= {"wiggle": spectrum / 2} if knots else {"levels": spectrum}
    kinds, stacked = [f"{pool} {kind}" for kind in profiles], np.array(list(profiles.values()))
    return Smooth((basis,), picks[None], kinds, stacked, np.full(len(kinds), variance))


def pair(a: MarginalBasis, b: MarginalBasis, most: int, variance: float, least: float) -> Smooth:
    """A tensor product: its `most` broadest columns, few of them with a variance under `least`."""
    products = np.outer(a.spectrum, b.spectrum)
    most = min(most, max(FEWEST_COLUMNS, int(np.count_nonzero(variance * products > least))))
    order = np.argsort(-products.ravel(), kind="stable")[:most]
    down, across = np.unravel_index(order, products.shape)
    picks = np.array([down + len(a.parametric), across + len(b.parametric)])
    return Smooth((a, b), picks, ["pair"], products.ravel()[None, order], np.array([variance]))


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
