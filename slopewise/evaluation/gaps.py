"""Scores that disagree with each other."""

import numpy as np

from ..core.findings import Finding
from ..core.text import number
from .held_out import HeldOut
from .metrics import Metrics
from .validation import Validation

# A test RMSE this many times that of validation is past what chance gives, from so many rows.
TEST_GAP, FEWEST_TEST_ROWS = 1.75, 10
# The first folds in time stand out once their loss is this many times that of the later ones.
EARLY_GAP = 4


def _test_gap(scores: Metrics, held: HeldOut, model: str, scale: float) -> list[Finding]:
    test, validation = scores.get("test_rmse", 0), scores["cv_rmse"]
    if held.sums.target.count < FEWEST_TEST_ROWS:
        return []
    if test <= max(TEST_GAP * validation, 1e-7 * scale):
        return []
    row, actual, predicted = held.worst[:3, 0]
    share = (actual - predicted) ** 2 / scores["test_mse"] / held.sums.target.count
    cause = "The test rows differ from the training rows: expect the test score of new rows."
    if share > 0.5:
        cause = f"_row {row:.0f} alone makes {share:.0%} of the squared error: check it for a typo."
    message = (
        f"The RMSE of {model} is {number(test)} on the test rows, against {number(validation)} in "
        f"validation. {cause}"
    )
    return [Finding("test-gap", "warning", [], message, rows=(int(row),) if share > 0.5 else ())]


def _short_past(by_fold: list[float], model: str) -> list[Finding]:
    half = len(by_fold) // 2
    if np.mean(by_fold[:half]) <= EARLY_GAP * np.mean(by_fold[half:]):
        return []
    message = (
        f"The first folds have too little past for {model} to learn from, and they drag its "
        "validation scores down. The test scores and the intervals do not suffer from this. "
        "Fewer split.folds give each a longer past."
    )
    return [Finding("short-past", "note", [], message)]


def score_gaps(
    scores: Metrics, validation: Validation, held: HeldOut, model: str, forward: bool
) -> list[Finding]:
    by_fold = [float(fold.loss[validation.models.index(model)]) for fold in validation.by_fold]
    findings = _test_gap(scores, held, model, float(np.ptp(validation.sample.y)))
    return findings + (_short_past(by_fold, model) if forward else [])
