"""The recipe of the curves model: each term interpolates in a grid of one or two axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints
from .features import Values, distinct

# With fewer, the number of NumPy calls decides the time, and not the work in them.
MANY_ROWS = 1000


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
        if len(column) < MANY_ROWS or len(knots) > 64:
            return np.asarray(np.interp(column, knots, places))
        # Counting the knots below is faster than np.interp's search for them.
        column = np.clip(column, knots[0], knots[-1])
        passed = (column >= knots[1:-1, None]).view(np.uint8)
        place = passed.sum(axis=0, dtype=np.uint8).astype(np.intp)
        return np.asarray(place + (column - knots.take(place)) / np.diff(knots).take(place))


# Along one axis: how far each row's next knot lies in the flat grid, and that knot's share.
Move = tuple[Ints, Floats]


def _split(position: Floats, size: int | Ints) -> tuple[Ints, Move]:
    """The place at or below each `Axis.position`, and the move to the next."""
    position = np.fmin(position, size - 1)
    place = position.astype(np.intp)
    share = position - place
    return place, ((share > 0).view(np.int8), share)


def _interpolate(flat: Floats, corner: Ints, moves: Sequence[Move]) -> Floats:
    """Linear along each move, from the lowest corner of each row's cell."""
    if not moves:
        return flat.take(corner)
    (step, share), *others = moves
    low = _interpolate(flat, corner, others)
    return np.asarray(low + share * (_interpolate(flat, corner + step, others) - low))


def _spread(amounts: Floats, corner: Ints, moves: Sequence[Move], size: int) -> Floats:
    """The transpose of `_interpolate`."""
    if not moves:
        return np.asarray(np.bincount(corner, amounts, size), float)
    (step, share), *others = moves
    moved = amounts * share
    low = _spread(amounts - moved, corner, others, size)
    return low + _spread(moved, corner + step, others, size)


@dataclass(frozen=True)
class Interpolation:
    """The sparse matrix that takes a grid to its value at each row. A category has no move."""

    corner: Ints
    moves: list[Move]
    shape: tuple[int, ...]

    def read(self, grid: Floats) -> Floats:
        return _interpolate(grid.ravel(), self.corner, self.moves)

    @cached_property
    def index(self) -> Ints:
        """(corners, rows): the places in the flat grid among which each row is shared."""
        index = self.corner[None]
        for step, _ in self.moves:
            index = np.concatenate([index, index + step])
        return index

    @cached_property
    def share(self) -> Floats:
        """(corners, rows): the part of the row at each of those places."""
        shares = np.ones((1, len(self.corner)))
        for _, share in self.moves:
            shares = np.concatenate([shares * (1 - share), shares * share])
        return shares

    def sums(self, amounts: Floats | float = 1.0) -> Floats:
        """A grid of the rows' amounts: the transpose of `read`."""
        each = np.broadcast_to(amounts, self.corner.shape)
        return _spread(each, self.corner, self.moves, math.prod(self.shape)).reshape(self.shape)

    def take(self, rows: slice) -> "Interpolation":
        moves = [(step[rows], share[rows]) for step, share in self.moves]
        return Interpolation(self.corner[rows], moves, self.shape)


def along(axis: Axis, values: Values) -> Interpolation:
    place, move = _split(axis.position(values), axis.size)
    return Interpolation(place, [] if axis.slots else [move], (axis.size,))


def crossed(first: Interpolation, second: Interpolation | None = None) -> Interpolation:
    if second is None:
        return first
    width = np.array(second.shape)
    moves = [(step * width, share) for step, share in first.moves] + second.moves
    return Interpolation(first.corner * width + second.corner, moves, first.shape + second.shape)


def locate(axes: Sequence[Axis], values: Values) -> Interpolation:
    return crossed(*(along(axis, values) for axis in axes))


@dataclass(frozen=True, eq=False)
class Effect:
    """A term's value at each place of its one or two axes."""

    axes: list[Axis]
    grid: Floats

    def of(self, values: Values) -> Floats:
        """At each row."""
        return locate(self.axes, values).read(self.grid)

    def at(self, points: Sequence[Floats | Ints]) -> Floats:
        """On the mesh of one list of values for each axis."""
        mesh = np.meshgrid(*points, indexing="ij")
        values = {axis.feature: x.ravel() for axis, x in zip(self.axes, mesh, strict=True)}
        return self.of(values).reshape(mesh[0].shape)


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
        """(terms, rows)."""
        if (rows := len(values[self.axes[0].feature])) < MANY_ROWS:
            return self._all_at_once(values, coef)
        out, margins = np.empty((len(self.terms), rows)), [along(a, values) for a in self.axes]
        for part, term, start in zip(out, self.terms, self.offsets, strict=False):
            part[:] = crossed(*(margins[axis] for axis in term)).read(coef[start:])
        return out

    def _all_at_once(self, values: Values, coef: Floats) -> Floats:
        """The same figures in few calls, whatever the number of terms."""
        singles, first, second, sizes = self._layout
        place, (step, share) = _split(np.array([a.position(values) for a in self.axes]), sizes)
        starts, width = self.offsets[:-1, None], sizes[second]
        moves = [(step[singles], share[singles])]
        curves = _interpolate(coef, starts[: len(singles)] + place[singles], moves)
        corner = starts[len(singles) :] + place[first] * width + place[second]
        moves = [(step[first] * width, share[first]), (step[second], share[second])]
        return np.concatenate([curves, _interpolate(coef, corner, moves)])

    def total(self, values: Values, coef: Floats) -> Floats:
        return np.asarray(self.contributions(values, coef).sum(axis=0))

    @property
    def cost(self) -> int:
        """Roughly the floats per row that should stay in the CPU's cache while predicting."""
        return len(self.terms) // 2
