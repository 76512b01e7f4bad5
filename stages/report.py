"""Merge the findings, write the page and sum up: python -m stages.report."""

from .boot import run
from .lib.core import paths
from .lib.core.files import write_summary, write_text
from .lib.report.conclusion import conclude
from .lib.report.notes import load_notes, merged_findings
from .lib.report.page import render_page
from .lib.report.terminal import summarise


def main() -> None:
    notes = load_notes()
    findings, conclusion = merged_findings(notes), conclude(notes)

    write_summary(paths.REPORTS / "findings.json", findings)
    write_text(paths.PAGE, render_page(notes, findings, conclusion))
    print(summarise(notes, findings, conclusion))


if __name__ == "__main__":
    run(main)
