"""Fit by gradient descent: python -m stages.train_gd."""

from .boot import run  # isort: skip

from slopewise.linear.gd import fit_descent
from slopewise.project.project import Project


def main(project: Project) -> None:
    learned = fit_descent(project.train(), project.factors(), project.params.gd)
    project.save("gd", learned)
    project.report_csv("gd/loss.csv", ["epoch", "mse"], enumerate(learned.summary.losses.tolist()))


if __name__ == "__main__":
    run(main)
