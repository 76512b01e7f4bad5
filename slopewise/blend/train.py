"""Fit the corrections for the final model and each fold's, and mix them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads, with_progress
from ..dataset import Batch, Dataset
from ..model.model import Fit, Model
from ..model.remainder import Kernel, Remainder
from . import (
    BOOSTING_ON_RESIDUALS,
    CORRECTIONS,
    FEWEST_BLEND_ROWS,
    KERNEL_ON_TARGET,
    MOST_BLEND_ROWS,
    ON_TARGET,
    TREES_ON_RESIDUALS,
    TREES_ON_TARGET,
)
from .inputs import learn_inputs
from .kernels import fit_kernel
from .mix import Mix, MixEvidence, choose_mix, named
from .response import response
from .trees import Tree, as_forest, fit_boosted_trees, fit_extra_trees

# Fold models get this share of the trees and of the kernel's limits, to save time. Their error is
# a little high for it.
FOLD_EFFORT = 0.5


class Corrections:
    """Those that are `wanted`, fitted to the rows that one curves model was fitted to."""

    def __init__(
        self, data: Dataset, curves: Model, rows: Batch, wanted: Collection[str], effort: float
    ) -> None:
        self.curves = curves
        # With the inputs, and nothing fitted. None if there is nothing to learn from.
        self.blank: Remainder | None = None
        self.trees: dict[str, list[Tree]] = {}
        self.kernel: Kernel | None = None
        self.centres: Floats = np.empty((0, 0))
        if len(rows) < FEWEST_BLEND_ROWS:
            return
        mu, residual, weight = response(data.target, curves, rows)
        origin, unit = float(np.mean(mu + residual)), float(np.std(mu + residual)) or 1.0
        u, residual = (mu - origin) / unit, residual / unit
        target = u + residual
        if not (inputs := learn_inputs(data.features, rows.values, target)):
            return
        x = inputs[0].contributions(rows.values, inputs[1]).T
        self.blank = Remainder(*inputs, origin, unit, 0.0, as_forest([]), self.centres, [])
        # Trees on the residuals see the curves' prediction too.
        with_curves = np.column_stack([x, u])
        rest = weight, data.seed, effort
        # The slowest first, so that the threads end together.
        fits: dict[str, Callable[[], Any]] = {
            KERNEL_ON_TARGET: partial(fit_kernel, x, target, weight, effort),
            TREES_ON_RESIDUALS: partial(fit_extra_trees, with_curves, residual, *rest),
            BOOSTING_ON_RESIDUALS: partial(fit_boosted_trees, with_curves, residual, *rest),
            TREES_ON_TARGET: partial(fit_extra_trees, x, target, *rest),
        }
        names = [name for name in fits if name in wanted]
        fitted = dict(zip(names, on_threads(lambda name: fits[name](), names), strict=True))
        self.kernel, self.centres = fitted.pop(KERNEL_ON_TARGET, (None, self.centres))
        self.trees = fitted

    def mixed(self, mix: Mix) -> Model:
        if self.blank is None:
            return replace(self.curves, remainder=None)
        forest = as_forest([(self.trees[name], mix[name]) for name in self.trees if name in mix])
        # What is fitted to the target itself corrects the curves by its difference from them.
        slope = -sum(mix.get(name, 0.0) for name in ON_TARGET)
        remainder = replace(self.blank, slope=slope, forest=forest)
        if self.kernel and KERNEL_ON_TARGET in mix:
            kernel = Kernel(self.kernel.scales, mix[KERNEL_ON_TARGET] * self.kernel.coef)
            remainder = replace(remainder, centres=self.centres, kernels=[kernel])
        return replace(self.curves, remainder=remainder)

    def evidence(self, data: Dataset, seen: Batch, held_out: Batch) -> MixEvidence:
        if self.blank is None or not len(held_out):
            return MixEvidence(np.empty((0, len(CORRECTIONS) + 1)))
        values = held_out.values
        mu, residual, weight = response(data.target, self.curves, held_out)
        alone = (self.mixed({name: 1.0}).remainder for name in CORRECTIONS)
        columns = [remainder.correction(values, mu) for remainder in alone if remainder]
        equations = np.column_stack([*columns, residual]) * np.sqrt(weight)[:, None]
        if not (series := data.preprocessor.series):
            return MixEvidence(equations)
        stopped = np.minimum(values[series.time], np.nanmax(seen.values[series.time]))
        trend = mu - self.curves.predict({**values, series.time: stopped})
        return MixEvidence(equations, float(weight @ trend**2))


def fit_blend(data: Dataset, curves: Fit, mix: Sequence[float]) -> tuple[Fit, list[float]]:
    """With its mix, which is chosen on the folds or, if there are none, is `mix`."""
    rows = data.sample(MOST_BLEND_ROWS)
    rows = rows.take(np.random.default_rng(data.seed).permutation(np.flatnonzero(rows.weight)))

    def of_fold(fold: int) -> tuple[Corrections, MixEvidence]:
        seen = rows.within(data.folds.trains_on(fold))
        corrections = Corrections(data, curves.folds[fold], seen, CORRECTIONS, FOLD_EFFORT)
        return corrections, corrections.evidence(data, seen, rows.within([fold]))

    count = data.folds.count
    by_fold = list(with_progress(map(of_fold, range(count)), "Blending", count))

    def mix_for(held_out: int | None) -> Mix:
        """A fold's own rows have no say in the mix that is scored on them."""
        evidence = [by_fold[fold][1] for fold in data.folds.trains_on(held_out) if fold >= 0]
        return choose_mix(evidence[replace(data.folds, count=len(evidence)).first_telling :])

    folds = [corrections.mixed(mix_for(fold)) for fold, (corrections, _) in enumerate(by_fold)]
    chosen = mix_for(None) if count else named(mix)
    final = Corrections(data, curves.model, rows, chosen, 1.0).mixed(chosen)
    return Fit(final, folds), [chosen.get(name, 0.0) for name in CORRECTIONS]
