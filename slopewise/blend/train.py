"""Fit the corrections for the final model and each fold's, and mix them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import ExtraTreesRegressor

from ..core.arrays import Floats
from ..core.parallel import on_threads, with_progress
from ..dataset import Batch, Dataset
from ..model.model import Fit, Model
from ..model.remainder import Kernel, Remainder
from . import CORRECTIONS, MOST_BLEND_ROWS
from .inputs import learn_inputs
from .kernels import MOST_CENTRES, fit_kernel
from .response import response
from .trees import as_forest, fit_trees

# Fold models have fewer trees, to save time. Their error is a little high for it.
FOLD_TREES = 0.5
# With fewer rows, there is no remainder to learn.
FEWEST_BLEND_ROWS = 20
# A correction with less weight than this is not worth its place in the file.
LEAST_WEIGHT = 0.01
CENTRE_DECIMALS = 4


class Corrections:
    """Those that are `wanted`, fitted to the rows that one curves model was fitted to."""

    def __init__(
        self, data: Dataset, curves: Model, rows: Batch, wanted: Sequence[bool], trees: float
    ) -> None:
        self.curves = curves
        # With the inputs and centres, and nothing fitted. None if there is nothing to learn from.
        self.blank: Remainder | None = None
        # By place in CORRECTIONS.
        self.forests: dict[int, ExtraTreesRegressor] = {}
        self.kernels: dict[int, Kernel] = {}
        if len(rows) < FEWEST_BLEND_ROWS:
            return
        mu, residual, weight = response(data.target, curves, rows)
        origin, unit = float(np.mean(mu + residual)), float(np.std(mu + residual)) or 1.0
        u, residual = (mu - origin) / unit, residual / unit
        if not (inputs := learn_inputs(data.features, rows.values, u + residual)):
            return
        x = inputs[0].contributions(rows.values, inputs[1]).T
        centres = x[:MOST_CENTRES].round(CENTRE_DECIMALS)
        self.blank = Remainder(*inputs, origin, unit, 0.0, as_forest([]), centres, [])
        # Trees on the residuals see the curves' prediction too.
        for place, (z, seen) in enumerate([(residual, np.column_stack([x, u])), (u + residual, x)]):
            if wanted[place]:
                self.forests[place] = fit_trees(seen, z, weight, data.seed, trees)
            if wanted[2 + place]:
                self.kernels[2 + place] = fit_kernel(x, z, weight, centres)

    def mixed(self, mix: Floats) -> Model:
        if self.blank is None:
            return replace(self.curves, remainder=None)
        kernels = [Kernel(k.scales, mix[at] * k.coef) for at, k in self.kernels.items() if mix[at]]
        remainder = replace(
            self.blank,
            # What is fitted to the target itself corrects the curves by its difference from them.
            slope=-float(mix[1] + mix[3]),
            forest=as_forest([(trees, mix[at]) for at, trees in self.forests.items() if mix[at]]),
            centres=self.blank.centres[: len(self.blank.centres) * bool(kernels)],
            kernels=kernels,
        )
        return replace(self.curves, remainder=remainder)

    def equations(self, data: Dataset, held_out: Batch) -> Floats:
        """[each correction | the residual] of these rows, times the roots of their weights."""
        if self.blank is None or not len(held_out):
            return np.empty((0, len(CORRECTIONS) + 1))
        mu, residual, weight = response(data.target, self.curves, held_out)
        alone = (self.mixed(mix).remainder for mix in np.eye(len(CORRECTIONS)))
        columns = [remainder.correction(held_out.values, mu) for remainder in alone if remainder]
        return np.asarray(np.column_stack([*columns, residual]) * np.sqrt(weight)[:, None])


def _mix(equations: list[Floats]) -> Floats:
    stacked = np.vstack([np.empty((0, len(CORRECTIONS) + 1)), *equations])
    if len(stacked) < FEWEST_BLEND_ROWS:
        return np.zeros(len(CORRECTIONS))
    mix = nnls(stacked[:, :-1], stacked[:, -1])[0]
    # Where the errors are rounding, nothing else stops a correction from being blown up.
    return np.where(mix < LEAST_WEIGHT, 0, np.minimum(mix, 1))


def fit_blend(data: Dataset, curves: Fit, mix: Sequence[float]) -> tuple[Fit, list[float]]:
    """With its mix, which is chosen on the folds or, if there are none, is `mix`."""
    rows = data.sample(MOST_BLEND_ROWS)
    rows = rows.take(np.random.default_rng(data.seed).permutation(np.flatnonzero(rows.weight)))

    def of_fold(fold: int) -> tuple[Corrections, Floats]:
        seen, every = rows.within(data.folds.trains_on(fold)), [True] * len(CORRECTIONS)
        corrections = Corrections(data, curves.folds[fold], seen, every, FOLD_TREES)
        return corrections, corrections.equations(data, rows.within([fold]))

    count = data.folds.count
    by_fold = list(with_progress(on_threads(of_fold, range(count)), "Blending", count))
    # A fold's own rows have no say in the mix that is scored on them.
    folds = [
        corrections.mixed(_mix([by_fold[f][1] for f in data.folds.trains_on(fold) if f >= 0]))
        for fold, (corrections, _) in enumerate(by_fold)
    ]
    chosen = _mix([equations for _, equations in by_fold]) if count else np.array(mix)
    final = Corrections(data, curves.model, rows, (chosen > 0).tolist(), 1.0).mixed(chosen)
    return Fit(final, folds), chosen.tolist()
