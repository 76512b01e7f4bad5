"""What drives the predictions, in sentences. They speak of association, never of cause."""

import math

from ..core.text import listed, number
from ..evaluation.drivers import Driver
from ..linear.coefficients import Coefficient, is_clear
from ..model.features import MISSING, Category, Number
from ..preprocessing.dummies import OTHER
from ..study import Study
from .coefficients import Wording

MOST_SLOPES = 3
# Between these standard deviations, one more unit is a step that a reader can picture.
UNIT_SPREADS = (0.3, 30)
# Only a column of two values spreads as far as its mean and range allow. This share allows for
# the test rows, which the mean leaves out.
TWO_VALUED = 0.8
# Findings which say that a column's coefficient is not to be read by itself.
ENTANGLING = (
    "collinear",
    "redundant",
    "unstable-sign",
    "leak",
    "separation",
    "short-panel",
    "unclustered",
)


def unit_of(study: Study, column: str) -> str:
    return next((each.unit for each in study.ingest.receipt.columns if each.name == column), "")


def _in_units(name: str, unit: str) -> str:
    """`万 of 售价`, or the name alone if it has no unit or says it already."""
    return f"{unit} of {name}" if unit and unit not in name else name


def _amount(study: Study) -> str:
    return _in_units(study.target.name, unit_of(study, study.target.name))


def _change(study: Study, change: float) -> str:
    if study.target.family_name == "binomial":
        return f"{number(100 * change, sign='+')} percentage points in the {study.prediction_name}"
    per = f" per unit of {study.target.exposure}" if study.errors.rates else ""
    return f"{number(change, sign='+')} {_amount(study)}{per}"


def drivers(study: Study) -> list[tuple[str, str]]:
    """Each feature's name, and the rest of its sentence."""

    def told(driver: Driver) -> str:
        along = f", and {listed(driver.along, 2)} to match," if driver.along else ""
        change = _change(study, driver.change)
        if driver.both_ways:
            fall, rise = (_change(study, each) for each in driver.both_ways)
            change = f"{rise} in some rows and {fall} in others, depending on the other columns"
        return f"at {driver.high} rather than {driver.low}{along} goes with {change}."

    return [] if study.no_signal else [(each.feature, told(each)) for each in study.errors.drivers]


def _step(feature: Number, spread: float) -> float:
    """A round change of about one standard deviation, or all there is to a flag."""
    widest = math.sqrt((feature.high - feature.mean) * (feature.mean - feature.low))
    flag = feature.high - feature.low == 1 and spread > TWO_VALUED * widest
    usual = UNIT_SPREADS[0] < spread < UNIT_SPREADS[1]
    return 1.0 if flag or usual else 10.0 ** math.floor(math.log10(spread))


def _slope(study: Study, line: Coefficient) -> str:
    feature, wording = study.features[study.refit.terms[line.term][0]], Wording(study.target)
    if isinstance(feature, Category):
        level = line.term.removeprefix(f"{feature.name}=")
        step, subject = 1.0, f"{feature.name} at {level} rather than {line.reference}"
    else:
        spread = abs(line.standardized / line.estimate)
        step = _step(feature, spread)
        unit = "year" if feature.part == "year" else unit_of(study, feature.column)
        subject = f"{'One' if step == 1 else number(step)} more {_in_units(feature.name, unit)}"
    effect = wording.effect(line.estimate * step)
    if wording.ratio:
        told = f"has {'an' if wording.ratio[0] == 'o' else 'a'} {wording.ratio} of {effect}"
    else:
        told = f"goes with {effect} {study.target.name if wording.transformed else _amount(study)}"
    return f"{subject} {told}, 95% interval {wording.interval(line, step)}."


def slopes(study: Study) -> list[str]:
    """For the drivers whose coefficient can be read by itself: each one's largest."""
    # In a series, a straight line's errors are not independent, and its intervals too narrow.
    if study.no_signal or study.exact or study.errors.forecast:
        return []
    doubted = {c for found in study.findings if found.kind in ENTANGLING for c in found.columns}
    quotable = set(study.refit.quotable)
    lines = [
        line
        for line in study.refit.coefficients[1:]
        if line.term in quotable and is_clear(line) and not line.term.endswith((OTHER, MISSING))
    ]
    sentences = []
    for driver in study.errors.drivers:
        own = [line for line in lines if study.refit.terms[line.term] == [driver.feature]]
        alone = not (driver.along or driver.both_ways)
        if own and alone and study.features[driver.feature].column not in doubted:
            sentences.append(_slope(study, max(own, key=lambda line: abs(line.standardized))))
    return sentences[:MOST_SLOPES]
