"""The recipe of the linear models: features to a dense design matrix."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..core.arrays import Floats, Ints
from .features import MISSING, Values, distinct


@dataclass(frozen=True)
class Basis:
    """A feature as design columns: its filled value, its missing indicator, or its dummies."""

    feature: str
    kind: Literal["value", "gap", "levels"]
    # What a missing value or an unseen level gets in each column: the training mean.
    fill: list[float]
    # For levels: the reference's name and each dummy's, and each code's dummy
    # (-1: the reference, -2: `fill`).
    labels: list[str]
    slots: list[int]

    @cached_property
    def _slots(self) -> Ints:
        return np.array(self.slots, np.int16)

    def write(self, values: Values, out: Floats) -> None:
        """Fill `out`, which is (len(fill), rows). A missing number is left as NaN."""
        column = values[self.feature]
        if self.kind == "levels":
            slot = self._slots.take(column)
            out[:] = slot == np.arange(len(out), dtype=np.int16)[:, None]
            if (unseen := slot == -2).any():
                out[:, unseen] = np.array(self.fill)[:, None]
        else:
            out[0] = np.isnan(column) if self.kind == "gap" else column

    def names(self, power: int) -> list[str]:
        if self.kind == "value":
            return [self.feature if power == 1 else f"{self.feature}^{power}"]
        return [f"{self.feature}={label}" for label in self.labels[1:] or [MISSING]]


@dataclass(frozen=True)
class Design:
    """Each term is a product of `bases`, by index; the first terms are each basis alone, in order.

    `means` are the training rows' column means.
    """

    bases: list[Basis]
    terms: list[list[int]]
    means: list[float]

    @cached_property
    def _powers(self) -> list[list[tuple[int, int]]]:
        return [list(Counter(term).items()) for term in self.terms]

    @cached_property
    def offsets(self) -> list[int]:
        widths = (math.prod(len(self.bases[b].fill) for b in term) for term in self.terms)
        return [0, *itertools.accumulate(widths)]

    @property
    def width(self) -> int:
        return self.offsets[-1]

    @property
    def cost(self) -> int:
        """Roughly the floats held per row while predicting."""
        return self.width

    @cached_property
    def columns(self) -> list[str]:
        """`RM`, `RM^2`, `RM:LSTAT`, `fuel=Diesel`."""
        return distinct(
            ":".join(parts)
            for term in self._powers
            for parts in itertools.product(*(self.bases[b].names(power) for b, power in term))
        )

    @property
    def ways_to_narrow(self) -> str:
        """As advice. A degree of 1 cannot be lowered."""
        powers = any(power > 1 for term in self._powers for _, power in term)
        return "list columns in features.drop" + " or lower features.degree" * powers

    def bases_of(self, column: int) -> list[Basis]:
        term = self._powers[int(np.searchsorted(self.offsets, column, side="right")) - 1]
        return [self.bases[basis] for basis, _ in term]

    def _is_simple_pair(self, term: list[int]) -> bool:
        return len(term) == 2 and len(self.bases[term[0]].fill) == 1

    @cached_property
    def _spans(self) -> list[tuple[list[int], slice]]:
        """Each term with its columns."""
        return list(zip(self.terms, map(slice, self.offsets, self.offsets[1:]), strict=True))

    @cached_property
    def _own(self) -> list[slice]:
        """Each basis's own columns."""
        return [span for _, span in self._spans[: len(self.bases)]]

    @cached_property
    def _number_runs(self) -> list[tuple[slice, Floats]]:
        """Adjacent columns of numbers, with their fills. One look for gaps serves a whole run."""
        runs, placed = [], zip(self.bases, self._own, strict=True)
        for levels, group in itertools.groupby(placed, lambda each: each[0].kind == "levels"):
            if not levels:
                bases, spans = zip(*group, strict=True)
                fills = np.array([basis.fill for basis in bases])
                runs.append((slice(spans[0].start, spans[-1].stop), fills))
        return runs

    @cached_property
    def _other_products(self) -> list[tuple[list[tuple[int, int]], slice]]:
        """The powers and the columns of each product that is in none of the `_pair_runs`."""
        return [
            (powers, span)
            for (term, span), powers in zip(self._spans, self._powers, strict=True)
            if len(term) > 1 and not self._is_simple_pair(term)
        ]

    @cached_property
    def _pair_runs(self) -> list[tuple[int, slice, slice]]:
        """A column, the adjacent columns that it multiplies, and where their products go.

        One call for a run, where each term's own would leave threads waiting on Python.
        """
        runs: list[tuple[int, slice, slice]] = []
        for term, span in self._spans:
            if not self._is_simple_pair(term):
                continue
            column, others, start = self._own[term[0]].start, self._own[term[1]], span.start
            if runs:
                last, before, products = runs[-1]
                if (last, before.stop, products.stop) == (column, others.start, start):
                    others, start = slice(before.start, others.stop), products.start
                    runs.pop()
            runs.append((column, others, slice(start, span.stop)))
        return runs

    def matrix(self, values: Values, out: Floats | None = None) -> Floats:
        """(width, rows): transposed, so that each column of the design is contiguous."""
        rows = len(values[self.bases[0].feature])
        out = np.empty((self.width, rows)) if out is None else out
        for basis, span in zip(self.bases, self._own, strict=True):
            basis.write(values, out[span])
        for span, fills in self._number_runs:
            if (gaps := np.isnan(out[span])).any():
                np.copyto(out[span], fills, where=gaps)
        for powers, span in self._other_products:
            product, *others = (out[self._own[basis]] ** power for basis, power in powers)
            for other in others:
                product = (product[:, None] * other).reshape(-1, rows)
            out[span] = product
        for column, adjacent, products in self._pair_runs:
            np.multiply(out[column], out[adjacent], out=out[products])
        return out

    @cached_property
    def _groups(self) -> dict[tuple[tuple[str, int], ...], int]:
        """Where each contribution starts, by its features and their powers.

        A missing indicator counts with its feature.
        """
        starts: dict[tuple[tuple[str, int], ...], int] = {}
        for term, start in zip(self._powers, self.offsets, strict=False):
            starts.setdefault(tuple((self.bases[b].feature, power) for b, power in term), start)
        return starts

    @cached_property
    def term_features(self) -> list[tuple[str, ...]]:
        """The features behind each contribution."""
        return [tuple(feature for feature, _ in group) for group in self._groups]

    @cached_property
    def names(self) -> list[str]:
        return distinct(
            ":".join(feature + f"^{power}" * (power > 1) for feature, power in group)
            for group in self._groups
        )

    def contributions(self, values: Values, coef: Floats) -> Floats:
        """(names, rows), each measured from the average training row."""
        centred = self.matrix(values) - np.array(self.means)[:, None]
        return np.add.reduceat(centred * coef[:, None], list(self._groups.values()))

    @cached_property
    def _means(self) -> Floats:
        return np.array(self.means)

    def total(self, values: Values, coef: Floats) -> Floats:
        """The sum of the contributions. `coef` may stack several models, one to a row."""
        return np.asarray(coef @ self.matrix(values) - (coef @ self._means)[..., None])
