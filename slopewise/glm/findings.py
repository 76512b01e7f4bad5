"""What the family's straight-line model cannot tell."""

import numpy as np

from ..core.findings import Finding
from ..core.text import counted, listed
from ..dataset import Dataset
from .likelihood import Separation

# A logit's slopes are too large by about 1 / (rows per level - 1): from here on, 5% or less.
UNBIASED_ROWS = 20


def too_wide(data: Dataset) -> Finding:
    message = (
        f"With {counted(data.design.width, 'term')} and only {data.rows:,} training rows, glm "
        "would fit any target exactly, so it has no model. To get one, add rows, or "
        f"{data.design.ways_to_narrow}."
    )
    return Finding("too-wide", "warning", [], message)


def unconverged(stopped_short: list[bool]) -> list[Finding]:
    """By fit, the final one first."""
    if not any(stopped_short):
        return []
    what = "coefficients" if stopped_short[0] else "cross-validation scores"
    message = (
        f"glm did not converge, so its {what} are approximate. Look for extreme values, or put "
        "columns of many rare levels in features.drop."
    )
    return [Finding("unconverged", "warning", [], message)]


def inflated_odds(data: Dataset) -> list[Finding]:
    """The incidental parameters problem. Counts and amounts are free of it."""
    if data.target.family_name != "binomial" or data.rows_per_level >= UNBIASED_ROWS:
        return []
    message = (
        f"Each level of {listed(data.fixed_effects)} has its own intercept from about "
        f"{data.rows_per_level:.0f} rows. With so few, a logistic regression overstates every "
        "effect: its log odds ratios are about double at 2 rows, and a tenth too large at 10. Do "
        "not quote them. data.family: gaussian gives changes in probability without that bias."
    )
    columns = data.columns_behind(np.flatnonzero(data.public_terms).tolist())
    return [Finding("short-panel", "warning", columns, message)]


def separated(data: Dataset, separation: Separation) -> list[Finding]:
    if not (terms := [column - 1 for column in separation.leading if column]):
        return []
    columns, target = data.columns_behind(terms), data.target
    # Where the reference level is the cause, every other level moves against the intercept.
    names = columns if 0 in separation.unbounded else data.term_names(terms)
    sure = "is always the same" if target.family_name == "binomial" else "is always 0"
    message = (
        f"Separation by {listed(names)}: it sets apart rows where {target.name} {sure}, so the "
        "likelihood has no maximum. glm holds the terms concerned to finite values with a weak "
        "prior, and gives them no standard errors: do not quote their size. If such a column is "
        f"not known before {target.name} is, put it in features.drop."
    )
    return [Finding("separation", "warning", columns, message)]
