"""The curves model of a series, and for each fold one that saw only what came before."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..core.findings import Finding
from ..core.parallel import thread_count, with_progress
from ..core.text import listed
from ..curves.assemble import effects_of, grids_model
from ..curves.effects import term_effects
from ..curves.summary import CurvesSummary
from ..curves.train import fit_curves
from ..dataset import Batch, Dataset
from ..families import LinkName
from ..history import history, most_rows
from ..learning import Learned
from ..model.features import DAY, YEAR, Feature, Number
from ..model.grids import Axis, Effect
from ..model.model import Fit, Model
from .timeline import Timeline, timeline_of

# The rows that size the terms, and how far a trend is drawn ahead, as a share of the past.
SIZING_ROWS, DRAWN_AHEAD = 20_000, 0.2
# A fit of a long series holds some 250 MB.
FITS_AT_ONCE = 2
# A column numbers the years if it keeps step with them in this share of the rows: years here are
# all of one length, so a few rows around New Year fall in the wrong one.
IN_STEP = 0.98
# It numbers the steps if it correlates with time this well. Uneven months keep it below 1.
STEP_CORRELATION = 1 - 1e-5


def _counts_time(feature: Feature, time: str, rows: Batch) -> bool:
    """Whether it only numbers the years or the steps, which is the trend's work."""
    x, t = rows.values[feature.name], rows.values[time]
    if not isinstance(feature, Number) or np.isnan(x + t).any() or not np.ptp(x):
        return False
    start = x - np.floor(t + DAY / YEAR)
    counts_years = np.mean(start == np.median(start)) > IN_STEP
    return bool(counts_years or np.corrcoef(x, t)[0, 1] > STEP_CORRELATION)


def _as_drawn(model: Model, data: Dataset, time: str, rows: Batch) -> Model:
    """Without the knots of the far future, which would squeeze the past into a corner."""
    first, last = np.nanmin(rows.values[time]), np.nanmax(rows.values[time])

    def cropped(axis: Axis) -> Axis:
        shown = [knot for knot in axis.knots if knot <= last + DRAWN_AHEAD * (last - first)]
        return Axis(time, shown, []) if axis.feature == time else axis

    effects = []
    for effect in effects_of(model):
        axes = list(map(cropped, effect.axes))
        places = [[*range(axis.size - 1), -1] for axis in axes]
        effects.append(Effect(axes, effect.grid[np.ix_(*places)]))
    return grids_model(effects, data.features, model.base, model.link)


def _findings(data: Dataset, timeline: Timeline, model: Model) -> list[Finding]:
    seen = [
        part
        for part, feature in timeline.seasons.items()
        if (feature.name,) in map(tuple, model.recipe.term_features)
    ]
    seasons = f", and repeats its pattern by {listed(seen)}" if seen else ""
    said = {"curves-time": f"The curves model continues the trend of {data.target.name}{seasons}."}
    if model.link == "log" and data.target.gaussian and not data.target.log_transform:
        said["curves-log"] = (
            f"The curves model multiplies its effects: that fits the past of {data.target.name} "
            "better than adding them."
        )
    if data.rows > (most := most_rows(data)):
        said["curves-sample"] = (
            f"The curves model learned from about {most:,} of the {data.rows:,} rows: the latest "
            "half of that many, and a seeded sample of the others."
        )
    return [Finding(kind, "note", [], message) for kind, message in said.items()]


def fit_curves_model(data: Dataset, link: LinkName | None = None) -> Learned[CurvesSummary]:
    """With trends and seasons if the table is a series. With no `link`, each fit has its own."""
    if not (series := data.preprocessor.series):
        return fit_curves(data, link)
    # It brings in SciPy's sparse arrays, which other tables should not wait for.
    from .fit import fit_series

    timeline, sample = timeline_of(series, data.features), data.sample(SIZING_ROWS)
    own = [timeline.time, *series.seasons.values(), timeline.series and timeline.series.name]
    others = [
        feature
        for feature in data.features
        if feature.name not in own
        and feature.column not in series.clock.columns
        and not _counts_time(feature, series.time, sample)
    ]

    def fitted(folds: list[int]) -> Model:
        return fit_series(data, timeline, history(data, folds), others, link)

    seen = data.folds.training_folds
    with ThreadPoolExecutor(min(thread_count(), FITS_AT_ONCE)) as pool:
        fits = pool.map(fitted, seen)
        model, *folds = with_progress(fits, "Fitting trends and seasons", len(seen))
    terms = term_effects(_as_drawn(model, data, series.time, sample), data.features, sample)
    summary = CurvesSummary(_findings(data, timeline, model), model.link, None, terms)
    return Learned({"curves": Fit(model, folds)}, summary)
