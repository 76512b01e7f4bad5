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
    message: str


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Most serious first. A leak leads, because it voids every score."""
    order = get_args(Severity)
    return sorted(findings, key=lambda found: (order.index(found.severity), found.kind != "leak"))
