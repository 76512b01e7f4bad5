"""What blend adds to the curves: a forest and some kernels, as plain arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Ints
from .features import Values, take
from .grids import Grids

LEAF = -1
# Rows at a time: their distances to the centres then take some 25 MB.
RUN = 1024


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees whose leaves add up. Nodes come level by level, starting with every tree's root.

    The children of the k-th split are the k-th pair after the roots, so no pointers are stored.
    """

    trees: int
    # The input on which each node splits, or LEAF; and its threshold, or the leaf's value.
    inputs: Ints
    values: Floats

    @cached_property
    def _left_children(self) -> Ints:
        return np.asarray(self.trees + 2 * (np.cumsum(self.inputs != LEAF) - 1))

    def predict(self, x: Floats) -> Floats:
        """`x` is (rows, inputs)."""
        total = np.zeros(len(x))
        node, row = np.divmod(np.arange(self.trees * len(x)), len(x))
        while len(node):
            split, value = self.inputs[node], self.values[node]
            if (done := split == LEAF).any():
                total += np.bincount(row[done], value[done], len(x))
                node, row, split, value = (each[~done] for each in (node, row, split, value))
            node = self._left_children[node] + (x[row, split] > value)
        return total


def scaled_distances(a: Floats, b: Floats) -> Floats:
    """√3 times the distance between each row of `a` and each row of `b`."""
    # In place: the array is large.
    squares = -6 * a @ b.T
    squares += 3 * np.sum(a**2, axis=1)[:, None]
    squares += 3 * np.sum(b**2, axis=1)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def matern(a: Floats, b: Floats) -> Floats:
    """The Matérn 3/2 kernel."""
    # (1 + distance) × exp(-distance), in place.
    kernel = scaled_distances(a, b)
    decay = np.negative(kernel)
    kernel += 1
    kernel *= np.exp(decay, out=decay)
    return kernel


@dataclass(frozen=True, eq=False)
class Kernel:
    # One over each input's length scale, and a coefficient for each centre.
    scales: Floats
    coef: Floats

    def predict(self, x: Floats, centres: Floats) -> Floats:
        return matern(x * self.scales, centres * self.scales) @ self.coef


@dataclass(frozen=True, eq=False)
class Remainder:
    """A correction to the curves' mean, mu. With u = (mu - origin) / unit, it is

    unit × (forest(inputs, u) + Σ kernel(inputs) + slope × u).
    """

    # Each term of these grids is one input.
    inputs: Grids
    input_coef: Floats
    origin: float
    unit: float
    slope: float
    forest: Forest
    # (centres, inputs): the inputs of some training rows.
    centres: Floats
    kernels: list[Kernel]

    def correction(self, values: Values, mu: Floats) -> Floats:
        u = (mu - self.origin) / self.unit
        total = self.slope * u
        for start in range(0, len(mu), RUN):
            run = slice(start, start + RUN)
            x = self.inputs.contributions(take(values, run), self.input_coef).T
            total[run] += self.forest.predict(np.column_stack([x, u[run]]))
            for kernel in self.kernels:
                total[run] += kernel.predict(x, self.centres)
        return self.unit * total
