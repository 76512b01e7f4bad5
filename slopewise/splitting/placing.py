"""Decide which rows must stay together, and then which side and fold each falls in."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints, spaced
from ..core.errors import UserError
from ..core.findings import Finding, Severity
from ..core.params import SplitParams
from ..core.parts import from_numpy, to_rows
from ..core.schema import Schema
from ..core.table import Table
from ..core.text import counted, listed
from ..dataset import Folds
from ..model.series import Series
from .assign import assign, time_indices
from .copies import Copies, find_copies, find_units, repeat_by_chance
from .fitted import choose_fitted
from .near_copies import rows_to_sample, shared_by_near_copies
from .timing import split_in_time

# Enough to tell how often each column's values agree.
AGREEMENT_ROWS = 50_000
# From this share of the rows, copies narrow the coefficients' intervals enough to matter, and so
# do rows whose cluster is not known.
MANY_COPIES, MANY_UNCLUSTERED = 0.02, 0.02


class Placement(NamedTuple):
    # For each row of the table, by the name of its field in a Batch. Test rows have fold TEST.
    columns: dict[str, Ints]
    folds: Folds
    findings: list[Finding]
    # Under a split in time.
    series: Series | None


def _near_copy_sets(
    table: Table, schema: Schema, features: list[str], copies: Copies
) -> tuple[Ints, list[Finding]] | None:
    """Exact copies are among them. None if too few rows are near-copies."""
    sample = copies.sample
    dates = {column.name for column in schema.columns if column.kind == "date"}
    y = np.asarray(sample[schema.target])
    shared = shared_by_near_copies({name: sample[name] for name in features}, dates, y, copies.rate)
    if shared is None:
        return None
    sets = find_units(table, shared, None)
    differing = [*(name for name in features if name not in shared), schema.target]
    message = (
        f"The {table.rows:,} rows look like records of only {int(sets.max()) + 1:,} things: many "
        f"are equal in all but {listed(differing)}. Such rows stay on one side of every split, so "
        "the scores are for new things, and count as one in the robust errors. To score later rows "
        "of known things instead, set split.time or split.shuffle: false."
    )
    return sets, [Finding("near-copies", "warning", differing, message)]


def _copy_sets(
    table: Table, columns: list[str], target: str, units: Ints
) -> tuple[Ints | None, list[Finding]]:
    """Whether equal rows, which share a number in `units`, are copies. None if not."""
    rows = table.rows
    if not (copies := rows - 1 - int(units.max())):
        return None, []
    some = pa.concat_tables(
        part.read(columns) for part in table.parts[:: len(table.parts) // 4 + 1]
    )
    sample = to_rows(some.take(from_numpy(spaced(len(some), AGREEMENT_ROWS))))
    found = f"The table has {counted(copies, 'repeated row')} among its {rows:,}"
    if repeat_by_chance(units, sample, target):
        message = f"{found}, as chance would give among rows so alike. Each counts by itself."
        return None, [Finding("repeats", "note", [], message)]
    message = (
        f"{found}. Copies stay on one side of every split, so the scores are fair, but they weigh "
        "more in the fit and narrow the coefficients' intervals. Remove accidental ones."
    )
    many = copies > MANY_COPIES * rows
    return units, [Finding("duplicates", "warning" if many else "note", [], message)]


def _clusters(
    table: Table, schema: Schema, columns: list[str], name: str
) -> tuple[Ints, list[Finding]]:
    column = schema.find(name, "features.cluster")[0].name
    clusters = find_units(table, columns, column)
    if not clusters.any():
        raise UserError(
            f"features.cluster: {name!r} has one value in every row, and errors are measured "
            "between clusters. Name another column, or set it to null."
        )
    if not (gaps := sum(part.read([column])[0].null_count for part in table.parts)):
        return clusters, []
    message = (
        f"{column} is missing in {counted(gaps, 'row')}, and each is taken as a cluster of its "
        "own. If they do share clusters, the intervals are too narrow: fill them in, or leave "
        "those rows out with data.where."
    )
    severity: Severity = "warning" if gaps > MANY_UNCLUSTERED * table.rows else "note"
    return clusters, [Finding("cluster-gaps", severity, [column], message)]


def place_rows(
    table: Table,
    schema: Schema,
    split: SplitParams,
    cluster: str | None = None,
    panel: bool = False,
) -> Placement:
    """A `panel` has fixed effects, which need rows of each level on both sides."""
    # A listing scraped twice has a new number or link, and is a copy all the same.
    names = [column.name for column in schema.own_columns if not column.identifier]
    # Only the file's own columns count, so that deriving one never moves the split.
    behind = schema.with_sources([schema.target])
    outcome = next((name for name in names if name in behind), schema.target)
    compared = [*dict.fromkeys([*names, outcome])]
    copies = find_copies(table, compared, schema.target, rows_to_sample(table.rows, len(compared)))
    timing, near = split_in_time(table, schema, split), None
    # Any other split has already said which rows belong together.
    if split.shuffle and split.group is None and not timing and not panel:
        near = _near_copy_sets(table, schema, [name for name in names if name != outcome], copies)
    copy_sets, findings = near or _copy_sets(table, compared, outcome, copies.units)
    del copies
    columns = {} if copy_sets is None else {"copy_set": copy_sets}
    units, noun = columns.get("copy_set", np.arange(table.rows, dtype=np.int32)), "distinct row"
    if cluster is not None:
        columns["cluster"], unclustered = _clusters(table, schema, names, cluster)
        findings += unclustered
    elif near:
        columns["cluster"] = units
    if split.group is not None:
        group = schema.find(split.group, "split.group")[0].name
        units = columns["group"] = find_units(table, names, group)
        noun = "split.group value"
    if timing:
        findings += timing.findings
        units = columns["time_index"] = time_indices(timing.time, columns.get("group"))
        noun = "split.time value"
        if split.group is not None and units.max() <= split.folds:
            raise UserError(
                "The groups of split.group overlap in split.time, so no split both keeps them "
                "whole and trains on the past. Keep split.time to forecast known groups, or "
                "split.group to predict new ones."
            )
    columns["fold"], columns["block"] = assign(units, split, noun, forward=bool(timing))
    folds = Folds(split.folds, bool(timing))
    if condition := split.train_where:
        columns["fitted"], kept_out = choose_fitted(
            table, schema, condition, columns["fold"], folds
        )
        findings += kept_out
    return Placement(columns, folds, findings, timing and timing.series)
