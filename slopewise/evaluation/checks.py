"""Checks on the shape of the errors, each in plain words and with its plot."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from ..charts.bars import bars
from ..charts.figures import Figure
from ..charts.plot import Dots, Guide, Line, horizontal, plot
from ..charts.svg import MUTED, RED
from ..core.arrays import Floats, Ints
from ..core.findings import Finding
from ..core.text import listed, number
from ..model.features import Number
from ..model.training import Training
from .evidence import Evidence, threshold
from .metrics import Metrics
from .validation import Validation

ERROR = "actual − predicted"


@dataclass(frozen=True)
class Check:
    """The figure's stem is the kind of finding, and its caption the verdict."""

    failed: bool
    figure: Figure
    columns: list[str] = field(default_factory=list)

    @property
    def finding(self) -> Finding:
        return Finding(self.figure.stem, "warning", self.columns, self.figure.caption)


def _slices(x: Floats, count: int) -> list[Ints]:
    """Rows in runs of rising `x`."""
    return np.array_split(np.argsort(x, kind="stable"), max(1, min(count, len(x) // 10)))


def _trend(title: str, x_label: str, y_label: str, x: Floats, y: Floats) -> str:
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    runs = _slices(x, 12)
    means = Line([x[r].mean() for r in runs], [y[r].mean() for r in runs], "local mean", RED)
    return plot(title, x_label, y_label, [Dots(x, y), horizontal(0), means])


def _bend(x: Floats) -> Floats:
    """x², less the line through it. Zero where x is missing, or has too few values to bend."""
    known, bend = ~np.isnan(x), np.zeros(len(x))
    if known.sum() > 3 and (u := np.clip(x[known], *np.quantile(x[known], [0.01, 0.99]))).std():
        u = (u - u.mean()) / u.std()
        bend[known] = u**2 - 1 - u * np.mean(u**3)
    return bend if bend.std() > 1e-6 else np.zeros(len(x))


def _curvature(evidence: Evidence, training: Training, model: str) -> Check:
    numbers = [feature for feature in training.features if isinstance(feature, Number)]
    along = [evidence.predicted, *(evidence.batch.values[feature.name] for feature in numbers)]
    error, shares = evidence.error, []
    for bend in map(_bend, along):
        clear = not evidence.exact and abs(evidence.z(bend * error)) > threshold(len(along))
        shares.append(float((bend @ error) ** 2 / (bend @ bend * (error @ error))) if clear else 0)
    worst = int(np.argmax(shares)) if max(shares) > 0.02 else 0
    failed, name = shares[worst] > 0.02, numbers[worst - 1].name if worst else "the prediction"
    fix = "errors.model: ols, or a new column" if model == "curves" else "a higher features.degree"
    verdict = (
        f"The errors of {model} bend with {name}: it misses a curve. Try {fix}."
        if failed
        else "The errors show no clear bend along the prediction or any feature."
    )
    chart = _trend("Curvature", name, ERROR, along[worst], error)
    columns = [numbers[worst - 1].column] if worst else []
    return Check(failed, Figure("curvature", chart, verdict), columns)


def _spread(evidence: Evidence, advice: str) -> Check:
    size, fifths = np.abs(evidence.error), _slices(evidence.predicted, 5)
    calm, *_, wild = sorted(fifths * 2, key=lambda rows: size[rows].mean())
    contrast = np.zeros(len(size))
    contrast[wild], contrast[calm] = 1, -1
    clear = evidence.z(contrast * (size - size[contrast != 0].mean())) > threshold(10)
    failed = clear and not evidence.exact and size[wild].mean() > 1.5 * size[calm].mean()
    verdict = "The errors are of about one size for low and high predictions."
    if failed:
        low, high = (number(np.median(evidence.predicted[rows])) for rows in (calm, wild))
        verdict = (
            f"The typical error is {number(size[calm].mean())} for predictions near {low}, but "
            f"{number(size[wild].mean())} near {high}. Quote the intervals, which follow this, and "
            f"the robust standard errors.{advice}"
        )
    chart = _trend("Spread", "the prediction", "size of the error", evidence.predicted, size)
    return Check(bool(failed), Figure("uneven-spread", chart, verdict))


def _tails(evidence: Evidence, advice: str) -> Check:
    error = evidence.error - np.median(evidence.error)
    sigma = np.quantile(np.abs(error), 0.6827)
    far = int(np.sum(np.abs(error) > 3 * sigma))
    failed = not evidence.exact and far >= max(5, 0.015 * len(error))
    verdict = "Very large errors are about as rare as a bell curve expects."
    if failed:
        verdict = (
            f"{far / len(error):.1%} of the errors are more than three times the usual size, where "
            "a bell curve has 0.3%. They drive the RMSE: read the MAE too, and look for typos "
            f"among the worst rows (errors.worst).{advice}"
        )
    shares = (np.arange(count := min(len(error), 400)) + 0.5) / count
    normal = np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])
    series = [
        Guide(normal, normal * sigma, "bell curve", MUTED),
        Dots(normal, np.quantile(error, shares)),
    ]
    return Check(
        failed, Figure("heavy-tails", plot("Tails", "normal quantile", ERROR, series), verdict)
    )


def _autocorrelation(evidence: Evidence, moment: Ints) -> Check:
    error = evidence.error[np.argsort(moment, kind="stable")]
    centred = error - error.mean()
    r = centred[1:] @ centred[:-1] / (centred @ centred or np.inf)
    failed = not evidence.exact and r > max(0.15, 3 / len(error) ** 0.5)
    verdict = "An error says little about the next one in time."
    if failed:
        verdict = (
            f"Errors that are close in time go together (r = {r:.2f}), so the coefficients' "
            "intervals are too narrow. Add an earlier value of the target as a column, or name the "
            "cycle's columns in features.categorical."
        )
    chart = _trend(
        "Errors over time",
        "rows in time order",
        ERROR,
        np.arange(len(error), dtype=np.float64),
        error,
    )
    return Check(bool(failed), Figure("autocorrelation", chart, verdict))


def _overfit(metrics: dict[str, Metrics], validation: Validation, forward: bool) -> Check:
    # Over all folds at once: one short fold's R² is not on the training R²'s scale.
    baseline, *errors = np.mean((validation.predicted - validation.sample.y) ** 2, axis=1)
    pairs = {
        name: (metrics[name]["train_r2"], float(1 - error / (baseline or np.inf)))
        for name, error in zip(validation.models[1:], errors, strict=True)
    }
    told = {
        name: f"{name} ({train:.2f} against {number(valid, 2)})"
        for name, (train, valid) in pairs.items()
        if train > 0.2 and (train - valid > 0.25 or train - valid > max(0.1, 1 - train))
    }
    verdict = "No model scores far better on its training rows than on rows it has not seen."
    # Rare levels flatter its training score; while it leads in validation there is nothing to mend.
    if "curves" in told and max(pairs, key=lambda name: pairs[name][1]) == "curves":
        verdict = f"R² is higher in training for {told.pop('curves')}, yet it validates best."
    if told:
        verdict = (
            "R² is far higher on the training rows than in validation for "
            f"{listed(told.values())}: noise is being learned. Believe the validation score; try a "
            "lower features.degree, features.drop, or errors.model: ridge."
        )
    gaps = [min(train - valid, 2) for train, valid in pairs.values()]
    chart = bars(
        "Overfitting", "training R² − validation R² (cut off at 2)", list(pairs), gaps, 0.25
    )
    return Check(bool(told), Figure("overfit", chart, verdict))


def run_checks(
    evidence: Evidence,
    training: Training,
    model: str,
    metrics: dict[str, Metrics],
    validation: Validation,
    moment: Ints | None,
) -> list[Check]:
    could_log = not training.log and model != "curves" and training.lowest > 0
    advice = " Try features.log_target: true." * could_log
    checks = [_curvature(evidence, training, model), _spread(evidence, advice)]
    checks += [_tails(evidence, advice), _overfit(metrics, validation, training.forward)]
    return checks if moment is None else [*checks, _autocorrelation(evidence, moment)]
