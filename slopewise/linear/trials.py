"""Solve and score the final fit and each fold's at every alpha that is worth trying."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from ..core.arrays import Floats
from ..core.parallel import on_threads, with_progress
from ..dataset import Dataset
from ..factors.folds import FEW_FITS, FoldFactors
from .alphas import exhausted, grid, in_stages
from .penalised import MANY_TERMS, Solved, solve_paths
from .problem import PenalisedProblem, problem_of
from .scores import Candidates, score

# With fewer rows than this to a term, the smallest alphas all but interpolate, and solve slowly.
FEW_ROWS_PER_TERM = 2
# Problems of up to 560 MB are kept from one stage of the grid to the next. Others are made anew.
HELD_PROBLEM_CELLS = 70_000_000


@dataclass(frozen=True)
class Tried:
    """One model, by rising alpha."""

    alphas: Floats
    # The final fit's, standardized.
    slopes: Floats
    # The worst of any fit.
    violations: Floats
    scored: Candidates


class _Problems:
    """The final fit's, then each fold's. Only the first `held` of them stay in memory."""

    def __init__(self, data: Dataset, factors: FoldFactors, fixed: int, held: int) -> None:
        self.factors, self.make = factors, partial(problem_of, fixed=fixed)
        seen = data.folds.training_folds
        self.held, self.others = list(factors.map(self.make, seen[:held])), seen[held:]
        self.final = self.held[0]

    def solve(self, alphas: Mapping[str, Floats]) -> list[dict[str, tuple[Solved, Floats]]]:
        """By fit and model: the path, and its coefficients of [1 | X]."""

        def work(problem: PenalisedProblem) -> dict[str, tuple[Solved, Floats]]:
            paths = solve_paths(problem, alphas, exact=problem is self.final)
            return {m: (path, problem.with_intercept(path.slopes)) for m, path in paths.items()}

        others = self.factors.map(lambda factor: work(self.make(factor)), self.others)
        results = chain(on_threads(work, self.held), others)
        return list(with_progress(results, "Sweeping", len(self.held) + len(self.others)))


def try_alphas(
    data: Dataset, factors: FoldFactors, fixed: int, asked: Mapping[str, Sequence[float] | None]
) -> dict[str, Tried]:
    """By model. A list is tried in full; None is the automatic grid, which may end early."""
    width = data.design.width
    staged = width - fixed > MANY_TERMS and data.rows < FEW_ROWS_PER_TERM * width
    room = HELD_PROBLEM_CELLS // (width * min(width, data.rows)) if staged else FEW_FITS
    problems = _Problems(data, factors, fixed, room)

    def stages_of(model: str) -> list[Floats]:
        if listed := asked[model]:
            return [np.unique(listed)]
        alphas = grid(model, problems.final, data.rows)
        return in_stages(model, problems.final, alphas) if staged else [alphas]

    waiting, tried = {model: stages_of(model) for model in asked}, dict[str, Tried]()
    while stage := {model: stages.pop(0) for model, stages in waiting.items() if stages}:
        fits = problems.solve(stage)
        for model, alphas in stage.items():
            paths, coefs = zip(*(fit[model] for fit in fits), strict=True)
            slopes, coef = paths[0].slopes, np.array(coefs)
            violations = np.max([path.violations for path in paths], axis=0)
            if larger := tried.get(model):
                alphas = np.append(alphas, larger.alphas)
                slopes = np.vstack([slopes, larger.slopes])
                violations = np.append(violations, larger.violations)
                coef = np.hstack([coef, larger.scored.coef])
            tried[model] = Tried(alphas, slopes, violations, score(data, factors, coef))
            if waiting[model] and exhausted(tried[model].scored):
                waiting[model] = []
    return tried
