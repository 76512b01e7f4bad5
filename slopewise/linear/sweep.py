"""Try each penalised model over a grid of alphas, and choose by cross-validation."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.parallel import on_threads, with_progress
from ..core.text import listed
from ..factors.folds import Folds
from ..model.training import Training
from .penalised import L1_SHARE, Problem, problem_of, ridge_path, sparse_path
from .scores import Scores, score

# The optimality conditions must hold to this share of the penalty.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Sweep:
    model: str
    alphas: Floats
    # (alphas, p): the final fit's standardized weights.
    slopes: Floats
    scores: Scores
    cv_r2: Floats
    best: int
    # The largest alpha within one standard error of the best.
    one_se: int
    unconverged: list[float]


def grid(model: str, problem: Problem) -> Floats:
    """1, 2, 5, 10... from a penalty that changes nothing to one that leaves nothing."""
    if share := L1_SHARE[model]:
        high = float(np.abs(problem.target).max()) / share or 1
        low = high * 1e-5 if share == 1 else min(high * 1e-5, 1e-4)
    else:
        low, high = 1e-4, 1e3 * problem.factor.rows
    powers = range(math.floor(math.log10(min(low, 0.1))), math.ceil(math.log10(max(high, 10))) + 1)
    return np.array([float(f"{step}e{power}") for power in powers for step in (1, 2, 5)][:-2])


def _choose(scores: Scores) -> tuple[Floats, int, int]:
    defined = scores.valid_r2[~np.isnan(scores.valid_r2[:, 0])]
    cv_r2 = defined.mean(axis=0) if len(defined) else scores.valid_r2[0]
    merit = defined if len(defined) == len(scores.valid_r2) else -scores.valid_mse
    mean = merit.mean(axis=0)
    best = int(np.argmax(mean))
    error = merit[:, best].std(ddof=1) / math.sqrt(len(merit))
    return cv_r2, best, int(np.flatnonzero(mean >= mean[best] - error)[-1])


def run_sweeps(
    parts: list[Path], training: Training, folds: Folds, asked: tuple[float, ...] | None
) -> list[Sweep]:
    problems = [problem_of(fit) for fit in folds.for_fits(training)]

    def sweep(model: str) -> Sweep:
        alphas = np.unique(asked) if asked else grid(model, problems[0])

        def path(problem: Problem) -> tuple[Floats, Floats]:
            if L1_SHARE[model]:
                return sparse_path(problem, alphas, L1_SHARE[model])
            return ridge_path(problem, alphas), np.zeros(len(alphas))

        slopes, faults = zip(
            *with_progress(on_threads(path, problems), model, len(problems)), strict=True
        )
        weights = np.array(list(map(Problem.with_intercept, problems, slopes)))
        scores = score(parts, training, folds, weights)
        unconverged = alphas[np.max(faults, axis=0) > TOLERANCE].tolist()
        return Sweep(model, alphas, slopes[0], scores, *_choose(scores), unconverged)

    return [sweep(model) for model in L1_SHARE]


def dropped(sweep: Sweep, training: Training, index: int) -> list[str]:
    return [training.design.columns[j] for j in np.flatnonzero(sweep.slopes[index] == 0)]


def sweep_findings(sweep: Sweep, training: Training, asked: bool) -> list[Finding]:
    findings, alpha = [], sweep.alphas[sweep.best]
    if sweep.unconverged:
        alphas = listed(f"{each:g}" for each in sweep.unconverged)
        message = (
            f"{sweep.model} did not converge at alpha {alphas}, so its weights there are "
            "approximate. Use larger sweep.alphas."
        )
        findings.append(Finding("unconverged", "warning", [], message))
    if asked and len(sweep.alphas) > 1 and sweep.best in (0, len(sweep.alphas) - 1):
        message = (
            f"{sweep.model}'s best alpha, {alpha:g}, is at the end of sweep.alphas. Extend the "
            "list, or set it to auto."
        )
        findings.append(Finding("alpha-at-edge", "note", [], message))
    if sweep.model == "lasso" and (terms := dropped(sweep, training, sweep.best)):
        message = f"At its best alpha, {alpha:g}, lasso drops {listed(terms, 12)}."
        columns = training.columns_behind(np.flatnonzero(sweep.slopes[sweep.best] == 0))
        findings.append(Finding("lasso-drops", "note", columns, message))
    return findings


def summary(sweep: Sweep, training: Training) -> dict[str, object]:
    """For the report."""
    return {
        "model": sweep.model,
        "choices": [
            {
                "rule": rule,
                "alpha": sweep.alphas[index],
                "cv_r2": sweep.cv_r2[index],
                "dropped": dropped(sweep, training, index) if L1_SHARE[sweep.model] else [],
            }
            for rule, index in (("best", sweep.best), ("one standard error", sweep.one_se))
        ],
    }


def score_lines(sweep: Sweep) -> list[tuple[object, ...]]:
    nonzero = np.count_nonzero(sweep.slopes, axis=1)
    lines = zip(sweep.alphas, sweep.cv_r2, sweep.scores.train_r2[0], nonzero, strict=True)
    return [(sweep.model, *line) for line in lines]
