"""Which of a new table's columns a model reads."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from ..core.arrays import Labels, Rows
from ..core.errors import UserError
from ..core.names import match
from ..core.schema import Column, Rule, Schema
from ..core.text import key, listed
from ..model.features import Category
from ..model.saved import SavedModel
from ..reading.files.header import tidy, unique_names
from ..reading.fresh import read_all
from ..reading.orders import Orders


def _bare(code: str) -> str:
    return re.sub(r"^0+(?=\d)|(?<=\d)\.0+$|(?<=\d:\d\d):00(\.0+)?$", "", code)


@dataclass(frozen=True)
class Input:
    """The new table's column at `place`, and the typed columns that it gives."""

    name: str
    place: int
    columns: list[Column]
    levels: list[str]

    @cached_property
    def _codes(self) -> dict[str, str]:
        codes = [level for level in self.levels if re.fullmatch(r"[0-9:]+(\.0+)?", level)]
        by_number = {_bare(code): code for code in codes}
        return by_number if len(by_number) == len(codes) else {}

    def respelled(self, labels: Labels) -> Labels:
        """Spreadsheets and pandas turn the code 020 into the number 20, and 8:30 into 08:30:00."""
        if not self._codes:
            return labels
        return Labels(labels.codes, [self._codes.get(_bare(name), name) for name in labels.names])


def _by_header(schema: Schema, names: Iterable[str]) -> dict[str, list[Column]]:
    """The file's typed columns behind `names`, by their header in the training table."""
    used = schema.with_sources(names)
    sources: dict[str, list[Column]] = {}
    for column in schema.own_columns:
        if column.name in used:
            sources.setdefault(column.source, []).append(column)
    return sources


def needed(
    saved: SavedModel, present: Collection[str] = (), scored: bool = False
) -> dict[str, list[Column]]:
    """What a prediction cannot do without, and what else helps if its headers' keys are `present`.

    With `scored`, that includes the target and the weights.
    """
    schema, target = saved.schema, saved.preprocessor.target
    used = [feature.column for feature in saved.features]
    used += [target.exposure] if target.exposure and saved.model.uses_offset else []
    optional = [list(schema.where.inputs)] if schema.where else []
    optional += [[saved.subjects.known.column]] if saved.subjects else []
    optional += [[name] for name in (target.name, target.weights) if name and scored]
    for names in optional:
        if all(key(header) in present for header in _by_header(schema, names)):
            used += names
    return _by_header(schema, used)


def known_names(schema: Schema, header: list[str]) -> list[str]:
    """A repeated name stays so, and is in doubt, unless the training table had it twice too."""
    trained = {column.source for column in schema.columns}
    pairs = zip(unique_names(header), map(tidy, header), strict=True)
    return [unique if unique in trained else written for unique, written in pairs]


def find_inputs(saved: SavedModel, names: Sequence[str], table: str, scored: bool) -> list[Input]:
    """Match by name. `table` is what to call the new table in an error."""
    features = [*saved.features, *([saved.subjects.known] if saved.subjects else [])]
    levels = {f.column: f.levels for f in features if isinstance(f, Category)}
    present, absent, inputs = set(map(key, names)), [], []
    for source, columns in needed(saved, present, scored).items():
        if key(source) in present:
            found = {source: columns}
        elif all(key(column.name) in present for column in columns):
            # Rows of the typed table, which has a column of bare numbers for each unit.
            found = {c.name: [replace(c, rule=Rule(c.rule.decimal))] for c in columns}
        else:
            absent.append(source)
            continue
        for name, typed in found.items():
            own = match(name, names, table)
            if names.count(own) > 1:
                raise UserError(f"{table} has several columns named {own!r}. Keep one.")
            inputs.append(Input(name, names.index(own), typed, levels.get(typed[0].name, [])))
    if absent:
        garbled = "" if "".join(absent).isascii() else " If these look garbled, check the encoding."
        raise UserError(
            f"{table} lacks the column{'s' * (len(absent) > 1)} {listed(map(repr, absent), 15)}, "
            f"which the model needs. It has {listed(map(repr, names), 15)}.{garbled}"
        )
    return inputs


def read_inputs(
    inputs: Sequence[Input], cells: Sequence[pa.Array], schema: Schema
) -> tuple[Rows, dict[str, Labels], dict[str, Orders]]:
    """The typed rows; and by the input's name, what was wrong with its cells, and its orders."""
    rows: Rows = {}
    reasons, orders = {}, {}
    found = read_all(cells, [each.columns for each in inputs], schema)
    for each, (typed, why, order) in zip(inputs, found, strict=True):
        for column, values in zip(each.columns, typed, strict=True):
            rows[column.name] = each.respelled(values) if isinstance(values, Labels) else values
        if why:
            reasons[each.name] = why
        if order:
            orders[each.name] = order
    return rows, reasons, orders
