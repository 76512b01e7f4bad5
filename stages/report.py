"""Merge the findings, write the page and sum up: python -m stages.report."""

from .boot import run  # isort: skip

from slopewise.core.parallel import on_forks
from slopewise.project.notes import load_study, table_hash
from slopewise.project.paths import PAGE
from slopewise.project.project import Project
from slopewise.report.page import make_report
from slopewise.report.plot_data import plot_data
from slopewise.report.terminal import summarise


def main(project: Project) -> None:
    study = load_study(project)
    project.report_json("findings.json", [found.public for found in study.findings])
    for name, (header, rows) in plot_data(study).items():
        project.report_csv(name, header, rows)
    report = make_report(study, table_hash(project), on_forks)
    project.save_page(report.page, report.figures)
    print(f"\n{summarise(study, PAGE.as_posix())}\n")


if __name__ == "__main__":
    run(main)
