"""A series' held-out forecast, beside repeating the last season."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, spaced
from ..core.findings import Finding
from ..core.text import counted, listed
from ..dataset import Batch, Dataset, PlacedRows
from ..history import history, most_rows
from ..model.band import Band, bounds
from ..model.features import DAY, YEAR, Category, public_level
from ..model.model import Fit
from ..model.series import Series
from .metrics import choose_best, contenders
from .validation import Validation

# The series that are drawn, and the points of each.
MOST_TRACKS, TRACK_POINTS = 4, 1000
# Another model replaces curves only with under this share of its loss, in every telling fold.
CLEARLY_BETTER = 0.5
# A model with this many times a constant's loss has run off in some fold, and may do so again.
ABSURD = 100
# In years.
_UNITS = {"year": 1, "quarter": 1 / 4, "month": 1 / 12, "week": 7 * DAY / YEAR, "day": DAY / YEAR}
_UNITS |= {"hour": 3600 / YEAR, "minute": 60 / YEAR, "second": 1 / YEAR}
# A unit between these multiples of a series' step is that step, as months differ in length.
SHORTEST_STEP_UNIT, LONGEST_STEP_UNIT = 0.8, 1.2
# A horizon is easy to picture as a count of units between these.
FEWEST_HORIZON_UNITS, MOST_HORIZON_UNITS = 4, 200
# Over a horizon of no more weeks, the recent past is a fairer rival than last year.
SHORT_HORIZON_WEEKS = 8
# The past holds a season if it falls short by so many steps: its last row's own, and some slack.
SEASON_SLACK = 1.5
# How often chance alone may have any series of a table named for leaving its intervals.
FALSE_ALARMS = 0.05
# A short series tells its own spread only roughly, so its errors follow Student's t. In simulated
# random walks, this many degrees of freedom for each held-out row keep to FALSE_ALARMS.
FREEDOM_PER_ROW = 2


@dataclass(frozen=True)
class Track:
    """One series, in time order. Times are years with a fraction if the forecast is `dated`."""

    # Empty if there is only one.
    name: str
    past_time: Floats
    past: Floats
    # The held-out rows. A probability has no bounds, and those are empty.
    time: Floats
    actual: Floats
    predicted: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Forecast:
    """From the end of the training rows over the test rows; with none, over the last fold."""

    # The clock's columns, as one name.
    time: str
    dated: bool
    # How far it reaches, such as "24 months". The errors are averages up to there.
    horizon: str
    mae: float
    # What the simple rule repeats, such as "the last year" or "the last value", and its error.
    naive: str
    naive_mae: float
    # How many series there are, and the largest few.
    series: int
    tracks: list[Track]


def choose_forecaster(data: Dataset, validation: Validation) -> tuple[str, str]:
    """As `choose_best`, on the folds that have enough past.

    Those are only a few forecasts, and a line that wins them is mostly lucky: in a series,
    curves holds the line and the constant as special cases, and has weighed them on every row.
    """
    folds = validation.by_fold[data.folds.first_telling :]
    by_model = dict(zip(validation.models, np.array([f.loss for f in folds]).T, strict=True))
    overall = contenders(data.target, validation)
    most = ABSURD * overall["baseline"].sum()
    sane = {name: loss for name, loss in overall.items() if loss.sum() <= most}
    losses = {name: by_model[name] for name in sane} if folds[1:] else sane
    rows = [fold.target.count for fold in folds] if folds[1:] else validation.blocks.rows
    best, lowest = choose_best(losses, np.maximum(rows, 1))
    if not (data.preprocessor.series and "curves" in losses):
        return best, lowest
    exact = losses[best].sum() <= 1e-12 * losses["baseline"].sum()
    clear = exact or np.all(losses[best] < CLEARLY_BETTER * losses["curves"])
    return best if clear else "curves", lowest


def _horizon(series: Series, ahead: float) -> str:
    if not series.clock.dated:
        unit = "year" if "year" in series.clock.roles else "step"
        return counted(max(1, round(ahead / (1 if unit == "year" else series.step))), unit)
    # In the series' own step, unless that makes a number too large to picture.
    shortest, longest = SHORTEST_STEP_UNIT * series.step, LONGEST_STEP_UNIT * series.step
    fitting = [
        u for u, size in _UNITS.items() if size < longest or ahead > FEWEST_HORIZON_UNITS * size
    ]
    readable = [
        u for u in fitting if _UNITS[u] > shortest and ahead < MOST_HORIZON_UNITS * _UNITS[u]
    ]
    unit = readable[-1] if readable else [*fitting, "second"][0]
    return counted(max(1, round(ahead / _UNITS[unit])), unit)


def _last_season(series: Series, past: float, ahead: float) -> tuple[str, float]:
    """The season that is repeated and its length: the longest that the past holds and suits."""
    week, day = _UNITS["week"], _UNITS["day"]
    lengths = {
        "the last year": 1.0 * ("month" in series.seasons)
        or 52 * week * ("day of year" in series.seasons and ahead > SHORT_HORIZON_WEEKS * week),
        "the last week": week * ("weekday" in series.seasons),
        "the last day": day * ("hour" in series.seasons),
    }
    held = (each for each in lengths.items() if 0 < each[1] <= past + SEASON_SLACK * series.step)
    return next(held, ("the last value", 0.0))


def _by_series(rows: Batch, series: Series) -> dict[int, Ints]:
    """Each series' rows, in time order."""
    code = rows.values[series.key] if series.key else np.zeros(len(rows), int)
    order = np.lexsort([rows.values[series.time], code])
    return {int(code[r[0]]): r for r in np.split(order, np.flatnonzero(np.diff(code[order])) + 1)}


def _repeated(past: Batch, held: Batch, series: Series, season: float) -> Floats:
    """For each held-out row, its series' mean at the nearest time a whole number of seasons ago."""
    naive, known = np.full(len(held), past.y.mean()), _by_series(past, series)
    for code, rows in _by_series(held, series).items():
        if code not in known:
            continue
        times, at = np.unique(past.values[series.time][known[code]], return_inverse=True)
        means = np.bincount(at, past.y[known[code]]) / np.bincount(at)
        wanted = held.values[series.time][rows]
        if season:
            wanted = wanted - season * np.ceil((wanted - times[-1] - series.step / 2) / season)
        naive[rows] = means[np.searchsorted((times[1:] + times[:-1]) / 2, wanted)]
    return naive


def _thinned(rows: Ints) -> Ints:
    return rows[spaced(len(rows), TRACK_POINTS)]


def stray_series(key: Category, distances: dict[int, Floats], coverage: float) -> list[Finding]:
    """Names the series whose rows lie far outside their intervals.

    `distances` come by level, and are 1 at an interval's edge. One forecast's errors may all go
    together, so their median is tested as if it were one error.
    """
    # Only a table of several series should wait for SciPy.
    from scipy.special import ndtri, stdtr

    codes = np.array(list(distances))
    rows, outside, median = np.array(
        [(len(each), np.mean(each > 1), np.median(each)) for each in distances.values()]
    ).T
    chance = 2 * stdtr(FREEDOM_PER_ROW * rows, median * ndtri((1 - coverage) / 2))
    stray = np.flatnonzero((median > 1) & (chance < FALSE_ALARMS / len(codes)))
    if not len(stray):
        return []
    stray = stray[np.argsort(chance[stray], kind="stable")]
    public = [public_level(key, code) for code in codes[stray]]
    names = [key.levels[code] for code in codes[stray]]
    inside = 1 - np.average(outside[stray], weights=rows[stray])
    message = (
        f"The {100 * coverage:g}% intervals hold only {inside:.0%} of the held-out rows where "
        f"{key.name} is {listed(public)}. They lie too far out for chance: something changed there "
        "that the past did not show. Trust those forecasts less, or add a column that explains it."
    )
    quote = "" if names == public else f"That is {listed(names)}."
    return [Finding("coverage", "warning", [key.column], message, quote)]


def forecast_of(
    data: Dataset, test: PlacedRows, fit: Fit, band: Band | None
) -> tuple[Forecast | None, list[Finding]]:
    if not (series := data.preprocessor.series):
        return None, []
    if test.table.rows:
        model, folds = fit.model, data.folds.trains_on(None)
        held = data.on(test).sample(most_rows(data))
    else:
        last = data.folds.count - 1
        model, folds = fit.folds[last], data.folds.trains_on(last)
        held = data.sample(most_rows(data)).within([last])
    past = history(data, folds)
    then, later = past.values[series.time], held.values[series.time]
    ahead = float(later.max() - then.max())
    naive, season = _last_season(series, float(np.ptp(then)), ahead)
    predicted = model.predict(held.values, held.offset)
    lower, upper = bounds(band, predicted, model.spread(held.values, predicted))

    key = next((feature for feature in data.features if feature.name == series.key), None)
    known, tracks = _by_series(past, series), []
    both = {code: rows for code, rows in _by_series(held, series).items() if code in known}
    for code in sorted(both, key=lambda code: -np.abs(held.y[both[code]]).sum())[:MOST_TRACKS]:
        old, new = _thinned(known[code]), _thinned(both[code])
        name = public_level(key, code) if isinstance(key, Category) else ""
        interval = (bound[new if band else new[:0]] for bound in (lower, upper))
        tracks.append(
            Track(name, then[old], past.y[old], later[new], held.y[new], predicted[new], *interval)
        )
    mae, naive_mae = (
        float(np.average(np.abs(held.y - guess), weights=held.weight + 1e-100))
        for guess in (predicted, _repeated(past, held, series, season))
    )
    clock, horizon = " and ".join(series.clock.columns), _horizon(series, ahead)
    dated, findings = series.clock.dated, []
    if band and isinstance(key, Category) and len(both) > 1:
        distance = 1 + 2 * np.maximum(lower - held.y, held.y - upper) / (upper - lower + 1e-100)
        distances = {code: distance[rows] for code, rows in both.items() if code < len(key.levels)}
        findings = stray_series(key, distances, band.coverage)
    return Forecast(clock, dated, horizon, mae, naive, naive_mae, len(known), tracks), findings
