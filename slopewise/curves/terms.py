"""Terms as columns of a design, with the prior variance of each column."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats, Ints
from .sides import Side, Singles


@dataclass(frozen=True, eq=False)
class Term:
    """Column j is the product of each side's shape `picks[side, j]`.

    Its prior variance is `sizes @ profiles[:, j]`. A profile spreads variance over the columns
    in one way, named in `kinds`, such as smoothly or roughly. Its size is learned.
    """

    sides: tuple[Side, ...]
    picks: Ints
    kinds: list[str]
    profiles: Floats
    sizes: Floats

    @property
    def width(self) -> int:
        return int(self.picks.shape[1])

    @property
    def factors(self) -> list[Floats]:
        """For each side, (width, places)."""
        return [side.shapes[picks] for side, picks in zip(self.sides, self.picks, strict=True)]

    def only(self, columns: Ints) -> "Term":
        return replace(self, picks=self.picks[:, columns], profiles=self.profiles[:, columns])


def curve(side: Side, size: float) -> Term:
    """`size` is the variance to start from."""
    # With one or two knots, the plain shapes can do all that there is to do.
    picks = np.arange(len(side.plain if 0 < len(side.axis.knots) < 3 else side.shapes))
    profiles = {kind: 1.0 * (picks == place) for place, kind in enumerate(side.plain)}
    rough = np.append(np.zeros(len(side.plain)), side.spectrum)
    if side.axis.slots:
        profiles["levels"] = rough
    elif len(side.axis.knots) > 2:
        smooth = rough**2 * (picks > len(side.plain))
        profiles |= {"rough": rough / 4, "smooth": smooth / (smooth.sum() or 1) / 4}
    stacked = np.array(list(profiles.values()))
    return Term((side,), picks[None], list(profiles), stacked, np.full(len(profiles), size))


def pair(first: Side, second: Side, most: int, size: float, least: float) -> Term:
    """The `most` broadest products of the sides' components; few with variance under `least`."""
    products = np.outer(first.spectrum, second.spectrum)
    most = min(most, max(12, int(np.count_nonzero(size * products > least))))
    order = np.argsort(-products.ravel(), kind="stable")[:most]
    down, across = np.unravel_index(order, products.shape)
    picks = np.array([down + len(first.plain), across + len(second.plain)])
    rough = products.ravel()[order]
    profiles = np.array([rough, rough**2 / (rough @ rough) * rough.sum()])
    sizes = np.full(2, size / 2)
    return Term((first, second), picks, ["rough pair", "smooth pair"], profiles, sizes)


def spans(widths: Iterable[int]) -> list[slice]:
    """Each term's columns in the design. Column 0 is the intercept."""
    ends = np.cumsum([1, *widths]).tolist()
    return list(map(slice, ends, ends[1:]))


def placed(terms: list[Term]) -> list[tuple[Term, slice]]:
    return list(zip(terms, spans(term.width for term in terms), strict=True))


def design(terms: list[Term], rows: slice, root: Floats) -> Singles:
    """(columns, rows), each row times its `root`. Single precision halves time and memory."""
    scale = root.astype(np.float32)
    out = np.empty((1 + sum(term.width for term in terms), len(scale)), np.float32)
    out[0] = scale
    for term, where in placed(terms):
        np.multiply(term.sides[0].columns[term.picks[0], rows], scale, out=out[where])
        if term.sides[1:]:
            out[where] *= term.sides[1].columns[term.picks[1], rows]
    return out
