"""Fit one curve per feature, and some pairs: python -m stages.train_curves."""

from .boot import run  # isort: skip

from slopewise.curves.summary import DISABLED
from slopewise.project.project import Project


def main(project: Project) -> None:
    learned = DISABLED
    if project.params.curves.enabled:
        # It brings in SciPy, which a disabled stage should not wait for.
        from slopewise.forecast.train import fit_curves_model

        learned = fit_curves_model(project.train())
    project.save("curves", learned)


if __name__ == "__main__":
    run(main)
