"""Penalised IRLS for given terms: learn the penalties, solve, and reweigh the rows."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads
from ..families import least_dispersion
from .basis import Singles
from .fine import FineSmooth, refit
from .groups import RandomIntercepts
from .sample import TrainingSample
from .terms import Smooth, design
from .variances import learn_components, penalised, posterior_root, prior_variances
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
    groups: RandomIntercepts
    terms: list[Smooth]
    dispersion: float
    fine: list[FineSmooth] = field(default_factory=list)

    @property
    def ratios(self) -> Floats:
        """The inverse of each column's penalty."""
        return prior_variances(self.terms) / self.dispersion

    @property
    def out_of_fold(self) -> Floats:
        """The sum of the fine smooths."""
        return sum((smooth.out_of_fold for smooth in self.fine), np.zeros(len(self.response)))


@dataclass(frozen=True)
class Estimate:
    problem: WorkingProblem
    gram: Floats
    coef: Floats
    # Of each row, with the fine smooths as fitted without it.
    fit: Floats

    @property
    def edf(self) -> float:
        """The effective degrees of freedom, roughly: as if no two columns were related."""
        problem = self.problem
        signals = [problem.ratios * self.gram.diagonal()]
        signals += [s.located.sums(problem.weight).ravel() / s.strength for s in problem.fine]
        return float(sum(np.sum(signal / (1 + signal)) for signal in signals))


def overshoots(step: Floats, gradient: Floats, ahead: Floats) -> bool:
    """Whether the gradient after a step points back so hard that the step should be halved."""
    return bool(step @ ahead < -(step @ gradient) / 2)


class NormalEquations:
    """The whitened design of the problem in hand, and its cross-products, fold by fold."""

    def __init__(self, sample: TrainingSample) -> None:
        self.sample = sample
        self.built_for: object = None
        self.designs: tuple[Singles, ...] = ()

    def _build(self, problem: WorkingProblem) -> None:
        """Unless it is built already, as when two links start from the same terms and weights."""
        key = problem.terms, problem.weight.tobytes(), problem.groups.ratio
        if key == self.built_for:
            return
        # The old design goes first, as the new one needs the room.
        self.built_for, self.groups, self.designs = key, problem.groups, ()
        self.root_weight = np.sqrt(problem.weight) + 1e-12

        def of_fold(fold: slice) -> tuple[Singles, Singles]:
            root = self.root_weight[fold]
            x = self.groups.within(fold).whiten(design(problem.terms, fold, root), root)
            return x, x @ x.T

        self.designs, self.grams = zip(*on_threads(of_fold, self.sample.folds), strict=True)
        self.gram: Floats = reduce(np.add, self.grams[1:], self.grams[0].astype(float))

    def _whitened(self, z: Floats) -> Singles:
        return self.groups.whiten((z * self.root_weight).astype(np.float32), self.root_weight)

    def _moments(self, z: Floats) -> Floats:
        """X'Wz of each fold."""
        white, folds = self._whitened(z), zip(self.designs, self.sample.folds, strict=True)
        return np.array([x @ white[fold] for x, fold in folds], float)

    def _fit(self, coef: Floats) -> Floats:
        """`coef` may have a row for each fold."""
        by_fold = np.broadcast_to(coef.astype(np.float32), (len(self.designs), len(self.gram)))
        white = np.concatenate([c @ x for c, x in zip(by_fold, self.designs, strict=True)])
        return np.asarray(self.groups.whiten(white, self.root_weight, 0.5) / self.root_weight)

    def _learned(self, problem: WorkingProblem) -> WorkingProblem:
        """With the penalties and the dispersion that the marginal likelihood favours."""
        z, working = problem.response - problem.out_of_fold, problem.working
        least = max(working.norm * least_dispersion(working.family, self.sample.rows.y), 1e-7)

        def dispersion_at(coef: Floats, edf: float) -> float:
            white = self._whitened(z - self._fit(coef)).astype(float)
            # As `dispersion_of`, less the degrees of freedom.
            squares = problem.weight @ white**2 / problem.weight.mean()
            return max(float(squares / max(len(z) - edf, 1)), least)

        moment = self._moments(z).sum(axis=0)
        terms, dispersion = learn_components(
            problem.terms, self.gram, moment, problem.dispersion, dispersion_at
        )
        return replace(problem, terms=terms, dispersion=dispersion)

    def _residual(self, problem: WorkingProblem, coef: Floats) -> Floats:
        """The working residual that has the loss's gradient at `coef`, at the problem's weights."""
        fit = self._fit(coef) + problem.out_of_fold
        residual, weight = problem.working.linearise(self.sample.rows, fit)
        return np.asarray(residual * weight / self.root_weight**2)

    def _scored(self, problem: WorkingProblem, root: Floats, coef: Floats) -> Floats:
        """Fisher scoring with step halving, on the family's own loss."""
        ratios = problem.ratios

        def gradient_at(coef: Floats) -> Floats:
            of_loss = self._moments(self._residual(problem, coef)).sum(axis=0)
            return np.asarray(of_loss - coef / ratios)

        gradient, length = gradient_at(coef), 1.0
        for _ in range(SCORING_STEPS):
            step = length * gradient @ root.T @ root
            if overshoots(step, gradient, ahead := gradient_at(coef + step)):
                length /= 2
            else:
                coef, gradient = coef + step, ahead
        return coef

    def solve(self, problem: WorkingProblem) -> Estimate:
        """The terms jointly, with one sweep of backfitting over the fine smooths."""
        root, fine = posterior_root(self.gram, problem.ratios), list(problem.fine)
        problem = replace(problem, fine=fine)
        coef = self._moments(problem.response - problem.out_of_fold).sum(axis=0) @ root.T @ root
        if fine:
            left = problem.response - self._fit(coef)
            for place, smooth in enumerate(fine):
                partial = left - problem.out_of_fold + smooth.out_of_fold
                fine[place] = refit(smooth, partial, problem.weight, self.sample.folds)
            coef = self._moments(problem.response - problem.out_of_fold).sum(axis=0) @ root.T @ root
        if problem.working.gaussian:
            return Estimate(problem, self.gram, coef, self._fit(coef) + problem.out_of_fold)
        coef = self._scored(problem, root, coef)
        fit = self._fit(coef) + problem.out_of_fold
        problem = replace(problem, response=fit + self._residual(problem, coef))
        return Estimate(problem, self.gram, coef, fit)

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
            problem, before = reweighted(estimate, self.sample), fit
        return estimate

    def out_of_fold(self, problem: WorkingProblem) -> Floats:
        """Each row's fit without its inner fold."""
        moments, ratios = self._moments(problem.response - problem.out_of_fold), problem.ratios
        coef = [
            np.linalg.solve(penalised(self.gram - gram, ratios), moments.sum(axis=0) - moment)
            for gram, moment in zip(self.grams, moments, strict=True)
        ]
        return self._fit(np.array(coef)) + problem.out_of_fold

    def loss(self, problem: WorkingProblem) -> float:
        return problem.working.loss(self.sample.rows, self.out_of_fold(problem))


def reweighted(estimate: Estimate, sample: TrainingSample) -> WorkingProblem:
    working = adapt(estimate.problem.working, sample.rows, estimate.fit, estimate.edf)
    residual, weight = working.linearise(sample.rows, estimate.fit)
    return replace(
        estimate.problem, working=working, response=estimate.fit + residual, weight=weight
    )
