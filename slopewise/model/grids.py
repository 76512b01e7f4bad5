"""The recipe of the curves model: each term interpolates in a grid of one or two axes."""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import ClassVar

import numpy as np

from ..core.arrays import Floats, Ints
from .features import Values, distinct

# With fewer, the number of NumPy calls decides the time, and not the work in them.
MANY_ROWS = 1000
# Up to this many, counting the knots below a value is faster than searching for it among them.
COUNTED_KNOTS = 200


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
    def _table(self) -> tuple[Floats, Ints]:
        return np.array(self.knots, float), np.array(self.slots or range(len(self.knots)), np.intp)

    def position(self, values: Values) -> Floats:
        """2.25 is a quarter of the way from place 2 to place 3; NaN is the last place."""
        knots, places = self._table
        column = values[self.feature]
        if self.slots:
            return np.asarray(places[column], float)
        if len(knots) == 1:
            return np.isnan(column).astype(float)
        return np.asarray(np.interp(column, knots, places))


# Along one axis: how far apart its knots lie in the flat grid, and each row's share of the next.
# A row at the last knot or with no value has a share of 0, so what lies next does not matter.
Move = tuple[int | Ints, Floats]


def _split(position: Floats, size: int | Ints) -> tuple[Ints, Floats]:
    """The place at or below each `Axis.position`, and the share of the next."""
    position = np.fmin(position, size - 1)
    place = position.astype(np.intp)
    return place, position - place


def _counted(knots: Floats, column: Floats) -> tuple[Ints, Floats]:
    """As `_split` of the position, for many rows and few knots."""
    share = column.astype(float, copy=False).clip(knots[0], knots[-1])
    passed = (share >= knots[1:, None]).view(np.uint8)
    place = passed.sum(axis=0, dtype=np.uint8).astype(np.intp)
    share -= knots.take(place)
    share /= np.append(knots[1:] - knots[:-1], 1).take(place)
    if (missing := np.isnan(share)).any():
        place[missing], share[missing] = len(knots), 0
    return place, share


def _interpolate(flat: Floats, corner: Ints, moves: Sequence[Move]) -> Floats:
    """Linear along each move, from the lowest corner of each row's cell."""
    if not moves:
        return flat.take(corner, mode="clip")
    (stride, share), *others = moves
    low, rise = _interpolate(flat, corner, others), _interpolate(flat, corner + stride, others)
    rise -= low
    rise *= share
    low += rise
    return low


def _spread(amounts: Floats, corner: Ints, moves: Sequence[Move], size: int) -> Floats:
    """The transpose of `_interpolate`."""
    if not moves:
        return np.asarray(np.bincount(corner, amounts, size), float)
    (stride, share), *others = moves
    moved = amounts * share
    sums = _spread(amounts - moved, corner, others, size)
    sums[stride:] += _spread(moved, corner, others, size)[:-stride]
    return sums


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
        for stride, share in self.moves:
            index = np.concatenate([index, index + stride * (share > 0)])
        return index

    @cached_property
    def share(self) -> Floats:
        """(corners, rows): the part of the row at each of those places."""
        shares = np.ones((1, len(self.corner)))
        for _, share in self.moves:
            shares = np.concatenate([shares * (1 - share), shares * share])
        return shares

    def sums(self, amounts: Floats | None = None) -> Floats:
        """A grid of the rows' amounts, or of their number: the transpose of `read`."""
        each = np.ones(len(self.corner)) if amounts is None else amounts
        return _spread(each, self.corner, self.moves, math.prod(self.shape)).reshape(self.shape)

    def take(self, rows: slice) -> "Interpolation":
        moves = [(stride, share[rows]) for stride, share in self.moves]
        return Interpolation(self.corner[rows], moves, self.shape)


def along(axis: Axis, values: Values) -> Interpolation:
    column, (knots, places) = values[axis.feature], axis._table
    if axis.slots:
        return Interpolation(places.take(column), [], (axis.size,))
    if len(column) >= MANY_ROWS and len(knots) <= COUNTED_KNOTS:
        place, share = _counted(knots, column)
    else:
        place, share = _split(axis.position(values), axis.size)
    return Interpolation(place, [(1, share)], (axis.size,))


def crossed(first: Interpolation, second: Interpolation | None = None) -> Interpolation:
    if second is None:
        return first
    (width,) = second.shape
    moves = [(stride * width, share) for stride, share in first.moves] + second.moves
    return Interpolation(first.corner * width + second.corner, moves, first.shape + second.shape)


def locate(axes: Sequence[Axis], values: Values) -> Interpolation:
    return crossed(*(along(axis, values) for axis in axes))


def locate_all(terms: Sequence[Sequence[Axis]], values: Values) -> Iterator[Interpolation]:
    """For each term's axes. An axis that terms share is searched once, and kept no longer."""
    uses = Counter(id(axis) for axes in terms for axis in axes)
    margins: dict[int, Interpolation] = {}
    for axes in terms:
        margins |= {id(axis): along(axis, values) for axis in axes if id(axis) not in margins}
        yield crossed(*(margins[id(axis)] for axis in axes))
        for key in map(id, axes):
            uses[key] -= 1
            if not uses[key]:
                del margins[key]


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

    # Roughly the floats per row that should stay in the CPU's cache: those of one term.
    cost: ClassVar[int] = 8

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
        rows = len(values[self.axes[0].feature])
        out = np.empty((len(self.terms), rows))
        for place, part in enumerate(self._parts(values, coef)):
            out[place] = part
        return out

    def total(self, values: Values, coef: Floats) -> Floats:
        return reduce(operator.iadd, self._parts(values, coef))

    def _parts(self, values: Values, coef: Floats) -> Iterable[Floats]:
        many = len(values[self.axes[0].feature]) >= MANY_ROWS
        return self._one_by_one(values, coef) if many else self._all_at_once(values, coef)

    def _one_by_one(self, values: Values, coef: Floats) -> Iterator[Floats]:
        axes = [[self.axes[axis] for axis in term] for term in self.terms]
        for located, start in zip(locate_all(axes, values), self.offsets, strict=False):
            yield located.read(coef[start:])

    def _all_at_once(self, values: Values, coef: Floats) -> Floats:
        """The same figures in few calls, whatever the number of terms."""
        singles, first, second, sizes = self._layout
        place, share = _split(np.array([axis.position(values) for axis in self.axes]), sizes)
        starts, width = self.offsets[:-1, None], sizes[second]
        curves = _interpolate(coef, starts[: len(singles)] + place[singles], [(1, share[singles])])
        corner = starts[len(singles) :] + place[first] * width + place[second]
        pairs = _interpolate(coef, corner, [(width, share[first]), (1, share[second])])
        return np.concatenate([curves, pairs])


def as_grids(effects: Sequence[Effect]) -> tuple[Grids, Floats]:
    """With their coefficients. An axis that effects share is listed once."""
    axes = {id(axis): axis for effect in effects for axis in effect.axes}
    places = {key: place for place, key in enumerate(axes)}
    terms = [[places[id(axis)] for axis in effect.axes] for effect in effects]
    coef = np.concatenate([effect.grid.ravel() for effect in effects])
    return Grids(list(axes.values()), terms), coef
