"""Each model's scores, and the choice of the best."""

import math
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import UserError
from ..core.findings import Finding
from ..model.model import Fit, Status
from ..model.target import Target
from .held_out import HeldOut
from .paired import paired_error
from .validation import Validation

# One file of reports/metrics.
Metrics = dict[str, float]
# The models that fit any family. The others are least squares, whatever the family.
FAMILY_MODELS = ("baseline", "glm", "curves")
# The models that need no help to bend.
CURVED = ("curves", "blend")
# Errors below this share of a constant's are rounding.
ROUNDING = 1e-6
# Mean losses that differ by less than this share are a tie, however sure the difference is.
TIE = 1e-3
# A smaller share of the error is not worth giving up a model that can be read.
LEAST_BLEND_GAIN = 0.005


def auc(y: Floats, predicted: Floats, weight: Floats) -> float:
    """The area under the ROC curve: how often a 1 is predicted above a 0, with ties as halves."""
    rank = np.unique(predicted, return_inverse=True)[1]
    ones, zeros = np.bincount(rank, weight * y), np.bincount(rank, weight * (1 - y))
    return float(ones @ (np.cumsum(zeros) - zeros / 2) / (ones.sum() * zeros.sum() or np.nan))


def metrics_of(target: Target, validation: Validation, test: HeldOut | None) -> dict[str, Metrics]:
    """In the target's units, without the undefined ones."""
    folds, cv, train = validation.scores, validation.total, validation.train
    columns: dict[str, Floats] = {}
    if test:
        sums = test.sums
        columns["test_r2"] = sums.target.r2(sums.squared)
        columns["test_rmse"] = np.sqrt(sums.mean(sums.squared))
        columns["test_mae"] = sums.mean(sums.absolute)
        columns["test_mse"] = sums.mean(sums.squared)
    columns |= {"cv_r2": folds.cv_r2, "cv_r2_std": folds.cv_r2_std, "cv_rmse": folds.cv_mse**0.5}
    if not test:
        columns |= {"cv_mae": cv.mean(cv.absolute), "cv_mse": folds.cv_mse}
    columns["train_r2"] = train.target.r2(train.squared)
    if not target.gaussian:
        columns["cv_loss"] = cv.mean(cv.loss)
    if test and not target.gaussian:
        columns["test_loss"] = test.sums.mean(test.sums.loss)
    if test and target.family_name == "binomial":
        y, weight = test.sample.y, test.sample.weight
        columns["test_auc"] = np.array([auc(y, each, weight) for each in test.predicted])
    return {
        name: {
            key: float(by_model[at])
            for key, by_model in columns.items()
            if math.isfinite(by_model[at])
        }
        for at, name in enumerate(validation.models)
    }


def choose_best(losses: Mapping[str, Floats], block_rows: Ints) -> tuple[str, str]:
    """The simplest model within noise of the lowest out-of-fold loss, and that lowest one.

    `losses` are summed by block, and come simplest first.
    """
    rows = int(block_rows.sum())
    mean = {
        name: float(np.nan_to_num(loss.sum(), nan=np.inf)) / rows for name, loss in losses.items()
    }
    lowest = min(mean, key=mean.__getitem__)
    # A model with a few wild errors is "not significantly worse" on a paired test alone,
    # so the allowance is also held to the standard error of a mean of normal squares.
    cap = math.sqrt(2 / rows) * mean[lowest]
    negligible = TIE * mean[lowest] + 1e-20 * mean["baseline"]
    for name, loss in losses.items():
        noise = min(2 * paired_error(loss - losses[lowest], block_rows), cap)
        if mean[name] - mean[lowest] <= max(noise, negligible):
            return name, lowest
    raise AssertionError("The lowest is within noise of itself.")


def contenders(target: Target, validation: Validation) -> dict[str, Floats]:
    """The models that may be `best`, with their losses by block."""
    losses = zip(validation.models, validation.blocks.loss, strict=True)
    fitting = {name: loss for name, loss in losses if target.gaussian or name in FAMILY_MODELS}
    # `best` is a model that can be read.
    fitting.pop("blend", None)
    return fitting


def blend_gain(target: Target, validation: Validation, best: str) -> list[Finding]:
    """What it costs to keep to a model that can be read."""
    if "blend" not in validation.models:
        return []
    blend, readable = (validation.blocks.loss[validation.models.index(n)] for n in ("blend", best))
    ratio = blend.sum() / (readable.sum() or np.nan)
    noise = 2 * paired_error(blend - readable, validation.blocks.rows) * validation.rows
    gain, measure = (
        (1 - ratio**0.5, "RMSE") if target.gaussian else (1 - ratio, target.family.loss_name)
    )
    if gain >= LEAST_BLEND_GAIN and readable.sum() - blend.sum() > noise:
        message = (
            f"blend is more accurate than {best}: its out-of-fold {measure} is {gain:.1%} lower. "
            "Its remainder cannot be drawn. To predict with it, set errors.model: blend."
        )
    else:
        message = (
            f"blend is no more accurate than {best}, beyond noise: curves leave nothing to gain."
        )
    return [Finding("blend", "note", [], message)]


def to_explain(asked: str, best: str, fits: Mapping[str, Fit | Status]) -> str:
    name = best if asked == "best" else "ols" if fits[asked] == "same-as-ols" else asked
    if isinstance(status := fits[name], str):
        raise UserError(
            f"errors.model is {name}, which has no model (status: {status}). Set it to best."
        )
    return name


def ignored_exposure(target: Target, shown: str, rates: bool) -> list[Finding]:
    if rates or not target.exposure:
        return []
    message = (
        f"{shown} is fitted by least squares, which leaves {target.exposure} out: it predicts the "
        "same count at any exposure. For rates, set errors.model to best or glm."
    )
    return [Finding("exposure", "warning", [target.exposure], message)]


def no_signal(target: Target, validation: Validation, best: str) -> list[Finding]:
    if best != "baseline":
        return []
    losses = dict(zip(validation.models, validation.blocks.loss, strict=True))
    rivals = contenders(target, validation)
    others = {name: loss for name, loss in losses.items() if name == best or name not in rivals}
    if (better := choose_best(others, validation.blocks.rows)[0]) != best:
        message = (
            f"No model that may be best predicts {target.name} better than one constant does, "
            f"but {better} does. To predict with it, set errors.model: {better}."
        )
    else:
        message = (
            f"No model predicts {target.name} better than one constant does, beyond noise. These "
            "columns may say nothing about it, or there may be too few rows to tell. Add rows or "
            "other columns."
        )
    return [Finding("no-signal", "serious", [target.name], message)]
