"""The short summary that ends a run."""

import shutil
import textwrap

from ..core.findings import Finding
from ..core.text import counted, printable
from ..study import Study
from .conclusion import conclude
from .formats import score

MOST_WARNINGS = 4


def _paragraph(text: str, indent: str = "") -> str:
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    return textwrap.fill(printable(text), width, subsequent_indent=indent, break_on_hyphens=False)


def _told(findings: list[Finding]) -> list[str]:
    return [_paragraph(f"{found.kind}: {found.text}", "  ") for found in findings]


def _table(study: Study) -> list[str]:
    errors = study.errors
    keys = ["cv_rmse", "cv_r2", *(["test_rmse", "test_r2"] if errors.tested else [])]
    lines = [f"  {'model':<12}" + "".join(f"{key:>12}" for key in keys)]
    for name, metrics in errors.metrics.items():
        cells = "".join(f"{score(metrics.get(key), key):>12}" for key in keys)
        lines.append(f"  {name:<12}{cells}{'  best' * (name == errors.best)}")
    return lines


def summarise(study: Study, page: str) -> str:
    """`page` is where the report is."""
    findings, conclusion = study.findings, conclude(study)
    serious = [found for found in findings if found.severity == "serious"]
    warnings = [found for found in findings if found.severity == "warning"][:MOST_WARNINGS]
    # A real feature taken for an identifier would otherwise go unnoticed.
    warnings += [found for found in findings if found.kind in ("identifier", "free-text")]
    others = len(findings) - len(serious) - len(warnings)
    sections = [
        _told(serious),
        [_paragraph(f"{conclusion.choice} {conclusion.error}")],
        _table(study),
        _told(warnings),
        [f"Report: {page}" + f" ({counted(others, 'more finding')})" * (others > 0)],
    ]
    return "\n" + "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
