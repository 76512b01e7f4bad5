"""Try each penalised model over a grid of alphas, and choose by cross-validation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.text import listed
from ..dataset import Dataset
from ..factors.folds import FoldFactors
from ..learning import FoldScores, Learned
from ..model.model import Fit, Status
from .penalised import KKT_TOLERANCE, L1_SHARE
from .trials import try_alphas


@dataclass(frozen=True)
class AlphaPath:
    """One model at each alpha. Its coefficients are of the public terms alone."""

    model: str
    alphas: Floats
    cv_r2: Floats
    train_r2: Floats
    # (alphas, p), of the final fit.
    standardized: Floats
    best: int
    # The largest alpha within one standard error of the best.
    one_se: int
    # Of [1 | X] at the best alpha, in original units.
    coef: Floats

    @property
    def alpha(self) -> float:
        return float(self.alphas[self.best])


@dataclass(frozen=True)
class SweepSummary:
    findings: list[Finding]
    terms: list[str]
    paths: list[AlphaPath]

    def dropped(self, path: AlphaPath, index: int) -> list[str]:
        """The terms that the penalty sets to zero at one alpha."""
        zero = path.standardized[index] == 0
        return [self.terms[j] for j in np.flatnonzero(zero)] if L1_SHARE[path.model] else []

    @property
    def scores(self) -> list[tuple[object, ...]]:
        """model, alpha, cv_r2, train_r2, nonzero."""
        return [
            (path.model, *figures, np.count_nonzero(slopes))
            for path in self.paths
            for *figures, slopes in zip(
                path.alphas, path.cv_r2, path.train_r2, path.standardized, strict=True
            )
        ]

    @property
    def coefficients(self) -> list[tuple[object, ...]]:
        """model, term, estimate, standardized: at each model's best alpha."""
        return [
            (path.model, *line)
            for path in self.paths
            for line in zip(
                ["intercept", *self.terms],
                path.coef,
                [np.nan, *path.standardized[path.best]],
                strict=True,
            )
        ]


def _choose(scores: FoldScores) -> tuple[int, int]:
    """The best alpha, and the largest within one standard error of it."""
    merit = -np.nan_to_num(scores.mse) if np.isnan(scores.r2).any() else scores.r2
    mean = merit.mean(axis=0)
    best = int(np.argmax(mean))
    error = merit[:, best].std(ddof=1) / math.sqrt(len(merit))
    return best, int(np.flatnonzero(mean >= mean[best] - error)[-1])


def _findings(data: Dataset, path: AlphaPath, violations: Floats, asked: bool) -> list[Finding]:
    findings = []
    if len(unconverged := path.alphas[violations > KKT_TOLERANCE]):
        message = (
            f"{path.model} did not converge at alpha {listed(f'{a:g}' for a in unconverged)}, so "
            "its coefficients there are approximate. Use larger sweep.alphas."
        )
        findings.append(Finding("unconverged", "warning", [], message))
    if asked and len(path.alphas) > 1 and path.best in (0, len(path.alphas) - 1):
        message = (
            f"{path.model}'s best alpha, {path.alpha:g}, is at the end of sweep.alphas. Extend the "
            "list, or set it to auto."
        )
        findings.append(Finding("alpha-at-edge", "note", [], message))
    if path.model == "lasso" and len(zero := np.flatnonzero(path.standardized[path.best] == 0)):
        zero = np.flatnonzero(data.public_terms)[zero]
        terms = listed(data.term_names(zero), 12)
        message = f"At its best alpha, {path.alpha:g}, lasso drops {terms}."
        if not data.target.gaussian:
            message += " It is fitted by least squares, so this says little of glm's terms."
        findings.append(Finding("lasso-drops", "note", data.columns_behind(zero), message))
    return findings


def fit_sweep(
    data: Dataset, factors: FoldFactors, alphas: Mapping[str, Sequence[float] | None]
) -> Learned[SweepSummary]:
    """`alphas` are by model; None is the automatic grid. With no folds, the first is taken."""
    # The design starts with its fixed effects.
    fixed = sum(len(b.fill) for b in data.design.bases if b.feature in data.fixed_effects)
    public = data.public_terms
    fits: dict[str, Fit | Status] = {}
    summary = SweepSummary([], data.term_names(np.flatnonzero(public)), [])
    for model, tried in try_alphas(data, factors, fixed, alphas).items():
        scored = tried.scored
        if data.folds.count:
            cv_r2, (best, one_se) = scored.validation.cv_r2, _choose(scored.validation)
        else:
            cv_r2, best, one_se = np.full(len(tried.alphas), np.nan), 0, 0
        slopes, coef = tried.slopes[:, public[fixed:]], scored.coef[0, best, [True, *public]]
        path = AlphaPath(model, tried.alphas, cv_r2, scored.train_r2[0], slopes, best, one_se, coef)
        fits[model] = scored.fit(data, best)
        summary.paths.append(path)
        summary.findings.extend(_findings(data, path, tried.violations, bool(alphas[model])))
    return Learned(fits, summary)
