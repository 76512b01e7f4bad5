"""From the fits to all that error-analysis reports."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..charts.figures import Figure
from ..charts.plot import Columns, Dots, Guide, histogram, plot
from ..charts.svg import MUTED, RED
from ..core.arrays import Floats
from ..core.findings import Finding
from ..core.params import Errors
from ..eda.traps import caps
from ..factors.factor import Factor
from ..model.band import Band
from ..model.saved import Fit
from ..model.training import Training, by_row, look_up
from .checks import ERROR, run_checks
from .drivers import find_drivers, leading_features
from .evidence import Evidence
from .gaps import score_gaps
from .held_out import HeldOut, judge_held_out
from .intervals import coverage_findings, fit_band
from .metrics import Metrics, choose_best, metrics_of, no_signal, to_explain
from .segments import find_segments, segment_findings
from .validation import Validation, validate
from .worst import fetch_rows, tell_stories


@dataclass(frozen=True)
class Verdict:
    validation: Validation
    metrics: dict[str, Metrics]
    best: str
    # The lowest out-of-fold error, which `best` may only tie with.
    lowest: str
    # The model that errors.model names.
    shown: str
    bands: dict[str, Band]
    tested: bool
    held_out: HeldOut
    worst_rows: pa.Table


def judge(
    train: list[Path],
    test: list[Path],
    training: Training,
    targets: dict[int, Factor],
    saved: dict[str, Fit | str],
    params: Errors,
) -> Verdict:
    fits = {name: fit for name, fit in saved.items() if isinstance(fit, Fit)}
    validation = validate(train, training, fits, by_row("blocks"))
    best, lowest = choose_best(validation)
    shown = to_explain(params.model, best, saved)
    bands = {
        name: fit_band(predicted, validation.sample.y, params.coverage)
        for name, predicted in zip(fits, validation.predicted, strict=True)
    }
    # Only now, with every choice made, are the test rows opened.
    held = judge_held_out(test or train, training, fits, shown, bands[shown], bool(test))
    metrics = metrics_of(validation, targets, held if test else None)
    rows = fetch_rows(test or train, held.worst[0].astype(np.int64))
    return Verdict(validation, metrics, best, lowest, shown, bands, bool(test), held, rows)


def _figures(verdict: Verdict, target: str) -> list[Figure]:
    _, actual, predicted = verdict.held_out.sample
    band, rows = verdict.bands[verdict.shown], "test" if verdict.tested else "out-of-fold"
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    at = np.linspace(predicted.min(), predicted.max(), 40)
    lower, upper = band.around(at)
    against = [Dots(actual, predicted), Guide(ends, ends, "perfect", MUTED)]
    residuals = [
        Dots(predicted, actual - predicted),
        Guide(at, upper - at, f"{100 * band.coverage:g}% interval", RED),
        Guide(at, lower - at, "", RED),
    ]
    return [
        Figure(
            "predicted",
            plot("Predicted against actual", f"actual {target}", "predicted", against),
            f"The {rows} rows, by {verdict.shown}. Below the line, the model is too low.",
        ),
        Figure(
            "residuals",
            plot("Residuals", f"predicted {target}", ERROR, residuals),
            f"The errors on the {rows} rows, and the interval around each prediction.",
        ),
        Figure(
            "errors",
            plot("Sizes of error", ERROR, "rows", [Columns(*histogram(actual - predicted))]),
            "Centred on zero if the model has no bias.",
        ),
    ]


def _percent(points: Floats, lowest: float, target: str) -> tuple[float | None, list[Finding]]:
    _, actual, predicted = points
    if min(lowest, actual.min()) > 0:
        return 100 * float(np.median(np.abs(predicted / actual - 1))), []
    message = (
        f"No percentage error is given: {target} has values of zero or less, of which a "
        "percentage means nothing. Read the MAE."
    )
    return None, [Finding("no-percentage", "note", [target], message)]


def explain(
    verdict: Verdict, training: Training, fit: Fit, worst: int
) -> tuple[list[Finding], list[Figure], dict[str, object]]:
    """Findings, figures, and facts for the report. Patterns are sought in out-of-fold errors,
    so that acting on them does not wear out the test rows."""
    validation, held, shown = verdict.validation, verdict.held_out, verdict.shown
    sample, predicted = validation.sample, validation.predicted[validation.models.index(shown)]
    evidence = Evidence(sample, predicted, look_up(by_row("blocks"), sample.row))
    moment = look_up(by_row("moments"), sample.row) if training.forward else None
    leading = leading_features(fit.model, training.features, sample.values)
    segments = find_segments(training.features, leading, evidence)
    checks = run_checks(evidence, training, shown, verdict.metrics, validation, moment)
    percent, no_percent = _percent(held.sample, training.lowest, training.target)
    coverage = verdict.bands[shown].coverage
    findings = [
        *no_signal(verdict.best, training.target),
        *score_gaps(verdict.metrics[shown], validation, held, shown, training.forward),
        *coverage_findings(coverage, len(predicted), held.covered, held.target.rows),
        *(check.finding for check in checks if check.failed),
        *segment_findings(segments, shown),
        *no_percent,
    ]
    piles = [value for value, _ in caps(np.concatenate([sample.y, held.sample[1]]))]
    facts: dict[str, object] = {
        "metrics": verdict.metrics,
        "best": verdict.best,
        "lowest": verdict.lowest,
        "shown": shown,
        "tested": verdict.tested,
        "percent": percent,
        "covered": held.covered / held.target.rows,
        "drivers": find_drivers(fit.model, leading, sample.values),
        "segments": segments,
        "checks": {check.figure.stem: check.failed for check in checks},
        "worst": tell_stories(verdict.worst_rows.slice(0, worst), training, fit, piles),
    }
    return findings, _figures(verdict, training.target) + [c.figure for c in checks], facts
