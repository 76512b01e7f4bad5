"""How far off the model is, in sentences and in the terms of its family."""

import math

from ..core.text import counted, number
from ..study import Study
from .effects import unit_of

# So many rows on their prediction make the share below it look wrong.
MANY_TIES = 0.02


def _amount(study: Study, size: float) -> str:
    return f"{number(size)} {unit_of(study, study.target.name)}".rstrip()


def _headline(study: Study) -> str:
    errors, headline = study.errors, study.errors.headline
    ours, constant = (errors.held_out(m, headline.measure) for m in (errors.shown, "baseline"))
    rows = "On rows held out in turn,"
    if errors.tested:
        rows = f"On {counted(study.split.test_rows, 'test row')}"
    if forecast := errors.forecast:
        rows = f"Forecasting up to {forecast.horizon} ahead,"
    interval = f" (95% interval {number(headline.low)} to {number(headline.high)})"
    interval *= math.isfinite(headline.high) and (errors.tested or not forecast)
    if headline.measure == "loss":
        said = f"{rows} its mean {study.target.family.loss_name} is {number(ours)}{interval}"
        rival = f"one constant for all has {number(constant)}. Lower is better"
    elif forecast:
        said = f"{rows} it is off by {_amount(study, forecast.mae)} on average{interval}"
        rival = f"repeating {forecast.naive} is off by {_amount(study, forecast.naive_mae)}"
    else:
        said = f"{rows} it is off by {_amount(study, ours)} on average{interval}"
        guess = "the mean" if study.target.predicts_mean else "one constant"
        rival = f"guessing {guess} is off by {_amount(study, constant)}"
    return f"{said}." if errors.shown == "baseline" and not forecast else f"{said}, where {rival}."


def _family(study: Study) -> str:
    errors, target = study.errors, study.target
    if target.family_name == "quantile":
        said = f"{errors.headline.below:.0%} of those rows lie below their prediction"
        if (tied := errors.headline.tied) >= MANY_TIES:
            return f"{said} and {tied:.0%} on it. At most {target.quantile:.0%} should lie below."
        return f"{said}, where {target.quantile:.0%} should."
    if not math.isnan(auc := errors.held_out(errors.shown, "auc")) and not study.no_signal:
        no, yes = study.outcomes
        return (
            f"Given one row with {yes} and one with {no}, it tells which is which "
            f"{auc:.1%} of the time (AUC)."
        )
    if errors.percent is not None and errors.headline.measure == "mae":
        return f"Half of its predictions are within {number(errors.percent, 2)}% of the truth."
    return ""


def _subjects(study: Study) -> str:
    model, subjects = study.errors.shown, study.subjects
    if model not in subjects.unseen_rmse:
        return ""
    seen, unseen = study.errors.metrics[model]["cv_rmse"], subjects.unseen_rmse[model]
    return (
        f"That is for a {subjects.column} that training saw, where the RMSE in validation is "
        f"{_amount(study, seen)}. For a new one it is {_amount(study, unseen)}."
    )


def _few(study: Study) -> str:
    if not (few := study.errors.headline.few):
        return ""
    rows, share = few
    return (
        f"Just {counted(rows, 'row')} make{'s' * (rows == 1)} {share:.0%} of the squared error, "
        "so the RMSE and R² hang on a few."
    )


def accuracy(study: Study) -> list[str]:
    """The first has the headline error."""
    if study.exact:
        return [
            f"Its errors are only rounding: {study.target.name} is a formula of other columns, "
            "and there is nothing to predict."
        ]
    headline = f"{_headline(study)} {_subjects(study)}".rstrip()
    return list(filter(None, [headline, _family(study), _few(study)]))


def coverage(study: Study) -> str:
    if study.exact or study.errors.covered is None or not study.errors.tested:
        return ""
    claimed = f"{100 * study.params.errors.coverage:g}%"
    return f"Its {claimed} intervals hold {study.errors.covered:.0%} of the test rows."
