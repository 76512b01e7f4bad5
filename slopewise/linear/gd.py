"""Run gradient descent for the final fit and each fold, at a rate that is checked first."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..charts.figures import Figure
from ..charts.plot import Line, Series, horizontal, plot
from ..core.arrays import Floats
from ..core.files import scratch
from ..core.findings import Finding
from ..core.parallel import on_threads
from ..core.params import Descent
from ..core.text import number
from ..factors.factor import Factor
from ..model.training import Training
from ..project import paths
from .descent import curvature, descend
from .minibatch import Deck, descend_in_batches
from .solve import solve

USUAL_RATE = 0.05


@dataclass(frozen=True)
class Run:
    # (fits, 1 + p), of [1 | X].
    weights: Floats
    losses: Floats
    rate: float
    safe_rate: float
    diverged: bool


def _rates(asked: float | None, safe: Floats) -> Floats:
    """A fold whose own limit is below a stable rate keeps the final fit's margin."""
    rate = asked or (USUAL_RATE if 0.9 * safe[0] > USUAL_RATE else safe[0] / 2)
    return np.where(rate < 0.99 * safe, rate, rate * np.minimum(safe / safe[0], 1))


def run_descent(parts: list[Path], training: Training, fits: list[Factor], params: Descent) -> Run:
    sharpest = np.array([*on_threads(lambda fit: curvature(fit.scaled()[0], fit.rows), fits)])
    size = params.batch_size
    with np.errstate(over="ignore", invalid="ignore"):
        if size is None or size >= training.rows:
            safe = 2 / sharpest
            rates = _rates(params.learning_rate, safe)
            runs = [
                descend(*fit.scaled(), fit.rows, rate, params.epochs)
                for fit, rate in zip(fits, rates, strict=True)
            ]
            weights = np.array([fit.unscale(w) for fit, (w, _) in zip(fits, runs, strict=True)])
            losses, diverged = runs[0][1], rates[0] >= safe[0]
        else:
            with scratch(paths.WORK / "batches") as folder:
                deck = Deck(parts, training, fits[0], folder)
                safe = 2 / (sharpest + deck.longest / size)
                rates = _rates(params.learning_rate, safe)
                weights, losses = descend_in_batches(
                    deck, training, fits, rates, params.epochs, size
                )
            # This limit is cautious, so a rate past it is judged by where it led.
            ends = [fit.squared_error(w) / fit.rows for fit, w in zip(fits, weights, strict=True)]
            rose = not np.max([*ends, *losses]) <= losses[0]
            diverged = rates[0] >= 2 / sharpest[0] or (rates[0] >= safe[0] and rose)
    return Run(weights, losses[np.isfinite(losses)], rates[0], safe[0], bool(diverged))


@dataclass(frozen=True)
class Gap:
    """Gradient descent beside the exact solution, on the training rows."""

    mse: float
    exact_mse: float
    # The largest differences in standardized weights: term, descent's, exact.
    terms: list[tuple[str, float, float]]


def gap_to_exact(run: Run, training: Training, whole: Factor) -> Gap:
    exact = solve(whole).weights
    exact_mse = float(whole.squared_error(exact)) / whole.rows
    if run.diverged:
        return Gap(np.nan, exact_mse, [])
    ours, theirs = run.weights[0, 1:] * whole.scales, exact[1:] * whole.scales
    furthest = np.argsort(-np.abs(ours - theirs), kind="stable")[:8]
    terms = [(training.design.columns[j], ours[j], theirs[j]) for j in furthest]
    return Gap(float(whole.squared_error(run.weights[0])) / whole.rows, exact_mse, terms)


def descent_findings(run: Run, gap: Gap) -> list[Finding]:
    if run.diverged:
        message = (
            f"Gradient descent diverged at a learning rate of {run.rate:g}, so it has no model. "
            f"The largest safe rate is {number(run.safe_rate, 4)}: set gd.learning_rate below "
            "that, or to auto."
        )
        return [Finding("diverged", "warning", [], message)]
    if gap.mse <= 1.05 * gap.exact_mse + 1e-12 * run.losses[0]:
        return []
    message = (
        f"Gradient descent stopped at a training MSE of {number(gap.mse)}, where the exact "
        f"solution has {number(gap.exact_mse)}. Raise gd.epochs or gd.batch_size, or "
        f"gd.learning_rate towards {number(run.safe_rate)}."
    )
    return [Finding("unconverged", "note", [], message)]


def loss_figure(run: Run, gap: Gap, log: bool) -> Figure:
    epochs = np.unique(np.linspace(0, len(run.losses) - 1, 500).astype(int))
    series: list[Series] = [Line(epochs, run.losses[epochs], f"rate {number(run.rate)}")]
    # An exact fit's loss lies so far down a log axis that it would flatten the curve.
    if gap.exact_mse > run.losses.min() / 1e3:
        series.insert(0, horizontal(gap.exact_mse, "exact solution"))
    title = "Gradient descent diverged" if run.diverged else "Loss of gradient descent"
    label = "training MSE of the log" if log else "training MSE"
    svg = plot(title, "epoch", label, series, log_y=True)
    return Figure("loss", svg, "The mean squared error before each epoch, on a log scale.")
