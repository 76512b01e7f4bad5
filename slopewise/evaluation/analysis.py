"""From the fits to their scores, the choice among them, and the account of one's errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, spaced
from ..core.findings import Finding
from ..core.parallel import on_threads
from ..core.params import ErrorParams
from ..dataset import Dataset, PlacedRows
from ..eda.traps import caps
from ..model.band import Band
from ..model.model import Fit, Status, fits_in
from ..model.target import Target
from .calibration import Calibration, calibration, dispersion, over_dispersion
from .checks import Check, run_checks
from .drivers import Driver, find_drivers, leading_features
from .evidence import Evidence
from .forecasts import Forecast, choose_forecaster, forecast_of
from .gaps import score_gaps
from .headline import Headline, headline
from .held_out import HeldOut, score_held_out
from .horizon import forecast_band, widened
from .intervals import coverage_findings
from .metrics import (
    CURVED,
    Metrics,
    blend_gain,
    choose_best,
    contenders,
    ignored_exposure,
    metrics_of,
    no_signal,
    to_explain,
)
from .scored import has_wild_targets, with_unfitted_rows
from .segments import Segment, find_segments, segment_findings
from .spread import band_of
from .stories import Story, tell_stories
from .validation import Validation, validate
from .worst import errors_table, fetch_rows

# Git holds these points, and DVC's page draws each.
PLOTTED_ROWS = 2000


@dataclass(frozen=True)
class ErrorSummary:
    findings: list[Finding]
    metrics: dict[str, Metrics]
    # Why each of the other models has none.
    statuses: dict[str, Status]
    # A probability has none.
    bands: dict[str, Band]
    best: str
    # The lowest out-of-fold loss, which `best` may only tie with.
    lowest: str
    # The model that errors.model names. The rest is about it.
    shown: str
    # Whether it predicts a rate, which the exposure multiplies.
    rates: bool
    # Whether the held-out rows are test rows, or else the folds in turn.
    tested: bool
    headline: Headline
    # The median error in percent, and the share of held-out rows inside their interval.
    percent: float | None
    covered: float | None
    # (2, n): predicted and actual. Sorted, so that they cannot be matched to rows by position.
    points: Floats
    calibration: Calibration | None
    dispersion: float | None
    drivers: list[Driver]
    segments: list[Segment]
    checks: list[Check]
    worst: list[Story]
    # For a series.
    forecast: Forecast | None = None

    def held_out(self, model: str, measure: str) -> float:
        """A score such as `mae`, of the test rows or else of the folds. NaN if it is undefined."""
        side = "test" if self.tested else "cv"
        return self.metrics[model].get(f"{side}_{measure}", np.nan)

    @property
    def metric_files(self) -> dict[str, dict[str, float | str]]:
        """By model, and for `best`."""
        files: dict[str, dict[str, float | str]] = {n: {**s} for n, s in self.metrics.items()}
        files |= {name: {"status": status} for name, status in self.statuses.items()}
        return files | {"best": files[self.best] | {"model": self.best}}


@dataclass(frozen=True)
class Evaluation:
    summary: ErrorSummary
    validation: Validation
    # The held-out rows, worst first.
    errors: pa.Table


def _bands(
    data: Dataset, fits: dict[str, Fit], validation: Validation, coverage: float
) -> dict[str, Band]:
    if data.target.family_name == "binomial":
        return {}
    rows = validation.sample
    if data.preprocessor.series:
        return {
            name: forecast_band(data, fits[name], rows, predicted, coverage, name in CURVED)
            for name, predicted in zip(validation.models, validation.predicted, strict=True)
        }
    work = partial(band_of, data.target, rows, coverage)
    return dict(zip(validation.models, on_threads(work, validation.predicted), strict=True))


def _percent(points: Floats, target: Target) -> tuple[float | None, list[Finding]]:
    predicted, actual = points
    if min(target.low, actual.min()) > 0:
        return 100 * float(np.median(np.abs(predicted / actual - 1))), []
    message = (
        f"No percentage error is given: {target.name} has values of zero or less, of which a "
        "percentage means nothing. Read the MAE."
    )
    return None, [Finding("no-percentage", "note", [target.name], message)] * target.gaussian


def _points(held: HeldOut, model: int) -> Floats:
    points = np.array([held.predicted[model], held.sample.y])
    points = points[:, spaced(len(held.sample), PLOTTED_ROWS)[:PLOTTED_ROWS]]
    return np.asarray(points[:, np.lexsort(points[::-1])])


def _choose(data: Dataset, validation: Validation) -> tuple[str, str]:
    """`best`, and the model of the lowest loss."""
    if data.folds.forward:
        return choose_forecaster(data, validation)
    return choose_best(contenders(data.target, validation), validation.blocks.rows)


def evaluate(
    data: Dataset, test: PlacedRows, learned: Mapping[str, Fit | Status], params: ErrorParams
) -> Evaluation:
    """`learned` come simplest first."""
    target = data.target
    fits = {name: widened(fit, data) for name, fit in fits_in(learned).items()}
    scored = with_unfitted_rows(data)
    validation = validate(scored, fits)
    wild = has_wild_targets(validation.total.target, target)
    choosing = validate(data, fits) if wild else validation
    best, lowest = _choose(data, choosing)
    shown = to_explain(params.model, best, learned)
    bands = _bands(data, fits, validation, params.coverage)

    # Only now, with every choice made, are the test rows opened.
    tested, fit, place = bool(test.table.rows), fits[shown], validation.models.index(shown)
    judged = scored.on(test) if tested else scored
    held = score_held_out(judged, fits, shown, bands.get(shown), tested)
    metrics = metrics_of(target, validation, held if tested else None)
    cells, placement = fetch_rows(judged.source, held.worst[0].astype(np.int64))
    worst = data.batch(cells[: params.worst], placement[: params.worst])

    # Patterns are sought in out-of-fold errors, so that acting on them spares the test rows.
    sample = validation.sample
    evidence = Evidence(sample, validation.predicted[place])
    leading = leading_features(fit.model, data.features, sample.values)
    segments = find_segments(data.features, leading, evidence) if target.predicts_mean else []
    checks = run_checks(evidence, data, shown, metrics, validation)
    percent, no_percent = _percent(points := _points(held, place), target)
    discrete = target.family_name in ("poisson", "binomial")
    # The misfit of least squares would pass for dispersion.
    counts = target.family_name == "poisson" and fit.model.link == "log"
    ratio = dispersion(sample, evidence.predicted) if counts else None
    piles = [] if discrete else caps(np.concatenate([sample.y, points[1]]))

    findings = no_signal(target, choosing, best) + blend_gain(target, choosing, best)
    findings += ignored_exposure(target, shown, fit.model.uses_offset)
    if not discrete:
        findings += score_gaps(metrics[shown], validation, held, shown, data.folds.forward)
    if bands:
        findings += coverage_findings(
            params.coverage, len(sample), held.coverage, held.sums.target.count
        )
    findings += over_dispersion(target, ratio) + [check.finding for check in checks if check.failed]
    forecast, strays = forecast_of(data, test, fit, bands.get(shown))
    findings += strays + segment_findings(segments, shown) + no_percent
    summary = ErrorSummary(
        findings=findings,
        metrics=metrics,
        statuses={name: status for name, status in learned.items() if isinstance(status, str)},
        bands=bands,
        best=best,
        lowest=lowest,
        shown=shown,
        rates=fit.model.uses_offset,
        tested=tested,
        headline=headline(target, held.sample, held.predicted[place], metrics[shown]),
        percent=percent,
        covered=held.coverage if bands else None,
        points=points,
        calibration=calibration(held.sample, held.predicted[place]) if discrete else None,
        dispersion=ratio,
        drivers=find_drivers(fit.model, data.preprocessor, leading, sample.values),
        segments=segments,
        checks=checks,
        worst=tell_stories(worst, cells, sample, data, fit, [value for value, _ in piles]),
        forecast=forecast,
    )
    return Evaluation(summary, validation, errors_table(cells, held.worst))
