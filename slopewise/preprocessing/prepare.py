"""From a typed table to a Dataset: split the rows, and learn from the training rows alone."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ..core.findings import Finding
from ..core.params import Params
from ..core.schema import Schema
from ..core.table import Table
from ..dataset import Dataset, Folds, PlacedRows
from ..factors.folds import FoldFactors, factor_folds
from ..model.features import Feature
from ..model.preprocessor import Preprocessor
from ..model.series import Series
from ..model.target import Target
from ..splitting.divide import Stores, divide
from ..splitting.placing import place_rows
from ..splitting.wild import without_wild_targets
from .choice import choose, undropped
from .features import column_statistics, learn_features
from .nesting import finer_first
from .series import for_lines, learn_series
from .target import choose_target, learn_target
from .target_checks import check_weights
from .terms import lay_out

# Each is a date column and a part of its calendar, such as the hour.
Cycles = Collection[tuple[str, str]]


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    factors: FoldFactors


@dataclass(frozen=True)
class SplitSummary:
    findings: list[Finding]
    train_rows: int
    test_rows: int
    preprocessor: Preprocessor


def learn_preprocessor(
    table: Table,
    schema: Schema,
    target: Target,
    params: Params,
    series: Series | None,
    barred: Cycles,
) -> tuple[Preprocessor, list[Feature], list[Finding]]:
    """With the features that the straight-line models use."""
    series = undropped(series, schema, params.features)
    choice = choose(schema, target, params.features, params.split.group, series)
    found = column_statistics(table, choice, target)
    target = learn_target(target, table, {name: found.moments[name, ""] for name in target.columns})
    features, findings = learn_features(found, schema, target, choice.fixed_effects)
    features = [f for f in features if (f.column, f.part) not in barred]
    added: list[Feature] = []
    if series:
        series, added = learn_series(table, series, features, {c.name for c in schema.columns})
    preprocessor = Preprocessor(schema, features + added, target, series)
    linear = finer_first(table, features) + for_lines(added, features)
    return preprocessor, linear, choice.findings + findings


def learn_dataset(
    rows: PlacedRows,
    folds: Folds,
    schema: Schema,
    target: Target,
    params: Params,
    series: Series | None = None,
    barred: Cycles = (),
) -> tuple[Dataset, list[Finding]]:
    """Learn the features and the design from these rows. The design's means are yet to come."""
    rows = rows.fitted()
    preprocessor, linear, learned = learn_preprocessor(
        rows.table, schema, target, params, series, barred
    )
    design, pooled = lay_out(linear, schema, params.features)
    return Dataset(rows, preprocessor, design, folds, params.split.seed), learned + pooled


def with_factors(data: Dataset, factors: FoldFactors) -> Prepared:
    design = replace(data.design, means=factors.means[:-1].tolist())
    return Prepared(replace(data, design=design), factors)


def split_and_prepare(
    table: Table, schema: Schema, params: Params, stores: Stores
) -> tuple[Prepared, PlacedRows, SplitSummary]:
    """The prepared training rows, and the test rows."""
    schema = replace(schema, train_where=params.split.train_where)
    target, chosen = choose_target(table, schema, params.data, params.features.log_target)
    # A misspelt column is refused before any pass over the table.
    choose(schema, target, params.features, params.split.group)
    panel = bool(params.features.fixed_effects)
    placement = place_rows(table, schema, params.split, params.features.cluster, panel)
    # Some families fit no mean, and in a series a spike may be a holiday or a new level.
    if target.predicts_mean and not (params.split.fit_wild or placement.series):
        placement = without_wild_targets(table, schema, placement)
    check_weights(table, target, placement.columns["fold"])
    train, test = divide(table, placement.columns, stores)
    data, learned = learn_dataset(train, placement.folds, schema, target, params, placement.series)
    findings = chosen + placement.findings + learned
    summary = SplitSummary(findings, train.table.rows, test.table.rows, data.preprocessor)
    return with_factors(data, factor_folds(data)), test, summary
