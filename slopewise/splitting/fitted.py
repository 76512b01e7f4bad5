"""split.train_where: rows that keep their place in the split and are scored, but never fitted."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..core.errors import UserError
from ..core.findings import Finding
from ..core.parts import ROW, from_numpy
from ..core.schema import Column, Schema
from ..core.table import Part, Table
from ..core.text import counted, printable
from ..dataset import UNJUDGED, Folds
from ..expressions.binding import bind_condition
from ..expressions.queries import Query, arrays_of
from .assign import TEST_FOLD

SETTING = "split.train_where"
# As for any training set.
FEWEST_FITTED_ROWS = 3


def _inputs(query: Query, part: Part, start: int) -> dict[str, pa.Array]:
    numbered = from_numpy(np.arange(start, start + part.rows, dtype=np.float64))
    return arrays_of(part.read([name for name in query.columns if name != ROW])) | {ROW: numbered}


def _verdicts(query: Query, item: tuple[Part, int]) -> Ints:
    return query.run(_inputs(query, *item), item[0].rows).verdicts


def _check_folds(kept: Ints, folds: Folds) -> None:
    """`kept` are the folds of the training rows that are left to fit."""
    counts = np.bincount(kept - UNJUDGED, minlength=folds.count - UNJUDGED)
    empty = [fold for fold in folds.trains_on(None) if not counts[fold - UNJUDGED]]
    if not empty and len(kept) >= FEWEST_FITTED_ROWS:
        return
    found = f"leaves {counted(len(kept), 'training row')} to fit"
    if empty and len(kept):
        where = "the earliest stretch of time" if empty[0] == UNJUDGED else f"fold {empty[0] + 1}"
        found += f", and none in {where}"
    raise UserError(
        f"{SETTING} {found}. Keep more rows, or lower split.folds. If the other rows are no part "
        "of the study, move the condition to data.where."
    )


def _findings(query: Query, verdicts: Ints, fold: Ints) -> list[Finding]:
    columns = [name for name in query.columns if name != ROW]
    if left := int(np.count_nonzero(verdicts == 0)):
        tested = np.count_nonzero((verdicts == 0) & (fold == TEST_FOLD))
        message = (
            f"{SETTING} keeps {counted(left, 'row')} out of every fit, {tested:,} of them among "
            "the test rows. They are scored like any other. Models are fitted where: "
            f"{printable(query.expression.text).strip()}"
        )
        findings = [Finding("train-where", "note", columns, message)]
    else:
        message = (
            f"{SETTING} is false in no row. If it should be, check its spelling: text is compared "
            "exactly, case included."
        )
        findings = [Finding("train-where", "warning", columns, message)]
    if undecided := int(np.count_nonzero(verdicts < 0)):
        message = f"{SETTING} is NULL in {counted(undecided, 'row')}, which it keeps in the fit."
        findings.append(Finding("train-where", "note", columns, message))
    return findings


def choose_fitted(
    table: Table, schema: Schema, condition: str, fold: Ints, folds: Folds
) -> tuple[Ints, list[Finding]]:
    """For each row of the table, 1 if models may learn from it, and else 0."""
    # Prediction never replays this condition, so it may name rows by their number.
    numbered = replace(schema, columns=[*schema.columns, Column(ROW, "number", ROW)])
    query = bind_condition(condition, SETTING, numbered)
    items = table.numbered_parts
    verdicts = np.concatenate(list(table.map(partial(_verdicts, query), items, "Choosing rows")))
    if (verdicts < 0).all():
        raise query.never_valued(_inputs(query, *items[0]), table.parts[0].rows)
    fitted = verdicts != 0
    _check_folds(fold[fitted & (fold != TEST_FOLD)], folds)
    return fitted.astype(np.int8), _findings(query, verdicts, fold)
