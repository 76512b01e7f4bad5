"""What a stage decided or doubts, as data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

# serious: the scores may mislead. warning: worth acting on. note: a decision, for the record.
Severity = Literal["serious", "warning", "note"]

_CAUSES = ("leak", "wild-value")


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    columns: list[str]
    # Git holds this: no unreadable or free text, and no level that only one row has.
    message: str
    # A sentence that quotes such cells, for the report and the terminal alone.
    quote: str = ""
    # Each `_row` that the message names, so that the report can give its line in the file.
    rows: tuple[int, ...] = ()

    @property
    def public(self) -> dict[str, object]:
        """As in reports/findings.json."""
        return {name: getattr(self, name) for name in ("kind", "severity", "columns", "message")}

    @property
    def text(self) -> str:
        return f"{self.message} {self.quote}".rstrip()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Most serious first. A leak or a wild value leads, because it explains the others."""
    order = get_args(Severity)
    return sorted(
        findings, key=lambda found: (order.index(found.severity), found.kind not in _CAUSES)
    )
