"""The recipe of the curves model: each term interpolates in a grid of one or two axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints
from .features import Values, distinct


@dataclass(frozen=True)
class Axis:
    """Places a feature's values along one side of a grid.

    A Number has `knots`, is flat beyond them, and has one more place for a missing value.
    A Category has `slots`: the place of each level, and last of an unseen one.
    """

    feature: str
    knots: list[float]
    slots: list[int]

    @cached_property
    def size(self) -> int:
        return max(self.slots) + 1 if self.slots else len(self.knots) + 1

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        return np.array(self.knots), np.array(self.slots or range(len(self.knots)), float)

    def position(self, values: Values) -> Floats:
        """2.25 is a quarter of the way from place 2 to place 3; NaN is the last place."""
        knots, places = self._table
        column = values[self.feature]
        if self.slots:
            return np.asarray(places[column])
        if len(knots) == 1:
            return np.isnan(column).astype(float)
        if len(column) < 1000 or len(knots) > 64:
            return np.asarray(np.interp(column, knots, places))
        # Counting the knots below is faster than np.interp's search for them.
        column = np.clip(column, knots[0], knots[-1])
        passed = (column >= knots[1:-1, None]).view(np.uint8)
        place = passed.sum(axis=0, dtype=np.uint8).astype(np.intp)
        return np.asarray(place + (column - knots.take(place)) / np.diff(knots).take(place))


@dataclass(frozen=True)
class Grids:
    """`terms` index `axes`, single ones before pairs. `coef` is each grid in turn, row-major."""

    axes: list[Axis]
    terms: list[list[int]]

    @cached_property
    def term_features(self) -> list[tuple[str, ...]]:
        return [tuple(self.axes[axis].feature for axis in term) for term in self.terms]

    @cached_property
    def names(self) -> list[str]:
        return distinct(map(":".join, self.term_features))

    @cached_property
    def offsets(self) -> Ints:
        sizes = [np.prod([self.axes[axis].size for axis in term]) for term in self.terms]
        return np.cumsum([0, *sizes])

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, Ints, Ints]:
        singles = np.array([term[0] for term in self.terms if len(term) == 1], int)
        first, second = np.array([t for t in self.terms if len(t) == 2], int).reshape(-1, 2).T
        return singles, first, second, np.array([[axis.size] for axis in self.axes])

    def contributions(self, values: Values, coef: Floats) -> Floats:
        """(terms, rows). All terms at once, so that one row costs few calls."""
        singles, first, second, sizes = self._layout
        position = np.fmin(np.array([axis.position(values) for axis in self.axes]), sizes - 1)
        place = position.astype(np.intp)
        share = position - place
        step = share > 0

        def along(at: Ints, axis: Ints) -> Floats:
            low = coef[at]
            return np.asarray(low + share[axis] * (coef[at + step[axis]] - low))

        starts, width = self.offsets[:-1, None], sizes[second]
        curves = along(starts[: len(singles)] + place[singles], singles)
        corner = starts[len(singles) :] + place[first] * width + place[second]
        near, far = along(corner, second), along(corner + step[first] * width, second)
        return np.concatenate([curves, near + share[first] * (far - near)])

    def total(self, values: Values, coef: Floats) -> Floats:
        return np.asarray(self.contributions(values, coef).sum(axis=0))

    @property
    def cost(self) -> int:
        """Roughly the floats held per row while predicting."""
        return 2 * len(self.terms)
