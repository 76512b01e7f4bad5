"""Fit any model again on other rows, with the choices that its learner has already made."""

from dataclasses import dataclass
from functools import partial

from .blend.learner import BlendSummary
from .core.findings import Finding
from .core.params import DescentParams
from .curves.summary import CurvesSummary
from .dataset import Dataset
from .factors.baseline import fit_baseline
from .factors.folds import FoldFactors
from .families import LinkName
from .glm.findings import inflated_odds, separated, unconverged
from .glm.inference import glm_table
from .glm.train import estimate, fit_glm
from .linear.coefficients import Coefficient
from .linear.dependence import Tabulate, unclustered
from .linear.few_clusters import allow_for_few_clusters
from .linear.gd import fit_descent
from .linear.inference import infer
from .linear.ols import fit_ols
from .linear.sweep import SweepSummary, fit_sweep
from .model.model import Fit, Status


@dataclass(frozen=True)
class Choices:
    descent: DescentParams
    # By penalised model.
    alphas: dict[str, float]
    curves_link: LinkName | None
    blend_mix: list[float]


def choices_of(
    descent: DescentParams, sweep: SweepSummary, curves: CurvesSummary, blend: BlendSummary
) -> Choices:
    return Choices(
        descent, {path.model: path.alpha for path in sweep.paths}, curves.link, blend.mix
    )


@dataclass(frozen=True)
class StraightLine:
    """The family's straight-line model. Its t, p and intervals use the larger error."""

    name: str
    fit: Fit | Status
    coefficients: list[Coefficient]
    findings: list[Finding]


def _ols_table(factors: FoldFactors, data: Dataset) -> dict[int, Coefficient]:
    inference = infer(data, factors.merged(data.folds.trains_on(None)))
    return inference.cautious if inference else {}


def fit_straight_line(
    data: Dataset, factors: FoldFactors, clustered_by: str | None, subjects: list[str]
) -> StraightLine:
    """`subjects` are columns whose rows may err together."""
    tabulate: Tabulate
    if data.target.gaussian:
        ols, tabulate = fit_ols(data, factors), partial(_ols_table, factors)
        name, fit, lines, findings = "ols", ols.fits["ols"], ols.summary.cautious, []
    elif found := estimate(data, factors, exact=True):
        tabulate = partial(glm_table, found=found)
        name, fit, lines = "glm", found.fit, tabulate(data)
        findings = unconverged(found.stopped_short) + inflated_odds(data)
        findings += separated(data, found.separation)
    else:
        return StraightLine("glm", "too-wide", [], [])
    table, few = allow_for_few_clusters(data, lines, clustered_by)
    return StraightLine(
        name, fit, table, findings + few + unclustered(data, lines, tabulate, subjects)
    )


def fit_again(name: str, data: Dataset, factors: FoldFactors, choices: Choices) -> Fit | Status:
    """Any model but blend, which needs the curves of the same rows."""
    if name == "glm":
        return fit_glm(data, factors).fits[name]
    if name == "baseline":
        return fit_baseline(data, factors)
    if name == "ols":
        return fit_ols(data, factors).fits[name]
    if name == "gd":
        return fit_descent(data, factors, choices.descent).fits[name]
    if name in choices.alphas:
        return fit_sweep(data, factors, {name: [choices.alphas[name]]}).fits[name]
    # A run without curves should not wait for their code to load.
    from .forecast.train import fit_curves_model

    return fit_curves_model(data, choices.curves_link).fits[name]
