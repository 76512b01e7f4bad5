"""Choose a model's link, terms and penalties from a training sample."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Bools, Floats
from ..families import Family, LinkName, Quantile
from ..model.features import Feature
from .basis import MarginalBasis, marginal_bases
from .draft import Draft, draft_of
from .fine import find_fine
from .fitting import Estimate, NormalEquations, WorkingProblem
from .groups import group_ratio, whiten
from .pairs import likely_pairs
from .sample import TrainingSample
from .terms import Smooth, curve, placed
from .working import dispersion_of, start

# To bound time and memory, pairs are sought among so many leading features.
MOST_PAIRED = 32
# In degrees of freedom: a column whose prior promises less is not worth its time.
FAINT = 0.1
# The curves' variance at the start, in all, for a working response whose variance is near 1.
STARTING_VARIANCE = 0.3
# A link gets no pairs if its loss is higher by this much over the root of the rows.
LINK_MARGIN = 6
# Penalties are stiffened by this factor, at most this many times.
STIFFENING, MOST_STIFFENINGS = 3, 7
# A pair whose variance is under this share of the noise's, and of the fit's, is not worth reading.
SLIGHT = 0.001


def _squares(estimate: Estimate) -> dict[Smooth, float]:
    """Each term's weighted sum of squares."""
    coef, gram, terms = estimate.coef, estimate.gram, placed(estimate.problem.terms)
    return {term: abs(float(coef[at] @ gram[at, at] @ coef[at])) for term, at in terms}


def _ranked(bases: list[MarginalBasis], estimate: Estimate) -> list[MarginalBasis]:
    """By the squares of the terms in which each takes part, largest first."""
    sizes = dict.fromkeys(bases, 0.0)
    for term, squares in _squares(estimate).items():
        for basis in term.bases:
            sizes[basis] += squares
    return sorted(bases, key=lambda basis: -sizes[basis])


def _pruned(estimate: Estimate, kept: Bools) -> Estimate:
    """With only the intercept and these columns."""
    kept[0], problem = True, estimate.problem
    terms = [term.only(kept[at]) for term, at in placed(problem.terms) if kept[at].any()]
    gram, coef = estimate.gram[np.ix_(kept, kept)], estimate.coef[kept]
    return Estimate(replace(problem, terms=terms), gram, coef, estimate.fit)


def _grown(estimate: Estimate, equations: NormalEquations, most: int, last: bool) -> WorkingProblem:
    """Rows weighed afresh, faint columns gone, fine smooths added, and pairs up to `most`."""
    sample, bases = equations.sample, _ranked(list(equations.columns), estimate)
    problem = equations.reweighted(_pruned(estimate, estimate.signal > FAINT))
    residual, weight = problem.response - estimate.fit, problem.weight
    pairs = [term.bases for term in problem.terms if term.bases[1:]]
    # Until there are pairs, any of them would pass for a map.
    tried = [basis for basis in bases if last or basis.axis.slots]
    fine = find_fine(tried, problem.fine, sample, residual, weight, most - len(pairs))
    left, root = residual - sum(smooth.out_of_fold for smooth in fine), np.sqrt(weight) + 1e-12
    ratio = group_ratio(sample.starts, problem.response, left, weight)
    left = whiten((left * root).astype(np.float32), root, sample.starts, ratio, -1) / root
    sides = [term.axes for term in problem.terms] + [smooth.axes for smooth in fine]
    room = most - len({frozenset(axis.feature for axis in axes) for axes in sides if axes[1:]})
    leading = {basis: equations.columns[basis] for basis in bases[:MOST_PAIRED]}
    terms = problem.terms + likely_pairs(leading, pairs, room, left, weight)
    return replace(problem, group_ratio=ratio, terms=terms, fine=problem.fine + fine)


def _best(
    problems: list[WorkingProblem], equations: NormalEquations, margin: float
) -> list[Estimate]:
    """Each fitted, less those whose out-of-fold loss passes the least by more than this share."""
    judged = []
    for problem in problems:
        estimate = equations.irls(problem)
        judged.append((equations.loss(estimate.problem) if problems[1:] else 0, estimate))
    least = min(loss for loss, _ in judged)
    return [estimate for loss, estimate in judged if loss <= (1 + margin) * least]


def _stiffened(problem: WorkingProblem, equations: NormalEquations) -> WorkingProblem:
    """Multiply every penalty while the out-of-fold loss falls.

    The marginal likelihood takes errors as independent, which those of neighbours in time or
    space are not.
    """
    loss = equations.loss(problem)
    for _ in range(MOST_STIFFENINGS):
        stiffer = replace(problem, dispersion=STIFFENING * problem.dispersion)
        if (new_loss := equations.loss(stiffer)) >= loss:
            break
        problem, loss = stiffer, new_loss
    return problem


def _without_slight_pairs(estimate: Estimate) -> Estimate:
    problem = estimate.problem
    squares, noise = _squares(estimate), problem.dispersion * len(estimate.fit)
    least = max(SLIGHT * min(noise, sum(squares.values())), problem.dispersion)
    kept = np.ones(len(estimate.coef), bool)
    for term, at in placed(problem.terms):
        kept[at] = squares[term] > least or not term.bases[1:]
    return _pruned(estimate, kept)


def search(
    features: list[Feature],
    sample: TrainingSample,
    family: Family,
    links: list[LinkName],
    max_pairs: int,
) -> tuple[Draft, Floats | None]:
    """Curves, then two rounds of pairs, under whichever of the `links` errs least.

    For a quantile, also each row's out-of-fold fit.
    """
    rows, bases = sample.rows, marginal_bases(features, sample.rows.values)
    equations = NormalEquations(sample, bases)
    curves = [curve(basis, STARTING_VARIANCE / len(features)) for basis in bases]
    problems = []
    for working, response, weight in (start(family, link, rows) for link in links):
        ratio = group_ratio(sample.starts, response, response, weight)
        dispersion = STARTING_VARIANCE * dispersion_of(response, weight)
        problems.append(WorkingProblem(working, response, weight, ratio, curves, dispersion))
    alone = _best(problems, equations, LINK_MARGIN / len(rows) ** 0.5)
    # Half of the pairs are sought in what the others leave.
    problems = [_grown(each, equations, (max_pairs + 1) // 2, last=False) for each in alone]
    paired = _best(problems, equations, 0)[0]
    estimate = equations.irls(_grown(paired, equations, max_pairs, last=True))
    if sample.dependent:
        estimate = equations.solve(_stiffened(estimate.problem, equations))
    held_out = equations.out_of_fold(estimate.problem) if isinstance(family, Quantile) else None
    return draft_of(_without_slight_pairs(estimate), equations), held_out
