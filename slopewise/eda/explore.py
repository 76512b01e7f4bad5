"""From a table's profile to its findings and figures."""

import numpy as np

from ..charts.figures import Figure
from ..core.arrays import Floats, Labels
from ..core.findings import Finding
from ..model.features import labels_of, numbers_of
from ..preprocessing.choice import Choice
from .figures import correlation_figure, feature_figure, target_figure
from .leaks import find_leaks
from .profile import Profile
from .relations import collinear, correlations, explained_by_levels
from .traps import piles

STRONGEST = 6


# Gaps, zeros and constant columns leave some figures undefined; each use passes over those.
@np.errstate(all="ignore")
def explore(profile: Profile, choice: Choice, target: str) -> tuple[list[Finding], list[Figure]]:
    y = profile.numbers(target)
    numbers = {name: profile.numbers(name) for name in choice.numbers}
    numbers |= {name: numbers_of(profile.sample[name], "year") for name in choice.dates}
    categories = {name: labels_of(profile.sample[name], "") for name in choice.categories}
    r = correlations(np.array([*numbers.values(), y]))

    links = dict(zip(numbers, np.nan_to_num(r[-1]).tolist(), strict=False))
    for name, labels in categories.items():
        links[name] = max(0, explained_by_levels(labels, y)) ** 0.5
    cells: dict[str, Floats | Labels] = {**numbers, **categories}
    strongest = sorted(filter(links.__getitem__, links), key=lambda name: -abs(links[name]))
    figures = [target_figure(y, target)]
    for rank, name in enumerate(strongest[:STRONGEST], 1):
        figures.append(feature_figure(rank, name, cells[name], links[name], y, target))
    pairs, repeated = collinear(list(numbers), r[:-1, :-1], len(y))
    if numbers:
        figures.append(correlation_figure([*numbers, target], r, pairs))
    findings = [
        *find_leaks(numbers, categories, y, target),
        *piles(profile, choice.numbers, target),
        *repeated,
    ]
    return findings, figures
