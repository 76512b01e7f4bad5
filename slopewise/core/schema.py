"""The typed table's columns, and how each was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from .files import read_json
from .names import match

# In Parquet: float64, string, timestamp[ms] and string. A missing cell is null.
Kind = Literal["number", "category", "date", "text"]
Order = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Rule:
    """How a column's cells become values. A saved rule that lacks a field has its default."""

    decimal: Literal[".", ","] = "."
    # The keys of the units that are read as they stand. "" is a bare number.
    units: tuple[str, ...] = ("",)
    # Whole numbers that never showed a decimal mark, so that a new row's 145.500 is in doubt.
    thousands: bool = False
    # Of day, month and year in a date such as 01/02/03.
    order: Order | None = None


@dataclass(frozen=True)
class Layout:
    """How the training file was laid out, for reading new rows."""

    encoding: str = "utf-8"
    separator: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    # The target's header in the file, if known.
    target: str = ""
    # Only for a file whose own header, if it has one, does not name the columns.
    names: tuple[str, ...] | None = None
    # The header that `names` replaced.
    replaced: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """Saved inside models, so it holds rules and no counts."""

    name: str
    kind: Kind
    # The header in the user's file. A column of several units is the source of one per unit.
    source: str
    unit: str = ""
    identifier: bool = False
    rule: Rule = Rule()


@dataclass(frozen=True)
class Schema:
    target: str
    columns: list[Column]
    layout: Layout = Layout()

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def find(self, name: str, setting: str) -> list[Column]:
        """The columns that a user means by `name`: one, or each unit of one."""
        known = dict.fromkeys(n for column in self.columns for n in (column.source, column.name))
        meant = match(name, known, setting)
        return [column for column in self.columns if meant in (column.name, column.source)]


def _frozen(saved: Any) -> Any:
    if isinstance(saved, dict):
        return {name: _frozen(value) for name, value in saved.items()}
    return tuple(map(_frozen, saved)) if isinstance(saved, list) else saved


def schema_from(saved: dict[str, Any]) -> Schema:
    saved = _frozen(saved)
    columns = [Column(**each | {"rule": Rule(**each["rule"])}) for each in saved["columns"]]
    return Schema(saved["target"], columns, Layout(**saved["layout"]))


def load_schema(path: Path) -> Schema:
    return schema_from(read_json(path))
