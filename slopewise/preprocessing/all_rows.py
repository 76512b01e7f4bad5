"""The training and the test rows as one Dataset, for the refit."""

from dataclasses import replace
from itertools import product

from ..core.params import Params
from ..core.statistics import pooled
from ..dataset import UNJUDGED, Dataset, Folds, PlacedRows
from ..factors.factor import PackedFactor, merge
from ..factors.folds import FoldFactors, factor_folds
from ..model.features import CALENDAR, Category, Number
from .prepare import Cycles, Prepared, learn_dataset, with_factors


def _coding(data: Dataset, filled: set[str]) -> object:
    """All that turns rows into weighted columns, if they have gaps only in `filled` features.

    Only figures that merely describe the rows are blanked. Any other difference counts.
    """
    bases = [b if b.feature in filled else replace(b, fill=[]) for b in data.design.bases]
    features = [
        replace(f, counts=[])
        if isinstance(f, Category)
        else replace(f, mean=0, low=0, high=0, missing=0, rows=0)
        for f in data.features
    ]
    target = replace(data.target, low=0, high=0, spread=0, log_ceiling=0)
    preprocessor = replace(data.preprocessor, features=features, target=target)
    return preprocessor, replace(data.design, bases=bases, means=[])


def _as_one_fold(*some: FoldFactors) -> FoldFactors:
    factor = merge(factors.of(fold) for factors in some for fold in factors.packed)
    target = pooled(moments for factors in some for moments in factors.targets.values())
    return FoldFactors({UNJUDGED: PackedFactor.of(factor)}, {UNJUDGED: target})


def _unscored_cycles(data: Dataset) -> Cycles:
    """More rows may allow a date more dummies than the scored models had. A series needs them."""
    if data.preprocessor.series:
        return ()
    dates = {f.column for f in data.features if f.part}
    return set(product(dates, CALENDAR)) - {(f.column, f.part) for f in data.features}


def prepare_all_rows(train: Prepared, test: PlacedRows, params: Params) -> Prepared:
    """Fill values and levels are learned again."""
    data, known = train.data, train.data.preprocessor
    rows, barred = data.source + test, _unscored_cycles(data)
    whole, _ = learn_dataset(
        rows, Folds(0), known.schema, data.target, params, known.series, barred
    )
    filled = {f.name for f in data.features if isinstance(f, Number) and f.missing}
    if known.series or _coding(whole, filled) != _coding(data, filled):
        return with_factors(whole, factor_folds(whole))
    # The training rows' columns are as they were, and so are their factors.
    added = whole.on(test.fitted())
    more = [factor_folds(added)] if added.rows else []
    return with_factors(whole, _as_one_fold(train.factors, *more))
