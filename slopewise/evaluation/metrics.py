"""Each model's scores, and the choice of the best."""

import math
from typing import SupportsFloat

import numpy as np

from ..core.errors import UserError
from ..core.findings import Finding
from ..factors.factor import Factor, merge
from ..model.saved import Fit
from .held_out import HeldOut
from .paired import paired_error
from .validation import Validation

Metrics = dict[str, float]


def metrics_of(
    validation: Validation, targets: dict[int, Factor], test: HeldOut | None
) -> dict[str, Metrics]:
    """In the target's units, without the undefined ones."""
    scores, whole = {}, merge(targets.values())
    for index, name in enumerate(validation.models):
        by_fold = [float(targets[k].r2(error)) for k, error in enumerate(validation.by_fold[index])]
        defined = [r2 for r2 in by_fold if not math.isnan(r2)] or [math.nan]
        cv_mse = validation.by_fold[index].sum() / validation.rows
        figures: dict[str, SupportsFloat] = {}
        if test:
            figures["test_r2"] = test.target.r2(test.squared[index])
            figures["test_rmse"] = math.sqrt(test.squared[index] / test.target.rows)
            figures["test_mae"] = test.absolute[index] / test.target.rows
            figures["test_mse"] = test.squared[index] / test.target.rows
        figures |= {"cv_r2": np.mean(defined), "cv_r2_std": np.std(defined), "cv_rmse": cv_mse**0.5}
        if not test:
            figures |= {"cv_mae": validation.absolute[index] / validation.rows, "cv_mse": cv_mse}
        figures["train_r2"] = whole.r2(validation.train[index])
        scores[name] = {key: float(value) for key, value in figures.items() if math.isfinite(value)}
    return scores


def choose_best(validation: Validation) -> tuple[str, str]:
    """The simplest model within noise of the lowest out-of-fold error, and that lowest one."""
    mse = validation.by_block.sum(axis=1) / validation.rows
    lowest = int(np.nanargmin(mse))
    # A model with a few wild errors is "not significantly worse" on a paired test alone,
    # so the allowance is also held to the standard error of a mean of normal squares.
    cap = math.sqrt(2 / validation.rows) * mse[lowest]
    negligible = 1e-3 * mse[lowest] + 1e-20 * mse[0]
    for index, name in enumerate(validation.models):
        change = validation.by_block[index] - validation.by_block[lowest]
        noise = min(2 * paired_error(change, validation.block_rows), cap)
        if mse[index] - mse[lowest] <= max(noise, negligible):
            return name, validation.models[lowest]
    raise AssertionError("The lowest is within noise of itself.")


def to_explain(asked: str, best: str, fits: dict[str, Fit | str]) -> str:
    name = best if asked == "best" else asked
    if isinstance(status := fits[name], str):
        raise UserError(
            f"errors.model is {name}, which has no model (status: {status}). Set it to best."
        )
    return name


def no_signal(best: str, target: str) -> list[Finding]:
    message = (
        f"No model predicts {target} better than its mean does, beyond noise. These columns may "
        "say nothing about it, or there may be too few rows to tell. Add rows or other columns."
    )
    return [Finding("no-signal", "serious", [target], message)] if best == "baseline" else []
