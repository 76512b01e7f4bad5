"""The conclusion, as sentences that can be quoted. They speak of association, never of cause."""

import math
from dataclasses import dataclass
from typing import Any

from ..core.text import number
from .notes import Notes

KINDS = {
    "baseline": "the mean of the training rows",
    "ols": "a straight-line fit by exact least squares",
    "gd": "a straight-line fit by gradient descent",
    "ridge": "a straight-line fit with shrunken weights",
    "lasso": "a straight-line fit that can drop features",
    "elastic-net": "a straight-line fit that shrinks weights and can drop features",
    "curves": "a sum of one curve per feature and a few pairs",
}


@dataclass(frozen=True)
class Conclusion:
    choice: str
    error: str
    drivers: list[str]
    slopes: list[str]


def _choice(errors: dict[str, Any], target: str) -> str:
    best, lowest, shown = errors["best"], errors["lowest"], errors["shown"]
    said = f"Cross-validation chooses {best} to predict {target}: {KINDS[best]}."
    if lowest != best:
        said += f" The lead of {lowest} is within noise, so the simpler model wins."
    if shown != best:
        said += f" What follows is about {shown}, as errors.model asks."
    return said


def _error(errors: dict[str, Any], unit: str, test_rows: int) -> str:
    side = "test" if errors["tested"] else "cv"
    ours, baseline = (errors["metrics"][m][f"{side}_mae"] for m in (errors["shown"], "baseline"))
    rows = f"On {test_rows:,} test rows" if errors["tested"] else "On rows held out in turn,"
    said = f"{rows} it is off by {number(ours)}{unit} on average"
    if errors["shown"] != "baseline":
        said += f", where guessing the mean is off by {number(baseline)}{unit}"
    if errors["percent"] is not None:
        said += f". Half of its predictions are within {number(errors['percent'], 2)}% of the truth"
    return f"{said}."


def _in_units(notes: Notes, name: str) -> str:
    """`万 of 售价`, or the name alone if it has no unit or says it already."""
    column = next((c for c in notes["ingest"]["receipt"]["columns"] if c["name"] == name), None)
    unit = "" if column is None else "year" if column["kind"] == "date" else column["unit"]
    return f"{unit} of {name}" if unit and unit not in name else name


def _slope(line: dict[str, Any], notes: Notes, log: bool) -> str:
    ols, target = notes["ols"], notes["eda"]["target"]
    spread = abs(line["standardized"] / line["estimate"])
    if line["reference"] is not None:
        step, subject = 1.0, f"{line['term']}, against {line['reference']},"
    else:
        step = 1.0 if 0.3 < spread < 30 else 10.0 ** math.floor(math.log10(spread))
        subject = f"{'one' if step == 1 else number(step)} more {_in_units(notes, line['term'])}"

    def effect(weight: float) -> str:
        if log:
            return f"{number(100 * math.expm1(min(weight * step, 50)), sign='+')}%"
        return number(weight * step, sign="+")

    middle, reach = line["estimate"], _reach(line, ols)
    return (
        f"{subject} goes with {effect(middle)} {target if log else _in_units(notes, target)}, "
        f"95% interval {effect(middle - reach)} to {effect(middle + reach)}."
    )


def _reach(line: dict[str, Any], ols: dict[str, Any]) -> float:
    """Half the interval, by the larger of the classical and the robust error."""
    robust = ols["robust_critical"] * (line["robust_std_error"] or 0)
    return float(max(line["ci_high"] - line["estimate"], robust))


def _slopes(notes: Notes) -> list[str]:
    ols = notes["ols"]
    if ols["status"] != "fitted" or notes["errors"]["shown"] == "baseline":
        return []
    quotable = ols["quotable"]
    lines = [c | {"reference": quotable[c["term"]]} for c in ols["table"] if c["term"] in quotable]
    clear = [line for line in lines if abs(line["estimate"]) > _reach(line, ols)]
    clear.sort(key=lambda line: -abs(line["standardized"]))
    return [
        _slope(line, notes, notes["split"]["params"]["features"]["log_target"])
        for line in clear[:4]
    ]


def conclude(notes: Notes) -> Conclusion:
    errors, target = notes["errors"], notes["eda"]["target"]
    unit = next(c["unit"] for c in notes["ingest"]["receipt"]["columns"] if c["name"] == target)
    drivers = [
        f"{driver['feature']} at {driver['high']} rather than {driver['low']} goes with "
        f"{number(driver['change'], sign='+')} {_in_units(notes, target)}."
        for driver in errors["drivers"]
    ]
    error = _error(errors, f" {unit}".rstrip(), notes["split"]["test_rows"])
    return Conclusion(_choice(errors, target), error, drivers, _slopes(notes))
