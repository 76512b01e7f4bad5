"""Merge the findings, write the page and sum up: python -m stages.report."""

from .boot import run  # isort: skip

from slopewise.core.files import write_summary, write_text
from slopewise.project import paths
from slopewise.report.conclusion import conclude
from slopewise.report.notes import load_notes, merged_findings
from slopewise.report.page import render_page
from slopewise.report.terminal import summarise


def main() -> None:
    notes = load_notes()
    findings, conclusion = merged_findings(notes), conclude(notes)

    public = [{k: v for k, v in vars(f).items() if k != "quote"} for f in findings]
    write_summary(paths.REPORTS / "findings.json", public)
    write_text(paths.PAGE, render_page(notes, findings, conclusion))
    print(summarise(notes, findings, conclusion))


if __name__ == "__main__":
    run(main)
