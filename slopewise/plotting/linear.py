"""Panels of the straight-line models."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..linear.coefficients import Coefficient
from ..linear.gd import DescentSummary
from ..linear.ols import OlsSummary, Plane
from ..linear.ols_findings import INFLUENTIAL
from ..linear.sweep import AlphaPath
from .axes import (
    BLUE,
    GREEN,
    GREY,
    NO_TEX,
    ORANGE,
    PALETTE,
    RED,
    SILVER,
    UPWARD,
    dots,
    frame,
    guide,
    legend,
    logarithmic,
    numbered,
    ranges,
)
from .text import wrapped

MOST_COEFFICIENTS, MOST_PATHS = 15, 40
# R² this far under the best is drawn at the edge, or it would flatten the part that matters.
R2_SPAN = 1.5


def loss(gd: DescentSummary, fitted: str, ax: Axes) -> None:
    """`fitted` is the target, or its logarithm."""
    title = "Gradient descent diverged" if gd.diverged else "Loss of gradient descent"
    frame(ax, title, "epoch", f"training MSE of {fitted}")
    # Beyond this the axis's own arithmetic overflows.
    losses = gd.losses[gd.losses < 1e100]
    marks = [*ax.plot(losses, "-" if len(losses) > 1 else "o", color=RED if gd.diverged else BLUE)]
    marks.append(ax.axhline(gd.mean_mse, color=GREY, linestyle=":"))
    if exact := gd.exact_mse > 1e-12 * gd.mean_mse:
        marks.append(ax.axhline(gd.exact_mse, color=GREEN, linestyle="--", linewidth=1))
    if 0 < 100 * min(losses.min(), gd.mean_mse, gd.exact_mse if exact else np.inf) < losses.max():
        logarithmic(ax, "y")
    legend(ax, marks, ["descent", "the mean", "exact"][: len(marks)])


def coefficients(table: list[Coefficient], model: str, fitted: str, ax: Axes) -> None:
    frame(ax, f"Largest coefficients of {model}", f"change in {fitted} per standard deviation")
    known = [line for line in table[1:] if line.estimate and np.isfinite(line.standardized)]
    top = sorted(known, key=lambda line: -abs(line.standardized))[:MOST_COEFFICIENTS]
    figures = np.array([[line.estimate, line.ci_low, line.ci_high] for line in top]).reshape(-1, 3)
    spreads = np.array([line.standardized / line.estimate for line in top])
    ranges(ax, [line.term for line in top], *(figures.T * spreads))


def influence(ols: OlsSummary, ax: Axes) -> None:
    frame(ax, "Influential rows", "leverage: how unusual the features are", "Cook's distance")
    heavy = ols.cooks_distance > INFLUENTIAL
    dots(ax, ols.leverage[~heavy], ols.cooks_distance[~heavy])
    dots(ax, ols.leverage[heavy], ols.cooks_distance[heavy], RED)
    if ols.cooks_distance.max() > INFLUENTIAL / 5:
        guide(ax, [0, ols.leverage.max()], [INFLUENTIAL] * 2)


def plane(fit: Plane, target: str, ax: Any) -> None:
    """`ax` has the projection "3d"."""
    frame(ax, "The fitted plane", *fit.names)
    ax.set_zlabel(wrapped(target, UPWARD), **NO_TEX)
    numbered(ax.zaxis)
    ax.plot_wireframe(*fit.mesh, color=RED, linewidth=0.6)
    some = fit.points[:, :: fit.points.shape[1] // 300 + 1]
    ax.plot(*some, "o", color=BLUE, markersize=3, markeredgewidth=0, alpha=0.6)


def _along_alpha(ax: Axes, path: AlphaPath, title: str, y_label: str) -> str:
    """Returns the style of a line over these alphas."""
    frame(ax, f"{path.model}: {title}", "alpha", y_label)
    if 0 < 100 * path.alphas[0] <= path.alphas[-1]:
        logarithmic(ax, "x")
    ax.axvline(path.alpha, color=GREY, linestyle="--", linewidth=1)
    return "o-" if len(path.alphas) < 8 else "-"


def sweep_scores(path: AlphaPath, ax: Axes) -> None:
    style = _along_alpha(ax, path, "R² against alpha", "R²")
    floor = np.nan_to_num(path.cv_r2[path.best]) - R2_SPAN
    marks = ax.plot(path.alphas, path.train_r2, style, color=ORANGE)
    marks += ax.plot(path.alphas, np.maximum(path.cv_r2, floor), style, color=BLUE)
    if (low := path.cv_r2 < floor).any():
        marks += ax.plot(path.alphas[low], np.full(low.sum(), floor), "v", color=RED)
    legend(ax, marks, ["training", "validation", "lower yet"][: len(marks)])


def sweep_paths(path: AlphaPath, terms: list[str], ax: Axes) -> None:
    style = _along_alpha(ax, path, "coefficient paths", "standardized coefficient")
    order = np.argsort(-np.abs(path.standardized[path.best]), kind="stable")[:MOST_PATHS]
    named, others = order[:4], order[4:]
    # As one line, with gaps between the paths.
    gapped = np.vstack([path.standardized[:, others], np.full(len(others), np.nan)])
    alphas = np.tile([*path.alphas, np.nan], len(others))
    ax.plot(alphas, gapped.T.ravel(), style, color=SILVER, linewidth=0.8)
    marks = [
        ax.plot(path.alphas, path.standardized[:, term], style, color=colour)[0]
        for term, colour in zip(named, PALETTE, strict=False)
    ]
    legend(ax, marks, [terms[term] for term in named])
