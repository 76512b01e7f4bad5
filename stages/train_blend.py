"""Add to the curves a remainder that cannot be drawn: python -m stages.train_blend."""

from .boot import run  # isort: skip

from typing import TYPE_CHECKING

from slopewise.project.idle import skip_blend

if TYPE_CHECKING:
    from slopewise.project.project import Project


def main(project: "Project") -> None:
    from slopewise.blend.learner import blend_if_asked

    curves = project.fits(["curves"])["curves"]
    project.save("blend", blend_if_asked(project.train(), curves, project.params.curves.blend))


if __name__ == "__main__":
    run(main, skip_blend)
