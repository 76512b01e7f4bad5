"""Explore the table: python -m stages.eda."""

from .boot import run  # isort: skip

from slopewise.eda.explore import explore
from slopewise.project.project import Project


def main(project: Project) -> None:
    project.save_notes("eda", explore(project.table(), project.schema(), project.params))


if __name__ == "__main__":
    run(main)
