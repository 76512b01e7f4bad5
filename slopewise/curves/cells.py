"""Rows against the cells of one term's grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..model.features import Values
from ..model.grids import Axis


@dataclass(frozen=True)
class Cells:
    """Each row is shared among the corners around it. Both arrays are (corners, rows)."""

    index: Ints
    share: Floats
    shape: tuple[int, ...]

    def read(self, grid: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", grid.take(self.index), self.share))

    def sums(self, amounts: Floats | float = 1.0) -> Floats:
        """A grid of the rows' amounts: the transpose of `read`."""
        spread = (self.share * amounts).ravel()
        sums = np.bincount(self.index.ravel(), spread, math.prod(self.shape))
        return np.asarray(sums, float).reshape(self.shape)

    def dense(self) -> NDArray[np.float32]:
        """(cells, rows)."""
        rows = np.arange(self.index.shape[1])
        out = np.zeros((math.prod(self.shape), len(rows)), np.float32)
        for index, share in zip(self.index, self.share, strict=True):
            out[index, rows] += share
        return out

    def take(self, rows: slice) -> "Cells":
        return Cells(self.index[:, rows], self.share[:, rows], self.shape)


def along(axis: Axis, values: Values) -> Cells:
    position = np.fmin(axis.position(values), axis.size - 1)
    place = position.astype(np.intp)
    if axis.slots:
        return Cells(place[None], np.ones((1, len(place))), (axis.size,))
    share = position - place
    return Cells(np.array([place, place + (share > 0)]), np.array([1 - share, share]), (axis.size,))


def crossed(first: Cells, second: Cells | None = None) -> Cells:
    if second is None:
        return first
    shape = len(first.index) * len(second.index), first.index.shape[1]
    return Cells(
        (first.index[:, None] * second.shape[0] + second.index).reshape(shape),
        (first.share[:, None] * second.share).reshape(shape),
        first.shape + second.shape,
    )


def locate(axes: Sequence[Axis], values: Values) -> Cells:
    return crossed(*(along(axis, values) for axis in axes))


@dataclass(frozen=True, eq=False)
class Effect:
    """A term's value at each place of its one or two axes."""

    axes: list[Axis]
    grid: Floats

    def at(self, points: Sequence[Floats | Ints]) -> Floats:
        """On the mesh of one list of values for each axis."""
        mesh = np.meshgrid(*points, indexing="ij")
        values = {axis.feature: x.ravel() for axis, x in zip(self.axes, mesh, strict=True)}
        return locate(self.axes, values).read(self.grid).reshape(mesh[0].shape)
