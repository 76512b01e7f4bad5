"""The conclusion, as sentences that can be quoted. They speak of association, never of cause."""

from dataclasses import dataclass

from ..core.text import number
from ..study import Study

KINDS = {
    "baseline": "the mean of the training rows",
    "ols": "a straight-line fit by exact least squares",
    "gd": "a straight-line fit by gradient descent",
    "glm": "a straight-line fit of the target's family",
    "ridge": "a straight-line fit with shrunken coefficients",
    "lasso": "a straight-line fit that can drop features",
    "elastic-net": "a straight-line fit that shrinks coefficients and can drop features",
    "curves": "one curve per feature, and some pairs",
}


@dataclass(frozen=True)
class Conclusion:
    choice: str
    error: str
    drivers: list[str]


def _choice(study: Study) -> str:
    best, lowest, shown = study.errors.best, study.errors.lowest, study.errors.shown
    said = f"Cross-validation chooses {best} to predict {study.target.name}: {KINDS[best]}."
    if lowest != best:
        said += f" The lead of {lowest} is within noise, so the simpler model wins."
    if shown != best:
        said += f" What follows is about {shown}, as errors.model asks."
    return said


def _error(study: Study) -> str:
    errors, columns = study.errors, study.ingest.receipt.columns
    unit = next(f" {c.unit}".rstrip() for c in columns if c.name == study.target.name)
    side = "test" if errors.tested else "cv"
    ours, baseline = (errors.metrics[m][f"{side}_mae"] for m in (errors.shown, "baseline"))
    rows = (
        f"On {study.split.test_rows:,} test rows" if errors.tested else "On rows held out in turn,"
    )
    said = f"{rows} it is off by {number(ours)}{unit} on average"
    if errors.shown != "baseline":
        said += f", where guessing the mean is off by {number(baseline)}{unit}"
    if errors.percent is not None:
        said += f". Half of its predictions are within {number(errors.percent, 2)}% of the truth"
    return f"{said}."


def conclude(study: Study) -> Conclusion:
    drivers = [
        f"{driver.feature} at {driver.high} rather than {driver.low} goes with "
        f"{number(driver.change, sign='+')} {study.target.name}."
        for driver in study.errors.drivers
    ]
    return Conclusion(_choice(study), _error(study), drivers)
