"""A fitted model, and the one place that predicts with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from .design import Design
from .features import Values, take
from .grids import Grids

Recipe = Design | Grids


def exp(link: Floats) -> Floats:
    """Capped far above any real target, so that sums of squared errors stay finite."""
    return np.exp(np.minimum(link, 150.0))


@dataclass(frozen=True, eq=False)
class Model:
    """base + contributions; under `log`, scale * exp(base + contributions)."""

    recipe: Recipe
    weights: Floats
    base: float
    log: bool = False
    # sum(y) / sum(exp(fit)) over training rows, so that predictions estimate the mean.
    scale: float = 1.0

    def predict(self, values: Values) -> Floats:
        return np.asarray(predict_all([self], values)[0])

    def explain(self, values: Values) -> tuple[float, Floats]:
        """A start and each term's part, (names, rows): to add up or, under `log`, to multiply."""
        parts = np.hstack(
            [self.recipe.contributions(run, self.weights) for _, run in runs(values, self.recipe)]
        )
        if self.log:
            return self.scale * float(np.exp(self.base)), exp(parts)
        return self.base, parts


def runs(values: Values, recipe: Recipe) -> Iterator[tuple[slice, Values]]:
    """The rows in runs short enough for the recipe's work to stay in the CPU's cache."""
    rows, step = len(next(iter(values.values()))), max(2048, 200_000 // max(recipe.cost, 1))
    if rows <= step:
        yield slice(None), values
        return
    for start in range(0, rows, step):
        yield slice(start, start + step), take(values, slice(start, start + step))


def predict_all(models: Sequence[Model], values: Values) -> Floats:
    """(models, rows), in the target's units. Models that share a Design build it once."""
    out = np.empty((len(models), len(next(iter(values.values())))))
    sharing: dict[tuple[str, int], list[int]] = {}
    for index, model in enumerate(models):
        linear = isinstance(model.recipe, Design)
        sharing.setdefault(("design", id(model.recipe)) if linear else ("own", index), []).append(
            index
        )
    for group in sharing.values():
        first = models[group[0]]
        weights = np.array([models[i].weights for i in group]) if group[1:] else first.weights
        for where, run in runs(values, first.recipe):
            out[group, where] = first.recipe.total(run, weights)
    for row, model in zip(out, models, strict=True):
        row += model.base
        if model.log:
            row[:] = model.scale * exp(row)
    return out
