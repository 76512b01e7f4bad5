"""Fit the family's straight-line model: python -m stages.train_glm."""

from .boot import run  # isort: skip

from slopewise.glm.train import fit_glm
from slopewise.project.project import Project


def main(project: Project) -> None:
    project.save("glm", fit_glm(project.train(), project.factors()))


if __name__ == "__main__":
    run(main)
