"""One pass over the typed table that adds the derived columns and keeps the rows of the study."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from ...core.arrays import Bools, Floats
from ...core.errors import UserError
from ...core.findings import Finding
from ...core.parallel import on_threads, with_progress
from ...core.params import DataParams
from ...core.parts import to_numpy
from ...core.schema import Schema, Spelling
from ...core.table import Part, Store, Table
from ...expressions.binding import bind_condition
from ...expressions.queries import Query, arrays_of
from ..blocks import NO_TARGET, Account
from ..columns.plain import flags
from ..columns.plan import ReadingPlan
from ..lines import lines_in, runs_of
from .findings import OUTSIDE, UNDECIDED, derived_findings, where_findings
from .planning import Planner, formula_of
from .rescaling import is_rescaling, line_ends
from .spelling import spelling_of


@dataclass
class _Outcome:
    """What became of one part. The counts are by the name in data.derive."""

    account: Account
    kept: Part | None = None
    # Rows with a value, kept or not; and kept rows that have none although their inputs do.
    valued: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    ends: dict[str, Floats | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Extended:
    table: Table
    schema: Schema
    # Its `dropped` are only the rows that this pass left out.
    account: Account
    findings: list[Finding]


def _known(typed: Mapping[str, pa.Array], names: list[str], rows: int) -> Bools:
    """(names, rows)."""
    return np.array([flags(typed[name].is_valid()) for name in names], bool).reshape(-1, rows)


def _extend_part(
    planner: Planner, where: Query | None, read: Account, store: Store, item: tuple[Part, int]
) -> _Outcome:
    (part, start), schema, outcome = item, planner.schema, _Outcome(Account())
    typed, rows, account = arrays_of(part.read()), part.rows, outcome.account
    for derivation in planner.derivations.values():
        typed |= derivation.run(typed, rows)
    verdicts = where.run(typed, rows).verdicts if where else np.ones(rows, np.int8)
    kept = (verdicts == 1) & flags(typed[schema.target].is_valid())
    for reason, gone in (OUTSIDE, 0), (UNDECIDED, -1), (NO_TARGET, 1):
        account.dropped[reason] = int(np.count_nonzero((verdicts == gone) & ~kept))
    for name, derivation in planner.derivations.items():
        made, inputs = [column.name for column in derivation.columns], derivation.query.columns
        valued, given = _known(typed, made, rows).any(0), _known(typed, inputs, rows).all(0)
        outcome.valued[name] = int(np.count_nonzero(valued))
        outcome.failed[name] = int(np.count_nonzero(kept & given & ~valued))
        if [schema[each].kind for each in inputs + made] == ["number"] * 2 and inputs:
            points = np.array([to_numpy(typed[each]) for each in inputs + made])
            outcome.ends[name] = line_ends(points if kept.all() else points[:, kept])
    table = pa.table(typed) if kept.all() else pa.table(typed).filter(kept)
    account.used = len(table)
    account.lines = runs_of(lines_in(read.lines, start + np.flatnonzero(kept)))
    account.missing.update({name: table[name].null_count for name in typed})
    outcome.kept = store.put(f"derived-{start}", table) if len(table) else None
    return outcome


def _never_valued(planner: Planner, query: Query) -> UserError:
    part = planner.table.parts[0]
    return query.never_valued(planner.inputs(query, part), part.rows)


def _spellings(
    planner: Planner, queries: list[Query], plan: ReadingPlan, read: Account
) -> Iterator[Spelling]:
    constants = {constant for query in queries for constant in query.expression.constants}
    for name in dict.fromkeys(name for query in queries for name in query.columns):
        source = planner.schema[name].source
        if planner.schema[name].kind != "category":
            continue
        if source in read.tallies:
            yield spelling_of(name, read.tallies[source], plan.spellings.get(source, {}), constants)
        elif source in planner.tallies:
            respelled = planner.derivations[source].spellings
            found = spelling_of(name, planner.tallies[source], respelled, constants)
            # No frame or spreadsheet has touched these.
            yield Spelling(name, found.levels)


def extend_table(
    table: Table, schema: Schema, data: DataParams, plan: ReadingPlan, read: Account, store: Store
) -> Extended:
    """`plan` and `read` are those of the file, whose `table` is among the `store`'s drafts."""
    planner = Planner(table, schema, data)
    planner.plan()
    where = bind_condition(data.where, "data.where", planner.schema) if data.where else None
    work = partial(_extend_part, planner, where, read, store)
    outcomes = on_threads(work, table.numbered_parts)
    total, parts = _Outcome(Account()), []
    ends = defaultdict[str, list[Floats | None]](list)
    for outcome in with_progress(outcomes, "Deriving", len(table.parts)):
        total.account.add(outcome.account)
        total.valued.update(outcome.valued)
        total.failed.update(outcome.failed)
        parts += [outcome.kept] if outcome.kept else []
        for name, some in outcome.ends.items():
            ends[name].append(some)

    account, queries = total.account, [each.query for each in planner.derivations.values()]
    for name, derivation in planner.derivations.items():
        if not total.valued[name]:
            raise _never_valued(planner, derivation.query)
    if where and account.dropped[UNDECIDED] == table.rows:
        raise _never_valued(planner, where)
    if not account.used:
        raise UserError(
            f"data.where keeps none of the {table.rows:,} rows that have a value for the target. "
            "Check its spelling: text is compared exactly, case included."
        )
    schema = replace(
        planner.schema,
        derived=tuple(
            replace(formula, rescales=is_rescaling(ends[formula.name]))
            for formula in planner.schema.derived
        ),
        where=formula_of("data.where", where) if where else None,
        spellings=tuple(_spellings(planner, [*queries, *filter(None, [where])], plan, read)),
    )
    findings = [
        *derived_findings(schema, account, total.failed),
        *planner.findings,
        *where_findings(schema, account),
    ]
    return Extended(store.collect(parts), schema, account, findings)
