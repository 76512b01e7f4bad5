"""Penalised IRLS for given terms: learn the penalties, solve, and reweigh the rows."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads
from ..families import least_dispersion
from .basis import MarginalBasis, Singles
from .fine import FineSmooth, refit
from .fixed import FixedEffects
from .groups import whiten
from .sample import TrainingSample
from .terms import FLAT_VARIANCE, Smooth, placed, prior_variances
from .variances import MACKAY_STEPS, mackay_step, penalised, posterior_root
from .working import WorkingModel, adapt

# Outside least squares: the most steps with one X'WX, which are cheap, and the most X'WX.
SCORING_STEPS, REWEIGHTINGS = 10, 10
# IRLS has converged once a step's sum of squares is this share of the fit's.
CONVERGED = 0.002


@dataclass(frozen=True)
class WorkingProblem:
    """Penalised weighted least squares for the working `response`."""

    working: WorkingModel
    response: Floats
    weight: Floats
    group_ratio: float
    terms: list[Smooth]
    dispersion: float
    fine: list[FineSmooth] = field(default_factory=list)

    @property
    def ratios(self) -> Floats:
        """The inverse of each column's penalty."""
        return prior_variances(self.terms) / self.dispersion

    @property
    def partial(self) -> Floats:
        """What the fine smooths leave of the response."""
        return self.response - sum(smooth.out_of_fold for smooth in self.fine)


@dataclass(frozen=True)
class Estimate:
    problem: WorkingProblem
    gram: Floats
    coef: Floats
    # Of each row, with the fine smooths as fitted without it.
    fit: Floats

    @property
    def signal(self) -> Floats:
        """Of each column: the variance that its prior promises, over that of its noise."""
        return self.problem.ratios * self.gram.diagonal()


@dataclass
class Scoring:
    """Fisher scoring with step halving. `coef` is the last point that did not overshoot."""

    coef: Floats
    gradient: Floats
    length: float = 1.0

    def after(self, tried: Floats, gradient: Floats, root: Floats) -> Floats:
        """The next point to try, from the gradient at the last, and a `posterior_root`."""
        step = tried - self.coef
        if step @ gradient < -(step @ self.gradient) / 2:
            self.length /= 2
        else:
            self.coef, self.gradient = tried, gradient
        return self.coef + self.length * self.gradient @ root.T @ root


class NormalEquations:
    """The whitened design of the problem in hand. Single precision halves time and memory."""

    def __init__(self, sample: TrainingSample, bases: list[MarginalBasis]) -> None:
        self.sample, self.columns = sample, {basis: basis.at(sample.rows.values) for basis in bases}
        self.built_for: object = None

    def _build(self, problem: WorkingProblem) -> None:
        """Unless it is built already, as when two links start from the same terms and weights."""
        key = problem.terms, problem.weight.tobytes(), problem.group_ratio
        if key == self.built_for:
            return
        self.built_for, self.groups = key, (self.sample.starts, problem.group_ratio)
        self.root_weight = np.sqrt(problem.weight) + 1e-12
        self.fixed = FixedEffects(self.sample, problem.weight, problem.dispersion / FLAT_VARIANCE)
        # It takes no room until it is written, by when the old design has gone.
        self.x = np.empty((len(problem.ratios), len(problem.weight)), np.float32)
        self.x[0] = self._whitened(np.ones(len(problem.weight)))
        for term, at in placed(problem.terms):
            self.x[at] = self._whitened(term.design(self.columns))
        folds = [self.x[:, fold] for fold in self.sample.folds]
        self.grams = list(on_threads(lambda x: x @ x.T, folds))
        self.gram: Floats = reduce(np.add, self.grams[1:], self.grams[0].astype(float))

    def _whitened(self, z: Floats | Singles) -> Singles:
        """So that plain least squares allows for weights, fixed effects and groups."""
        within = z - sum(self.fixed.parts(z)) if self.sample.fixed else z
        scaled = np.multiply(within, self.root_weight.astype(np.float32), dtype=np.float32)
        return whiten(scaled, self.root_weight, *self.groups)

    def _fit(self, problem: WorkingProblem, white: Singles) -> Floats:
        """Of every part of the model, from the whitened fit of the design."""
        dense = whiten(white, self.root_weight, *self.groups, 0.5) / self.root_weight
        fine = sum(smooth.out_of_fold for smooth in problem.fine)
        return np.asarray(dense + sum(self.fixed.parts(problem.partial)) + fine, float)

    def _learned(self, problem: WorkingProblem) -> WorkingProblem:
        """With the penalties and the dispersion that the marginal likelihood favours."""
        white, working = self._whitened(problem.partial), problem.working
        least = max(working.norm * least_dispersion(working.family, self.sample.rows.y), 1e-7)
        terms, dispersion = problem.terms, problem.dispersion
        moment = (self.x @ white).astype(float)
        for _ in range(MACKAY_STEPS):
            terms, coef, edf = mackay_step(terms, self.gram, moment, dispersion)
            # As `dispersion_of`, less the degrees of freedom.
            residual = (white - coef.astype(np.float32) @ self.x).astype(float)
            squares = float(problem.weight @ residual**2 / problem.weight.mean())
            dispersion = max(squares / max(len(white) - edf - self.fixed.edf, 1), least)
        return replace(problem, terms=terms, dispersion=dispersion)

    def _at(self, problem: WorkingProblem, coef: Floats) -> Estimate:
        fit = self._fit(problem, coef.astype(np.float32) @ self.x)
        return Estimate(problem, self.gram, coef, fit)

    def _scored(self, problem: WorkingProblem, root: Floats, coef: Floats) -> Estimate:
        """On the family's own loss, with the response that has its gradient there."""

        def residual_at(coef: Floats) -> Floats:
            fit = self._at(problem, coef).fit
            residual, weight = problem.working.linearise(self.sample.rows, fit)
            return np.asarray(residual * weight / self.root_weight**2)

        scoring, ratios = Scoring(coef, np.zeros(len(coef))), problem.ratios
        for _ in range(1 + SCORING_STEPS):
            gradient = self.x @ self._whitened(residual_at(coef)) - coef / ratios
            coef = scoring.after(coef, gradient, root)
        estimate = self._at(problem, scoring.coef)
        response = estimate.fit + residual_at(scoring.coef)
        return replace(estimate, problem=replace(problem, response=response))

    def solve(self, problem: WorkingProblem) -> Estimate:
        """The terms jointly, with one sweep of backfitting over the fine smooths."""
        root, folds = posterior_root(self.gram, problem.ratios), self.sample.folds
        coef = self.x @ self._whitened(problem.partial) @ root.T @ root
        if problem.fine:
            left, fine = problem.response - self._at(problem, coef).fit, []
            for smooth in problem.fine:
                fine.append(refit(smooth, left + smooth.out_of_fold, problem.weight, folds))
                left += smooth.out_of_fold - fine[-1].out_of_fold
            problem = replace(problem, fine=fine)
            coef = self.x @ self._whitened(problem.partial) @ root.T @ root
        if problem.working.gaussian:
            return self._at(problem, coef)
        return self._scored(problem, root, coef)

    def irls(self, problem: WorkingProblem) -> Estimate:
        """Least squares takes one step here, and another each time that terms are added."""
        before = np.zeros(len(problem.weight))
        for _ in range(REWEIGHTINGS):
            self._build(problem)
            estimate = self.solve(self._learned(problem))
            fit, weight = estimate.fit, problem.weight
            size = weight @ (fit - np.average(fit, weights=weight)) ** 2
            settled = weight @ (fit - before) ** 2 < CONVERGED * size + problem.dispersion
            if settled or problem.working.gaussian:
                break
            problem, before = self.reweighted(estimate), fit
        return estimate

    def out_of_fold(self, problem: WorkingProblem) -> Floats:
        """Each row's fit without its inner fold; that of the fixed effects, without the row."""
        white, ratios, fits = self._whitened(problem.partial), problem.ratios, []
        moments = [(self.x[:, fold] @ white[fold]).astype(float) for fold in self.sample.folds]
        for fold, gram, moment in zip(self.sample.folds, self.grams, moments, strict=True):
            coef = np.linalg.solve(penalised(self.gram - gram, ratios), sum(moments) - moment)
            fits.append(coef.astype(np.float32) @ self.x[:, fold])
        fit = self._fit(problem, np.concatenate(fits))
        return np.asarray(fit - self.fixed.inflation * (problem.response - fit))

    def loss(self, problem: WorkingProblem) -> float:
        return problem.working.loss(self.sample.rows, self.out_of_fold(problem))

    def reweighted(self, estimate: Estimate) -> WorkingProblem:
        problem, rows, fit = estimate.problem, self.sample.rows, estimate.fit
        # The effective degrees of freedom, roughly: as if no two columns were related.
        signals = [s.located.sums(problem.weight) / s.strength for s in problem.fine]
        edf = self.fixed.edf + sum(np.sum(s / (1 + s)) for s in [estimate.signal, *signals])
        working = adapt(problem.working, rows, fit, edf)
        residual, weight = working.linearise(rows, fit)
        return replace(problem, working=working, response=fit + residual, weight=weight)
