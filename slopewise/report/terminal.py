"""The short summary that ends a run."""

import shutil
import textwrap

from ..core.findings import Finding
from ..core.text import counted, listed, printable
from ..study import Study
from .conclusion import conclude
from .formats import TO_PASTE, score, score_keys

MOST_WARNINGS = 4
# Decisions that change what the figures mean, and would otherwise go unnoticed.
ALWAYS_TOLD = (
    "identifier",
    "free-text",
    "time-split",
    "repeated-subjects",
    "pooled-levels",
    "blend",
)


def _paragraph(text: str, indent: str = "") -> str:
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    # A line to paste is no longer YAML once it is broken.
    text = TO_PASTE.sub(lambda span: span[0].replace(" ", "\0"), printable(text))
    lines = textwrap.fill(
        text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
    return lines.replace("\0", " ")


def _told(findings: list[Finding]) -> list[str]:
    return [_paragraph(f"{found.kind}: {found.text}", "  ") for found in findings]


def _table(study: Study) -> list[str]:
    errors, keys = study.errors, score_keys(study, brief=True)
    lines = [f"  {'model':<12}" + "".join(f" {key:>11}" for key in keys)]
    for name, metrics in errors.metrics.items():
        cells = "".join(f" {score(metrics.get(key), key):>11}" for key in keys)
        lines.append(f"  {name:<12}{cells}{'  best' * (name == errors.best)}")
    return lines


def summarise(study: Study, report: str) -> str:
    """`report` says where the rest is."""
    findings, conclusion = study.findings, conclude(study)
    told = conclusion.doubts[:MOST_WARNINGS]
    told += [f for f in findings if f.kind in ALWAYS_TOLD and f not in conclusion.alerts + told]
    others = len(findings) - len(conclusion.alerts) - len(told)
    sentences = [conclusion.choice, *conclusion.accuracy]
    if conclusion.drivers:
        sentences.append(f"It leans most on {listed(name for name, _ in conclusion.drivers[:3])}.")
    sections = [
        _told(conclusion.alerts),
        list(map(_paragraph, conclusion.omissions)),
        [_paragraph(" ".join(sentences))],
        _table(study),
        _told(told),
        [f"Report: {report}" + f" ({counted(others, 'more finding')})" * (others > 0)],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
