"""Merge the findings, write the page and sum up: python -m stages.report."""

from .boot import run  # isort: skip

from slopewise.project.notes import load_study
from slopewise.project.paths import PAGE
from slopewise.project.project import Project
from slopewise.report.page import render_page
from slopewise.report.terminal import summarise


def main(project: Project) -> None:
    study = load_study(project)
    project.report_json("findings.json", [found.public for found in study.findings])
    project.save_page(render_page(study), {})
    print(summarise(study, PAGE.as_posix()))


if __name__ == "__main__":
    run(main)
