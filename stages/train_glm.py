"""Fit the family's straight-line model: python -m stages.train_glm."""

from .boot import run  # isort: skip

from typing import TYPE_CHECKING

from slopewise.project.idle import skip_glm

if TYPE_CHECKING:
    from slopewise.project.project import Project


def main(project: "Project") -> None:
    from slopewise.glm.train import fit_glm

    project.save("glm", fit_glm(project.train(), project.factors()))


if __name__ == "__main__":
    run(main, skip_glm)
