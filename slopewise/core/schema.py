"""The typed table's columns, and how each was read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .files import read_json
from .names import match

# In Parquet: float64, string, timestamp[ms] and string. A missing cell is null.
Kind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class Column:
    """Saved inside models, so it holds rules and no counts."""

    name: str
    kind: Kind
    # The header in the user's file. A column of several units is the source of one per unit.
    source: str
    unit: str = ""
    identifier: bool = False
    # How cells become values. Only `lib.reading` looks inside.
    rule: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    target: str
    columns: list[Column]
    # How the file was laid out, for reading new rows. Only `lib.reading` looks inside.
    layout: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def find(self, name: str, setting: str) -> list[Column]:
        """The columns that a user means by `name`: one, or each unit of one."""
        known = dict.fromkeys(n for column in self.columns for n in (column.source, column.name))
        meant = match(name, known, setting)
        return [column for column in self.columns if meant in (column.name, column.source)]


def schema_from(saved: dict[str, Any]) -> Schema:
    return Schema(saved["target"], [Column(**each) for each in saved["columns"]], saved["layout"])


def load_schema(path: Path) -> Schema:
    return schema_from(read_json(path))
