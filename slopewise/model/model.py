"""A fitted model, and the one place that predicts with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.arrays import Bools, Floats
from ..families import LinkName, apply_link, inverse_link
from .design import Design
from .features import Values, distinct, take
from .grids import Grids
from .remainder import Remainder

# A remainder leaves at least this share of the distance to a mean that is impossible, such as 0.
KEPT_SHARE = 0.2
# So many floats stay in the CPU's cache. In a shorter run, NumPy's calls cost more than the work.
CACHED_FLOATS, SHORTEST_RUN = 400_000, 2048

Recipe = Design | Grids
# Why there is no model.
Status = Literal["disabled", "diverged", "too-wide", "same-as-ols"]


@dataclass(frozen=True, eq=False)
class Model:
    """mu = scale × inverse_link(min(base + contributions, cap) + offset).

    Least squares on a log-transformed target predicts through the log link's inverse too.
    """

    recipe: Recipe
    coef: Floats
    base: float
    link: LinkName = "identity"
    # Σy / Σexp(eta) over the training rows, so that exponentials estimate the mean.
    scale: float = 1.0
    # Stops a straight line in the logarithm from exploding on an extreme row.
    cap: float | None = None
    # Whether it predicts a rate, which a row's exposure multiplies.
    uses_offset: bool = False
    # For a series: a model of the linear predictor's squared error, which grows with time.
    variance: "Model | None" = None
    # For blend: one more term, which cannot be drawn.
    remainder: Remainder | None = None

    @property
    def names(self) -> list[str]:
        """Of the parts that `explain` gives."""
        return distinct(self.recipe.names + ["remainder"] * bool(self.remainder))

    def predict(self, values: Values, offset: Floats | None = None) -> Floats:
        """With no `offset`, per unit of exposure."""
        return np.asarray(predict_all([self], values, offset)[0])

    def mean(self, eta: Floats, offset: Floats | None = None) -> Floats:
        """From the linear predictor to the target's units."""
        eta = eta if self.cap is None else np.minimum(eta, self.cap)
        eta = eta + offset if self.uses_offset and offset is not None else eta
        return eta if self.link == "identity" else self.scale * inverse_link(self.link, eta)

    def spread(self, values: Values, mu: Floats) -> Floats | float:
        """The unit in which a Band measures the errors of these predictions."""
        if self.variance is None:
            return 1.0
        spread = np.sqrt(self.variance.predict(values)) * (mu if self.link == "log" else 1)
        return np.asarray(spread + 1e-12 * np.abs(mu) + 1e-100)

    def capped(self, mu: Floats, offset: Floats | None = None) -> Bools:
        """Which of these predictions `cap` held down."""
        if self.cap is None:
            return np.zeros(len(mu), bool)
        return mu >= self.mean(np.full(len(mu), self.cap), offset)

    def contributions(self, values: Values) -> Floats:
        """(terms, rows), on the linear predictor's scale."""
        parts = (self.recipe.contributions(run, self.coef) for _, run in runs(values, self.recipe))
        return np.hstack(list(parts))

    def remainder_part(self, values: Values, eta: Floats) -> Floats:
        """On the linear predictor's scale, where the other terms come to `eta`."""
        assert self.remainder is not None
        mu = self.mean(eta)
        correction = self.remainder.correction(values, mu)
        if self.link == "identity":
            return correction
        highest = 1 - (1 - mu) * KEPT_SHARE if self.link == "logit" else None
        corrected = np.clip(mu + correction, mu * KEPT_SHARE, highest)
        return apply_link(self.link, corrected / self.scale) - eta

    def explain(self, values: Values) -> tuple[float, Floats]:
        """A start and each term's part, (terms, rows).

        They add up to the prediction or its log odds; under the log link, they multiply to it.
        """
        parts = self.contributions(values)
        if self.remainder:
            parts = np.vstack([parts, self.remainder_part(values, self.base + parts.sum(axis=0))])
        if self.link != "log":
            return self.base, parts
        if self.cap is not None:
            # The terms that raise a capped row give up the excess in proportion.
            excess = np.maximum(self.base + parts.sum(axis=0) - self.cap, 0)
            rises = np.maximum(parts, 0)
            parts = parts - rises * (excess / np.maximum(rises.sum(axis=0), 1e-300))
        return self.scale * float(np.exp(self.base)), inverse_link("log", parts)


@dataclass(frozen=True)
class Fit:
    """A model of all the training rows, and for each fold one that did not see that fold."""

    model: Model
    folds: list[Model]


def fits_in(learned: Mapping[str, Fit | Status]) -> dict[str, Fit]:
    return {name: fit for name, fit in learned.items() if isinstance(fit, Fit)}


def runs(values: Values, recipe: Recipe) -> Iterator[tuple[slice, Values]]:
    """The rows in runs short enough for the recipe's work to stay in the CPU's cache."""
    rows = len(next(iter(values.values())))
    step = max(SHORTEST_RUN, CACHED_FLOATS // max(recipe.cost, 1))
    if rows <= step:
        yield slice(None), values
        return
    for start in range(0, rows, step):
        yield slice(start, start + step), take(values, slice(start, start + step))


def predict_all(models: Sequence[Model], values: Values, offset: Floats | None = None) -> Floats:
    """(models, rows), in the target's units. Models that share a Design build it once."""
    out = np.empty((len(models), len(next(iter(values.values())))))
    sharing: dict[int, list[int]] = {}
    for index, model in enumerate(models):
        owner = model.recipe if isinstance(model.recipe, Design) else model.coef
        sharing.setdefault(id(owner), []).append(index)
    for group in sharing.values():
        first = models[group[0]]
        stacked = isinstance(first.recipe, Design) and len(group) > 1
        coef = np.array([models[index].coef for index in group]) if stacked else first.coef
        for where, run in runs(values, first.recipe):
            out[group, where] = first.recipe.total(run, coef)
    for row, model in zip(out, models, strict=True):
        row += model.base
        if model.remainder:
            row += model.remainder_part(values, row)
        row[:] = model.mean(row, offset)
    return out
