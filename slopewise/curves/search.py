"""Choose a model's link, terms and penalties from a training sample."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..families import Family, LinkName, Quantile
from ..model.features import Feature
from .basis import MarginalBasis, marginal_basis
from .fine import find_fine
from .fitting import Estimate, NormalEquations, WorkingProblem, irls, reweighted
from .groups import random_intercepts
from .pairs import FAINT, likely_pairs
from .sample import TrainingSample
from .screen import leading
from .terms import FEWEST_COLUMNS, Smooth, curve, placed
from .working import dispersion_of, start

# These bound time and memory: the wiggly columns of all curves, those that a round of pairs adds,
# and the leading features among which pairs are sought.
CURVE_COLUMNS, ROUND_COLUMNS, MOST_PAIRED = 1000, 600, 32
# The share of the pairs that join in the first round. The others are sought in what those leave.
FIRST_PAIRS = 0.4
# The curves' variance at the start, in all, for a working response whose variance is near 1.
STARTING_VARIANCE = 0.3
# A link gets no pairs if its loss is higher by this much over the root of the rows.
LINK_MARGIN = 12
# Penalties are stiffened by this factor, at most this many times.
STIFFENING, MOST_STIFFENINGS = 3, 7
# A pair whose variance is under this share of the noise's, and of the fit's, is not worth reading.
SLIGHT = 0.001


def _squares(estimate: Estimate) -> list[float]:
    """Each term's weighted sum of squares."""
    coef, gram = estimate.coef, estimate.gram
    terms = placed(estimate.problem.terms)
    return [abs(float(coef[at] @ gram[at, at] @ coef[at])) for _, at in terms]


def _shares(bases: list[MarginalBasis], estimate: Estimate) -> dict[MarginalBasis, float]:
    """Each feature's part in the variance of the fit and the noise, largest first."""
    sizes = dict.fromkeys(bases, 0.0)
    for term, squares in zip(estimate.problem.terms, _squares(estimate), strict=True):
        for basis in term.bases:
            sizes[basis] += squares
    total = sum(sizes.values()) + estimate.problem.dispersion * len(estimate.fit)
    return {basis: sizes[basis] / total for basis in sorted(bases, key=lambda b: -sizes[b])}


def _narrowed(pairs: list[Smooth]) -> list[Smooth]:
    """Alike, to ROUND_COLUMNS in all, which bounds time and memory."""
    share = min(1.0, ROUND_COLUMNS / max(sum(term.width for term in pairs), 1))
    widths = [min(term.width, max(FEWEST_COLUMNS, int(share * term.width))) for term in pairs]
    return [term.only(np.arange(width)) for term, width in zip(pairs, widths, strict=True)]


def _grown(
    bases: list[MarginalBasis], sample: TrainingSample, most: int, estimate: Estimate, last: bool
) -> WorkingProblem:
    """The next problem: rows weighed afresh, faint columns gone, fine smooths and pairs added.

    There are to be at `most` so many pairs after the `last` round.
    """
    shares, problem = _shares(bases, estimate), reweighted(estimate, sample)
    residual, weight = problem.response - estimate.fit, problem.weight
    clear = problem.ratios * estimate.gram.diagonal() > FAINT
    terms = [t.only(np.flatnonzero(clear[at])) for t, at in placed(problem.terms) if any(clear[at])]
    taken = {frozenset(term.bases) for term in terms if term.bases[1:]}
    # Until there are pairs, any of them would pass for a map.
    tried = [basis for basis in shares if last or basis.axis.slots]
    fine = find_fine(tried, problem.fine, sample, residual, weight, most - len(taken))
    left, root = residual - sum(smooth.out_of_fold for smooth in fine), np.sqrt(weight) + 1e-12
    groups = random_intercepts(sample.starts, problem.response, left, weight)
    left = groups.whiten((left * root).astype(np.float32), root, -1) / root
    likely = likely_pairs(dict(list(shares.items())[:MOST_PAIRED]), left, weight)
    new = [term for term in likely if frozenset(term.bases) not in taken]
    first = math.ceil(FIRST_PAIRS * most)
    room = most - len(taken | {frozenset(smooth.bases) for smooth in fine if smooth.bases[1:]})
    terms += _narrowed(new[: min(most - first, room) if last else first])
    return replace(problem, groups=groups, terms=terms, fine=problem.fine + fine)


def _curves(features: list[Feature], sample: TrainingSample) -> list[Smooth]:
    first, terms = leading(features, sample.rows), []
    for feature in features:
        pool, count = ("leading", len(first)) if feature.name in first else ("minor", len(features))
        if basis := marginal_basis(feature, sample.rows.values, CURVE_COLUMNS // count):
            terms.append(curve(basis, STARTING_VARIANCE / count, pool))
    return terms


def _first_problem(
    terms: list[Smooth], sample: TrainingSample, family: Family, link: LinkName
) -> WorkingProblem:
    working, response, weight = start(family, link, sample.rows)
    groups = random_intercepts(sample.starts, response, response, weight)
    dispersion = STARTING_VARIANCE * dispersion_of(response, weight)
    problem = WorkingProblem(working, response, weight, groups, terms, dispersion)
    if not groups.ratio:
        return problem
    # It takes a fit to know the noise within groups.
    estimate = irls(problem, sample)[0]
    response, weight = estimate.problem.response, estimate.problem.weight
    groups = random_intercepts(sample.starts, response, response - estimate.fit, weight)
    return replace(estimate.problem, groups=groups, terms=terms)


def _best(problems: list[WorkingProblem], sample: TrainingSample, margin: float) -> list[Estimate]:
    """Each fitted, less those whose out-of-fold loss passes the least by more than this share."""

    def judged(problem: WorkingProblem) -> tuple[Estimate, float]:
        estimate, equations = irls(problem, sample)
        return estimate, equations.loss(estimate.problem) if problems[1:] else 0

    estimates, losses = zip(*map(judged, problems), strict=True)
    return [
        e for e, loss in zip(estimates, losses, strict=True) if loss <= (1 + margin) * min(losses)
    ]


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
    least = max(SLIGHT * min(noise, sum(squares)), problem.dispersion)
    sized = zip(placed(problem.terms), squares, strict=True)
    kept = [(term, at) for (term, at), size in sized if size > least or not term.bases[1:]]
    columns = np.r_[(0, *(at for _, at in kept))]
    return replace(
        estimate,
        problem=replace(problem, terms=[term for term, _ in kept]),
        gram=estimate.gram[np.ix_(columns, columns)],
        coef=estimate.coef[columns],
    )


def search(
    features: list[Feature],
    sample: TrainingSample,
    family: Family,
    links: list[LinkName],
    max_pairs: int,
) -> tuple[Estimate, Floats | None]:
    """Curves, then two rounds of pairs, under whichever of the `links` errs least.

    For a quantile, also each row's out-of-fold fit.
    """
    curves = _curves(features, sample)
    grown = partial(_grown, [term.bases[0] for term in curves], sample, max_pairs)
    problems = [_first_problem(curves, sample, family, link) for link in links]
    alone = _best(problems, sample, LINK_MARGIN / len(sample.rows) ** 0.5)
    paired = _best([grown(estimate, last=False) for estimate in alone], sample, 0)[0]
    estimate, equations = irls(grown(paired, last=True), sample)
    if sample.dependent:
        estimate = equations.solve(_stiffened(estimate.problem, equations))
    held_out = equations.out_of_fold(estimate.problem) if isinstance(family, Quantile) else None
    return _without_slight_pairs(estimate), held_out
