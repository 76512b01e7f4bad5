"""Choose a model's link, terms and penalties from the rows that it may see."""

from dataclasses import replace

import numpy as np

from ..families import LinkName
from ..model.features import Feature
from .details import find_details
from .fitting import Equations, Plan, Solution
from .groups import groups_of
from .link import adapt, start
from .pairs import likely_pairs
from .sample import Lesson
from .sides import Side, side_of
from .terms import Term, curve, placed

CURVE_COLUMNS, MOST_PAIRED = 1000, 32
FIRST_PAIRS, MORE_PAIRS, ROUND_COLUMNS = 10, 14, 600
# A column is dropped once its prior gives it less than this share of a degree of freedom.
FAINT = 0.02
# A pair whose variance is under this share of the noise's is not worth a reader's time.
SLIGHT = 0.001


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


def _fitted_in(pairs: list[Term]) -> list[Term]:
    """Narrowed alike to ROUND_COLUMNS in all, which bounds time and memory."""
    share = min(1.0, ROUND_COLUMNS / max(sum(term.width for term in pairs), 1))
    return [
        term.only(np.arange(min(term.width, max(12, int(share * term.width))))) for term in pairs
    ]


def _grown(solution: Solution, sides: list[Side], lesson: Lesson, last: bool) -> Plan:
    """The next plan: rows weighed afresh, faint columns gone, details and pairs added."""
    plan, shares = solution.plan, _shares(sides, solution)
    link = adapt(plan.link, lesson.y, solution.fit)
    residual, weight = link.linearise(lesson.y, solution.fit)
    clear = plan.ratios * solution.gram.diagonal() > FAINT
    terms = [t.only(np.flatnonzero(clear[at])) for t, at in placed(plan.terms) if clear[at].any()]
    # Until there are pairs, any of them would pass for a map.
    tried = [side for side in shares if last or side.axis.slots]
    details = find_details(tried, plan.details, lesson, residual, weight)
    left, root = residual - sum(detail.unseen for detail in details), np.sqrt(weight) + 1e-12
    target = solution.fit + residual
    groups = groups_of(lesson.starts, target, left, weight)
    left = groups.whiten((left * root).astype(np.float32), root, -1) / root
    taken = [set(term.sides) for term in terms]
    likely = likely_pairs(dict(list(shares.items())[:MOST_PAIRED]), left, weight)
    new = [term for term in likely if set(term.sides) not in taken]
    terms += _fitted_in(new[: MORE_PAIRS if last else FIRST_PAIRS])
    return Plan(link, target, weight, groups, terms, plan.details + details, plan.noise)


def _judged(plan: Plan, lesson: Lesson) -> tuple[Solution, float]:
    """With its out-of-fold error."""
    equations = Equations(plan, lesson)
    solution = equations.solve(equations.learn(plan))
    return solution, equations.error(solution.plan)


def _curves_alone(sides: list[Side], lesson: Lesson, log: bool) -> tuple[Solution, float]:
    link, target = start(lesson.y, log)
    weight, terms = np.ones(len(target)), [curve(side, 0.3 / len(sides)) for side in sides]
    plan = Plan(link, target, weight, groups_of(lesson.starts, target, target, weight), terms)
    solution, error = _judged(plan, lesson)
    if not plan.groups.ratio:
        return solution, error
    # Only now is the noise within groups known.
    groups = groups_of(lesson.starts, target, target - solution.fit, weight)
    return _judged(replace(plan, groups=groups, noise=solution.plan.noise), lesson)


def _opening(sides: list[Side], lesson: Lesson, links: list[bool]) -> Solution:
    """Curves, then the first pairs, under whichever link errs least."""
    alone = [_curves_alone(sides, lesson, log) for log in links]
    # Pairs take time, so a link that is far behind gets none. Fewer rows leave more doubt.
    bar = (1 + 12 / len(lesson.y) ** 0.5) * min(error for _, error in alone)
    plans = [_grown(each, sides, lesson, last=False) for each, error in alone if error <= bar]
    return min((_judged(plan, lesson) for plan in plans), key=lambda judged: judged[1])[0]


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


def search(features: list[Feature], lesson: Lesson, link: LinkName | None) -> Solution:
    """With no `link`, the log link is tried too if no target is negative."""
    most, y = CURVE_COLUMNS // len(features), lesson.y
    sides = [side for feature in features if (side := side_of(feature, lesson.values, most))]
    links = [link == "log"] if link else [False, True] if y.min() >= 0 and y.any() else [False]
    plan = _grown(_opening(sides, lesson, links), sides, lesson, last=True)
    equations = Equations(plan, lesson)
    return _without_slight_pairs(equations.solve(_tempered(equations.learn(plan), equations)))
