"""The training rows that are scored: also those that are kept out of the fits."""

from dataclasses import replace

from ..core.statistics import Moments, moments_of, pooled
from ..core.table import Table
from ..core.wild import is_wild
from ..dataset import Dataset
from ..model.target import Target
from ..preprocessing.target import learn_target


def with_unfitted_rows(data: Dataset) -> Dataset:
    """Weights and losses are scaled as with no split.train_where, so that scores can be paired."""
    if (rows := data.source.scored) is data.source:
        return data
    # These rows need not have a logarithm.
    target = replace(data.target, log_transform=False)
    parts = [Table([part]) for part in rows.table.parts]
    moments = {n: pooled(moments_of(part.numbers(n)) for part in parts) for n in target.columns}
    scales = learn_target(target, rows.table, moments)
    target = replace(data.target, mean_weight=scales.mean_weight, spread=scales.spread)
    return replace(data, source=rows, preprocessor=replace(data.preprocessor, target=target))


def has_wild_targets(scored: Moments, fitted: Target) -> bool:
    """Whether an unfitted row's target is so far out that it alone would decide among models."""
    return bool(is_wild([scored.low, scored.high], fitted.low, fitted.high).any())
