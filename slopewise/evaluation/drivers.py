"""The features that move a model's predictions most, and by how much."""

from dataclasses import dataclass
from itertools import combinations, filterfalse
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, spaced
from ..core.statistics import commonest, known
from ..eda.relations import COLLINEAR, correlations
from ..model.features import Category, Feature, Number, Values, take
from ..model.model import Model
from ..model.preprocessor import Preprocessor
from ..model.unusual import RARE_ROWS, USUAL_GAP, written

# Each try predicts the rows again, so only the largest terms' features are tried, on a few rows.
DRIVER_ROWS, CANDIDATE_TERMS, MOST_DRIVERS = 1000, 16, 5
# A feature that moves predictions by less than this share of what the first does is no driver.
FAINTEST_DRIVER = 0.02
# A sentence compares levels that a reader will meet: the commonest, and none far rarer.
COMPARED_LEVELS, RAREST_SHARE = 12, 0.02
# With fewer values than this, one column can follow another by chance.
FEWEST_FOLLOWED_VALUES = 5
# A number is moved between its deciles, which leave out its rare ends.
DECILES = np.linspace(0.1, 0.9, 9)
# Columns that follow it take their median in this share of the rows, those nearest to each decile.
NEAREST_SHARE = 0.02
# A mean change under this share of the rows' mean absolute change would hide what a feature does.
CANCELLED = 0.5


@dataclass(frozen=True)
class Driver:
    """Moving `feature` from `low` to `high` in every row moves the mean prediction by `change`."""

    feature: str
    low: str
    high: str
    change: float
    # Features that cannot stay as they are while it moves, and so move with it.
    along: list[str]
    # Where rises and falls mostly cancel: the mean of the rows that fall, and of those that rise.
    both_ways: tuple[float, float] | None = None


# A value of a feature, and of those that move with it.
Setting = dict[str, float]


class _Tried(NamedTuple):
    setting: Setting
    # Of the rows. It matters only for one that is not `common`.
    share: float
    common: bool


def _thinned(values: Values) -> Values:
    rows = len(next(iter(values.values())))
    return take(values, spaced(rows, DRIVER_ROWS))


def leading_features(model: Model, features: list[Feature], values: Values) -> list[Feature]:
    """Ranked by how far predictions move when the feature's values are shuffled among rows."""
    values = _thinned(values)
    sizes = model.contributions(values).std(axis=1)
    largest = np.argsort(-sizes, kind="stable")[:CANDIDATE_TERMS]
    by_name = {feature.name: feature for feature in features}
    likely = {name: by_name[name] for term in largest for name in model.recipe.term_features[term]}
    predicted = model.predict(values)
    order = np.random.default_rng(0).permutation(len(predicted))
    moved = {
        name: np.abs(model.predict(values | {name: values[name][order]}) - predicted).mean()
        for name in likely
    }
    ranked = sorted(moved, key=lambda name: -moved[name])
    return [likely[name] for name in ranked if moved[name] > FAINTEST_DRIVER * moved[ranked[0]]]


def _follows(x: Floats, y: Floats) -> bool:
    """Whether y is a function of x that turns at most once, as its logarithm and square are."""
    both = np.flatnonzero(~np.isnan(x + y))
    order = both[np.argsort(x[both])]
    runs, rises = np.diff(x[order]), np.diff(y[order])
    if np.count_nonzero(runs) + 1 < FEWEST_FOLLOWED_VALUES or rises[runs == 0].any():
        return False
    ways = np.sign(rises[rises != 0])
    turns = int(np.count_nonzero(np.diff(ways)))
    return len(ways) > 0 and turns <= (1 if len(ways) >= FEWEST_FOLLOWED_VALUES else 0)


def _is_source(first: Feature, second: Feature, values: Values) -> bool:
    x, y = values[first.name], values[second.name]
    return _follows(x, y) and not _follows(y, x)


@np.errstate(all="ignore")
def _partners(feature: Feature, preprocessor: Preprocessor, values: Values) -> list[str]:
    """The numbers that follow from this one, or it from them, or that nearly repeat it."""
    if not isinstance(feature, Number):
        return []
    sources = preprocessor.schema.with_sources

    def tied(other: Feature) -> bool:
        x, y = values[feature.name], values[other.name]
        made_from_it = feature.column in sources([other.column])
        derived = made_from_it or other.column in sources([feature.column])
        if derived and other.column != feature.column:
            return True
        return (
            abs(correlations(np.array([x, y]))[0, 1]) >= COLLINEAR
            or _follows(x, y)
            or _follows(y, x)
        )

    others = (f for f in preprocessor.features if isinstance(f, Number) and f != feature)
    return [other.name for other in others if tied(other)]


def _beside(feature: Feature, value: float, along: list[str], values: Values) -> Setting:
    """With what its partners have in the nearest rows."""
    distance = np.abs(values[feature.name] - value)
    near = distance <= np.nanquantile(distance, NEAREST_SHARE, method="lower")
    theirs = {name: known(values[name][near]) for name in along}
    typical = {name: float(np.median(some)) for name, some in theirs.items() if len(some)}
    return {feature.name: value} | typical


def _of_levels(feature: Category) -> list[_Tried]:
    counts = np.array(feature.counts)
    return [
        _Tried({feature.name: code}, counts[code] / counts.sum(), common)
        for code in commonest(counts, COMPARED_LEVELS)
        if (common := counts[code] >= RAREST_SHARE * counts.max()) or counts[code] >= RARE_ROWS
    ]


def _of_number(feature: Number, along: list[str], values: Values) -> list[_Tried]:
    """In rising order, after any gap: the deciles, and the middle of each tail beyond them."""
    if not len(present := np.sort(known(values[feature.name]))):
        return [_Tried({feature.name: feature.mean}, 1, True)]

    def tail(some: Floats) -> list[_Tried]:
        middles = (_beside(feature, x, along, values) for x in some[len(some) // 2 :][:1])
        return [_Tried(setting, len(some) / len(present), False) for setting in middles]

    deciles = np.unique(np.quantile(present, DECILES, method="nearest"))
    body = [_Tried(_beside(feature, x, along, values), 1, True) for x in deciles]
    gap = _Tried({feature.name: np.nan}, feature.missing_share, feature.missing_share >= USUAL_GAP)
    gaps = [gap] if gap.common or feature.missing >= RARE_ROWS else []
    return gaps + tail(present[present < deciles[0]]) + body + tail(present[present > deciles[-1]])


def _worth_telling(tried: list[_Tried], means: Floats) -> Ints:
    """The common values, and a rare one if it makes more of the variance than they all do."""
    common = np.array([each.common for each in tried])
    variances = (means - means[common].mean()) ** 2 * [each.share for each in tried]
    return np.flatnonzero(common | (variances > means[common].var()))


def _driver(model: Model, feature: Feature, along: list[str], values: Values) -> Driver | None:
    levels, rows = isinstance(feature, Category), len(values[feature.name])
    tried = (
        _of_levels(feature) if isinstance(feature, Category) else _of_number(feature, along, values)
    )
    predicted = np.array(
        [
            model.predict(values | {name: np.full(rows, v) for name, v in each.setting.items()})
            for each in tried
        ]
    )
    means = predicted.mean(axis=1)
    pairs = combinations(_worth_telling(tried, means), 2)
    apart = {(a, b): np.abs(predicted[b] - predicted[a]).mean() for a, b in pairs}
    if not any(apart.values()):
        return None
    ends = max(apart, key=lambda two: abs(means[two[1]] - means[two[0]]))
    if cancels := abs(means[ends[1]] - means[ends[0]]) < CANCELLED * max(apart.values()):
        ends = max(apart, key=apart.__getitem__)
    low, high = sorted(ends, key=means.__getitem__) if levels else ends
    changes = predicted[high] - predicted[low]
    ways = (changes[changes < 0].mean(), changes[changes > 0].mean()) if cancels else None
    start, end = tried[low].setting[feature.name], tried[high].setting[feature.name]
    # With enough digits to show their difference.
    digits = 3 + int(np.log10(np.fmax(max(abs(start), abs(end)) / abs(end - start), 1)))
    labels = written(feature, start, digits), written(feature, end, digits)
    return Driver(feature.name, *labels, changes.mean(), along, ways)


def _is_nearly_empty(feature: Feature) -> bool:
    """Its few filled cells are fitted one by one, and show no pattern."""
    if not isinstance(feature, Number):
        return False
    return feature.rows - feature.missing < min(RARE_ROWS, feature.missing)


def find_drivers(
    model: Model, preprocessor: Preprocessor, leading: list[Feature], values: Values
) -> list[Driver]:
    """Between the two values of each leading feature at which predictions differ most."""
    values, drivers = _thinned(values), list[Driver]()
    for feature in filterfalse(_is_nearly_empty, leading):
        if len(drivers) == MOST_DRIVERS or any(feature.name in told.along for told in drivers):
            continue
        along = _partners(feature, preprocessor, values)
        # Of x and x², it is x that says where both are.
        sources = (f for f in leading if f.name in along and _is_source(f, feature, values))
        if source := next(sources, None):
            feature, along = source, _partners(source, preprocessor, values)
        drivers += filter(None, [_driver(model, feature, along, values)])
    return drivers
