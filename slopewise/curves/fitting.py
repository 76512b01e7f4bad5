"""One round of fitting: given terms and row weights, learn the penalties and solve."""

from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from ..core.arrays import Floats
from .details import Detail, refit
from .evidence import learn_sizes, solver, variances
from .groups import Groups
from .link import Link
from .sample import Lesson
from .sides import Singles
from .terms import Term, design

SWEEPS = 2


@dataclass(frozen=True)
class Plan:
    """A weighted least-squares problem for `target`, which is on the link's scale."""

    link: Link
    target: Floats
    weight: Floats
    groups: Groups
    terms: list[Term]
    details: list[Detail] = field(default_factory=list)
    noise: float = 0.3

    @property
    def ratios(self) -> Floats:
        """The inverse of each column's penalty."""
        return variances(self.terms) / self.noise

    @property
    def unseen(self) -> Floats:
        return sum((detail.unseen for detail in self.details), np.zeros(len(self.target)))


@dataclass(frozen=True)
class Solution:
    plan: Plan
    gram: Floats
    weights: Floats
    # Of each row, with the details as fitted without it.
    fit: Floats


class Equations:
    """A plan's design and its cross-products, fold by fold, scaled so that errors are alike."""

    def __init__(self, plan: Plan, lesson: Lesson) -> None:
        self.lesson, self.groups, self.root = lesson, plan.groups, np.sqrt(plan.weight) + 1e-12
        self.designs = [
            plan.groups.within(fold).whiten(design(plan.terms, fold, root), root)
            for fold in lesson.folds
            for root in [self.root[fold]]
        ]
        self.grams = [x @ x.T for x in self.designs]
        self.gram: Floats = reduce(np.add, self.grams[1:], self.grams[0].astype(float))

    def _aim(self, plan: Plan) -> Singles:
        scaled = (plan.target - plan.unseen) * self.root
        return self.groups.whiten(scaled.astype(np.float32), self.root)

    def _moments(self, plan: Plan) -> Floats:
        aim, folds = self._aim(plan), zip(self.designs, self.lesson.folds, strict=True)
        return np.array([x @ aim[fold] for x, fold in folds], float)

    def _fit(self, weights: list[Floats]) -> Floats:
        """From one set of weights for each fold."""
        parts = [w.astype(np.float32) @ x for w, x in zip(weights, self.designs, strict=True)]
        return np.asarray(self.groups.whiten(np.concatenate(parts), self.root, 0.5) / self.root)

    def learn(self, plan: Plan) -> Plan:
        """With the penalties and the noise that the evidence favours."""
        aim, moment = self._aim(plan).astype(float), self._moments(plan).sum(axis=0)
        terms, noise = learn_sizes(plan.terms, self.gram, moment, aim, plan.noise)
        return replace(plan, terms=terms, noise=noise)

    def solve(self, plan: Plan) -> Solution:
        """The terms jointly, in turns with each detail."""
        solve, folds = solver(self.gram, plan.ratios), self.lesson.folds
        weights = solve(self._moments(plan).sum(axis=0))
        plan = replace(plan, details=list(plan.details))
        for sweep in range(SWEEPS if plan.details else 0):
            left = plan.target - self._fit([weights] * len(folds))
            for place, detail in enumerate(plan.details):
                own = left - plan.unseen + detail.unseen
                plan.details[place] = refit(detail, own, plan.weight, folds, tune=sweep == 0)
            weights = solve(self._moments(plan).sum(axis=0))
        return Solution(plan, self.gram, weights, self._fit([weights] * len(folds)) + plan.unseen)

    def error(self, plan: Plan) -> float:
        """Out of fold, in the target's units. The power is below 2 so that no one row decides."""
        moments, ratios, y = self._moments(plan), plan.ratios, self.lesson.y
        weights = [
            solver(self.gram - gram, ratios)(moments.sum(axis=0) - moment)
            for gram, moment in zip(self.grams, moments, strict=True)
        ]
        mean = plan.link.mean(self._fit(weights) + plan.unseen)
        mean = mean * y.mean() / mean.mean() if plan.link.log else mean + np.mean(y - mean)
        return float(np.mean(np.abs(y - mean) ** 1.5))
