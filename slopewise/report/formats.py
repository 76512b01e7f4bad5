"""Figures as table cells. None and NaN are undefined."""

import json
import math
import re

from ..core.text import number
from ..study import Study

# In a finding, a line to paste into params.yaml.
TO_PASTE = re.compile("`([^`]+)`")


def cell(value: float | None, digits: int = 4, sign: str = "", commas: bool = True) -> str:
    undefined = value is None or math.isnan(value)
    return "-" if undefined or value is None else number(value, digits, sign, commas)


def score(value: float | None, key: str = "r2") -> str:
    """R² and AUC to three decimals; errors to four digits."""
    if value is None or math.isnan(value) or not ("r2" in key or "auc" in key):
        return cell(value)
    return f"{round(value, 3) + 0:.3f}" if abs(value) < 100 else f"{value:.3g}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else score(value)


def setting(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).strip('"')


def score_keys(study: Study, brief: bool = False) -> list[str]:
    """The scores that tell this family's models apart. The first chooses `best`."""
    family, tested = study.target.family_name, study.errors.tested
    if family == "gaussian" and brief:
        return ["cv_rmse", "cv_r2", *["test_rmse", "test_r2"] * tested]
    if family == "gaussian":
        held = ["test_r2", "test_rmse", "test_mae", "test_mse"] if tested else ["cv_mae", "cv_mse"]
        return ["cv_rmse", "cv_r2", "cv_r2_std", "train_r2", *held]
    if family == "binomial":
        return ["cv_loss", *["test_loss", "test_auc"] * tested]
    absolute = ["test_mae" if tested else "cv_mae"] * (family in ("gamma", "huber"))
    return ["cv_loss", *["test_loss"] * tested, *absolute]
