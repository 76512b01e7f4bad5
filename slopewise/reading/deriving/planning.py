"""Match data.derive to the table, and decide each derived column's type from all its rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import pyarrow as pa

from ...core.errors import UserError
from ...core.findings import Finding
from ...core.parallel import on_threads
from ...core.params import DataParams
from ...core.parts import FOLD, ROW
from ...core.schema import Column, Formula, Schema
from ...core.table import Part, Table
from ...core.text import key
from ...expressions.binding import bind
from ...expressions.checking import check
from ...expressions.ordering import in_order, setting_of
from ...expressions.queries import Query, arrays_of
from ..columns.cells import Cells
from ..columns.notes import column_findings
from ..columns.outcomes import find_outcomes
from ..columns.plan import make_plan
from ..columns.tally import Tally, tally_of
from ..files.header import Header
from ..files.source import Block, Source
from ..limits import MOST_CATEGORY_LEVELS
from .derivation import Derivation


def _check_names(data: DataParams, columns: Sequence[str]) -> None:
    taken = {key(name): name for name in (*columns, ROW, FOLD)}
    for name in data.derive:
        if (other := taken.get(key(name))) is not None:
            raise UserError(
                f"{setting_of(name)}: there is a column {other!r} already. Choose another name; "
                "features.drop can leave the old column out."
            )
        taken[key(name)] = name


def check_early(data: DataParams, columns: Sequence[str]) -> None:
    """Refuse what the file's `columns` alone show to be wrong, before its rows are read."""
    _check_names(data, columns)
    in_order(data.derive, columns)
    if data.where:
        check(data.where, "data.where", [*columns, *data.derive])


def formula_of(name: str, query: Query) -> Formula:
    return Formula(name, query.expression.text, tuple(query.columns), query.result == "flag")


@dataclass
class Planner:
    """Adds the derived columns to `schema`, one at a time."""

    table: Table
    schema: Schema
    data: DataParams
    derivations: dict[str, Derivation] = field(default_factory=dict)
    # Of the derived columns that are read from text.
    tallies: dict[str, Tally] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def inputs(self, query: Query, part: Part) -> dict[str, pa.Array]:
        """What `query` reads of a part, derived columns too."""
        needed = self.schema.with_sources(query.columns)
        own = [column.name for column in self.schema.own_columns if column.name in needed]
        typed = arrays_of(part.read(own))
        for derivation in self.derivations.values():
            if any(column.name in needed for column in derivation.columns):
                typed |= derivation.run(typed, part.rows)
        return typed

    def _text(self, query: Query, part: Part) -> Block:
        found = query.run(self.inputs(query, part), part.rows)
        return Block([found.per_row(found.values)], False)

    def _blocks(self, query: Query) -> Iterator[Callable[[], Block]]:
        return (partial(self._text, query, part) for part in self.table.parts)

    def _tally(self, query: Query, outcomes: tuple[str, str] | None) -> Tally:
        total = Tally()

        def count(parse: Callable[[], Block]) -> Tally:
            cells = Cells(parse().columns[0], outcomes=outcomes)
            return tally_of(cells, True, len(total.levels) <= MOST_CATEGORY_LEVELS)

        for tally in on_threads(count, self._blocks(query)):
            total.add(tally)
        return total

    def _from_text(self, name: str, query: Query) -> Derivation:
        """As if a file held the text, though data.missing is about the file's own cells."""
        is_target, outcomes = name == self.schema.target, None
        tally = self._tally(query, None)
        if is_target and tally["words"] + tally["bounded"] > tally["numbers"] / 2:
            outcomes = find_outcomes(self._blocks(query), 0, name, ())
            tally = self._tally(query, outcomes)
        source = Source(Header([name], [name], 0, []), partial(self._blocks, query))
        plan = make_plan(source, name if is_target else None, {name: tally}, self.data, outcomes)
        if plan.problems:
            raise UserError(plan.problems[0])
        columns, spellings = plan.columns[name], plan.spellings.get(name, {})
        self.tallies[name] = tally
        self.findings += column_findings(columns, tally, spellings, is_target)
        return Derivation(query, columns, spellings)

    def _derivation(self, name: str, query: Query) -> Derivation:
        is_target = name == self.schema.target
        if query.result == "text":
            return self._from_text(name, query)
        if query.result == "date" and is_target:
            raise UserError(f"data.target: {name!r} holds dates. Choose a column of numbers.")
        if query.result == "flag":
            return Derivation(query, [Column(name, "number" if is_target else "category", name)])
        return Derivation(query, [Column(name, query.result, name)])

    def plan(self) -> None:
        names = [column.name for column in self.schema.columns]
        _check_names(self.data, names)
        for name in in_order(self.data.derive, names):
            query = bind(self.data.derive[name], setting_of(name), self.schema)
            derivation = self._derivation(name, query)
            if clash := [c.name for c in derivation.columns if c.name in names]:
                raise UserError(f"{query.setting} would give a second {clash[0]!r}. Rename it.")
            names += [column.name for column in derivation.columns]
            self.derivations[name] = derivation
            self.schema = replace(
                self.schema,
                columns=self.schema.columns + derivation.columns,
                derived=(*self.schema.derived, formula_of(name, query)),
            )
