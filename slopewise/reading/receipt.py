"""The account of a table that was read: its rows, its columns and what was decided."""

from dataclasses import dataclass, field

from ..core.findings import Finding
from ..core.schema import Kind, Schema
from .blocks import Account
from .lines import LineRuns, line_in


@dataclass(frozen=True)
class ReceiptColumn:
    name: str
    kind: Kind
    unit: str
    missing: int
    identifier: bool
    # If it is derived.
    expression: str | None = None


@dataclass(frozen=True)
class Receipt:
    """What was read. It names no folder of this machine, because the report gets mailed."""

    path: str
    rows_read: int
    rows_used: int
    # By the reason for which they were left out.
    dropped: dict[str, int]
    columns: list[ReceiptColumn]
    lines: LineRuns = field(default_factory=list)

    def line_of(self, row: int) -> int | None:
        """The file's line, or the sheet's row, from 1, that gave the typed table's `row`, from 0.

        None for a folder, for a format that has no lines, and past very many rows left out.
        """
        return line_in(self.lines, row) if 0 <= row < self.rows_used else None


@dataclass(frozen=True)
class IngestSummary:
    findings: list[Finding]
    receipt: Receipt


def receipt_of(path: str, schema: Schema, account: Account) -> Receipt:
    derived = {formula.name: formula.expression for formula in schema.derived}
    columns = [
        ReceiptColumn(
            c.name, c.kind, c.unit, account.missing[c.name], c.identifier, derived.get(c.source)
        )
        for c in schema.columns
    ]
    read = account.used + account.dropped.total()
    return Receipt(path, read, account.used, dict(+account.dropped), columns, account.lines)
