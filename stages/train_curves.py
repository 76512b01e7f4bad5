"""Fit one curve per feature, and some pairs: python -m stages.train_curves."""

from .boot import run  # isort: skip

from typing import TYPE_CHECKING

from slopewise.project.idle import skip_curves

if TYPE_CHECKING:
    from slopewise.project.project import Project


def main(project: "Project") -> None:
    from slopewise.curves.summary import DISABLED
    from slopewise.forecast.train import fit_curves_model

    enabled = project.params.curves.enabled
    project.save("curves", fit_curves_model(project.train()) if enabled else DISABLED)


if __name__ == "__main__":
    run(main, skip_curves)
