"""The typed table's columns, and how each was read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .errors import UserError
from .names import match
from .text import key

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
    # What a number with no unit or multiplier is multiplied by; None if it is another column's.
    bare: float | None = 1.0
    # Of a column that mixes multipliers, the one that it counts in: 10,000 for 万.
    multiplier: float | None = None
    # Of a column of durations, the seconds in its unit, and what 3:45 means.
    seconds: float | None = None
    two_fields: Literal["m:ss", "h:mm"] | None = None
    # Whether `<0.1` is read at its bound, and `14.1 p` without its flag.
    bounds: bool = False
    flags: bool = False
    # Percentages below 1 occur, so that a new row's 0.14 need not be a spreadsheet's 14%.
    small_percents: bool = False
    # Of a target of two words: the one for 0, and the one for 1.
    outcomes: tuple[str, str] | None = None
    # Of day, month and year in a date such as 01/02/03.
    order: Order | None = None
    # The first of the hundred years that two digits can mean.
    first_year: int = 1950
    # Whether names such as EST count. CST does only in a column of American zones.
    zones: Literal["ignored", "world", "american"] = "ignored"
    # The training table's clock: its least and greatest offset from UTC, in hours.
    offsets: tuple[float, float] = (0.0, 0.0)
    # Of months written as numbers. 2015.1 is January among unpadded ones, and else October.
    months: Literal["padded", "unpadded"] | None = None
    # Whether （500） is read as (500), and 3时5分 as 3时05分.
    normalised: bool = False


@dataclass(frozen=True)
class Layout:
    """How the training file was laid out, for reading new rows."""

    encoding: str = "utf-8"
    separator: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    # The target's header in the file, if known. For a derived target, that of a column behind it.
    target: str = ""
    # Only for a file whose own header, if it has one, does not name the columns.
    names: tuple[str, ...] | None = None
    # The header that `names` replaced.
    replaced: tuple[str, ...] = ()
    # Whether a workbook's cell that shows 14% was read so, and not as the 0.14 that it holds.
    shown_percents: bool = False
    # Whether Parquet's periods, INT96 times and partition values were decoded, or read as stored.
    decoded: bool = False


@dataclass(frozen=True)
class Column:
    """Saved inside models, so it holds rules and no counts."""

    name: str
    kind: Kind
    # The header in the user's file, or the name in data.derive. A column of several units is the
    # source of one per unit.
    source: str
    unit: str = ""
    identifier: bool = False
    rule: Rule = Rule()


@dataclass(frozen=True)
class Formula:
    """An entry of data.derive, or data.where."""

    name: str
    expression: str
    # The typed columns that it reads.
    inputs: tuple[str, ...]
    # Whether it gives true or false; and whether it only shifts or rescales its one input.
    flag: bool = False
    rescales: bool = False


@dataclass(frozen=True)
class Spelling:
    """How the training table wrote a category that an expression reads."""

    column: str
    # The levels that had several spellings, and those that an expression names.
    levels: tuple[str, ...] = ()
    # What a gap stands for, in a column that had none: the text, such as NA, that pandas blanks.
    blank: str | None = None
    # The length of codes such as 020, whose zeros a spreadsheet drops. 0 for other text.
    digits: int = 0


@dataclass(frozen=True)
class Schema:
    target: str
    columns: list[Column]
    layout: Layout = Layout()
    # Each after those that it reads. Their typed columns come last in `columns`.
    derived: tuple[Formula, ...] = ()
    where: Formula | None = None
    spellings: tuple[Spelling, ...] = ()
    # split.train_where, once the rows are split. It is a record, and is never replayed.
    train_where: str | None = None

    def __getitem__(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    @property
    def outcomes(self) -> tuple[str, str] | None:
        """For a target of two words: the one that is read as 0, and the one that is read as 1."""
        return self[self.target].rule.outcomes

    @property
    def own_columns(self) -> list[Column]:
        """The file's own: those that are not derived."""
        derived = {formula.name for formula in self.derived}
        return [column for column in self.columns if column.source not in derived]

    def formula_of(self, name: str) -> Formula | None:
        """Of a typed column, if it is derived."""
        return next((each for each in self.derived if each.name == self[name].source), None)

    def with_sources(self, names: Iterable[str]) -> set[str]:
        """These typed columns, and all that they are derived from."""
        found, inputs = set(names), {formula.name: formula.inputs for formula in self.derived}
        for column in reversed(self.columns) if inputs else ():
            if column.name in found:
                found.update(inputs.get(column.source, ()))
        return found

    def find(self, name: str, setting: str) -> list[Column]:
        """The columns that a user means by `name`: one, or each unit of one."""
        known = dict.fromkeys(n for column in self.columns for n in (column.source, column.name))
        for column in self.columns:
            merged = column.rule.multiplier or column.rule.bare == 100
            part = key(name).startswith(key(f"{column.source} (")) and name.rstrip().endswith(")")
            if merged and part and key(name) not in map(key, known):
                raise UserError(
                    f"{setting}: there is no column {name!r}, as the scales of {column.source!r} "
                    f"are read as one column. Write {column.name!r}."
                )
        meant = match(name, known, setting)
        return [column for column in self.columns if meant in (column.name, column.source)]
