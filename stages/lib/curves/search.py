"""Choose a model's link, terms and penalties from the rows that it may see."""

from dataclasses import replace

import numpy as np

from ..model.features import Category, Feature
from .details import find_details
from .fitting import Equations, Plan, Solution
from .groups import groups_of
from .link import adapt, start
from .pairs import likely_pairs
from .sample import Lesson
from .sides import Side, side_of
from .terms import curve, placed

MOST_FEATURES, CURVE_COLUMNS, MOST_PAIRED = 200, 1000, 32
FIRST_PAIRS, MORE_PAIRS = 10, 14
# A column is dropped once its prior gives it less than this share of a degree of freedom.
FAINT = 0.02
# A pair whose variance is under this share of the noise's is not worth a reader's time.
SLIGHT = 0.001


def _strength(feature: Feature, lesson: Lesson) -> float:
    """A z-score for whether the target's mean differs between bins of the feature."""
    column, y = lesson.values[feature.name], lesson.y - lesson.y.mean()
    if not isinstance(feature, Category):
        column = np.searchsorted(np.sort(column)[len(y) // 10 :: len(y) // 5 + 1], column)
    counts, sums = np.bincount(column), np.bincount(column, y)
    bins = np.count_nonzero(counts)
    return float((sums**2 @ (1 / np.maximum(counts, 1)) / (y.var() or 1) - bins) / bins**0.5)


def _sides(features: list[Feature], lesson: Lesson) -> list[Side]:
    if len(features) > MOST_FEATURES:
        order = np.argsort([-_strength(feature, lesson) for feature in features], kind="stable")
        features = [features[i] for i in np.sort(order[:MOST_FEATURES])]
    most = CURVE_COLUMNS // len(features)
    return [side for feature in features if (side := side_of(feature, lesson.values, most))]


def _sizes(solution: Solution) -> list[float]:
    """Each term's weighted sum of squares."""
    weights, gram = solution.weights, solution.gram
    terms = placed(solution.plan.terms)
    return [abs(float(weights[at] @ gram[at, at] @ weights[at])) for _, at in terms]


def _shares(sides: list[Side], solution: Solution) -> dict[Side, float]:
    """Each side's part in the variance of the fit and the noise, largest first."""
    sizes = dict.fromkeys(sides, 0.0)
    for term, size in zip(solution.plan.terms, _sizes(solution), strict=True):
        for side in term.sides:
            sizes[side] += size
    total = sum(sizes.values()) + solution.plan.noise * len(solution.fit)
    return {side: sizes[side] / total for side in sorted(sides, key=lambda side: -sizes[side])}


def _grown(solution: Solution, sides: list[Side], lesson: Lesson, pairs: int) -> Plan:
    """The next plan: rows weighed afresh, faint columns gone, details and pairs added."""
    plan, shares = solution.plan, _shares(sides, solution)
    link = adapt(plan.link, lesson.y, solution.fit)
    residual, weight = link.linearise(lesson.y, solution.fit)
    clear = plan.ratios * solution.gram.diagonal() > FAINT
    terms = [t.only(np.flatnonzero(clear[at])) for t, at in placed(plan.terms) if clear[at].any()]
    details = find_details(list(shares), plan.details, lesson, residual, weight)
    left, root = residual - sum(detail.unseen for detail in details), np.sqrt(weight) + 1e-12
    target = solution.fit + residual
    groups = groups_of(lesson.starts, target, left, weight)
    left = groups.whiten((left * root).astype(np.float32), root, -1) / root
    taken = [set(term.sides) for term in terms]
    likely = likely_pairs(dict(list(shares.items())[:MOST_PAIRED]), left, weight)
    terms += [term for term in likely if set(term.sides) not in taken][:pairs]
    return Plan(link, target, weight, groups, terms, plan.details + details, plan.noise)


def _solved(plan: Plan, lesson: Lesson) -> Solution:
    equations = Equations(plan, lesson)
    return equations.solve(equations.learn(plan))


def _curves_alone(sides: list[Side], lesson: Lesson, log: bool) -> Solution:
    link, target = start(lesson.y, log)
    weight, terms = np.ones(len(target)), [curve(side, 0.3 / len(sides)) for side in sides]
    plan = Plan(link, target, weight, groups_of(lesson.starts, target, target, weight), terms)
    solution = _solved(plan, lesson)
    if not plan.groups.ratio:
        return solution
    # Only now is the noise within groups known.
    groups = groups_of(lesson.starts, target, target - solution.fit, weight)
    return _solved(replace(plan, groups=groups, noise=solution.plan.noise), lesson)


def _opening(sides: list[Side], lesson: Lesson, log: bool) -> tuple[float, Solution]:
    """Curves, then the first pairs: enough to judge a link by its out-of-fold error."""
    plan = _grown(_curves_alone(sides, lesson, log), sides, lesson, FIRST_PAIRS)
    equations = Equations(plan, lesson)
    solution = equations.solve(equations.learn(plan))
    return equations.error(solution.plan), solution


def _tempered(plan: Plan, equations: Equations) -> Plan:
    """Stiffen every penalty while the out-of-fold error falls.

    The evidence takes errors as independent, which those of neighbours in time or space are not.
    """
    error = equations.error(plan)
    for _ in range(7):
        stiffer = replace(plan, noise=3 * plan.noise)
        if (new_error := equations.error(stiffer)) >= error:
            break
        plan, error = stiffer, new_error
    return plan


def _without_slight_pairs(solution: Solution) -> Solution:
    plan = solution.plan
    least = SLIGHT * plan.weight @ (plan.target - solution.fit) ** 2
    sized = zip(placed(plan.terms), _sizes(solution), strict=True)
    kept = [(term, at) for (term, at), size in sized if size > least or not term.sides[1:]]
    columns = np.r_[(0, *(at for _, at in kept))]
    return replace(
        solution,
        plan=replace(plan, terms=[term for term, _ in kept]),
        gram=solution.gram[np.ix_(columns, columns)],
        weights=solution.weights[columns],
    )


def search(features: list[Feature], lesson: Lesson, log: bool) -> Solution:
    """`log` forces the log link. Otherwise it is tried if no target is negative."""
    sides, y = _sides(features, lesson), lesson.y
    links = [True] if log else [False, True] if y.min() >= 0 and y.any() else [False]
    _, solution = min((_opening(sides, lesson, link) for link in links), key=lambda each: each[0])
    plan = _grown(solution, sides, lesson, MORE_PAIRS)
    equations = Equations(plan, lesson)
    return _without_slight_pairs(equations.solve(_tempered(equations.learn(plan), equations)))
