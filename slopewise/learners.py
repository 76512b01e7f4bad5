"""Fit any model again on other rows, with the choices that its learner has already made."""

from dataclasses import dataclass

from .core.params import Descent
from .curves.summary import CurvesSummary
from .dataset import Dataset
from .factors.baseline import fit_baseline
from .factors.folds import FoldFactors
from .families import LinkName
from .linear.gd import fit_descent
from .linear.ols import fit_ols
from .linear.sweep import SweepSummary, fit_sweep
from .model.model import Fit, Status


@dataclass(frozen=True)
class Choices:
    descent: Descent
    # By penalised model.
    alphas: dict[str, float]
    curves_link: LinkName | None


def choices_of(descent: Descent, sweep: SweepSummary, curves: CurvesSummary) -> Choices:
    return Choices(descent, {path.model: path.alpha for path in sweep.paths}, curves.link)


def fit_again(name: str, data: Dataset, factors: FoldFactors, choices: Choices) -> Fit | Status:
    if name == "baseline":
        return fit_baseline(data, factors)
    if name == "ols":
        return fit_ols(data, factors).fits[name]
    if name == "gd":
        return fit_descent(data, factors, choices.descent).fits[name]
    if name in choices.alphas:
        return fit_sweep(data, factors, {name: [choices.alphas[name]]}).fits[name]
    # It brings in SciPy's solvers, which a run without curves should not wait for.
    from .forecast.train import fit_curves_model

    return fit_curves_model(data, choices.curves_link).fits[name]
