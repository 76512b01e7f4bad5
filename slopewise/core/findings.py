"""What a stage decided or doubts, as data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

# serious: the scores may mislead. warning: worth acting on. note: a decision, for the record.
Severity = Literal["serious", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    columns: list[str]
    # Git holds this: no unreadable or free text, and no level that only one row has.
    message: str
    # A sentence that quotes such cells, for the report and the terminal alone.
    quote: str = ""

    @property
    def text(self) -> str:
        return f"{self.message} {self.quote}".rstrip()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Most serious first. A leak leads, because it voids every score."""
    order = get_args(Severity)
    return sorted(findings, key=lambda found: (order.index(found.severity), found.kind != "leak"))
