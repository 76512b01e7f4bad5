"""Add to the curves a remainder that cannot be drawn: python -m stages.train_blend."""

from .boot import run  # isort: skip

from slopewise.blend.learner import blend_if_asked
from slopewise.project.project import Project


def main(project: Project) -> None:
    curves = project.fits(["curves"])["curves"]
    project.save("blend", blend_if_asked(project.train(), curves, project.params.curves.blend))


if __name__ == "__main__":
    run(main)
