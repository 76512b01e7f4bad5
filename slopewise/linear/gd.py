"""Run gradient descent for the final fit and each fold, at a rate that is checked first."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.params import DescentParams
from ..core.text import number
from ..dataset import Dataset
from ..factors.factor import Factor
from ..factors.folds import FoldFactors
from ..learning import Learned
from .descent import curvature, descend
from .minibatch import Outline, Shards, descend_in_batches
from .scores import score
from .solve import solve

USUAL_RATE = 0.05
# Descent barely converges at the very limit of stability. So the usual rate is taken only below
# the first share of that limit, and a fold keeps a rate only below the second.
USUAL_RATE_MARGIN, FOLD_RATE_MARGIN = 0.9, 0.99
# Descent has converged once its training MSE is within this factor of the exact solution's.
CLOSE_ENOUGH = 1.05
MOST_DIFFERENCES = 8
# Columns that differ so many times in size need safe rates about ten times apart.
UNEVEN_SIZES = 3
# Batches leave the last MSE to chance, so advice aims at this share of the noise that would pass.
QUIET_SHARE = 0.25


class Descended(NamedTuple):
    # (fits, 1 + p), of [1 | X].
    coef: Floats
    losses: Floats
    rate: float
    safe_rate: float
    diverged: bool


class Difference(NamedTuple):
    """A term's standardized coefficient, by descent and exactly."""

    term: str
    descent: float
    exact: float


@dataclass(frozen=True)
class DescentSummary:
    findings: list[Finding]
    diverged: bool
    rate: float
    safe_rate: float
    # Training MSE, of the logarithm under features.log_target: before each epoch, and at the end.
    losses: Floats
    mse: float
    exact_mse: float
    # Of always predicting the mean.
    mean_mse: float
    # The largest ones.
    differences: list[Difference]


def _rates(asked: float | None, safe: Floats) -> Floats:
    """A fold whose own limit is below a stable rate keeps the final fit's margin."""
    rate = asked or (USUAL_RATE if USUAL_RATE_MARGIN * safe[0] > USUAL_RATE else safe[0] / 2)
    return np.where(rate < FOLD_RATE_MARGIN * safe, rate, rate * np.minimum(safe / safe[0], 1))


def _outline(fit: Factor, scale: bool) -> Outline:
    return Outline(fit.scaling(scale), fit.weight, curvature(fit.scaled(scale)[0], fit.weight))


def _full_batch(
    data: Dataset, factors: FoldFactors, whole: Factor, params: DescentParams
) -> Descended:
    def run(fit: Factor, rate: float) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore", invalid="ignore"):
            coef, losses = descend(*fit.scaled(params.scale), fit.weight, rate, params.epochs)
            return fit.scaling(params.scale).unscale(coef), losses

    def run_fold(fit: Factor) -> Floats:
        own = 2 / _outline(fit, params.scale).curvature
        return run(fit, _rates(params.learning_rate, np.array([safe, own]))[1])[0]

    safe = 2 / _outline(whole, params.scale).curvature
    rate = _rates(params.learning_rate, np.array([safe]))[0]
    coef, losses = run(whole, rate)
    by_fold = factors.map(run_fold, data.folds.training_folds[1:])
    return Descended(np.array([coef, *by_fold]), losses, rate, safe, bool(rate >= safe))


def _mini_batch(
    data: Dataset, factors: FoldFactors, whole: Factor, params: DescentParams
) -> Descended:
    assert params.batch_size is not None
    seen = data.folds.training_folds
    fits = list(factors.map(partial(_outline, scale=params.scale), seen))
    sharpest = np.array([fit.curvature for fit in fits])
    with data.source.table.scratch() as file:
        shards = Shards(data, fits[0].scaling, file)
        safe = 2 / (sharpest + shards.longest / params.batch_size)
        rates = _rates(params.learning_rate, safe)
        coef, losses = descend_in_batches(shards, data.folds, whole, fits, rates, params)
    # This limit is cautious, so a rate past it is judged by where it led.
    errors = factors.squared_errors(coef)
    ends = [sum(errors[fold][k] for fold in seen[k]) / fit.weight for k, fit in enumerate(fits)]
    rose = not np.max([*ends, *losses]) <= losses[0]
    diverged = rates[0] >= 2 / sharpest[0] or (rates[0] >= safe[0] and rose)
    return Descended(coef, losses, rates[0], safe[0], bool(diverged))


def _why_unscaled_is_slow(data: Dataset, whole: Factor) -> str:
    """Nothing, if the columns are much as scaling would leave them."""
    sizes = np.sqrt(np.sum(whole.r[:, 1:-1] ** 2, axis=0) / whole.weight)
    largest, smallest = int(np.argmax(sizes)), int(np.argmin(np.where(whole.varies, sizes, np.inf)))
    if max(sizes[largest], 1) < UNEVEN_SIZES * whole.scales.min(initial=1):
        return ""
    names = data.design.columns
    if sizes[smallest] > 1:
        other = "the intercept's is 1"
    else:
        other = f"{names[smallest]} is about {number(sizes[smallest], 2)}"
    return (
        f"The cause is gd.scale: false. Unscaled, {names[largest]} is about "
        f"{number(sizes[largest], 2)} in size where {other}, so a rate that is safe for the "
        "largest column hardly moves the others. With gd.scale: true, one rate suits them all."
    )


def _remedy(whole: Factor, run: Descended, params: DescentParams) -> str:
    batched = (size := params.batch_size or whole.rows) < whole.rows
    # The noise of batches adds rate × a row's squared length / (2 × size) to the MSE, as a share.
    squared_length = np.sum(whole.scaled(params.scale)[0] ** 2) / whole.weight
    noisy_rate = (CLOSE_ENOUGH - 1) * 2 * size / squared_length
    quiet_rate = QUIET_SHARE * noisy_rate
    if batched and run.rate > noisy_rate:
        return (
            "Its steps are too noisy to settle. Raise gd.batch_size, or lower gd.learning_rate to "
            f"about {number(quiet_rate, 1)}."
        )
    remedies = ["gd.epochs"] + ["gd.batch_size"] * batched
    fastest = min(run.safe_rate, quiet_rate) if batched else run.safe_rate
    if run.rate < fastest / 2:
        remedies.append(f"gd.learning_rate towards {number(fastest)}")
    return f"Raise {' or '.join(remedies)}."


def _findings(
    data: Dataset,
    whole: Factor,
    run: Descended,
    mse: float,
    exact_mse: float,
    params: DescentParams,
) -> list[Finding]:
    cause = "" if params.scale else _why_unscaled_is_slow(data, whole)
    if run.diverged:
        message = (
            f"Gradient descent diverged at a learning rate of {run.rate:g}, so it has no model. "
            f"The largest safe rate is {number(run.safe_rate, 4)}: set gd.learning_rate below "
            f"that, or to auto. {cause}"
        )
        return [Finding("diverged", "warning", [], message.strip())]
    # With no more rows than terms, the exact solution is noise, and stopping short of it is a gain.
    interpolates = whole.rows <= np.count_nonzero(whole.varies) + 1
    if interpolates or mse <= CLOSE_ENOUGH * exact_mse + 1e-12 * run.losses[0]:
        return []
    message = (
        f"Gradient descent stopped at a training MSE of {number(mse)}, where the exact solution "
        f"has {number(exact_mse)} and the mean has {number(whole.squares[-1] / whole.weight)}. "
        f"{cause or _remedy(whole, run, params)}"
    )
    return [Finding("unconverged", "warning" if cause else "note", [], message)]


def _summary(data: Dataset, whole: Factor, run: Descended, params: DescentParams) -> DescentSummary:
    exact = solve(whole).coef
    mse, exact_mse = (float(whole.squared_error(c)) / whole.weight for c in (run.coef[0], exact))
    ours, theirs = run.coef[0, 1:] * whole.scales, exact[1:] * whole.scales
    furthest = np.argsort(-np.abs(ours - theirs), kind="stable")[:MOST_DIFFERENCES]
    differences = [Difference(data.design.columns[j], ours[j], theirs[j]) for j in furthest]
    return DescentSummary(
        _findings(data, whole, run, mse, exact_mse, params),
        run.diverged,
        run.rate,
        run.safe_rate,
        run.losses[np.isfinite(run.losses)],
        np.nan if run.diverged else mse,
        exact_mse,
        whole.squares[-1] / whole.weight,
        [] if run.diverged else differences,
    )


def fit_descent(
    data: Dataset, factors: FoldFactors, params: DescentParams
) -> Learned[DescentSummary]:
    whole = factors.merged(data.folds.trains_on(None))
    with np.errstate(over="ignore", invalid="ignore"):
        if params.batch_size is None or params.batch_size >= data.rows:
            run = _full_batch(data, factors, whole, params)
        else:
            run = _mini_batch(data, factors, whole, params)
        summary = _summary(data, whole, run, params)
    if run.diverged:
        return Learned({"gd": "diverged"}, summary)
    return Learned({"gd": score(data, factors, run.coef[:, None]).fit(data)}, summary)
