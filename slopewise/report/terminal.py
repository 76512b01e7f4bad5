"""The short summary that ends a run."""

import shutil
import textwrap

from ..core.findings import Finding
from ..core.text import counted, printable
from ..project import paths
from .conclusion import Conclusion
from .formats import score
from .notes import Notes

MOST_WARNINGS = 4


def _paragraph(text: str, indent: str = "") -> str:
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    return textwrap.fill(printable(text), width, subsequent_indent=indent, break_on_hyphens=False)


def _table(notes: Notes) -> list[str]:
    errors = notes["errors"]
    keys = ["cv_rmse", "cv_r2", *(["test_rmse", "test_r2"] if errors["tested"] else [])]
    lines = [f"  {'model':<12}" + "".join(f"{key:>12}" for key in keys)]
    for name, metrics in errors["metrics"].items():
        figures = (score(metrics.get(key), key) for key in keys)
        cells = "".join(f"{cell:>12}" for cell in figures)
        lines.append(f"  {name:<12}{cells}{'  best' * (name == errors['best'])}")
    return lines


def summarise(notes: Notes, findings: list[Finding], conclusion: Conclusion) -> str:
    def told(some: list[Finding]) -> list[str]:
        return [_paragraph(f"{found.kind}: {found.text}", "  ") for found in some]

    serious = [found for found in findings if found.severity == "serious"]
    warnings = [found for found in findings if found.severity == "warning"][:MOST_WARNINGS]
    # A real feature taken for an identifier would otherwise go unnoticed.
    warnings += [found for found in findings if found.kind in ("identifier", "free-text")]
    others = len(findings) - len(serious) - len(warnings)
    sections = [
        told(serious),
        [_paragraph(f"{conclusion.choice} {conclusion.error}")],
        _table(notes),
        told(warnings),
        [
            f"Report: {paths.PAGE.as_posix()}"
            + f" ({counted(others, 'more finding')})" * (others > 0)
        ],
    ]
    return "\n" + "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
