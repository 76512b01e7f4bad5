"""The training rows that are scored: also those that split.train_where keeps out of the fits."""

from dataclasses import replace

from ..core.statistics import moments_of, pooled
from ..core.table import Table
from ..dataset import Dataset
from ..eda.wild import WILD_GAP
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


def leaves_out_wild_targets(data: Dataset) -> bool:
    """Whether an unfitted row's target is so far out that it alone would decide among models."""
    if (rows := data.source.scored) is data.source:
        return False
    y, low, high = rows.table.numbers(data.target.name), data.target.low, data.target.high
    return bool(max(low - y.min(), y.max() - high) > WILD_GAP * (high - low))
