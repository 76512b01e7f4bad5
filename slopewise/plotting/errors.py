"""Panels of one model's errors on held-out rows."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..evaluation.analysis import ErrorSummary
from ..evaluation.calibration import Calibration
from ..evaluation.checks import ERROR, Pattern
from ..evaluation.forecasts import Forecast, Track
from .axes import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    RED,
    dated,
    dots,
    frame,
    guide,
    legend,
    named_rows,
    zero_line,
)


def predicted(errors: ErrorSummary, target: str, ax: Axes) -> None:
    frame(ax, f"{errors.shown}: predicted against actual", f"actual {target}", "predicted")
    dots(ax, *errors.points[::-1])
    guide(ax, ends := [errors.points.min(), errors.points.max()], ends)


def residuals(errors: ErrorSummary, target: str, ax: Axes) -> None:
    frame(ax, f"{errors.shown}: residuals", f"predicted {target}", ERROR)
    fitted, actual = errors.points
    zero_line(ax, "y")
    dots(ax, fitted, actual - fitted)
    # A forecast's interval follows its horizon too, and is drawn along time.
    if (band := errors.bands.get(errors.shown)) and not errors.forecast:
        at = np.linspace(fitted.min(), fitted.max(), 40)
        for bound in band.around(at):
            guide(ax, at, bound - at, RED)


def sizes(errors: ErrorSummary, ax: Axes) -> None:
    frame(ax, f"{errors.shown}: sizes of error", ERROR, "rows")
    ax.stairs(*np.histogram(errors.points[1] - errors.points[0], 24), fill=True, color=BLUE)


def calibration(bins: Calibration, model: str, measure: str, ax: Axes) -> None:
    frame(ax, f"{model}: calibration", f"predicted {measure}", "observed")
    guide(ax, ends := [0, max(bins.predicted.max(), bins.observed.max())], ends)
    low, high = np.maximum(bins.observed - 2 * bins.error, 0), bins.observed + 2 * bins.error
    ax.vlines(bins.predicted, low, high, color=PALE, linewidth=4)
    ax.plot(bins.predicted, bins.observed, "o", color=BLUE, markersize=5)


def forecast(whole: Forecast, track: Track, target: str, ax: Axes) -> None:
    frame(ax, f"Forecast for {track.name}" if track.name else "Forecast", whole.time, target)
    then, later = (dated(ax, t) if whole.dated else t for t in (track.past_time, track.time))
    marks: list[Artist] = [*ax.plot([*then, *later], [*track.past, *track.actual], color=GREY)]
    marks[0].set(linewidth=0.8)
    marks += ax.plot(later, track.predicted, "-" if later[1:].size else "o", color=BLUE)
    if len(track.lower):
        marks.append(ax.fill_between(later, track.lower, track.upper, color=PALE, linewidth=0))
    legend(ax, marks, ["actual", "forecast", "interval"][: len(marks)])


def pattern(found: Pattern, title: str, ax: Axes) -> None:
    frame(ax, title, found.x_label, found.y_label)
    dots(ax, *found.points)
    legend(ax, ax.plot(*found.line, color=RED), [found.line_label])


def overfit(r2: dict[str, tuple[float, float]], ax: Axes) -> None:
    frame(ax, "Overfitting", "R²")
    places = named_rows(ax, list(r2))
    train, valid = np.array(list(r2.values())).T
    marks = ax.plot(train, places, "o", color=ORANGE)
    marks += ax.plot(np.where(valid >= -1, valid, np.nan), places, "o", color=BLUE, markersize=4)
    if (low := valid < -1).any():
        marks += ax.plot(np.full(low.sum(), -1), places[low], "<", color=RED)
    ax.set_xlim(min(0, ax.get_xlim()[0]), 1.03)
    legend(ax, marks, ["training", "validation", "lower yet"][: len(marks)])
