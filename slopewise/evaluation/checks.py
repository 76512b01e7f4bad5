"""Checks on the shape of the errors, each in plain words and with the points that show it."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.findings import Finding
from ..core.text import listed, number
from ..dataset import Dataset
from ..expressions.writing import derive_line, sql_name
from ..model.design import Design
from ..model.features import Number
from ..model.series import Series
from .evidence import Evidence, threshold
from .metrics import CURVED, Metrics
from .validation import Validation

ERROR = "actual − predicted"
# Enough to show a pattern in a small panel, and the local means that are drawn through them.
PATTERN_POINTS, LOCAL_MEANS = 600, 12
# The points of a normal quantile plot, and the fewest rows that give a steady local mean.
QUANTILE_POINTS, SLICE_ROWS = 400, 10
# A feature is clipped to these quantiles, so that a few far values do not make a bend.
BEND_QUANTILES = (0.01, 0.99)
# A logarithm suits a feature whose greatest value is so many times its least, and its mean: most
# rows are near the low end of a wide range, as with prices and distances.
SKEWED_OVER_LEAST, SKEWED_OVER_MEAN = 10, 3
# With many rows any flaw is clear, so a check also needs a sizeable one: the share of the squared
# error that a bend explains, the ratio of the errors in two fifths of the predictions, and the
# correlation of neighbours in time.
BEND_SHARE, SPREAD_RATIO, TIME_CORRELATION = 0.02, 1.5, 0.15
# The calmest and the wildest fifth are the most unlike of so many pairs, and each is a try.
PAIRS_OF_FIFTHS = 10
# Tails are heavy with this share of the errors beyond three sigmas, five times a bell curve's, and
# with at least so many of them.
HEAVY_TAIL_SHARE, HEAVY_TAIL_ROWS = 0.015, 5
# Of a bell curve, the share within one sigma.
ONE_SIGMA = 0.6827
# A model overfits if it has learned something, and training R² leads by the wide gap; or by the
# narrow one, where that is half of its error in validation.
LEARNED_R2, WIDE_GAP, NARROW_GAP = 0.2, 0.25, 0.1


@dataclass(frozen=True)
class Pattern:
    """Points, and a line through them. Each is (2, n)."""

    x_label: str
    y_label: str
    points: Floats
    line_label: str
    line: Floats


@dataclass(frozen=True)
class Check:
    # Of its finding.
    kind: str
    failed: bool
    verdict: str
    pattern: Pattern | None
    columns: list[str] = field(default_factory=list)
    # For `overfit`, by model: R² in training and in validation.
    r2: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def finding(self) -> Finding:
        return Finding(self.kind, "warning", self.columns, self.verdict)


def _slices(x: Floats, count: int) -> list[Ints]:
    """Rows in runs of rising `x`."""
    return np.array_split(np.argsort(x, kind="stable"), max(1, min(count, len(x) // SLICE_ROWS)))


def _trend(x_label: str, y_label: str, x: Floats, y: Floats) -> Pattern:
    points = np.array([x, y])[:, ~np.isnan(x)]
    means = np.array([points[:, rows].mean(axis=1) for rows in _slices(points[0], LOCAL_MEANS)]).T
    plotted = np.argsort(points[0], kind="stable")[:: points.shape[1] // PATTERN_POINTS + 1]
    return Pattern(x_label, y_label, points[:, plotted], "local mean", means)


def _bend(x: Floats) -> Floats:
    """x², less the line through it. Zero where x is missing, or has too few values to bend."""
    known, bend = ~np.isnan(x), np.zeros(len(x))
    if known.sum() > 3 and (u := np.clip(x[known], *np.quantile(x[known], BEND_QUANTILES))).std():
        u = (u - u.mean()) / u.std()
        bend[known] = u**2 - 1 - u * np.mean(u**2 * u)
    return bend if bend.std() > 1e-6 else np.zeros(len(x))


def _bending_column(feature: Number, data: Dataset) -> str:
    """Advice to derive one that lets a straight-line model follow a bend."""
    name, column = feature.column, sql_name(feature.column)
    wide = 0 < SKEWED_OVER_LEAST * feature.low < feature.high
    skewed = wide and SKEWED_OVER_MEAN * feature.mean < feature.high
    new = {f"log_{name}": f"ln({column})"} if skewed else {f"{name}_squared": f"{column} ^ 2"}
    return derive_line(new, data.preprocessor.schema)


def _curvature(evidence: Evidence, data: Dataset, model: str) -> Check:
    numbers = [feature for feature in data.features if isinstance(feature, Number)]
    along = [evidence.predicted, *(evidence.batch.values[feature.name] for feature in numbers)]
    error, shares = evidence.error, []
    for bend in map(_bend, along):
        clear = not evidence.exact and abs(evidence.z(bend * error)) > threshold(len(along))
        shares.append(float((bend @ error) ** 2 / (bend @ bend * (error @ error))) if clear else 0)
    worst = int(np.argmax(shares)) if max(shares) > BEND_SHARE else 0
    failed = shares[worst] > BEND_SHARE
    name = numbers[worst - 1].name if worst else "the prediction"
    fix = "a new column that explains it" if model in CURVED else "a higher features.degree"
    if worst and model not in CURVED and not numbers[worst - 1].part:
        fix += f", or {_bending_column(numbers[worst - 1], data)}"
    verdict = (
        f"The errors of {model} bend with {name}: it misses a curve. Try {fix}."
        if failed
        else "The errors show no clear bend along the prediction or any feature."
    )
    columns = [numbers[worst - 1].column] if worst else []
    return Check("curvature", failed, verdict, _trend(name, ERROR, along[worst], error), columns)


def _spread(evidence: Evidence, advice: str) -> Check:
    size, fifths = np.abs(evidence.error), _slices(evidence.predicted, 5)
    calm, *_, wild = sorted(fifths * 2, key=lambda rows: size[rows].mean())
    contrast = np.zeros(len(size))
    contrast[wild], contrast[calm] = 1, -1
    clear = evidence.z(contrast * (size - size[contrast != 0].mean())) > threshold(PAIRS_OF_FIFTHS)
    failed = clear and not evidence.exact and size[wild].mean() > SPREAD_RATIO * size[calm].mean()
    verdict = "The errors are of about one size for low and high predictions."
    if failed:
        low, high = (number(np.median(evidence.predicted[rows])) for rows in (calm, wild))
        verdict = (
            f"The typical error is {number(size[calm].mean())} for predictions near {low}, but "
            f"{number(size[wild].mean())} near {high}. Quote the intervals, which follow this, and "
            f"the robust standard errors.{advice}"
        )
    pattern = _trend("the prediction", "size of the error", evidence.predicted, size)
    return Check("uneven-spread", bool(failed), verdict, pattern)


def _tails(evidence: Evidence, advice: str) -> Check:
    error = evidence.error - np.median(evidence.error)
    sigma = np.quantile(np.abs(error), ONE_SIGMA)
    far = int(np.sum(np.abs(error) > 3 * sigma))
    failed = not evidence.exact and far >= max(HEAVY_TAIL_ROWS, HEAVY_TAIL_SHARE * len(error))
    verdict = "Very large errors are about as rare as a bell curve expects."
    if failed:
        verdict = (
            f"{far / len(error):.1%} of the errors are more than three times the usual size, where "
            "a bell curve has 0.3%. They drive the RMSE: read the MAE too, and look for typos "
            f"among the worst rows (errors.worst).{advice}"
        )
    shares = (np.arange(count := min(len(error), QUANTILE_POINTS)) + 0.5) / count
    normal = np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])
    points, line = (
        np.array([normal, np.quantile(error, shares)]),
        np.array([normal, normal * sigma]),
    )
    pattern = Pattern("normal quantile", ERROR, points, "bell curve", line[:, [0, -1]])
    return Check("heavy-tails", bool(failed), verdict, pattern)


def _with_neighbour(error: Floats) -> float:
    centred = error - error.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred or np.inf))


def _autocorrelation(evidence: Evidence, time_index: Ints, series: Series | None) -> Check:
    error = evidence.error[np.argsort(time_index, kind="stable")]
    r = _with_neighbour(error)
    # In a panel, a row's neighbours are also the periods beside it in its own series.
    if series and series.key:
        order = np.lexsort([time_index, evidence.batch.values[series.key]])
        r = max(r, _with_neighbour(evidence.error[order]))
    failed = not evidence.exact and r > max(TIME_CORRELATION, 3 / len(error) ** 0.5)
    verdict = "An error says little about the next one in time."
    if failed:
        verdict = (
            f"Errors that are close in time go together (r = {r:.2f}), so the coefficients' "
            "intervals are too narrow, and their p-values too small. The predictions' intervals "
            "allow for it."
        )
    pattern = _trend("rows in time order", ERROR, np.arange(len(error), dtype=np.float64), error)
    return Check("autocorrelation", bool(failed), verdict, pattern)


def _overfit(metrics: dict[str, Metrics], validation: Validation, design: Design) -> Check:
    # Over all folds at once: one short fold's R² is not on the training R²'s scale.
    rows = validation.sample
    weight = rows.weight if rows.fitted is None else rows.weight * rows.fitted
    baseline, *errors = (validation.predicted - rows.y) ** 2 @ weight
    r2 = {
        name: (metrics[name]["train_r2"], float(1 - error / (baseline or np.inf)))
        for name, error in zip(validation.models[1:], errors, strict=True)
    }
    # Its trees fit the training rows exactly, by design.
    pairs = {name: pair for name, pair in r2.items() if name != "blend"}
    told = {
        name: f"{name} ({train:.2f} against {number(valid, 2)})"
        for name, (train, valid) in pairs.items()
        if train > LEARNED_R2 and train - valid > min(WIDE_GAP, max(NARROW_GAP, 1 - train))
    }
    blended = "blend" in validation.models
    but = " but blend" * blended
    verdict = f"No model{but} scores far better on its training rows than on rows it has not seen."
    # Rare levels flatter its training score; while it leads in validation there is nothing to mend.
    if "curves" in told and max(pairs, key=lambda name: pairs[name][1]) == "curves":
        verdict = f"R² is higher in training for {told.pop('curves')}, yet it validates best."
    if told:
        verdict = (
            "R² is far higher on the training rows than in validation for "
            f"{listed(told.values())}: noise is being learned. Believe the validation score. To "
            f"narrow the gap, add rows, or {design.ways_to_narrow}."
        )
    verdict += " The trees in blend follow the training rows by design." * blended
    return Check("overfit", bool(told), verdict, None, r2=r2)


def run_checks(
    evidence: Evidence,
    data: Dataset,
    model: str,
    metrics: dict[str, Metrics],
    validation: Validation,
) -> list[Check]:
    """Only those whose question makes sense in the target's family."""
    target, series, time = data.target, data.preprocessor.series, evidence.batch.time_index
    in_time = []
    if time is not None and data.folds.forward:
        in_time.append(_autocorrelation(evidence, time, series))
    others = series is not None and any(f.column not in series.columns for f in data.features)
    if series and (series.key or in_time[0].failed or not others):
        # A forecast that starts off stays off, and series differ in size. Either would pass for
        # a bend, heavy tails or overfitting. Only other columns have coefficients to warn of.
        return in_time * others
    checks = []
    if target.predicts_mean:
        checks.append(_curvature(evidence, data, model))
    # The errors of a yes or no are never of one size, nor a bell curve, however it is fitted.
    if target.gaussian and not np.isin(evidence.batch.y, (0, 1)).all():
        could_log = not target.log_transform and model not in CURVED and target.low > 0
        advice = " Try features.log_target: true." * could_log
        checks += [_spread(evidence, advice), _tails(evidence, advice)]
    if target.gaussian:
        checks.append(_overfit(metrics, validation, data.design))
    return checks + in_time
