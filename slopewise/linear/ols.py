"""Ordinary least squares: minimise  Σ sample_weight × (y - x·coef)²,  exactly."""

from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..dataset import Batch, Dataset
from ..factors.folds import FoldFactors
from ..learning import Learned
from ..model.features import Category, Number, Values
from ..model.model import Model
from .coefficients import Coefficient
from .inference import FTest, infer
from .ols_findings import cooks_distances, ols_findings, too_wide
from .scores import score
from .solve import solve

PLANE_STEPS = 9


@dataclass(frozen=True)
class Plane:
    """The fit over a table's only two numbers, with each category at its commonest level."""

    names: list[str]
    # Both numbers and the target: (3, rows) of some rows, and (3, steps, steps) of the fit.
    points: Floats
    mesh: Floats


@dataclass(frozen=True)
class OlsSummary:
    """With no `f_test`, the design is too wide and there is no fit."""

    findings: list[Finding]
    f_test: FTest | None = None
    # t, p and the interval: by the classical error, and by the larger of the two errors.
    table: list[Coefficient] = field(default_factory=list)
    cautious: dict[int, Coefficient] = field(default_factory=dict)
    # Fold, training R² and validation R².
    folds: list[tuple[int, float, float]] = field(default_factory=list)
    # Of a sample of rows, and the most influential ones.
    leverage: Floats = field(default_factory=lambda: np.empty(0))
    cooks_distance: Floats = field(default_factory=lambda: np.empty(0))
    plane: Plane | None = None


def _plane(data: Dataset, model: Model, sample: Batch) -> Plane | None:
    if len(pair := [feature for feature in data.features if isinstance(feature, Number)]) != 2:
        return None
    grid = np.meshgrid(*(np.linspace(feature.low, feature.high, PLANE_STEPS) for feature in pair))
    values: Values = {f.name: side.ravel() for f, side in zip(pair, grid, strict=True)}
    for feature in data.features:
        if isinstance(feature, Category):
            values[feature.name] = np.full(PLANE_STEPS**2, np.argmax(feature.counts))
    points = np.array([*(sample.values[feature.name] for feature in pair), sample.y])
    points = points[:, ~np.isnan(points).any(axis=0)]
    mesh = np.array([*grid, model.predict(values).reshape(PLANE_STEPS, PLANE_STEPS)])
    return Plane([feature.name for feature in pair], points, mesh)


def fit_ols(data: Dataset, factors: FoldFactors) -> Learned[OlsSummary]:
    every, *others = data.folds.training_folds
    whole = factors.merged(every)
    if (inference := infer(data, whole)) is None:
        return Learned({"ols": "too-wide"}, OlsSummary([too_wide(data)]))
    coef = np.array([inference.coef, *factors.map(lambda factor: solve(factor).coef, others)])
    scored = score(data, factors, coef[:, None])
    fit, valid_r2 = scored.fit(data), scored.validation.r2
    summary = OlsSummary(
        ols_findings(inference, data, whole),
        inference.f_test,
        list(inference.classical.values()),
        inference.cautious,
        [(k, scored.train_r2[k + 1, 0], valid_r2[k, 0]) for k in range(data.folds.count)],
        inference.sums.points[1],
        cooks_distances(inference, whole),
        _plane(data, fit.model, inference.sums.sample),
    )
    return Learned({"ols": fit}, summary)
